import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from support import PEER_ENVIRONMENT, PEERS, cli, needs_peers, square, squares, squares_clip

import shoalwatch
from shoalwatch import InputError, UsageError
from shoalwatch.core.actions import Reject, Rename
from shoalwatch.core.detections import ragged
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.results.layout import EXPORT_MARKER
from shoalwatch.results.record import open_record


def anchors(*places, time_s=1.0):
    return [[time_s, *square(place)] for place in places]


def review(results, *actions, name="drop"):
    with open_record(results) as record:
        record.reviews.add({name: list(actions)})


@pytest.fixture
def results(finder, card, out):
    """Of three squares, one is renamed and one rejected."""
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 3]), out)
    review(out, Rename(fish=anchors(0), taxon="=1+1"), Reject(fish=anchors(2)))
    return out


def boxes_in(data):
    labels = read_splits(data)[0]
    return sorted(
        (frame.index or int(frame.path.stem[-7:]), labels.names[label], box)
        for frame in labels.frames
        for label, box in zip(frame.fish.classes, frame.fish.boxes.round(2).tolist(), strict=True)
    )


@pytest.mark.parametrize(
    ("kind", "file"), [("coco", "annotations.json"), ("yolo", ""), ("viame", "drop.csv"), ("mot", "drop.txt")]
)
def test_counted_boxes_come_back_as_they_went(results, card, tmp_path, kind, file):
    shoalwatch.export(results, tmp_path / kind, format=kind)
    if kind in ("viame", "mot"):
        shutil.copy(card / "drop.mp4", tmp_path / kind)
    names = "fish" if kind == "mot" else "=1+1", "fish"
    assert boxes_in(tmp_path / kind / file) == [
        (frame, names[place], square(place)) for frame in range(10, 20, 2) for place in (0, 1)
    ]


@pytest.mark.parametrize(
    ("kind", "file"), [("coco", "annotations.json"), ("yolo", ""), ("viame", "all stills.csv")]
)
def test_masks_and_stills_come_back_too(finder, card, out, monkeypatch, kind, file):
    detect, corners = finder.detect, np.array([[0, 6], [8, 0], [16, 6], [8, 12]])
    monkeypatch.setattr(
        finder,
        "detect",
        lambda *given: replace(found := detect(*given), outlines=ragged([found.boxes[0, :2] + corners])),
    )
    Image.fromarray(squares(1)).save(card / "a.png")
    shoalwatch.analyse(card, out)
    shoalwatch.export(out, target := out.parent / kind, format=kind)
    if kind == "viame":
        shutil.copy(card / "a.png", target)
    (frame,) = read_splits(target / file)[0].frames
    assert frame.fish.outlines[0] == pytest.approx(2 * corners + (20, 30), abs=0.01)


def test_pycocotools_reads_the_coco(results, tmp_path):
    assert cli("export", results, "--format", "coco", "-o", tmp_path).returncode == 0
    coco = COCO(tmp_path / "annotations.json")
    first = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["=1+1"])))[0]
    assert (first["bbox"], first["area"], coco.imgs[first["image_id"]]["timestamp"], len(coco.imgs)) == (
        [20, 30, 32, 24],
        768,
        1,
        10,
    )


@needs_peers
def test_ultralytics_and_trackeval_read_their_formats(results, tmp_path):
    for kind in "yolo", "mot":
        shoalwatch.export(results, tmp_path / kind, format=kind)
    script = """
import json
from trackeval.datasets._base_dataset import _BaseDataset
from ultralytics.data.dataset import YOLODataset
from ultralytics.data import utils
utils.check_font = lambda *_: None  # it would download one
data = utils.check_det_dataset("yolo/data.yaml", autodownload=False)
yolo = YOLODataset(data["train"], data=data, augment=False).labels[-1]["bboxes"][0].tolist()
mot = _BaseDataset._load_simple_text_file("mot/drop.txt")[0]["11"][0]
print(json.dumps([data["names"][0], yolo, [float(cell) for cell in mot]]))
"""
    said = subprocess.check_output([PEERS, "-c", script], cwd=tmp_path, env=PEER_ENVIRONMENT, text=True)
    name, yolo, mot = json.loads(said.splitlines()[-1])
    assert name == "=1+1"
    assert yolo == pytest.approx([36 / 320, 42 / 180, 32 / 320, 24 / 180], abs=1e-5)
    assert mot[:6] + mot[7:] == [11, 1, 21, 31, 32, 24, -1, -1, -1]


