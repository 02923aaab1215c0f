"""Train the network that outlines the fish in a box, and write its model folder.

It learns from the seagrass polygons, from drawn fish, and from SAM 2.1's masks of the other shippable boxes.
SAM needs one more package. The shipped weights had about twelve minutes of one processor core, in all.

    pip install transformers
    python scripts/train_outlines.py DATA WORK/outlines
    python benchmarks/outlines.py --model WORK/outlines

DATA holds `detect` and `baited`. Put the scores on the card, and copy the folder to
src/shoalwatch/models/shipped.
"""

import argparse
from collections import Counter
from pathlib import Path

import torch
from train_detectors import read_labels

from shoalwatch.models.card import Card
from shoalwatch.models.outliner import NAME, SIDE, TASK
from shoalwatch.training.export import checksums, export_graph
from shoalwatch.training.outlines.batches import batches
from shoalwatch.training.outlines.network import OutlineNetwork
from shoalwatch.training.outlines.patches import BOX, DRAWN, POLYGON, cut_patches
from shoalwatch.training.outlines.teacher import label_patches, load_sam
from shoalwatch.training.trainer import Trainer, TrainerConfig, best_device

SEED, RATE, GPU_BATCH, CPU_BATCH = 0, 2e-3, 192, 16
THRESHOLD = 0.4
"""At one half, outlines lose the tips of tails, and fall short of the training polygons' lengths."""
LABELLING_SHARE = 0.3
"""Of the time, at most."""
CREDITS = [
    "Seagrass: Ditria, Connolly, Jinks and Lopez-Marcano 2021, doi 10.1594/PANGAEA.926930 (CC BY 4.0).",
    "OzFish: AIMS, UWA and Curtin University 2019, doi 10.25845/5e28f062c5097 (CC BY 3.0 AU).",
    "DeepFish: Saleh et al. 2020, with boxes from Roboflow's deepfish-fmyzf and data-challenge-3 (CC BY 4.0, "
    "by the uploaders).",
    "Aquarium Combined, by Roboflow (CC BY 4.0).",
    "FishBehaviourAI, by A. Gonzalez and S. Caruso (CC BY 4.0, by the uploader).",
    "Roboflow's g18l5754/fish4knowledge-dataset, fish-counter-4dhcq, kota-h6pkq/fish-pgpgz and "
    "fish-detection-8jhpr (CC BY 4.0, by the uploaders).",
    "The masks of all but the seagrass fish are model-labelled, by Meta's SAM 2.1 (Apache 2.0).",
    "Backbone: MobileNetV4-small, with ImageNet weights from timm (Apache 2.0).",
]
LIMITS = [
    "It cuts faint or clear tails short, and can join fish that overlap.",
    "Nearly all its labelled outlines are of one species, luderick. It has been scored on no other site.",
    "It has seen fish drawn as the simulator draws them, so simulated footage flatters it.",
]


def write_model(network: OutlineNetwork, labels: Counter[str], steps: int, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    export_graph(network, folder, None)
    Card(
        name=NAME,
        method=NAME,
        task=TASK,
        labels=["fish"],
        threshold=THRESHOLD,
        pixels=SIDE * SIDE,
        multiple=SIDE,
        precision="FP32",
        backbone=None,
        checksums=checksums(folder),
        about=f"It outlines the fish in any detector's box, for lengths. Trained for {steps:,} steps on "
        f"{labels[POLYGON]:,} polygons, {labels[BOX]:,} model-labelled masks and "
        f"{labels[DRAWN]:,} drawn fish.",
        data=CREDITS,
        limits=LIMITS,
    ).write(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=10, help="of training, after the labelling")
    parser.add_argument("--no-sam", action="store_true", help="learn from polygons and drawn fish alone")
    options = parser.parse_args()
    torch.manual_seed(SEED)
    everything, seconds = cut_patches(read_labels(options.data, "train.json")), 60 * options.minutes
    patches = [patch for patch in everything if patch.label != BOX]
    if not options.no_sam:
        patches += label_patches(
            load_sam(), [patch for patch in everything if patch.label == BOX], LABELLING_SHARE * seconds
        )
    trainer = Trainer(OutlineNetwork(imagenet=True), TrainerConfig(RATE))
    stream = batches(patches, GPU_BATCH if best_device().type == "cuda" else CPU_BATCH)
    trainer.run(stream, seconds, on_step=lambda done: print(f"{done:.1%}", end="\r"))
    write_model(trainer.ema.cpu(), Counter(patch.label for patch in patches), trainer.steps, options.folder)


if __name__ == "__main__":
    main()
