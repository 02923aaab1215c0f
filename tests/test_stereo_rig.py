import json

import cv2
import numpy as np
import pytest

import shoalwatch
from shoalwatch import InputError, UsageError
from shoalwatch.simulation.stereo_scene import StereoScene, simulated_rig
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.matching import match_box, propose_match
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.rig_file import find_rig, save_rig

IDEAL = Rig(
    left=Camera(size=(1000, 600), focal_px=1000, centre_px=(500, 300), position_mm=(-200, 0, 0)),
    right=Camera(size=(1000, 600), focal_px=1000, centre_px=(500, 300), position_mm=(200, 0, 0)),
)
SEAGIS = """Camera parameters

Name\tData\tUnits\tPrecision
Descriptor\tA camera in water
Image rows\t1000\tPixels
Image columns\t2000\tPixels
X Pixel size\t0.002000\tmm
Y Pixel size\t0.002000\tmm
X PP Offset\t0.02000\tmm\tFixed parameter
Y PP Offset\t-0.01000\tmm\tFixed parameter
Focal length\t4.00000\tmm\tFixed parameter
Radial distortion (K3)\t1.00000e-02\tmm^-2\tFixed parameter
Radial distortion (K5)\t1.00000e-03\tmm^-4\tFixed parameter
Radial distortion (K7)\t0.00000e+00\tmm^-6\tFixed parameter
Decentring distortion (P1)\t1.00000e-03\tmm^-1\tFixed parameter
Decentring distortion (P2)\t2.00000e-03\tmm^-1\tFixed parameter
Orthogonality\t0.00000e+00\tdimensionless\tFixed parameter
Affinity\t0.00000e+00\tdimensionless\tFixed parameter
Camera X\t{x}\tmm\tFixed parameter
Camera Y\t0.00000\tmm\tFixed parameter
Camera Z\t0.00000\tmm\tFixed parameter
Omega\t0.00000\tdegrees\tFixed parameter
Phi\t{phi}\tdegrees\tFixed parameter
Kappa\t0.00000\tdegrees\tFixed parameter
"""


def seagis_pair(folder, name="cam"):
    left, right = folder / f"{name}_Left.TXT", folder / f"{name}_Right.TXT"
    left.write_text(SEAGIS.format(x=-200, phi=0))
    right.write_text(SEAGIS.format(x=200, phi=np.degrees(np.arctan(0.1))))
    return left, right


def test_parallel_cameras_measure_as_similar_triangles_say():
    """A disparity of 200 pixels is 2 m away, where a pixel is 2 mm."""
    found = IDEAL.measure([[525, 300], [675, 300]], [[325, 300], [475, 300]])
    assert (found.length_mm, found.range_mm, found.rms_mm) == pytest.approx((300, 2000, 0), abs=1e-3)
    assert found.angle_deg == pytest.approx(0, abs=1e-3)
    assert np.array(found.points_mm) == pytest.approx(np.array([[-150, 0, -2000], [150, 0, -2000]]), abs=1e-3)
    assert found.precision_mm == pytest.approx(2.5, abs=0.01)  # each X moves by 0.25 and 1.75 mm a pixel
    missed = IDEAL.measure([[525, 300], [675, 300]], [[325, 300], [475, 310]])
    assert missed.rms_mm == pytest.approx(10, rel=0.02)


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        ([[325, 300], [475, 300]], [[525, 300], [675, 300]], "do not meet in front"),
        ([[500, 300], [600, 300]], [[500, 300], [600, 300]], "do not meet in front"),
        ([[525, 300]], [[325, 300]], "needs two points"),
        ([[525, 300], [675]], [[325, 300], [475, 300]], "needs two points"),
        ([[525, 300], [675, 300]], [[325, 300], [475, 900]], "outside its 1000x600"),
        ([[525, 300], [np.nan, 300]], [[325, 300], [475, 300]], "outside"),
    ],
)
def test_points_that_give_no_length_are_refused(left, right, cause):
    with pytest.raises(UsageError, match=cause):
        IDEAL.measure(left, right)


def test_a_point_that_the_lens_model_would_fold_into_the_picture_is_not_seen():
    camera = IDEAL.left.model_copy(update={"distortion": (-0.3, 0, 0, 0, 0), "position_mm": (0, 0, 0)})
    seen, folded, behind = camera.project([[400, 0, -1000], [1800, 0, -1000], [0, 0, 1000]])
    assert seen == pytest.approx([500 + 400 * (1 - 0.3 * 0.16), 300])
    assert np.isnan([folded, behind]).all()


