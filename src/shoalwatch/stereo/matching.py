"""Find in one view what was clicked or boxed in the other."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from shoalwatch.stereo.correlation import peak_shift
from shoalwatch.stereo.rectification import Rectifier
from shoalwatch.stereo.rig import Rig, Side

MIN_SCORE = 0.6
MIN_CONTRAST = 2.0
"""The standard deviation, in grey levels, below which a patch is plain water."""
RIVAL_SCORE = 0.08
"""Matches whose scores differ by less are equally good."""
CLICK_PATCH = 0.012
"""Half the height of the patch around a click, as a share of the picture's width."""
ROW_TOLERANCE = 0.003
"""How far from its epipolar line a match may lie, likewise."""
STRETCHES = 0.72, 0.85, 1, 1.18, 1.39
"""A fish that is turned looks longer to one camera than to the other."""


class Match(NamedTuple):
    pixel: tuple[float, float]
    score: float
    """The correlation of the two patches, up to 1."""


def propose_match(
    rig: Rig, image: np.ndarray, other_image: np.ndarray, pixel: ArrayLike, side: Side = "left"
) -> Match | None:
    """Where the other view shows a pixel of this side's picture. None if nothing there is like it."""
    half = max(CLICK_PATCH * rig.left.size[0], 6)
    search = _Search(rig, image, other_image, pixel, side, half)
    patches = [(-3, 3), (-4, 0.5), (-0.5, 4)]
    found = [match for start, end in patches if (match := search.best(start * half, end * half, half))]
    if not found:
        return None
    # A snout or a tail has the fish on one side and the background on the other. The fish is the nearer.
    top = max(match.score for match in found)
    nearer = -1 if side == "left" else 1
    rough = max(
        (each for each in found if each.score > top - RIVAL_SCORE), key=lambda each: nearer * each.pixel[0]
    )
    fine = search.best(-half * 0.7, half * 0.7, half * 0.7, near=rough.pixel[0])
    return search.in_picture(fine if fine and fine.score > rough.score - RIVAL_SCORE else rough)


def match_box(
    rig: Rig, image: np.ndarray, other_image: np.ndarray, box: ArrayLike, side: Side = "left"
) -> Match | None:
    """Where the other view shows the centre of a box of left, top, right and bottom."""
    corners = np.reshape(box, (2, 2))
    half_width, half_height = np.maximum((corners[1] - corners[0]) / 2, 4)
    search = _Search(rig, image, other_image, corners.mean(0), side, half_height)
    match = search.best(-half_width, half_width, half_height)
    return match and search.in_picture(match)


class _Search:
    """Template matching along one row of the rectified views. Matches are in rectified pixels."""

    def __init__(
        self, rig: Rig, image: np.ndarray, other_image: np.ndarray, pixel: ArrayLike, side: Side, half: float
    ) -> None:
        self._rectifier, (self._own, self._other) = Rectifier(rig), rig.cameras_from(side)
        self._step = max(half / 16, 1)
        self._images = [cv2.GaussianBlur(each, (0, 0), 0.6 * self._step) for each in (image, other_image)]
        self._point = self._rectifier.rectified(self._own, pixel)[0]
        self._columns = self._rectifier.rectified(self._other, rig.epipolar_curve(pixel, side))[:, 0]
        self._slack = int(np.ceil(ROW_TOLERANCE * rig.left.size[0] / self._step))

    def best(self, start: float, end: float, half: float, near: float | None = None) -> Match | None:
        """For the patch from `start` to `end` along the row, and `half` above and below it."""
        if not len(self._columns):
            return None
        step, widest = self._step, max(STRETCHES)
        size = round((end - start) / step), round(2 * half / step)
        corner = self._point + np.array([start, -half])
        patch = self._rectifier.crop(self._own, self._images[0], corner, size, step)
        if patch.std((0, 1)).max() < MIN_CONTRAST:
            return None
        low, high = (self._columns.min(), self._columns.max()) if near is None else (near - half, near + half)
        corner = np.array([low + start * widest, corner[1] - self._slack * step])
        strip_size = round((high - low) / step + size[0] * widest) + 2, size[1] + 2 * self._slack
        strip = self._rectifier.crop(self._other, self._images[1], corner, strip_size, step)
        matches = []
        for stretch in STRETCHES:
            template = cv2.resize(patch, (round(size[0] * stretch), size[1]))
            scores = cv2.matchTemplate(strip, template, cv2.TM_CCOEFF_NORMED)
            columns = corner[0] + np.arange(scores.shape[1]) * step - start * template.shape[1] / size[0]
            scores[:, (columns < low) | (columns > high)] = 0
            _, score, _, (x, y) = cv2.minMaxLoc(scores)
            column = columns[x] + step * peak_shift(scores[y], x)
            row = self._point[1] + step * (y - self._slack + peak_shift(scores[:, x], y))
            matches.append(Match((column, row), score))
        best = max(matches, key=lambda match: match.score)
        return best if best.score >= MIN_SCORE else None

    def in_picture(self, match: Match) -> Match | None:
        pixel = self._rectifier.pixels(self._other, match.pixel)[0]
        return Match(tuple(pixel.tolist()), min(match.score, 1)) if self._other.sees(pixel) else None
