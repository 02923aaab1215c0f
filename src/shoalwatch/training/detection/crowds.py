"""Add fish to a training picture, in schools or from another scene, and scraps that are not fish."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from shoalwatch.core.detections import intersection_over_area
from shoalwatch.simulation.sprites import bent, overlapping_regions, paste, posed
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, BEFORE, IMAGE, Canvas, log_uniform
from shoalwatch.training.detection.cutouts import Cutout
from shoalwatch.training.detection.photometric import submerged
from shoalwatch.training.methods.detector import IGNORE

MIN_VISIBLE = 0.25
"""A pasted fish of which less shows is ignored."""
MAX_POSES = 24
"""A larger school repeats its sprites, which is quicker."""
MOVING_CAMERA = 8
"""A scene that differs from its background by this many grey levels has no background."""


@dataclass(frozen=True)
class School:
    count: int
    length: float
    spacing: float
    """In body lengths."""
    heading: float
    heading_spread: float
    """Both in degrees."""
    overhead: bool = False

    @classmethod
    def from_the_side(cls, rng: np.random.Generator) -> "School":
        level = rng.random() < 0.75
        length = log_uniform(rng, 16, 200) if rng.random() < 0.9 else log_uniform(rng, 200, 520)
        return cls(
            count=int(log_uniform(rng, 1, min(28, 2200 / length))),
            length=length,
            spacing=log_uniform(rng, 0.25, 1.5),
            heading=rng.normal(0, 12) if level else rng.uniform(0, 360),
            heading_spread=12 if level else rng.uniform(10, 120),
        )

    @classmethod
    def from_above(cls, rng: np.random.Generator) -> "School":
        length = log_uniform(rng, 24, 190)
        return cls(
            count=int(log_uniform(rng, 4, min(45, 2200 / length))),
            length=length,
            spacing=log_uniform(rng, 0.2, 0.8),
            heading=rng.uniform(0, 360),
            heading_spread=log_uniform(rng, 15, 240),
            overhead=True,
        )

    @classmethod
    def dense(cls, rng: np.random.Generator) -> "School":
        """Up to hundreds of small fish."""
        count = int(log_uniform(rng, 40, 400))
        length, spacing = log_uniform(rng, 8, 520 / count**0.5), log_uniform(rng, 0.5, 1.6)
        return replace(cls.from_the_side(rng), count=count, length=length, spacing=spacing)


def paste_school(canvas: Canvas, school: School, cutouts: list[Cutout], rng: np.random.Generator) -> None:
    """Paste and label fish of about one size and heading, the farthest first."""
    middle = rng.uniform(0.15, 0.85, 2) * canvas.size
    shape = np.array([1, rng.uniform(0.6, 1.2) if school.overhead else rng.uniform(0.35, 0.9)])
    spread = np.minimum(school.length * school.spacing * school.count**0.4 * shape, canvas.size / 3)
    poses = _poses(school, cutouts, canvas.colour_at(middle), rng)
    speed, lingering = rng.uniform(0.05, 0.7) ** 2 * school.length, rng.choice([0, 0, 0.4, 0.9])
    pasted = []
    for number in range(school.count):
        label, sprite, direction = poses[number * len(poses) // school.count]
        corner = middle + rng.standard_normal(2) * spread - np.array(sprite.shape[1::-1]) / 2
        pasted.append((label, sprite, corner, speed * (direction * rng.random() + rng.normal(0, 0.3, 2))))
    if school.count <= 2 * MAX_POSES and rng.random() < (0.5 if school.overhead else 0.1):
        offset, darkness = rng.normal(0, 0.3 * school.length, 2), rng.uniform(0.08, 0.4)
        softness = int(school.length * log_uniform(rng, 0.08, 0.4)) + 2
        for _, sprite, corner, step in pasted:
            canvas.paste_moving(_shadow(sprite, softness, darkness), corner + offset - softness, step)
    for _, sprite, corner, step in pasted:
        canvas.paste_moving(sprite, corner, step, rng.normal(0, 5) if school.overhead else 0)
        if not canvas.still and rng.random() < lingering:  # a slow fish is partly in the median
            faded = cv2.multiply(sprite, (1, 1, 1, min(rng.uniform(0.3, 1.4), 1)))
            paste(canvas.views[BACKGROUND], faded, corner + 2 * step * rng.standard_normal(2))
    _label(canvas, [each[:3] for each in pasted], whole=school.overhead)


def _poses(
    school: School, cutouts: list[Cutout], water: np.ndarray, rng: np.random.Generator
) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """Each fish's class, sprite and direction of travel. They are neighbours in `cutouts`, and so alike."""
    first, variety = rng.integers(len(cutouts)), rng.choice([1, 3, 8, 20])
    rightward, gain, haze = rng.random(), log_uniform(rng, 0.4, 1.35), 0.55 * rng.random() ** 1.5
    tint, contrast, blur = rng.uniform(0.15, 0.95), rng.uniform(8, 35), rng.choice([1, 1, 2, 3])
    aspect = log_uniform(rng, 0.65, 1.5)
    poses = []
    for nearness in np.sort(rng.normal(0, 0.13 if school.overhead else 0.22, min(school.count, MAX_POSES))):
        cutout = cutouts[(first + rng.integers(variety)) % len(cutouts)]
        sprite, squeeze = cutout.sprite, aspect * (1 - 0.6 * rng.random() ** 3)
        if school.overhead:
            sprite, squeeze = _from_above(sprite, 0.27 / aspect, rng), 1 - 0.4 * rng.random() ** 4
        facing = 1 if school.overhead or rng.random() < rightward else -1
        degrees = rng.normal(school.heading, school.heading_spread)
        sprite = posed(sprite, school.length * np.exp(nearness), degrees, facing * squeeze)
        own_haze = min(max(haze - nearness * (0.9 if school.overhead else 0.4), 0), 0.7)
        sprite = submerged(sprite, water, gain * np.exp(rng.normal(0, 0.18)), own_haze, tint, contrast)
        sprite = cv2.blur(sprite, (blur, blur)) if school.length > 12 * blur else sprite
        angle = np.radians(degrees)
        poses.append((cutout.label, sprite, facing * np.array([np.cos(angle), -np.sin(angle)])))
    return poses


