"""Made-up underwater footage whose boxes and tracks are known. One seed always gives one clip."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from shoalwatch.core.detections import areas
from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import Size
from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.sprites import paste
from shoalwatch.simulation.swimming import STATES, School


@dataclass(frozen=True, eq=False)
class SimulatedFrame:
    time_s: float
    image: np.ndarray
    boxes: np.ndarray
    """Of each fish that is at least a third in view, cut to the frame."""
    tracks: np.ndarray


def simulate(
    fish: int = 6,
    seconds: float = 12,
    *,
    seed: int = 0,
    size: Size = (960, 540),
    fps: float = 25,
    resting: int = 0,
    arriving: bool = True,
    pan: float = 0,
    state: str = "normal",
    onset_s: float = 0,
    scenery: str = "sea",
) -> Iterator[SimulatedFrame]:
    """Fish swimming before a seabed, a tank's wall or a net.

    Args:
        fish: How many swim.
        resting: How many more hold quite still.
        arriving: The swimmers enter one by one during the first half. Otherwise they start in view.
        pan: How far the camera sways, as a share of the frame's width.
        state: From `onset_s` on: normal, feeding, hypoxia, hypothermia, frightened or starved. These are
            caricatures, for testing methods. A model trained on them knows nothing of real fish.
        scenery: sea, tank or net.
    """
    if state not in STATES or scenery not in SCENERIES:
        raise UsageError(f"The states are {', '.join(STATES)}; the sceneries are {', '.join(SCENERIES)}.")
    rng = np.random.default_rng(seed)
    width, height = size
    margin = round(pan * width)
    water = SCENERIES[scenery](rng, (width + 2 * margin, height))
    school = School(rng, fish, resting, np.array(size, float), seconds / 2 if arriving else 0)
    if not arriving and not onset_s:
        school.settle(STATES[state])
    noise = rng.normal(128, 2, (height + 32, width, 3)).astype(np.uint8)
    for index in range(round(seconds * fps)):
        time_s = index / fps
        sway = round(margin * np.sin(time_s))
        image = water[:, margin + sway : margin + sway + width].copy()
        boxes = np.empty((fish + resting, 4))
        for number, (sprite, centre) in enumerate(school.poses()):
            corner = (centre - (sway, 0) - np.divide(sprite.shape[1::-1], 2)).round()
            paste(image, sprite, corner)
            boxes[number] = *corner, *corner + sprite.shape[1::-1]
        cut = boxes.clip(0, np.tile(size, 2))
        in_view = areas(cut) >= areas(boxes) / 3
        image = cv2.addWeighted(image, 1, noise[rng.integers(32) :][:height], 1, -128)
        yield SimulatedFrame(time_s, image, cut[in_view], np.flatnonzero(in_view) + 1)
        school.swim(time_s, 1 / fps, STATES[state if time_s >= onset_s else "normal"], time_s - onset_s)
