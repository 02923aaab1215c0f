"""Sprites to paste into training pictures: fish cut from the frames, drawn fish, and other objects."""

from collections import defaultdict
from dataclasses import dataclass, field

import cv2
import numpy as np

from shoalwatch.core.detections import box_sizes, intersections
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.simulation.sprites import bent, cropped, draw_fish
from shoalwatch.training.detection.examples import Example

MIN_LENGTH_PX = 56
MIN_EDGE_CONTRAST = 2.4
"""How much stronger the gradient must be along a mask's edge than outside it."""
MIN_EDGE_GRADIENT = 36
"""Summed over the colours. Round a fainter fish, GrabCut follows the blocks of compression."""
MIN_PER_SOURCE = 25
MAX_PER_SITE, MAX_PER_SOURCE = 30, 600
"""Of the fish that are tried. About a tenth of those without outlines give a usable mask."""


@dataclass(frozen=True, eq=False)
class Cutout:
    sprite: np.ndarray
    label: int


@dataclass(frozen=True)
class Sprites:
    cutouts: list[list[Cutout]] = field(default_factory=list)
    """Real fish, by source."""
    drawn: list[Cutout] = field(default_factory=list)
    drawn_overhead: list[Cutout] = field(default_factory=list)
    objects: list[np.ndarray] = field(default_factory=list)
    """RGBA pictures of anything but fish."""


def cut_out(examples: list[Example], rng: np.random.Generator) -> list[list[Cutout]]:
    """For each source, cut-outs of its large, whole, lone fish. Neighbours in a list look alike."""
    candidates: dict[str, list[tuple[Example, int]]] = defaultdict(list)
    for example in examples:
        boxes = example.labels.fish.boxes
        whole = (boxes[:, :2] > 2).all(1) & (boxes[:, 2:] < np.subtract(example.labels.size, 2)).all(1)
        alone = (intersections(boxes, boxes) > 0).sum(1) == 1
        rows = np.flatnonzero(
            whole & alone & (box_sizes(boxes).max(1) >= MIN_LENGTH_PX) & (box_sizes(boxes).min(1) > 12)
        )
        candidates[example.labels.source] += [(example, row) for row in rows.tolist()]
    sources = []
    for fish in candidates.values():
        limit = min(MAX_PER_SITE * len({example.labels.group for example, _ in fish}), MAX_PER_SOURCE)
        chosen = [fish[row] for row in np.sort(rng.permutation(len(fish))[:limit])]
        sources.append([cut for _, cut in parallel_map(lambda pair: _cut(*pair), chosen, cores()) if cut])
    return [cutouts for cutouts in sources if len(cutouts) >= MIN_PER_SOURCE]


def drawn_fish(count: int, overhead: bool, rng: np.random.Generator) -> list[Cutout]:
    """Made-up fish, for shapes and markings that the footage lacks."""
    return [Cutout(cropped(bent(draw_fish(rng, overhead), rng.normal(0, 0.04))), 0) for _ in range(count)]


def _cut(example: Example, row: int) -> Cutout | None:
    box, outline = example.labels.fish.boxes[row], example.labels.fish.each_outline()[row]
    left, top = (box[:2] - 8).clip(0).astype(int)
    right, bottom = (box[2:] + 8).astype(int)
    patch = example.views.image[top:bottom, left:right]
    shrink = min(1, 160 / max(patch.shape))
    patch = cv2.resize(patch, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    mask: np.ndarray | None
    if len(outline):
        points = ((outline - (left, top)) * shrink).round().astype(np.int32)
        mask = cv2.fillPoly(np.zeros(patch.shape[:2], np.uint8), [points], 1)
    else:
        mask = _grab_cut(patch, ((box - (left, top, left, top)) * shrink).round().astype(int))
    if mask is None:
        return None
    alpha = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.8)
    return Cutout(
        cropped(np.dstack([_without_cast(patch, mask), alpha])), int(example.labels.fish.classes[row])
    )


def _without_cast(patch: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Less most of the colour that the water gave to the fish."""
    mean = np.array(cv2.mean(patch, mask)[:3])
    return cv2.transform(patch, np.c_[np.eye(3), 0.75 * (mean.mean() - mean)])


def _grab_cut(patch: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """GrabCut's mask, if it spans the box, has a fish's shape and follows a clear edge."""
    left, top, right, bottom = box.tolist()
    width, height = right - left, bottom - top
    state, models = np.zeros(patch.shape[:2], np.uint8), np.zeros((2, 1, 65))
    cv2.setRNGSeed(0)
    cv2.grabCut(patch, state, (left, top, width, height), models[0], models[1], 2, cv2.GC_INIT_WITH_RECT)
    contours = cv2.findContours(state & 1, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not contours:
        return None
    contour = max(contours, key=cv2.contourArea)
    spans_box = (np.array(cv2.boundingRect(contour)[2:]) > (0.75 * width, 0.6 * height)).all()
    mask = cv2.fillPoly(np.zeros_like(state), [contour], 1)
    return mask if spans_box and _is_fish_shaped(contour) and _follows_edge(patch, mask) else None


def _is_fish_shaped(contour: np.ndarray) -> bool:
    """Long, and neither ragged nor a plain blob. A blob pasted as a fish teaches that any object is one."""
    area, (short, long) = cv2.contourArea(contour), sorted(cv2.minAreaRect(contour)[1])
    hull = cv2.contourArea(cv2.convexHull(contour))
    return long > 1.55 * short and area < 0.7 * long * short and 0.7 * hull < area < 0.93 * hull


def _follows_edge(patch: np.ndarray, mask: np.ndarray) -> bool:
    square = np.ones((3, 3), np.uint8)
    gradient = cv2.morphologyEx(patch, cv2.MORPH_GRADIENT, square).sum(2)
    edge, outside = mask > cv2.erode(mask, square), cv2.dilate(mask, square, iterations=3) == 0
    if not outside.any():
        return False
    return bool(
        np.median(gradient[edge]) > max(MIN_EDGE_CONTRAST * gradient[outside].mean(), MIN_EDGE_GRADIENT)
    )