def test_nothing_is_written_over_unasked(results, tmp_path):
    (tmp_path / "drop.txt").write_text("mine")
    with pytest.raises(UsageError, match="--overwrite"):
        shoalwatch.export(results, tmp_path, format="mot")
    assert (tmp_path / "drop.txt").read_text() == "mine"
    with pytest.raises(UsageError, match="holds no results"):
        shoalwatch.export(tmp_path, tmp_path / "to", format="mot")


def test_a_file_that_excel_has_open_is_named_and_nothing_is_replaced(results, card, tmp_path, monkeypatch):
    shoalwatch.analyse(squares_clip(card / "other.mp4", [1]), results)
    (target := tmp_path / "to").mkdir()
    for name in "drop.txt", "other.txt":
        (target / name).write_text("mine")
    real_open = Path.open

    def locking_open(path, mode="r", *arguments, **options):
        if path == target / "other.txt" and "+" in mode:
            raise PermissionError(13, "Permission denied", str(path))
        return real_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", locking_open)
    with pytest.raises(UsageError, match=r"other\.txt cannot be written.* open in Excel"):
        shoalwatch.export(results, target, format="mot", overwrite=True)
    assert [path.read_text() for path in target.iterdir()] == ["mine", "mine"]


@pytest.mark.parametrize(
    "place", ["labels for training", "."], ids=["below the footage", "among the footage"]
)
def test_an_export_is_not_footage_and_hides_none(results, card, place):
    shoalwatch.export(results, card / place, format="yolo")
    assert (card / place / EXPORT_MARKER).exists() == (place != ".")
    squares_clip(card / "later.mp4", [1])
    assert {row.deployment for row in shoalwatch.analyse(card, results).summary} == {"drop", "later"}


def test_yolo_sets_whole_sites_aside(finder, card, out, tmp_path):
    for name in "abcd":
        squares_clip(card / f"{name}.mp4", [1] * (2 if name < "c" else 1))
    (sheet := tmp_path / "sheet.csv").write_text("deployment,site\na,north\nb,north\nc,south\nd,south\n")
    shoalwatch.analyse(card, out, deployments=sheet)
    shoalwatch.export(out, tmp_path / "yolo", format="yolo")
    train, val = ({frame.path.name[0] for frame in side.frames} for side in read_splits(tmp_path / "yolo"))
    assert (train, val) == ({"a", "b"}, {"c", "d"})


def test_yolo_never_validates_on_its_only_recording(results, tmp_path):
    shoalwatch.export(results, tmp_path / "yolo", format="yolo")
    assert [len((tmp_path / "yolo" / name).read_text().split()) for name in ("train.txt", "val.txt")] == [
        10,
        0,
    ]


def test_footage_that_is_gone_is_left_out_of_yolo(results, card, tmp_path):
    shoalwatch.analyse(squares_clip(card / "other.mp4", [1]), results)
    (card / "drop.mp4").unlink()
    files = shoalwatch.export(results, tmp_path / "yolo", format="yolo")
    assert [each.deployment for each in files.problems] == ["drop"]
    assert sum(path.suffix == ".jpg" for path in files) == 5
    (card / "other.mp4").unlink()
    with pytest.raises(InputError, match="needs the footage"):
        shoalwatch.export(results, tmp_path / "none", format="yolo")


@pytest.mark.parametrize(("kind", "file"), [("coco", "annotations.json"), ("viame", "drop.csv")])
def test_a_time_lapse_keeps_its_frame_numbers(finder, card, out, kind, file):
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 1]), out, time_lapse="2s")
    shoalwatch.export(out, card, format=kind)
    assert [frame for frame, _, _ in boxes_in(card / file)] == list(range(10, 20))
