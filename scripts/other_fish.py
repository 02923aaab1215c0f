"""Crops of fish from many places, from which species models learn "none of these".

Run as a script, it rebuilds `other_fish.npz`, the embeddings that the `dinov2` method uses for this.
The seagrass and DeepFish sources are left out, so that they can test the result.
"""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np

from shoalwatch.core.detections import box_sizes
from shoalwatch.core.image_set import LabelledCrop
from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.crops import CropReader
from shoalwatch.datasets.labels import labelled_frames
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.classifier import infer_images
from shoalwatch.models.runtime import load_network
from shoalwatch.training.classification.other_fish import save_other_fish
from shoalwatch.training.export import export_graph
from shoalwatch.training.methods.probe import METHOD
from shoalwatch.training.options import defaults

SOURCES = "kelp", "aquarium", "hatchery", "nest", "reeftop", "hometank"
MIN_SIDE, MAX_SIDE, MAX_PER_FRAME = 20, 128, 8
EMBEDDED = 1000


def other_fish(data: Path) -> list[np.ndarray]:
    """Training crops of the baited set and of `SOURCES`, in a seeded random order."""
    rng, crops = np.random.default_rng(0), []
    frames = labelled_frames(data / "baited" / "train.json")[0].frames + [
        frame
        for frame in labelled_frames(data / "detect" / "train.json")[0].frames
        if frame.source in SOURCES
    ]
    for frame in frames:
        boxes = frame.fish.boxes[box_sizes(frame.fish.boxes).max(1) >= MIN_SIDE]
        crops += [
            LabelledCrop(frame.path, "other", frame.group, frame.index, tuple(box), frame.size)
            for box in rng.permutation(boxes)[:MAX_PER_FRAME]
        ]
    images = CropReader("fast", None, SILENT, MAX_SIDE).read(crops).images
    return [images[row] for row in rng.permutation(len(images))]


def match_appearance(image: np.ndarray, reference: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With the reference's size, colour cast and contrast, and compressed, so that only the fish differs."""
    scale = max(reference.shape[:2]) / max(image.shape[:2])
    image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA).astype(np.float32)
    gain = reference.std((0, 1)).mean() / (image.std((0, 1)).mean() + 1)
    image = ((image - image.mean((0, 1))) * min(gain, 3) + reference.mean((0, 1))).clip(0, 255)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(60, 95))]
    return cv2.imdecode(cv2.imencode(".jpg", image.astype(np.uint8), quality)[1], cv2.IMREAD_COLOR)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds baited/ and detect/")
    images = other_fish(parser.parse_args().data)[:EMBEDDED]
    with tempfile.TemporaryDirectory() as folder:
        export_graph(METHOD.build(2, defaults(METHOD.options), None), Path(folder), backbone_file())
        save_other_fish(infer_images(load_network(Path(folder), backbone_file()), images).embeddings)


if __name__ == "__main__":
    main()
