"""DINOv2 embeddings of fish from many places. A species model learns that these are none of its own.

`scripts/other_fish.py` makes the file.
"""

from pathlib import Path

import numpy as np

FILE = Path(__file__).with_suffix(".npz")
LEVELS = 15
"""On each side of the mean. The regression needs no more, and the file stays small."""
CREDITS = [
    "OzFish: AIMS, UWA and Curtin University 2019, doi 10.25845/5e28f062c5097, CC BY 3.0 AU.",
    "DeepFish: Saleh et al. 2020, with boxes from Roboflow's deepfish-fmyzf, "
    "CC BY 4.0 by its uploader's account.",
    "Roboflow's Aquarium Combined, CC BY 4.0.",
    "From Roboflow, CC BY 4.0 by their uploaders' account: g18l5754/fish4knowledge-dataset, "
    "fish-counter-4dhcq, FishBehaviourAI (A. Gonzalez, S. Caruso), kota-h6pkq/fish-pgpgz and "
    "fish-detection-8jhpr.",
]


def other_fish_credit(count: int) -> str:
    return " ".join([f'As "none of these", {count} crops of other fish.', *CREDITS])


def load_other_fish() -> np.ndarray:
    with np.load(FILE) as file:
        return file["quantised"] * file["scale"] + file["centre"]


def save_other_fish(embeddings: np.ndarray) -> None:
    centre = embeddings.mean(0)
    scale = np.abs(embeddings - centre).max(0) / LEVELS
    quantised = ((embeddings - centre) / scale).round().astype(np.int8)
    np.savez_compressed(FILE, quantised=quantised, scale=scale, centre=centre)
