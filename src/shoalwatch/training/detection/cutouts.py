"""Fish cut from the training frames, to be pasted into other frames as crowds."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from shoalwatch.core.detections import box_sizes, intersections
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.simulation.sprites import bent, cropped, draw_fish
from shoalwatch.training.detection.examples import Example

SHORTEST_PX = 48
FEWEST_A_SOURCE, MOST_A_SOURCE = 25, 700
DRAWN_FISH = 600


@dataclass(frozen=True, eq=False)
class Cutout:
    sprite: np.ndarray
    label: int


def cut_out(examples: list[Example], rng: np.random.Generator) -> list[list[Cutout]]:
    """For each source, cut-outs of its large, whole, lone fish. Neighbours in a list look alike."""
    candidates: dict[str, list[tuple[Example, int]]] = defaultdict(list)
    for example in examples:
        boxes = example.labels.fish.boxes
        whole = (boxes[:, :2] > 2).all(1) & (boxes[:, 2:] < np.subtract(example.labels.size, 2)).all(1)
        alone = (intersections(boxes, boxes) > 0).sum(1) == 1
        rows = np.flatnonzero(
            whole & alone & (box_sizes(boxes).max(1) >= SHORTEST_PX) & (box_sizes(boxes).min(1) > 12)
        )
        candidates[example.labels.source] += [(example, row) for row in rows.tolist()]
    shelves = []
    for fish in candidates.values():
        chosen = [fish[row] for row in np.sort(rng.permutation(len(fish))[:MOST_A_SOURCE])]
        shelves.append([cut for _, cut in parallel_map(lambda pair: _cut(*pair), chosen, cores()) if cut])
    return [shelf for shelf in shelves if len(shelf) >= FEWEST_A_SOURCE]


def drawn(rng: np.random.Generator) -> list[Cutout]:
    """Made-up fish, for shapes and markings that the footage lacks."""
    above = rng.random(DRAWN_FISH) < 0.25
    sprites = (bent(draw_fish(rng, top), rng.normal(0, 0.15 if top else 0.04)) for top in above)
    return [Cutout(cropped(sprite), 0) for sprite in sprites]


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
        mask = _grab(patch, ((box - (left, top, left, top)) * shrink).round().astype(int))
    if mask is None:
        return None
    alpha = cv2.GaussianBlur(mask * np.uint8(255), (0, 0), 0.8)
    return Cutout(cropped(np.dstack([patch, alpha])), int(example.labels.fish.classes[row]))


def _grab(patch: np.ndarray, box: np.ndarray) -> np.ndarray | None:
    """GrabCut's mask, if it spans the box and fills as much of it as a fish would."""
    left, top, right, bottom = box.tolist()
    width, height = right - left, bottom - top
    state = np.zeros(patch.shape[:2], np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(
        patch,
        state,
        (left, top, width, height),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        2,
        cv2.GC_INIT_WITH_RECT,
    )
    count, parts, stats, _ = cv2.connectedComponentsWithStats(state & 1)
    if count < 2:
        return None
    largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    _, _, part_width, part_height, area = stats[largest]
    plausible = (
        part_width > 0.85 * width and part_height > 0.75 * height and 0.3 < area / (width * height) < 0.66
    )
    return (parts == largest).astype(np.uint8) if plausible else None
