"""Run in the peers' environment: export their models to ONNX, and record what they themselves predict.

Usage: make_exports.py FOLDER, which holds scene.png. No trained weights can be had offline, so random
ones are made to respond to the picture.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

TOP_K = 8


def save_predictions(folder, name, export, boxes, scores, labels):
    shutil.move(export, folder / f"{name}.onnx")
    real = (boxes[:, 2:] > boxes[:, :2] + 1).all(1)
    best = np.argsort(-scores * real)[:TOP_K]
    answer = {
        "boxes": boxes[best].tolist(),
        "scores": scores[best].tolist(),
        "labels": [labels[row] for row in best],
    }
    (folder / f"{name}.json").write_text(json.dumps(answer))


def yolo(folder, name, config, **options):
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel, PoseModel, SegmentationModel

    torch.manual_seed(0)
    task = "segment" if "seg" in config else "pose" if "pose" in config else "detect"
    kind = {"segment": SegmentationModel, "pose": PoseModel, "detect": DetectionModel}[task]
    network = kind(config, nc=2, verbose=False)
    network.names, network.args, network.task = {0: "cod", 1: "ling"}, {}, task
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
            torch.nn.init.ones_(module.bias)  # near-linear units, or the signal blows up with depth
    image = np.array(ImageOps.pad(Image.open(folder / "scene.png"), (320, 320), color=(114, 114, 114)))
    network.train()(torch.from_numpy(image).permute(2, 0, 1)[None] / 255)
    torch.save({"model": network.eval(), "train_args": {}}, folder / "peer.pt")
    export = YOLO(folder / "peer.pt").export(format="onnx", imgsz=320, **options)
    settings = {"imgsz": 320, "conf": 0.001, "iou": 0.7, "agnostic_nms": True}  # its releases differ in `iou`
    found = YOLO(export).predict(folder / "scene.png", **settings)[0].boxes.numpy()
    save_predictions(
        folder, name, export, found.xyxy, found.conf, [network.names[label] for label in found.cls]
    )


def rfdetr(folder):
    from rfdetr import RFDETRNano

    torch.manual_seed(0)
    model = RFDETRNano(pretrain_weights=None, num_classes=1, device="cpu")
    model.model.class_names = ["cod"]
    found = model.predict(Image.open(folder / "scene.png"), threshold=0)
    found = found[found.class_id == 0]
    export = model.export(output_dir=str(folder / "rf"), verbose=False)
    save_predictions(folder, "rfdetr", export, found.xyxy, found.confidence, list(found.data["class_name"]))


if __name__ == "__main__":
    target = Path(sys.argv[1])
    yolo(target, "yolo11", "yolo11n.yaml")
    yolo(target, "yolo26-end-to-end", "yolo26n.yaml", nms=False)
    yolo(target, "yolov8-masks-any-size", "yolov8n-seg.yaml", dynamic=True)
    yolo(target, "yolo11-keypoints", "yolo11n-pose.yaml")
    rfdetr(target)
