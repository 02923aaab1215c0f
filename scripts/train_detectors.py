"""Train `general` and `fast` together on all the shippable data, and write their model folders.

The shipped weights continue those of commit 4c8d4c4, for 72 minutes on one core. Without --start, training
begins from DINOv2 and ImageNet and takes a GPU; that has not been run. Either resumes from its checkpoint.
The pictures of things that are not fish come from two packages:

    apt-get install openclipart-png
    npm install @lobehub/fluent-emoji-3d@1.1.0
    git archive 4c8d4c4:src/shoalwatch/models/shipped --prefix=start/ | tar x
    python scripts/train_detectors.py DATA WORK --start start

DATA holds `detect` and `baited`. The cards get the threshold of least count error on the validation frames;
the shipped ones were lowered from that, as baited cameras are undercounted. Describe each model's failures
under `limits`, and copy WORK/general and WORK/fast to src/shoalwatch/models/shipped.
"""

import argparse
import math
import re
import tempfile
from dataclasses import dataclass, replace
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
from shoalwatch.training.detection.recipes import BatchLoader, shipped_network
from shoalwatch.training.detection.validation import as_inputs, spread_over
from shoalwatch.training.export import checksums, export_graph, quantise
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.methods.dense import DenseDetector
from shoalwatch.training.options import Hyperparameters, defaults
from shoalwatch.training.trainer import Trainer, TrainerConfig

NAMES = "general", "fast"
CALIBRATION_FRAMES = 128
SEED = 0
NEW_SHARE = {"general": 0.5, "fast": 0.35}
"""A short training forgets some of what was known, so its weights are averaged with those it began from."""


@dataclass(frozen=True)
class Recipe:
    trainer: TrainerConfig
    settings: Hyperparameters
    frames: slice
    """Those that are taken from each file."""


_SETTINGS = defaults(DETECTORS["general"].options) | DETECTORS["general"].from_scratch
_MILDER = {
    "mosaic": 0.3,
    "crowds": 0.3,
    "overlaid": 0.15,
    "cluttered": 0.25,
    "degraded": 0.15,
    "recoloured": 0.5,
}
FROM_SCRATCH = Recipe(TrainerConfig(_SETTINGS["rate"], steps=14_000), _SETTINGS, slice(None))
CONTINUED = Recipe(
    TrainerConfig(8e-4, frozen_norms=True, steps=2_429),
    _SETTINGS | _MILDER | {"batch": 3, "tanks": 0.13, "distractors": 0.5},
    slice(0, 40, 2),
)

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


def read_labels(data: Path, file: str, frames: slice = slice(None)) -> LabelSet:
    sets = (labels for name in ("detect", "baited") for labels in read_splits(data / name / file))
    return LabelSet(["fish"], [frame for labels in sets for own in labels.by_file() for frame in own[frames]])


def train(
    examples: list[Example], objects: list[np.ndarray], recipe: Recipe, start: Path | None, checkpoint: Path
) -> OnlineDistillation:
    torch.manual_seed(SEED)
    torch.backends.cuda.matmul.allow_tf32 = True
    settings = recipe.settings
    general, fast = (
        shipped_network(name, 1, None, start)
        if start
        else DETECTORS[name].build(1, settings | {"imagenet": True}, None)
        for name in NAMES
    )
    trainer = Trainer(OnlineDistillation(general, fast), recipe.trainer)
    trainer.resume(checkpoint, SILENT)
    if trainer.progress < 1:
        batches = BatchLoader(examples, 1, True, settings, objects).stream(
            general, settings, SEED + trainer.steps
        )
        trainer.run(batches, math.inf, checkpoint, lambda done: print(f"{done:.1%}", end="\r"))
    return trainer.ema.cpu()


def average_with_start(name: str, network: DenseDetector, start: Path) -> None:
    earlier = shipped_network(name, 1, None, start).state_dict()
    for key, tensor in network.state_dict().items():
        if tensor.is_floating_point():
            tensor.lerp_(earlier[key], 1 - NEW_SHARE[name])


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
        about=read_card(SHIPPED / name).about,
        data=read_card(SHIPPED / name).data,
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
    parser.add_argument("--start", type=Path, help="a folder with the two models to continue from")
    parser.add_argument("--clip-art", type=Path, default="/usr/share/openclipart/png")
    parser.add_argument("--emoji", type=Path, default="node_modules/@lobehub/fluent-emoji-3d/assets")
    options = parser.parse_args()
    if not (objects := options.work / "objects").exists():
        collect_objects(options.clip_art, options.emoji, objects)
    recipe = CONTINUED if options.start else FROM_SCRATCH
    with tempfile.TemporaryDirectory(dir=options.work) as scratch:
        examples = store_examples(read_labels(options.data, "train.json", recipe.frames), Path(scratch))
        trained = train(
            examples, read_objects(objects), recipe, options.start, options.work / "checkpoint.pt"
        )
        for name, network in zip(NAMES, (trained.teacher, trained.student), strict=True):
            if options.start:
                average_with_start(name, network, options.start)
            write_model(name, network, examples, options.work / name)
            validate(options.work / name, read_labels(options.data, "val.json"))


if __name__ == "__main__":
    main()
