"""Crops of fish from many places, from which species models learn "none of these".

Run as a script, it rebuilds `other_fish.npz`, the embeddings that the `dinov2` method uses for this.
The seagrass and farm clips, and DeepFish's validation sites, are left out to test the result.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import box_sizes, boxes_from_centres, centres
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

CROPS_BY_SOURCE = {"baited": 1800, "deepfish": 500, "aquarium": 300, "kelp": 150, "reeftop": 100}
CROPS_BY_SOURCE |= dict.fromkeys(["hatchery", "nest", "hometank"], 50)
MAX_SIDE, MAX_WIDENING = 128, 2.2
"""Boxes are widened by up to this factor, so that a model cannot tell these crops by their framing."""
EMBEDDED = 1000


def other_fish(data: Path) -> list[np.ndarray]:
    """Crops from the training frames of each source, in a seeded random order."""
    rng, crops = np.random.default_rng(0), []
    baited, rest = (labelled_frames(data / name / "train.json")[0].frames for name in ("baited", "detect"))
    for source, count in CROPS_BY_SOURCE.items():
        frames = baited if source == "baited" else [frame for frame in rest if frame.source == source]
        fish = [(frame, box) for frame in frames for box in frame.fish.boxes]
        for frame, box in (fish[row] for row in rng.permutation(len(fish))[:count]):
            wider = boxes_from_centres(centres(box), box_sizes(box) * rng.uniform(1, MAX_WIDENING))
            crops.append(
                LabelledCrop(frame.path, "other", frame.group, frame.index, tuple(wider), frame.size)
            )
    images = CropReader("fast", None, SILENT, MAX_SIDE).read(crops).images
    return [images[row] for row in rng.permutation(len(images))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds baited/ and detect/")
    images = other_fish(parser.parse_args().data)[:EMBEDDED]
    with tempfile.TemporaryDirectory() as folder:
        export_graph(METHOD.build(2, defaults(METHOD.options), None), Path(folder), backbone_file())
        save_other_fish(infer_images(load_network(Path(folder), backbone_file()), images).embeddings)


if __name__ == "__main__":
    main()
