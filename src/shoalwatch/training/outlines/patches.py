"""A square patch around each labelled fish, with its mask where the labels have a polygon."""

from dataclasses import dataclass

import cv2
import numpy as np

from shoalwatch.core.detections import box_sizes, boxes_from_centres, centres
from shoalwatch.core.labels import LabelledFrame, LabelSet
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.imaging.windows import cut_window
from shoalwatch.simulation.sprites import bent, draw_fish, overlapping_regions, paste, posed
from shoalwatch.training.detection.photometric import submerged
from shoalwatch.video.labelled import frames_around

PATCH_SIDE = 192
PATCH_CONTEXT = 1.7
"""A patch's side, in longer sides of the fish's box. It leaves room to turn the fish."""
MIN_FISH_PX = 28
DRAWN_SHARE = 0.3
"""The share of frames that also lend their background to a drawn fish."""
POLYGON, DRAWN, BOX = "polygon", "drawn", "box"


@dataclass(frozen=True, eq=False)
class Patch:
    pixels: np.ndarray
    """RGB, and the mask from 0 to 255 as a fourth channel."""
    box: np.ndarray
    label: str
    """Where the mask comes from. That of a `BOX` is empty until a teacher fills it."""
    source: str


def cut_patches(labels: LabelSet) -> list[Patch]:
    files = parallel_map(_patches_of_file, labels.by_file(), cores())
    return [patch for _, patches in files for patch in patches]


def _patches_of_file(labelled: list[LabelledFrame]) -> list[Patch]:
    rng = np.random.default_rng(list(labelled[0].path.name.encode()))
    by_index, patches = {frame.index: frame for frame in labelled}, []
    for frame in frames_around(labelled, lambda size: size, context_s=0):
        if labels := by_index.get(frame.index):
            fish = labels.rescaled(frame.scaled_size).fish
            fish = fish[box_sizes(fish.boxes).max(1) >= MIN_FISH_PX]
            for box, outline in zip(fish.boxes, fish.each_outline(), strict=True):
                patches.append(_labelled(frame.image, box, outline, labels.source))
            if rng.random() < DRAWN_SHARE:
                patches.append(_drawn(frame.image, rng))
    return patches


def _labelled(image: np.ndarray, box: np.ndarray, outline: np.ndarray, source: str) -> Patch:
    side = PATCH_CONTEXT * box_sizes(box).max()
    window, scale = boxes_from_centres(centres(box), np.full(2, side)), PATCH_SIDE / side
    mask: np.ndarray = np.zeros((PATCH_SIDE, PATCH_SIDE), np.uint8)
    if len(outline):
        fine = np.zeros((4 * PATCH_SIDE, 4 * PATCH_SIDE), np.uint8)
        cv2.fillPoly(fine, [(4 * scale * (outline - window[:2])).astype(np.int32)], 255)
        mask = cv2.resize(fine, mask.shape, interpolation=cv2.INTER_AREA)
    pixels = np.dstack([cut_window(image, window, PATCH_SIDE), mask])
    return Patch(pixels, scale * (box - np.tile(window[:2], 2)), POLYGON if len(outline) else BOX, source)


def _drawn(image: np.ndarray, rng: np.random.Generator) -> Patch:
    """A drawn fish has an exact mask, out to the tips of its fins."""
    size = np.array(image.shape[1::-1])
    side = rng.uniform(0.15, 0.6) * size.min()
    corner = rng.uniform(0, size - side)
    scene = cut_window(image, np.r_[corner, corner + side], PATCH_SIDE)
    fish = bent(draw_fish(rng, from_above=rng.random() < 0.2), rng.normal(0, 0.05))
    fish = posed(fish, PATCH_SIDE / PATCH_CONTEXT, 0, rng.uniform(0.7, 1))
    gain, haze, tint = rng.uniform((0.6, 0, 0), (1.3, 0.6, 1))
    fish = submerged(fish, scene.mean((0, 1)), gain, haze, tint, contrast=0)
    corner = (PATCH_SIDE - np.array(fish.shape[1::-1])) // 2
    paste(scene, fish, corner)
    mask = np.zeros(scene.shape[:2], np.uint8)
    under, over = overlapping_regions(mask, fish, corner)
    under[:] = cv2.convertScaleAbs(over[..., 3], alpha=1.3)  # fins are translucent, and count in full
    return Patch(np.dstack([scene, mask]), np.r_[corner, corner + fish.shape[1::-1]], DRAWN, DRAWN)
