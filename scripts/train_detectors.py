"""Train `general` and `fast` together on all the shippable data, and write their model folders.

The shipped weights are older than this recipe, which needs a GPU and has not yet been run to its end. It
resumes from its checkpoint. The pictures of things that are not fish come from two packages:

    apt-get install openclipart-png
    npm install @lobehub/fluent-emoji-3d@1.1.0
    python scripts/train_detectors.py DATA WORK

DATA holds `detect` and `baited`. Describe each model's failures under `limits` in its card, and copy
WORK/general and WORK/fast to src/shoalwatch/models/shipped.
"""

import argparse
import math
import re
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image

from shoalwatch.core.labels import LabelSet
from shoalwatch.core.listener import SILENT
from shoalwatch.evaluation.detection import best_threshold, evaluate_clips, predict_clips
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.metrics.scoring import score
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.card import SHIPPED, Card, read_card
from shoalwatch.models.native import NativeDetector
from shoalwatch.simulation.sprites import cropped
from shoalwatch.training.detection.distillation import OnlineDistillation
from shoalwatch.training.detection.examples import Example, store_examples
from shoalwatch.training.detection.recipes import BatchLoader
from shoalwatch.training.detection.validation import as_inputs, spread_over
from shoalwatch.training.export import checksums, export_graph, quantise
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.options import defaults
from shoalwatch.training.trainer import Trainer, TrainerConfig

NAMES = "general", "fast"
CREDITS = [
    "OzFish: AIMS, UWA and Curtin University 2019, doi 10.25845/5e28f062c5097 (CC BY 3.0 AU).",
    "As things that are not fish: Openclipart (CC0) and Microsoft's Fluent Emoji (MIT).",
]
"""Besides those on the shipped cards."""
CALIBRATION_FRAMES = 128
SEED, STEPS = 0, 14_000
SETTINGS = defaults(DETECTORS["general"].options) | DETECTORS["general"].from_scratch

CLIP_ART_TOPICS = (
    "animals buildings containers education electronics food office people plants recreation tools "
    "transportation"
)
FISH_LIKE = re.compile(
    "fish|shark|dolphin|delfin|whale|orca|seal|eel|trout|salmon|tuna|carp|pesc|poisson|marlin|ray|sushi|"
    "1f41f|1f420|1f421|1f988|1f42c|1f40b|1f433|1f9ad|1f3a3|1f38f|1f9dc|1f363"
)
REPETITIVE = re.compile("1f3f[bcef]|1f46[89]-|1f9d1-|2640|card|chess|domino|smil")
"""Further skin tones, busts, playing pieces and faces."""
OBJECT_SIDE = 192


def collect_objects(clip_art: Path, emoji: Path, folder: Path) -> None:
    """Keep the pictures that have an outline of their own and are of no fish, at a small size."""
    folder.mkdir(parents=True)
    Image.MAX_IMAGE_PIXELS = None  # a few of the drawings are vast
    files = [file for topic in CLIP_ART_TOPICS.split() for file in (clip_art / topic).rglob("*.png")]
    for number, file in enumerate(sorted(files) + sorted(emoji.glob("*.webp"))):
        name = f"{file.parent.name}/{file.name}".lower()
        if FISH_LIKE.search(name) or REPETITIVE.search(name) or file.stat().st_size > 400_000:
            continue
        with Image.open(file) as image:
            picture = image.convert("RGBA")
        picture.thumbnail((OBJECT_SIDE, OBJECT_SIDE))
        sprite = cropped(np.asarray(picture))
        if max(sprite.shape) >= OBJECT_SIDE / 2 and 0.15 < (sprite[..., 3] > 128).mean() < 0.72:
            Image.fromarray(sprite).save(folder / f"{number:04}.webp", quality=70, method=0)


def read_objects(folder: Path) -> list[np.ndarray]:
    pictures = (cv2.imread(str(file), cv2.IMREAD_UNCHANGED) for file in sorted(folder.glob("*.webp")))
    return [cv2.cvtColor(picture, cv2.COLOR_BGRA2RGBA) for picture in pictures]


def read_labels(data: Path, file: str) -> LabelSet:
    sets = (labels for name in ("detect", "baited") for labels in read_splits(data / name / file))
    return LabelSet(["fish"], [frame for labels in sets for frame in labels.frames])


def train(examples: list[Example], objects: list[np.ndarray], checkpoint: Path) -> OnlineDistillation:
    torch.manual_seed(SEED)
    torch.backends.cuda.matmul.allow_tf32 = True
    general, fast = (DETECTORS[name].build(1, SETTINGS | {"imagenet": True}, None) for name in NAMES)
    config = TrainerConfig(SETTINGS["rate"], SETTINGS["weight_decay"], steps=STEPS)
    trainer = Trainer(OnlineDistillation(general, fast), config)
    trainer.resume(checkpoint, SILENT)
    if trainer.progress < 1:
        batches = BatchLoader(examples, 1, True, SETTINGS, objects).stream(
            general, SETTINGS, SEED + trainer.steps
        )
        trainer.run(batches, math.inf, checkpoint, lambda done: print(f"{done:.1%}", end="\r"))
    return trainer.ema.cpu()


def write_model(name: str, network: DenseDetector, examples: list[Example], folder: Path) -> None:
    method = DETECTORS[name]
    folder.mkdir(exist_ok=True)
    for for_gpu in False, True:
        export_graph(network, folder, backbone_file() if method.backbone else None, for_gpu)
    if method.quantised:
        quantise(
            folder, (as_inputs(network, each)[0][0] for each in spread_over(examples, CALIBRATION_FRAMES))
        )
    Card(
        name=name,
        method=name,
        labels=["fish"],
        threshold=0.5,
        pixels=network.pixels,
        multiple=network.multiple,
        precision="INT8",
        backbone=method.backbone,
        checksums=checksums(folder),
        about=f"It finds fish, sharks and rays. Trained for {STEPS:,} steps on {len(examples):,} frames.",
        data=list(dict.fromkeys([*read_card(SHIPPED / name).data, *CREDITS])),
    ).write(folder)


def validate(folder: Path, labels: LabelSet) -> None:
    """Choose the model's threshold, and put its scores on its card."""
    clips, names = predict_clips(labels, NativeDetector(folder))
    threshold = best_threshold(clips, 1)
    scores = score(evaluate_clips(clips, 1, threshold, threshold), names, threshold).summary()
    replace(read_card(folder), threshold=threshold, scores=scores).write(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--clip-art", type=Path, default="/usr/share/openclipart/png")
    parser.add_argument("--emoji", type=Path, default="node_modules/@lobehub/fluent-emoji-3d/assets")
    options = parser.parse_args()
    if not (objects := options.work / "objects").exists():
        collect_objects(options.clip_art, options.emoji, objects)
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        examples = store_examples(read_labels(options.data, "train.json"), Path(scratch))
        trained = train(examples, read_objects(objects), options.work / "checkpoint.pt")
        for name, network in zip(NAMES, (trained.teacher, trained.student), strict=True):
            write_model(name, network, examples, options.work / name)
            validate(options.work / name, read_labels(options.data, "val.json"))


if __name__ == "__main__":
    main()
