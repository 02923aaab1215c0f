"""Augmentations of motion: resting fish, a shaken camera, and stills made to move."""

import cv2
import numpy as np

from shoalwatch.core.detections import box_sizes, boxes_from_centres, centres
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, BEFORE, IMAGE, Canvas, log_uniform
from shoalwatch.training.detection.photometric import with_noise

_SOFT_DISC = ((1 - np.hypot(*np.mgrid[-1:1:32j, -1:1:32j])) * 4).clip(0, 1).astype(np.float32)


def freeze_fish(canvas: Canvas, rng: np.random.Generator) -> None:
    """Make fish hold still: where they are, the views differ only by the camera's noise."""
    chosen = canvas.boxes[rng.random(len(canvas.boxes)) < 0.7]
    padded = boxes_from_centres(centres(chosen), box_sizes(chosen) * 1.3)
    for left, top, right, bottom in padded.clip(0).astype(int):
        patch = canvas.views[:, top:bottom, left:right]
        if patch.size:
            for view in BACKGROUND, BEFORE, AFTER:
                patch[view] = with_noise(patch[IMAGE], rng.uniform(0, 1.5), rng)


def shake(canvas: Canvas, rng: np.random.Generator) -> None:
    """A moving camera: the neighbouring frames slide, and the background is smeared."""
    step = rng.standard_normal(2) * np.exp(rng.uniform(-0.7, 2.5))
    smear = tuple((np.abs(step) * rng.uniform(0, 5) + 1).astype(int))
    canvas.views[BACKGROUND] = cv2.blur(canvas.views[BACKGROUND], smear)
    for view, shift in (BACKGROUND, step * rng.normal(0, 2)), (BEFORE, -step), (AFTER, step):
        matrix = np.c_[np.eye(2), shift]
        canvas.views[view] = cv2.warpAffine(
            canvas.views[view], matrix, tuple(canvas.size), borderMode=cv2.BORDER_REPLICATE
        )


def animate(views: np.ndarray, boxes: np.ndarray, rng: np.random.Generator) -> None:
    """Turn four copies of a still into video, so that scenes known only as stills are learned as both.

    Most fish slide between frames and are absent from the background. So do other patches, as bait and
    weed sway, or else motion would prove a fish.
    """
    size, decoys = np.array(views.shape[2:0:-1]), rng.integers(2, 9)
    others = boxes_from_centres(
        rng.uniform((0, 0.2), 1, (decoys, 2)) * size,
        np.exp(rng.uniform(2.5, 5, (decoys, 1)) + rng.normal(0, 0.3, (decoys, 2))),
    )
    moving = np.vstack([others, boxes[rng.random(len(boxes)) < 0.8]])
    sides = box_sizes(moving)
    steps = rng.standard_normal(sides.shape) * sides * (1, 0.5) * log_uniform(rng, 0.04, 0.35)
    away = rng.standard_normal(sides.shape) * sides * rng.choice([0.2, 1, 1.5], (len(sides), 1))
    padded = boxes_from_centres(centres(moving), sides * rng.uniform(1.2, 1.7, sides.shape))
    padded = padded.clip(0, np.tile(size, 2)).astype(int)
    for (left, top, right, bottom), step, absence in zip(padded.tolist(), steps, away, strict=True):
        if min(extent := (right - left, bottom - top)) < 2:
            continue
        alpha, centre = cv2.resize(_SOFT_DISC, extent), np.array([left + right - 1, top + bottom - 1]) / 2
        for view, shift in (BACKGROUND, absence), (BEFORE, step), (AFTER, -step):
            moved = cv2.getRectSubPix(views[IMAGE], extent, (centre + shift).clip(0, size - 1).tolist())
            under = views[view, top:bottom, left:right]
            under[:] = cv2.blendLinear(moved, under, alpha, 1 - alpha)
    spread = log_uniform(rng, 0.4, 2)
    for view in views[1:]:
        view[:] = with_noise(view, spread, rng)
