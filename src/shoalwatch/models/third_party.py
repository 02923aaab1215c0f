"""Run another tool's ONNX export: Ultralytics YOLO, or RF-DETR."""

import ast
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from shoalwatch.core.detections import Detections, boxes_from_centres
from shoalwatch.core.errors import ModelError
from shoalwatch.core.files import sha256
from shoalwatch.core.frame import Frame, MotionViews, Size, max_area
from shoalwatch.models.card import checked_score
from shoalwatch.models.cuda import cuda_works
from shoalwatch.models.detector import IMAGENET_MEAN, IMAGENET_STD, Detector, candidates
from shoalwatch.models.runtime import OnnxNetwork

MAX_FRAME_SIZE = max_area(1920 * 1080)
"""Each tool shrinks frames in its own way, so it gets them whole, as in its training."""


def third_party_detector(path: Path) -> Detector:
    network = OnnxNetwork(path, on_gpu=cuda_works())
    outputs = {output.name for output in network.session.get_outputs()}
    try:
        if {"dets", "labels"} <= outputs:
            return RfDetr(path, network)
        if "names" in network.metadata:
            return Yolo(path, network)
    except (ValueError, KeyError, SyntaxError, TypeError) as error:
        raise ModelError(f"{path} cannot be used as a detector: {error}") from error
    raise ModelError(
        f"{path} is neither an Ultralytics nor an RF-DETR export. For a shoalwatch model, give its folder."
    )


class _OnnxExport(Detector):
    def __init__(self, path: Path, network: OnnxNetwork) -> None:
        self.name, self.checksum, self.network = path.stem, sha256(path), network
        self._dtype = np.float16 if "float16" in network.input.type else np.float32
        self.precision = "as exported"
        batch, self._channels, *_ = network.input.shape
        if isinstance(batch, int) and batch != 1:
            raise ValueError(f"it takes {batch} images at once. Export it with a batch size of 1.")

    def input_size(self, size: Size) -> Size:
        return MAX_FRAME_SIZE(size)

    def prepare(self, frames: Iterable[Frame], live: bool = False) -> Iterator[Frame]:
        return iter(frames)

    def _run(self, image: np.ndarray) -> list[np.ndarray]:
        planes = np.ascontiguousarray(image.transpose(2, 0, 1)[None], self._dtype)
        return [output[0].astype(np.float32) for output in self.network.run(planes)]


class Yolo(_OnnxExport):
    """Box, mask and keypoint models, with or without NMS in the graph. Only their boxes are used."""

    threshold = 0.25
    NMS_IOU = 0.7

    def __init__(self, path: Path, network: OnnxNetwork) -> None:
        super().__init__(path, network)
        metadata = network.metadata
        if metadata.get("task", "detect") not in ("detect", "segment", "pose") or "RTDETR" in metadata.get(
            "head", ""
        ):
            raise ValueError(
                f"it is a {metadata.get('head', metadata.get('task'))} model, and gives no YOLO boxes"
            )
        names = ast.literal_eval(metadata["names"])
        self.labels = [str(names[number]) for number in range(len(names))]
        sides = network.input.shape[2:]
        self._dynamic = not all(isinstance(side, int) for side in sides)
        self._size = np.array(ast.literal_eval(metadata["imgsz"]) if self._dynamic else sides)[::-1]
        self._stride = int(metadata.get("stride", 32))
        self._has_nms = metadata.get("end2end") == "True" or ast.literal_eval(metadata.get("args", "{}")).get(
            "nms"
        )
        self._has_objectness = "task" not in metadata  # the original YOLOv5
        if self._has_nms:
            self.max_boxes = len(self._run(np.zeros((*self._size[::-1], self._channels)))[0])

    def detect(self, views: MotionViews, floor: float) -> Detections:
        image = views.image if self._channels == 3 else cv2.cvtColor(views.image, cv2.COLOR_RGB2GRAY)
        size = np.array(image.shape[1::-1])
        scale = (self._size / size).min()
        width, height = (size * scale).round().astype(int)
        padding = self._size - (width, height)
        padding = padding % self._stride if self._dynamic else padding
        left, top = padding // 2
        padded = np.full((height + padding[1], width + padding[0], self._channels), 114, np.uint8)
        padded[top : top + height, left : left + width] = np.atleast_3d(cv2.resize(image, (width, height)))
        found = self._decode(self._run(padded * np.float32(1 / 255))[0], floor)
        return Detections((found.boxes - (left, top, left, top)) / scale, found.scores, found.classes)

    def _decode(self, output: np.ndarray, floor: float) -> Detections:
        if self._has_nms:
            rows = output[output[:, 4] >= floor]
            found = Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int))
            return found.nms(0.99)  # one box may be listed under several classes
        rows = output if self._has_objectness else output.T
        scores = rows[:, 5:] * rows[:, 4:5] if self._has_objectness else rows[:, 4:]
        scores = scores[:, : len(self.labels)]
        best = scores.max(1)
        found = Detections(boxes_from_centres(rows[:, :2], rows[:, 2:4]), best, scores.argmax(1))[
            best >= floor
        ]
        # A fish has some ten candidates, so a school needs them all: the limit applies after NMS.
        return found.nms(self.NMS_IOU)[: self.max_boxes]