def _from_above(sprite: np.ndarray, slimness: float, rng: np.random.Generator) -> np.ndarray:
    """Any fish narrowed and bent, as one looks from above."""
    length = min(max(sprite.shape[:2]), 128)
    level = cv2.transpose(sprite) if sprite.shape[0] > sprite.shape[1] else sprite
    slim = cv2.resize(level, (length, int(length * slimness * rng.uniform(0.85, 1.25)) + 2))
    margin = length // 3
    padded = cv2.copyMakeBorder(slim, margin, margin, 0, 0, cv2.BORDER_REPLICATE)
    padded[:margin, :, 3] = padded[-margin:, :, 3] = 0
    return bent(padded, min(max(rng.normal(0, 0.14), -0.33), 0.33))


def _shadow(sprite: np.ndarray, softness: int, darkness: float) -> np.ndarray:
    alpha = np.pad(sprite[..., 3], softness)
    shadow = np.zeros((*alpha.shape, 4), np.uint8)
    shadow[..., 3] = cv2.blur(alpha, (softness, softness)) * darkness
    return shadow


def _label(canvas: Canvas, pasted: list[tuple[int, np.ndarray, np.ndarray]], whole: bool) -> None:
    """Box what still shows of each pasted fish, or the `whole` of it. Ignore any that is nearly hidden."""
    owners, masks = np.zeros(canvas.size[::-1], np.int16), []
    for number, (_, sprite, corner) in enumerate(pasted, 1):
        under, over = overlapping_regions(owners, sprite, corner)
        masks.append((under, mask := over[..., 3] > 90))
        under[mask] = number
    canvas.ignore_occluded((owners > 0).view(np.uint8))
    boxes, classes = [], []
    for number, ((label, sprite, corner), (under, mask)) in enumerate(zip(pasted, masks, strict=True), 1):
        showing = under == number
        visible = np.count_nonzero(showing) / (np.count_nonzero(sprite[..., 3] > 90) or 1)
        if visible > MIN_VISIBLE / 2:
            left, top, width, height = cv2.boundingRect((mask if whole else showing).view(np.uint8))
            x, y = max(int(corner[0]), 0) + left, max(int(corner[1]), 0) + top
            boxes.append((x, y, x + width, y + height))
            classes.append(label if visible > MIN_VISIBLE and min(width, height) > 2 else IGNORE)
    canvas.add(np.reshape(boxes, (-1, 4)), np.array(classes, int))


def overlay_movers(canvas: Canvas, other: Canvas, rng: np.random.Generator) -> None:
    """Add whatever moves in another scene: real faint fish, with their real motion, in a new habitat."""
    background, gain = other.views[BACKGROUND], rng.uniform(0.7, 1.3)
    change = cv2.absdiff(other.views[IMAGE], background)
    if not 0 < (usual := np.mean(cv2.mean(change)[:3])) < MOVING_CAMERA:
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
    side = int(log_uniform(rng, 8, min(100, *canvas.size)))
    source, target = rng.uniform(0, canvas.size - side, (2, 2)).astype(int)
    places = np.array([[*source, *source + side], [*target, *target + side]])
    if intersection_over_area(places, canvas.boxes).any():
        return
    angles = np.sort(rng.uniform(0, 2 * np.pi, rng.integers(5, 14)))
    points = (1 + np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(0.4, 1, (len(angles), 1))) * side / 2
    alpha = cv2.fillPoly(np.zeros((side, side), np.uint8), [points.astype(np.int32)], 255)
    patch = canvas.views[IMAGE][source[1] :, source[0] :][:side, :side]
    shaded = cv2.convertScaleAbs(patch, alpha=np.exp(rng.uniform(-0.8, 0.3)))
    canvas.paste_moving(np.dstack([shaded, cv2.blur(alpha, (2, 2))]), target, rng.normal(0, 0.2 * side, 2))
