"""A rig from the two camera files that SeaGIS CAL exports as text."""

import re
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from shoalwatch.core.errors import InputError
from shoalwatch.formats.seagis import SeaGisCamera, read_seagis_camera
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.plausibility import check_plausible
from shoalwatch.stereo.rig import Rig


def seagis_rig(first: Path, second: Path) -> Rig:
    """Each file says where its camera is, so they may come in either order."""
    (left, left_path), (right, right_path) = sorted(
        ((read_seagis_camera(path), path) for path in (first, second)), key=lambda each: each[0].camera_x
    )
    names = f"{left_path.name} and {right_path.name}"
    if left.camera_x * right.camera_x > 0 or left.camera_x == right.camera_x:
        raise InputError(f"{names} are not a left and a right camera: their Camera X is on the same side.")
    if abs(left.camera_x + right.camera_x) > 0.01 and left.camera_x:
        raise InputError(
            f"{names} are from different calibrations: their Camera X is {left.camera_x:g} and "
            f"{right.camera_x:g}, where one calibration gives equal and opposite values."
        )
    origin = np.mean([(each.camera_x, each.camera_y, each.camera_z) for each in (left, right)], axis=0)
    try:
        rig = Rig(left=_camera(left, origin), right=_camera(right, origin), source=f"From SeaGIS's {names}.")
    except ValidationError as error:
        raise InputError(f"{names} hold values that no camera can have.") from error
    check_plausible(rig, names)
    return rig


def partner_of(export: Path) -> Path:
    """The other camera's file: the one whose name differs only in `Left` and `Right`, or `L` and `R`."""

    def sideless(path: Path) -> str:
        return re.sub(r"left|right|(?<![a-z])[lr](?![a-z])", "*", path.name.casefold())

    others = [
        file for file in export.parent.iterdir() if sideless(file) == sideless(export) and file != export
    ]
    if len(others) != 1:
        raise InputError(f"{export} describes one camera. Give the other camera's file too.")
    return others[0]


def _camera(cal: SeaGisCamera, origin: np.ndarray) -> Camera:
    """CAL's terms are in millimetres on the sensor with y up. OpenCV's are in focal lengths with y down.

    Both distort the ideal point: rigs fitted to EventMeasure's own lengths give terms of the same sign.
    """
    focal = cal.focal_length
    rotation = Rotation.from_euler("XYZ", (cal.omega, cal.phi, cal.kappa), degrees=True)
    return Camera(
        size=(round(cal.image_columns), round(cal.image_rows)),
        focal_px=focal / cal.y_pixel_size,
        centre_px=(
            cal.image_columns / 2 + cal.x_pp_offset / cal.x_pixel_size,
            cal.image_rows / 2 - cal.y_pp_offset / cal.y_pixel_size,
        ),
        aspect=(1 + cal.affinity) * cal.y_pixel_size / cal.x_pixel_size,
        skew=-cal.orthogonality,
        distortion=(
            cal.radial_distortion_k3 * focal**2,
            cal.radial_distortion_k5 * focal**4,
            -cal.decentring_distortion_p2 * focal,
            cal.decentring_distortion_p1 * focal,
            cal.radial_distortion_k7 * focal**6,
        ),
        position_mm=tuple(np.subtract((cal.camera_x, cal.camera_y, cal.camera_z), origin)),
        rotation=tuple(rotation.as_rotvec()),
    )
