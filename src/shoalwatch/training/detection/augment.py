"""Make endless varied training pictures from a few thousand frames."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from shoalwatch.core.detections import NO_OUTLINE, areas, box_sizes, boxes_from_centres, centres
from shoalwatch.core.frame import Size, resized
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, BEFORE, IMAGE, Canvas
from shoalwatch.training.detection.clutter import add_clutter
from shoalwatch.training.detection.crowds import overlay_movers, paste_debris, paste_school
from shoalwatch.training.detection.cutouts import Cutout
from shoalwatch.training.detection.examples import Example, sampling_shares
from shoalwatch.training.methods.detector import IGNORE

MONOCHROME = 0.19
"""The share of recoloured pictures."""


@dataclass(frozen=True)
class Variety:
    """How far training pictures stray from the footage. All but the first two are shares of pictures."""

    zoom: float = 1
    stretch: float = 0.12
    """The most that the logarithm of either side's scale may differ from the zoom's."""
    mosaic: float = 0
    turned: float = 0
    overlaid: float = 0
    cluttered: float = 0
    crowds: float = 0
    drawn: float = 0.25
    """The share of crowds that are of made-up fish."""
    still: float = 0
    shaken: float = 0
    resting: float = 0
    recoloured: float = 0
    degraded: float = 0


class Augmenter:
    def __init__(
        self,
        examples: list[Example],
        pixels: int,
        variety: Variety,
        cutouts: list[list[Cutout]],
        drawn: list[Cutout],
    ) -> None:
        """`pixels` is the area at which the network will see whole frames."""
        self.examples, self.pixels, self.variety, self.cutouts, self.drawn = (
            examples,
            pixels,
            variety,
            cutouts,
            drawn,
        )
        self.cumulative_shares = sampling_shares(examples).cumsum()

    def picture(self, size: Size, rng: np.random.Generator) -> Canvas:
        def sometimes(share: float) -> bool:
            return rng.random() < share

        variety, (width, height) = self.variety, size
        canvas = Canvas(size)
        tiles = [(0, 0, width, height)]
        if sometimes(variety.mosaic):
            x, y = (rng.uniform(0.3, 0.7, 2) * size).astype(int)
            upright, level = (
                [(0, 0, x, height), (x, 0, width, height)],
                [(0, 0, width, y), (0, y, width, height)],
            )
            tiles = upright if sometimes(0.5) else level
        for tile in tiles:
            self._fill(canvas, np.array(tile), rng)
        if sometimes(variety.resting):
            _rest(canvas, rng)
        still = sometimes(variety.still)
        if not still and sometimes(variety.overlaid):
            self._fill(other := Canvas(size), np.array([0, 0, width, height]), rng)
            overlay_movers(canvas, other, rng)
        if sometimes(variety.cluttered):
            add_clutter(canvas, rng)
        if sometimes(variety.crowds):
            self._crowd(canvas, rng)
        if sometimes(variety.shaken):
            _shake(canvas, rng)
        views = canvas.views[:1] if still else canvas.views
        if sometimes(variety.recoloured):
            _recolour(views, sometimes(MONOCHROME), rng)
        if sometimes(variety.degraded):
            _degrade(views, rng)
        if still:
            canvas.views[1:], canvas.foreground[:] = canvas.views[IMAGE], 0
        elif sometimes(0.06):  # the first or last frame of a video
            canvas.views[rng.choice([BEFORE, AFTER])] = canvas.views[IMAGE]
        return canvas

    def _fill(self, canvas: Canvas, tile: np.ndarray, rng: np.random.Generator) -> None:
        """Fill one tile with a zoomed, flipped and shifted piece of a random example."""
        example = self.examples[np.searchsorted(self.cumulative_shares[:-1], rng.random())]
        labels, size, room = example.labels, np.array(example.labels.size), box_sizes(tile)
        mirrored, turned = rng.random() < 0.5, rng.random() < self.variety.turned
        upended, transposed = turned and rng.random() < 0.5, turned and rng.random() < 0.7
        axes = slice(None, None, -1 if transposed else 1)
        stretch = self.variety.stretch
        zoom = self.variety.zoom ** rng.uniform(-0.8, 1) * np.exp(rng.uniform(-stretch, stretch, 2))
        scale = np.sqrt(self.pixels / size.prod()) * zoom
        piece = np.minimum(room[axes] / scale, size).astype(int)
        corner = rng.uniform(0, size - piece)
        if len(labels.fish) and rng.random() < 0.5:  # keep a fish in view
            corner = centres(rng.choice(labels.fish.boxes)) - rng.uniform(0.1, 0.9, 2) * piece
        (left, top) = corner = corner.clip(0, size - piece).astype(int)
        shown = np.ceil(piece * scale + 1).astype(int).clip(1, room[axes])
        x, y = place = tile[:2] + rng.integers(room - shown[axes] + 1)

        def lay(source: np.ndarray, target: np.ndarray) -> None:
            picture = cv2.resize(source[top:, left:][: piece[1], : piece[0]], tuple(shown))
            picture = cv2.flip(picture, 1) if mirrored else picture
            picture = cv2.flip(picture, 0) if upended else picture
            picture = cv2.transpose(picture) if transposed else picture
            target[y : y + picture.shape[0], x : x + picture.shape[1]] = picture

        def moved(points: np.ndarray) -> np.ndarray:
            shares = (points - corner) / piece
            return (np.where([mirrored, upended], 1 - shares, shares) * shown)[:, axes] + place

        pictures = example.views.pictures
        for target, source in enumerate([IMAGE, BACKGROUND, *rng.permutation([BEFORE, AFTER])]):
            lay(pictures[source], canvas.views[target])
        if example.foreground is not None:
            lay(resized(example.foreground, labels.size), canvas.foreground)

        given = np.vstack([labels.fish.boxes, labels.ignore])
        classes = np.append(labels.fish.classes, np.full(len(labels.ignore), IGNORE))
        boxes = boxes_from_centres(moved(centres(given)), (box_sizes(given) / piece * shown)[:, axes])
        cut = boxes.clip(np.tile(place, 2), np.tile(place + shown[axes], 2))
        classes[(areas(cut) < 0.25 * areas(boxes)) | (box_sizes(cut).min(1) < 2)] = IGNORE
        outlines, rows = (
            labels.fish.each_outline() + [NO_OUTLINE] * len(labels.ignore),
            np.flatnonzero(box_sizes(cut).min(1) >= 1),
        )
        canvas.add(cut[rows], classes[rows], [moved(outlines[row]) for row in rows])

    def _crowd(self, canvas: Canvas, rng: np.random.Generator) -> None:
        for _ in range(rng.integers(4)):
            paste_debris(canvas, rng)
        if self.drawn and (not self.cutouts or rng.random() < self.variety.drawn):
            paste_school(canvas, self.drawn, int(rng.choice([1, 1, 3, 20])), rng)
        elif self.cutouts:
            shares = np.sqrt([len(shelf) for shelf in self.cutouts])
            paste_school(canvas, self.cutouts[rng.choice(len(shares), p=shares / shares.sum())], 8, rng)


def _rest(canvas: Canvas, rng: np.random.Generator) -> None:
    """Make fish hold still: all that differs between the views, where they are, is the camera's noise."""
    chosen = canvas.boxes[rng.random(len(canvas.boxes)) < 0.7]
    for left, top, right, bottom in (
        boxes_from_centres(centres(chosen), box_sizes(chosen) * 1.3).clip(0).astype(int)
    ):
        patch = canvas.views[:, top:bottom, left:right]
        if patch.size:
            for view in BACKGROUND, BEFORE, AFTER:
                patch[view] = _noisy(patch[IMAGE], rng.uniform(0, 1.5), rng)


