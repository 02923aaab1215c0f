"""Add fish to a training picture, in schools or from another scene, and scraps that are not fish."""

import cv2
import numpy as np

from shoalwatch.core.detections import areas, intersection_over_area
from shoalwatch.simulation.sprites import overlapping_regions, paste, posed
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, BEFORE, IMAGE, Canvas
from shoalwatch.training.detection.cutouts import Cutout
from shoalwatch.training.methods.detector import IGNORE

LEAST_VISIBLE = 0.22
MOVING_CAMERA = 8
"""A scene that differs from its background by this many grey levels has no background."""


def paste_school(canvas: Canvas, shelf: list[Cutout], alike: int, rng: np.random.Generator) -> None:
    """Fish of about one size and heading, from `alike` neighbours on the shelf, the farthest first."""
    count = int(np.exp(rng.uniform(0, np.log(20))))
    length = np.exp(rng.uniform(np.log(18), np.log(190)))
    spread = length * np.exp(rng.uniform(-1.4, 0.4)) * count**0.4 * np.array([1, rng.uniform(0.35, 0.9)])
    middle, first = rng.uniform(0.1, 0.9, 2) * canvas.size, rng.integers(len(shelf))
    heading, facing = (
        (rng.normal(0, 12), 12) if rng.random() < 0.7 else (rng.uniform(0, 360), rng.uniform(10, 120))
    )
    rightward, gain, haze = rng.random(), np.exp(rng.uniform(-0.8, 0.2)), 0.55 * rng.random() ** 1.5
    stubby = min(rng.uniform(0.6, 1.3), 1)
    speed, lingering = rng.uniform(0, 0.8) ** 2, rng.random() < 0.3
    owners = np.zeros(canvas.views.shape[1:3], np.uint8)
    water = cv2.resize(canvas.views[BACKGROUND][::8, ::8], (8, 8), interpolation=cv2.INTER_AREA)
    pasted = []
    for number, nearness in enumerate(np.sort(rng.normal(0, 0.22, count)), 1):
        cutout = shelf[(first + rng.integers(alike)) % len(shelf)]
        squeeze = (stubby if rng.random() < rightward else -stubby) * (1 - 0.6 * rng.random() ** 3)
        sprite = posed(cutout.sprite, length * np.exp(nearness), rng.normal(heading, facing), squeeze)
        centre = middle + rng.standard_normal(2) * spread
        column, row = (centre / canvas.size * 8).clip(0, 7).astype(int)
        veil = np.clip(haze - nearness * 0.4, 0, 0.7)
        sprite = _in_water(sprite, water[row, column], gain * np.exp(rng.normal(0, 0.18)), veil, rng)
        corner = centre - np.array(sprite.shape[1::-1]) / 2
        _lay_moving(
            canvas, sprite, corner, rng.standard_normal(2) * (1, 0.4) * speed * length, lingering, rng
        )
        under, over = overlapping_regions(owners, sprite, corner)
        under[over[..., 3] > 90] = number
        pasted.append((cutout.label, sprite, corner))
    _label(canvas, owners, pasted)


def overlay_movers(canvas: Canvas, other: Canvas, rng: np.random.Generator) -> None:
    """Add whatever moves in another scene: real faint fish, with their real motion, in a new habitat."""
    background, gain = other.views[BACKGROUND], rng.uniform(0.7, 1.3)
    change = cv2.absdiff(other.views[IMAGE], background)
    if not 0 < (usual := change.mean()) < MOVING_CAMERA:
        return
    for view in IMAGE, BEFORE, AFTER:
        moving = cv2.subtract(other.views[view], background, dtype=cv2.CV_16S)
        canvas.views[view] = cv2.addWeighted(canvas.views[view], 1, moving, gain, 0, dtype=cv2.CV_8U)
    shows = [
        change[top : bottom + 1, left : right + 1].mean() > max(1.5 * usual, 3)
        for left, top, right, bottom in other.boxes.astype(int)
    ]
    canvas.add(other.boxes, np.where(shows, other.classes, IGNORE))


def paste_debris(canvas: Canvas, rng: np.random.Generator) -> None:
    """A drifting scrap of the scene, so that neither motion nor a pasted edge is proof of a fish."""
    side = int(np.exp(rng.uniform(np.log(8), np.log(100))))
    source, target = rng.uniform(0, canvas.size - side, (2, 2)).astype(int)
    places = np.array([[*source, *source + side], [*target, *target + side]])
    if intersection_over_area(places, canvas.boxes).any():
        return
    angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(5, 14)))
    points = (1 + np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.4, 1, (len(angles), 1))) * side / 2
    alpha = cv2.fillPoly(np.zeros((side, side), np.uint8), [points.astype(np.int32)], 255)
    patch = canvas.views[IMAGE][source[1] :, source[0] :][:side, :side]
    shaded = cv2.convertScaleAbs(patch, alpha=np.exp(rng.uniform(-0.8, 0.3)))
    sprite = np.dstack([shaded, cv2.blur(alpha, (2, 2))])
    _lay_moving(canvas, sprite, target, rng.normal(0, 0.2 * side, 2), rng.random() < 0.3, rng)


def _in_water(
    sprite: np.ndarray, water: np.ndarray, gain: float, veil: float, rng: np.random.Generator
) -> np.ndarray:
    """The sprite in this water's light, and partly veiled by it."""
    mean, spread = cv2.meanStdDev(sprite, mask=(sprite[..., 3] > 128).view(np.uint8))
    own = mean[:3, 0] + 10
    crisp = np.clip(rng.uniform(8, 35) / (spread[:3].mean() + 1), 1, 3)  # undoes the murk that it came from
    ambient = water + 10.0
    tint = (ambient / ambient.mean() / (own / own.mean())) ** 0.6
    matrix = np.eye(4, 5)
    lit = tint * gain * (1 - veil)
    matrix[:3, :3] *= lit * crisp
    matrix[:3, 4] = lit * (1 - crisp) * mean[:3, 0] + water * veil
    return cv2.transform(sprite, matrix)


def _lay_moving(
    canvas: Canvas,
    sprite: np.ndarray,
    corner: np.ndarray,
    step: np.ndarray,
    lingering: bool,
    rng: np.random.Generator,
) -> None:
    canvas.lay_moving(sprite, corner, step)
    if lingering:  # what stays about one spot gets into the median
        paste(canvas.views[BACKGROUND], sprite, corner + step * rng.standard_normal(2))


def _label(canvas: Canvas, owners: np.ndarray, pasted: list[tuple[int, np.ndarray, np.ndarray]]) -> None:
    """Box what still shows of each pasted fish, and stop asking for any that is nearly hidden."""
    for row, (left, top, right, bottom) in enumerate(canvas.boxes.astype(int)):
        covered = np.count_nonzero(owners[top:bottom, left:right])
        if covered > 0.6 * areas(canvas.boxes[[row]])[0]:
            canvas.classes[row] = IGNORE
    for number, (label, sprite, corner) in enumerate(pasted, 1):
        whole = np.count_nonzero(sprite[..., 3] > 90)
        showing = (overlapping_regions(owners, sprite, corner)[0] == number).view(np.uint8)
        if (visible := np.count_nonzero(showing)) > max(0.5 * LEAST_VISIBLE * whole, 8):
            left, top, width, height = cv2.boundingRect(showing)
            box = np.array([left, top, left + width, top + height]) + np.tile(corner.astype(int).clip(0), 2)
            canvas.add(box[None], np.array([label if visible > LEAST_VISIBLE * whole else IGNORE]))
