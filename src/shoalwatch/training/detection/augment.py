"""Make endless varied training pictures from a few thousand frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from shoalwatch.core.detections import NO_OUTLINE, areas, box_sizes, boxes_from_centres, centres
from shoalwatch.core.frame import Size, resized
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, BEFORE, IMAGE, Canvas, log_uniform
from shoalwatch.training.detection.clutter import add_clutter
from shoalwatch.training.detection.crowds import School, overlay_movers, paste_debris, paste_school
from shoalwatch.training.detection.cutouts import Sprites
from shoalwatch.training.detection.distractors import paste_distractors
from shoalwatch.training.detection.examples import Example, sampling_weights
from shoalwatch.training.detection.photometric import degrade, recolour
from shoalwatch.training.detection.tanks import draw_tank
from shoalwatch.training.detection.temporal import animate, freeze_fish, shake
from shoalwatch.training.methods.detector import IGNORE

MAX_ENLARGEMENT = 1.4
"""Of a frame's own pixels, in a magnified picture."""


@dataclass(frozen=True)
class AugmentationConfig:
    """How far training pictures stray from the footage. All but the first two are probabilities."""

    zoom: float = 1
    stretch: float = 0.12
    """The most that the logarithm of either side's scale may differ from the zoom's."""
    magnified: float = 0
    """A large frame is seen in more detail, as its tiles are at inference."""
    mosaic: float = 0
    turned: float = 0
    tanks: float = 0
    """A drawn tank with pasted fish takes the place of footage."""
    overlaid: float = 0
    cluttered: float = 0
    distractors: float = 0
    crowds: float = 0
    drawn: float = 0.25
    """A pasted school is of drawn fish."""
    overhead: float = 0
    """A school pasted into footage is seen from above."""
    dense: float = 0
    """A pasted school has up to hundreds of small fish."""
    still: float = 0
    animated: float = 0
    """A still is made to move."""
    shaken: float = 0
    resting: float = 0
    recoloured: float = 0
    degraded: float = 0