def _shake(canvas: Canvas, rng: np.random.Generator) -> None:
    """A moving camera: the neighbours slide, and the median is a smear."""
    step = rng.standard_normal(2) * np.exp(rng.uniform(0, 2.5))
    smear = tuple((np.abs(step) * rng.uniform(0, 5) + 1).astype(int))
    canvas.views[BACKGROUND] = cv2.blur(canvas.views[BACKGROUND], smear)
    for view, shift in (BACKGROUND, step * rng.normal(0, 2)), (BEFORE, -step), (AFTER, step):
        matrix = np.c_[np.eye(2), shift]
        canvas.views[view] = cv2.warpAffine(
            canvas.views[view], matrix, tuple(canvas.size), borderMode=cv2.BORDER_REPLICATE
        )


def _recolour(views: np.ndarray, monochrome: bool, rng: np.random.Generator) -> None:
    """Other water and another camera: colour cast, turbidity, exposure, and flicker between the views."""
    saturation = 0 if monochrome else rng.uniform(0.3, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    if not monochrome:
        mix = mix[rng.permutation(3) if rng.random() < 0.2 else slice(None)] * np.exp(
            rng.normal(0, 0.15, (3, 1))
        )
    mean = mix @ views[IMAGE][::16, ::16].mean((0, 1))
    contrast, exposure = np.exp(rng.uniform(-0.6, 0.6)), np.exp(rng.uniform(-0.45, 0.35))
    matrix = np.c_[mix * contrast, mean * (1 - contrast)] * exposure
    flicker = rng.choice([0, 0, 0.03])
    for view in views:
        cv2.transform(view, matrix * np.exp(rng.normal(0, flicker)), view)


def _degrade(views: np.ndarray, rng: np.random.Generator) -> None:
    """Blur, sharpening or sensor noise."""
    kind, strength = rng.integers(3), rng.uniform(0.5, 1.5)
    for view in views:
        if kind == 0:
            view[:] = _noisy(view, 4 * strength, rng)
        else:
            soft = cv2.GaussianBlur(view, (5, 5), strength)
            view[:] = soft if kind == 1 else cv2.addWeighted(view, 2, soft, -1, 0)


def _noisy(image: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    top, left = rng.integers(256, size=2)
    grain = _grain()[top : top + image.shape[0], left : left + image.shape[1]]
    return cv2.addWeighted(image, 1, grain, spread / 32, -spread * 4)


@cache
def _grain() -> np.ndarray:
    return np.random.default_rng(0).normal(128.5, 32, (1024, 1024, 3)).clip(0, 255).astype(np.uint8)
