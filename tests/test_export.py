import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from support import PEER_ENVIRONMENT, PEERS, act, cli, needs_peers, square, squares, squares_clip, table

import shoalwatch
from shoalwatch import InputError, UsageError
from shoalwatch.core.detections import ragged
from shoalwatch.formats.label_sets import read_splits

SHEET = "deployment;Latitude;Longitude;Date time;Status;Depth (m)\n"
SHEET += "{};58,2;11,3;1 June 2025 09:30 +02:00;no take;18,5\n"


@pytest.fixture
def results(finder, card, out):
    """Of three squares, one is renamed and one rejected."""
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 3]), out)
    act(out, kind="rename", tracks=[1], taxon="=1+1")
    act(out, kind="reject", tracks=[3])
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


def test_archives_ask_for_what_they_lack(results, tmp_path):
    with pytest.raises(
        InputError, match=r"(?s)latitude_dd.*longitude_dd.*date_time.*status.*depth_m.*drop has none"
    ):
        shoalwatch.export(results, tmp_path / "to", format="checkem")
    (tmp_path / "sheet.csv").write_text(SHEET.format("drop").replace(" +02:00", "").replace("58,2", "158"))
    with pytest.raises(InputError, match=r"(?s)drop has 158.*with its zone"):
        shoalwatch.export(results, tmp_path / "to", format="checkem", deployments=tmp_path / "sheet.csv")
    assert not list((tmp_path / "to").iterdir())


def test_checkem_and_darwin_core(results, card, tmp_path):
    (card / "lost.mp4").touch()
    squares_clip(card / "empty.mp4", [0])
    shoalwatch.analyse(card, results)
    act(results, kind="rename", tracks=[2], taxon="cod")
    act(results, kind="scale", value=1)
    act(results, kind="length", tracks=[2], sample=5, points=[0, 0, 30, 0])
    (tmp_path / "sheet.csv").write_text(
        SHEET.format("drop") + "".join(SHEET.format(name).partition("\n")[2] for name in ("lost", "EMPTY"))
    )
    (tmp_path / "species.csv").write_text(
        "taxon,family,genus,species,aphia_id\ncod,Gadidae,Gadus,morhua,126436\n"
    )
    for kind in "checkem", "darwin-core":
        shoalwatch.export(
            results,
            to := tmp_path / "to",
            format=kind,
            deployments=tmp_path / "sheet.csv",
            species_list=tmp_path / "species.csv",
        )
    metadata = {row["opcode"]: [*row.values()][1:8] for row in table(to / "out_Metadata.csv")}
    assert metadata["drop"] == ["58.2", "11.3", "2025-06-01T09:30:00+02:00", "No-take", "18.5", "Yes", "Yes"]
    assert [metadata[name][5] for name in ("empty", "lost")] == ["Yes", "No"]
    cod = ["drop", "Gadidae", "Gadus", "morhua", "126436", "1"]
    assert [[*row.values()] for row in table(to / "out_Count.csv")] == [
        ["drop", "Unknown", "'=1+1", "spp", "", "1"],
        cod,
    ]
    assert [[*row.values()] for row in table(to / "out_Length.csv")] == [[*cod, "300.0"]]
    occurrences = table(to / "occurrence.csv")
    assert [(row["scientificName"], row["occurrenceStatus"]) for row in occurrences] == [
        ("'=1+1", "present"),
        ("Gadus morhua", "present"),
    ]
    assert occurrences[1]["scientificNameID"] == "urn:lsid:marinespecies.org:taxname:126436"
    assert occurrences[1]["identificationVerificationStatus"] == "PredictedByMachine"


def test_nothing_is_written_over_unasked(results, tmp_path):
    (tmp_path / "drop.txt").write_text("mine")
    with pytest.raises(UsageError, match="--overwrite"):
        shoalwatch.export(results, tmp_path, format="mot")
    assert (tmp_path / "drop.txt").read_text() == "mine"
    with pytest.raises(UsageError, match="holds no results"):
        shoalwatch.export(tmp_path, tmp_path / "to", format="mot")