class Augmenter:
    def __init__(
        self, examples: list[Example], pixels: int, config: AugmentationConfig, sprites: Sprites
    ) -> None:
        """`pixels` is the area at which the network will see whole frames."""
        self.examples, self.pixels, self.config, self.sprites = examples, pixels, config, sprites
        self.weights = sampling_weights(examples)
        self.video_weights = self.weights * [not example.is_still for example in examples]

    def picture(self, size: Size, rng: np.random.Generator) -> Canvas:
        def sometimes(probability: float) -> bool:
            return rng.random() < probability

        config, canvas = self.config, Canvas(size, sometimes(self.config.still))
        if in_tank := sometimes(config.tanks):
            draw_tank(canvas, rng)
        else:
            for tile in _mosaic(size, rng) if sometimes(config.mosaic) else [(0, 0, *size)]:
                self._fill(canvas, np.array(tile), self.weights, rng)
        if not canvas.still and sometimes(config.resting):
            freeze_fish(canvas, rng)
        if not canvas.still and sometimes(config.overlaid) and self.video_weights.any():
            self._fill(other := Canvas(size), np.array([0, 0, *size]), self.video_weights, rng)
            overlay_movers(canvas, other, rng)
        if sometimes(config.distractors):
            paste_distractors(canvas, self.sprites.objects, rng)
        if sometimes(0.85 if in_tank else config.crowds):
            self._add_school(canvas, 0.65 if in_tank else config.overhead, rng)
        if in_tank or sometimes(config.cluttered):
            add_clutter(canvas, rng)
        if not canvas.still and sometimes(config.shaken):
            shake(canvas, rng)
        if sometimes(config.recoloured):
            recolour(canvas.views, rng)
        if sometimes(config.degraded):
            degrade(canvas.views, rng)
        if not canvas.still and sometimes(0.06):  # the first or last frame of a video
            canvas.views[rng.choice([BEFORE, AFTER])] = canvas.views[IMAGE]
        return canvas

    def _scale(self, size: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The factors by which a frame's width and height are scaled."""
        config, usual = self.config, np.sqrt(self.pixels / size.prod())
        if usual * config.zoom < MAX_ENLARGEMENT and rng.random() < config.magnified:
            scale = log_uniform(rng, usual * config.zoom, MAX_ENLARGEMENT)
        else:
            scale = usual * config.zoom ** rng.uniform(-0.8, 1)
        return scale * np.exp(rng.uniform(-config.stretch, config.stretch, 2))

    def _fill(self, canvas: Canvas, tile: np.ndarray, weights: np.ndarray, rng: np.random.Generator) -> None:
        """Fill one tile with a zoomed, flipped and shifted crop of a random example."""
        example = self.examples[np.searchsorted(weights.cumsum()[:-1], rng.random() * weights.sum(), "right")]
        labels, size, room = example.labels, np.array(example.labels.size), box_sizes(tile)
        mirrored, turned = rng.random() < 0.5, rng.random() < self.config.turned
        upended, transposed = turned and rng.random() < 0.5, turned and rng.random() < 0.7
        axes, scale = slice(None, None, -1 if transposed else 1), self._scale(size, rng)
        crop = np.minimum(room[axes] / scale, size).astype(int).clip(1)
        corner = rng.uniform(0, size - crop)
        if len(labels.fish) and rng.random() < 0.5:  # keep a fish in view
            corner = centres(rng.choice(labels.fish.boxes)) - rng.uniform(0.1, 0.9, 2) * crop
        (left, top) = corner = corner.clip(0, size - crop).astype(int)
        shown = np.ceil(crop * scale + 1).astype(int).clip(1, room[axes])
        place = tile[:2] + rng.integers(room - shown[axes] + 1)
        region = np.s_[place[1] : place[1] + shown[axes][1], place[0] : place[0] + shown[axes][0]]
        resize = resized if scale.max() < 0.5 else cv2.resize  # antialiasing is slow

        def warped(source: np.ndarray) -> np.ndarray:
            picture = resize(source[top:, left:][: crop[1], : crop[0]], tuple(shown))
            picture = cv2.flip(picture, 1) if mirrored else picture
            picture = cv2.flip(picture, 0) if upended else picture
            return cv2.transpose(picture) if transposed else picture

        def moved(points: np.ndarray) -> np.ndarray:
            shares = (points - corner) / crop
            return (np.where([mirrored, upended], 1 - shares, shares) * shown)[:, axes] + place

        given = np.vstack([labels.fish.boxes, labels.ignore])
        classes = np.append(labels.fish.classes, np.full(len(labels.ignore), IGNORE))
        boxes = boxes_from_centres(moved(centres(given)), (box_sizes(given) / crop * shown)[:, axes])
        cut = boxes.clip(np.tile(place, 2), np.tile(place + shown[axes], 2))
        classes[(areas(cut) < 0.25 * areas(boxes)) | (box_sizes(cut).min(1) < 2)] = IGNORE
        rows = np.flatnonzero(box_sizes(cut).min(1) >= 1)
        outlines = labels.fish.each_outline() + [NO_OUTLINE] * len(labels.ignore)
        kept = [moved(outlines[row]) if len(outlines[row]) else NO_OUTLINE for row in rows]
        canvas.add(cut[rows], classes[rows], kept)

        pictures, views = example.views.pictures, canvas.views[:, region[0], region[1]]
        if canvas.still or example.is_still:
            views[:] = warped(pictures[IMAGE])
        else:
            for target, source in enumerate([IMAGE, BACKGROUND, *rng.permutation([BEFORE, AFTER])]):
                views[target] = warped(pictures[source])
        if example.foreground is not None:
            canvas.foreground[region] = warped(resized(example.foreground, labels.size))
        if not canvas.still and example.is_still and rng.random() < self.config.animated:
            animate(views, cut[rows] - np.tile(place, 2), rng)

    def _add_school(self, canvas: Canvas, overhead: float, rng: np.random.Generator) -> None:
        for _ in range(rng.integers(4)):
            paste_debris(canvas, rng)
        sprites, from_above = self.sprites, rng.random() < overhead
        usual = School.dense if rng.random() < self.config.dense else School.from_the_side
        school = (School.from_above if from_above else usual)(rng)
        drawn = sprites.drawn_overhead if from_above else sprites.drawn
        if drawn and (not sprites.cutouts or rng.random() < self.config.drawn * (1 + from_above)):
            paste_school(canvas, school, drawn, rng)
        elif sprites.cutouts:
            odds = np.sqrt([len(source) for source in sprites.cutouts])
            paste_school(canvas, school, sprites.cutouts[rng.choice(len(odds), p=odds / odds.sum())], rng)


def _mosaic(size: Size, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
    """Two or four tiles that cover a picture."""
    (width, height), (x, y) = size, (rng.uniform(0.3, 0.7, 2) * size).astype(int).tolist()
    layouts = (
        [(0, 0, x, height), (x, 0, width, height)],
        [(0, 0, width, y), (0, y, width, height)],
        [(0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height)],
    )
    return layouts[rng.integers(len(layouts))]
