"""Other tools' real exports, against those tools' own predictions."""

import json
import subprocess

import numpy as np
import pytest
from PIL import Image
from support import PEER_ENVIRONMENT, PEERS, ROOT, needs_peers, table

import shoalwatch

pytestmark = needs_peers


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    Image.fromarray(next(shoalwatch.simulate(8, size=(800, 450), arriving=False)).image).save(
        folder / "scene.png"
    )
    subprocess.run(
        [PEERS, ROOT / "tests" / "make_exports.py", folder], check=True, cwd=folder, env=PEER_ENVIRONMENT
    )
    return folder


@pytest.mark.parametrize(
    "name", ["yolo11", "yolo26-end-to-end", "yolov8-masks-any-size", "yolo11-keypoints", "rfdetr"]
)
def test_analyse_gives_the_tools_own_boxes(exports, out, name):
    theirs = json.loads((exports / f"{name}.json").read_text())
    floor = 0.95 * min(theirs["scores"])
    shoalwatch.analyse(exports / "scene.png", out, detector=exports / f"{name}.onnx", min_score=floor)
    rows = table(out / "detections.csv")
    ours = np.array([[row[key] for key in ("left", "top", "right", "bottom")] for row in rows], float)
    assert len(set(theirs["scores"])) == 8
    for box, score, label in zip(theirs["boxes"], theirs["scores"], theirs["labels"], strict=True):
        distances = np.abs(ours - np.clip(box, 0, [800, 450] * 2)).max(1)
        matches = [rows[row] for row in np.flatnonzero(distances < 0.5)]  # clipping makes large boxes alike
        assert (pytest.approx(score, abs=2e-4), label) in [
            (float(twin["score"]), twin["taxon"]) for twin in matches
        ]
