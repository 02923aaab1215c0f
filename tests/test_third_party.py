"""Other tools' exports, against those tools' own predictions and resizing."""

import json
import subprocess

import numpy as np
import onnx
import pytest
import torch
from PIL import Image
from support import PEER_ENVIRONMENT, PEERS, ROOT, needs_peers, table

import shoalwatch
from shoalwatch.core.frame import MotionViews
from shoalwatch.models.third_party import third_party_detector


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


@needs_peers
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


def constant_detector(folder, outputs, metadata):
    """An export with a 64 px input that always gives these outputs."""
    nodes = [
        onnx.helper.make_node(
            "Constant", [], [name], value=onnx.numpy_helper.from_array(np.float32(value)[None])
        )
        for name, value in outputs.items()
    ]
    image, *results = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in {"input": [1, 3, 64, 64], **dict.fromkeys(outputs)}.items()
    )
    graph = onnx.helper.make_graph(nodes, "constant", [image], results)
    model = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", 17)])
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, folder / "model.onnx")
    return third_party_detector(folder / "model.onnx")


NEW_RF_DETR = {"rfdetr_inference": json.dumps({"resize_antialias": False})}


@pytest.mark.parametrize(
    ("metadata", "antialias", "threshold"),
    [
        ({}, True, 0.5),
        (NEW_RF_DETR | {"rfdetr_notes": "trained on cod"}, False, 0.5),
        (NEW_RF_DETR | {"rfdetr_notes": json.dumps({"resize_antialias": True, "threshold": 0.3})}, True, 0.3),
    ],
)
def test_rf_detr_is_given_the_picture_that_its_release_would_make(tmp_path, metadata, antialias, threshold):
    detector = constant_detector(
        tmp_path, {"dets": np.zeros((300, 4)), "labels": np.zeros((300, 2))}, metadata
    )
    image, given, run = (
        np.random.default_rng(0).integers(0, 256, (180, 320, 3), np.uint8),
        [],
        detector.network.run,
    )
    detector.network.run = lambda planes: given.append(planes) or run(planes)
    detector.detect(MotionViews.still(image), 0.9)
    planes = torch.from_numpy(image).permute(2, 0, 1)[None] / 255
    theirs = torch.nn.functional.interpolate(planes, (64, 64), mode="bilinear", antialias=antialias)[
        0
    ].numpy()
    assert given[0][0, 0] * 0.229 + 0.485 == pytest.approx(theirs[0], abs=1.1 / 255)
    assert (detector.threshold, detector.max_boxes) == (threshold, 300)


YOLO = {"names": "{0: 'fish'}", "task": "detect"}


def test_a_yolo_with_nms_in_its_graph_says_where_it_stops(tmp_path):
    assert (
        constant_detector(tmp_path, {"output0": np.zeros((100, 6))}, YOLO | {"end2end": "True"}).max_boxes
        == 100
    )


def test_a_yolo_finds_every_fish_of_a_school_that_has_thousands_of_candidates(tmp_path):
    centres = np.mgrid[2:62:3, 2:62:3].reshape(2, -1).T.repeat(10, 0)
    rows = np.c_[centres, np.full((4000, 2), 2), np.linspace(0.9, 0.5, 4000)]
    detector, views = (
        constant_detector(tmp_path, {"output0": rows.T}, YOLO),
        MotionViews.still(np.zeros((64, 64, 3), np.uint8)),
    )
    assert (len(detector.detect(views, 0.25)), len(detector.detect(views, 0.95))) == (400, 0)