def test_a_rig_serves_footage_of_another_size_but_not_of_another_shape():
    half = IDEAL.resized((500, 300)).measure([[262.5, 150], [337.5, 150]], [[162.5, 150], [237.5, 150]])
    assert half.length_mm == pytest.approx(300)
    with pytest.raises(InputError, match="another shape"):
        IDEAL.resized((800, 600))


def test_a_click_is_matched_on_its_epipolar_curve():
    rig = simulated_rig((640, 360))
    scene = StereoScene(rig, 3, seed=2)
    images = [scene.render(1, camera) for camera in (rig.left, rig.right)]
    fish = zip(*scene.pixels(1), scene.boxes(1), strict=True)
    side_on = [each for each in fish if rig.measure(*each[:2]).angle_deg < 45]
    assert len(side_on) == 2
    for left, right, box in side_on:
        curve = rig.epipolar_curve(left[0]).astype(np.float32)
        assert abs(cv2.pointPolygonTest(np.r_[curve, curve[::-1]], right[0].tolist(), True)) < 0.05
        assert propose_match(rig, *images, left[0]).pixel == pytest.approx(right[0], abs=1)
        assert propose_match(rig, *images[::-1], right[1], "right").pixel == pytest.approx(left[1], abs=1)
        assert match_box(rig, *images, box).pixel == pytest.approx(right.mean(0), abs=6)
    assert propose_match(rig, *images, (320, 12)) is None  # open water


def test_seagis_terms_are_taken_in_millimetres_with_y_up(tmp_path):
    left, right = seagis_pair(tmp_path)
    rig = shoalwatch.load_rig(right, left)
    # On the sensor the point is ideally at x = 1, y = 0.5, so r2 = 1.25.
    radial = 1 + 0.01 * 1.25 + 0.001 * 1.25**2
    x = radial + 0.001 * (1.25 + 2) + 2 * 0.002 * 0.5
    y = 0.5 * radial + 0.002 * (1.25 + 0.5) + 2 * 0.001 * 0.5
    assert rig.left.project([300, 250, -2000])[0] == pytest.approx([1010 + x / 0.002, 505 - y / 0.002])
    assert rig.right.project([0, 0, -2000])[0] == pytest.approx([1010, 505])  # it is turned inwards
    assert shoalwatch.load_rig(left) == rig
    right.write_text(right.read_text().replace(".", ","), "utf-16")
    assert shoalwatch.load_rig(left) == rig


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Camera X\t200", "Camera X\t-200", "not a left and a right"),
        ("Camera X\t200", "Camera X\t350", "different calibrations"),
        ("Kappa", "Remark", "does not give the camera's kappa"),
        ("4.00000\tmm", "2000\tPixels", "must be in mm"),
        ("4.00000", "four", "line 11: 'four' is not a number"),
        ("4.00000", "0.04", "impossible rig: the right camera would have a field of view"),
    ],
)
def test_faulty_seagis_exports_are_refused(tmp_path, old, new, cause):
    left, right = seagis_pair(tmp_path)
    right.write_text(right.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        shoalwatch.load_rig(left, right)


def test_a_damaged_rig_file_is_refused(tmp_path):
    save_rig(IDEAL, path := tmp_path / "rig.json")
    assert shoalwatch.load_rig(path) == IDEAL
    saved = json.loads(path.read_text())
    for text, cause in [
        (json.dumps(saved)[:-9], "is not a rig"),
        ("[1]", "is not a rig"),
        (json.dumps(saved | {"shoalwatch_rig": 2}), "later release"),
        (json.dumps(saved | {"left": saved["left"] | {"focal_px": -1}}), "damaged at left.focal_px"),
        (json.dumps(saved).replace('"rotation"', '"turn"'), "rotation is missing"),
        (json.dumps(saved | {"left": saved["right"]}), "0.0 mm apart"),
    ]:
        path.write_text(text)
        with pytest.raises(InputError, match=cause):
            shoalwatch.load_rig(path)


def test_each_deployment_finds_its_own_rig_in_a_folder(tmp_path):
    seagis_pair(tmp_path, "Drop 3")
    assert find_rig(tmp_path, "any").left.focal_px == 2000
    save_rig(IDEAL, tmp_path / "7.json")
    assert [find_rig(tmp_path, name) for name in ("7", "March/Drop 007", "17")] == [IDEAL, IDEAL, None]
    assert find_rig(tmp_path, "3").left.focal_px == 2000
    save_rig(IDEAL, tmp_path / "07.json")
    with pytest.raises(InputError, match="Both"):
        find_rig(tmp_path, "Drop 7")