class RfDetr(_OnnxExport):
    """`threshold` and `resize_antialias` may be given as the notes of the export."""

    def __init__(self, path: Path, network: OnnxNetwork) -> None:
        super().__init__(path, network)
        metadata = json.loads(network.metadata.get("rfdetr_inference", "{}"))
        notes = network.metadata.get("rfdetr_notes", "")
        metadata |= json.loads(notes) if notes.startswith('{"') else {}
        self.threshold = checked_score(metadata.get("threshold"), 0.5)
        outputs = network.session.get_outputs()
        self._boxes, self._logits = (
            [output.name for output in outputs].index(name) for name in ("dets", "labels")
        )
        self._size = int(network.input.shape[3]), int(network.input.shape[2])
        self._mean = np.array(metadata.get("means", IMAGENET_MEAN), np.float32)
        self._std = np.array(metadata.get("stds", IMAGENET_STD), np.float32)
        # Releases before 1.9 predict with antialiasing, and their exports do not say so.
        self._antialias = metadata.get("resize_antialias", True)
        self.max_boxes, slots = self._run(np.zeros((*self._size[::-1], self._channels)))[self._logits].shape
        # Older exports carry no names. One class takes two slots there, and either may be the fish.
        unnamed = {slot: "fish" if slots <= 2 else f"class {slot}" for slot in range(slots)}
        names = {int(slot): name for slot, name in metadata.get("class_id_to_name", {}).items()} or unnamed
        names = {
            slot: name
            for slot, name in names.items()
            if slot < slots and name.strip("_") not in ("", "background")
        }
        self.labels = list(dict.fromkeys(names.values()))
        self._slots, self._classes = (
            list(names),
            np.array([self.labels.index(name) for name in names.values()]),
        )

    def detect(self, views: MotionViews, floor: float) -> Detections:
        outputs = self._run((self._resized(views.image) / np.float32(255) - self._mean) / self._std)
        boxes = outputs[self._boxes] * np.tile(views.image.shape[1::-1], 2)
        scores = 0.5 + 0.5 * np.tanh(outputs[self._logits][:, self._slots] / 2)  # the logistic function
        found = candidates(scores, boxes_from_centres(boxes[:, :2], boxes[:, 2:]), floor)
        return Detections(found.boxes, found.scores, self._classes[found.classes])

    def _resized(self, image: np.ndarray) -> np.ndarray:
        if self._antialias:  # Pillow's bilinear filter is the one that torchvision reproduces
            return np.asarray(Image.fromarray(image).resize(self._size, Image.Resampling.BILINEAR))
        return cv2.resize(image.astype(np.float32), self._size)
