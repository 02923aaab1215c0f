"""Find one fish's snout and tail in both views of one moment."""

from dataclasses import dataclass

import numpy as np

from shoalwatch.core.detections import centres
from shoalwatch.core.errors import UsageError
from shoalwatch.core.masks import bounding_box, is_whole
from shoalwatch.imaging.body_axis import body_axis
from shoalwatch.models.outliner import Outliner
from shoalwatch.stereo.matching import match_box
from shoalwatch.stereo.rectification import Rectifier
from shoalwatch.stereo.rig import Measurement, Rig

MIN_DEPTH_RATIO = 0.78
CUT_OFF = "it is not whole in both pictures"
NOT_FOUND = "it was not found in the right camera"


class UnmeasurableError(Exception):
    """The fish cannot be measured in these frames. The message says why."""


@dataclass(frozen=True, eq=False)
class FishEnds:
    left: np.ndarray
    right: np.ndarray
    """Each is the snout and the tail, 2 x 2."""
    bend: float
    measurement: Measurement


def find_ends(
    rig: Rig, outliner: Outliner, images: tuple[np.ndarray, np.ndarray], box: np.ndarray, moved_px: np.ndarray
) -> FishEnds:
    """`moved_px` is how far the fish swims in the left view between the two cameras' exposures."""
    left_outline = outliner.outline(images[0], box)
    if not is_whole(left_outline, rig.left.size):
        raise UnmeasurableError(CUT_OFF)
    right_outline = outliner.outline(images[1], _box_in_right_view(rig, images, left_outline))
    if len(right_outline):  # an outline leans towards its box, so both views' boxes must fit alike
        right_outline = outliner.outline(images[1], _fitted_alike(box, left_outline, right_outline))
    if not is_whole(right_outline, rig.right.size):
        raise UnmeasurableError(CUT_OFF if len(right_outline) else NOT_FOUND)
    if not _equally_deep(rig, left_outline, right_outline):
        raise UnmeasurableError(NOT_FOUND)
    left, right = body_axis(left_outline), body_axis(right_outline)
    same_way = np.subtract(*left.ends) @ np.subtract(*right.ends) > 0
    left_ends, right_ends = left.ends + moved_px, right.ends if same_way else right.ends[::-1]
    try:
        measurement = rig.measure(left_ends, right_ends)
    except UsageError as error:
        raise UnmeasurableError(NOT_FOUND) from error
    return FishEnds(
        left=left_ends, right=right_ends, bend=max(left.bend, right.bend), measurement=measurement
    )


def _fitted_alike(box: np.ndarray, outline: np.ndarray, other_outline: np.ndarray) -> np.ndarray:
    """A box that lies around the other outline as this box does around its own."""
    shares = (box.reshape(2, 2) - outline.min(0)) / np.ptp(outline, axis=0)
    return (other_outline.min(0) + shares * np.ptp(other_outline, axis=0)).ravel()


def _equally_deep(rig: Rig, left: np.ndarray, right: np.ndarray) -> bool:
    """One fish spans as many epipolar lines in both views. A neighbour that was taken for it seldom does."""
    rectifier = Rectifier(rig)
    depths = [np.ptp(rectifier.rectified(*view)[:, 1]) for view in ((rig.left, left), (rig.right, right))]
    return bool(min(depths) >= MIN_DEPTH_RATIO * max(depths))


def _box_in_right_view(rig: Rig, images: tuple[np.ndarray, np.ndarray], outline: np.ndarray) -> np.ndarray:
    """Where the fish would be, if it were side-on at the range at which its picture matches."""
    box = bounding_box(outline)
    if not (match := match_box(rig, *images, box)):
        raise UnmeasurableError(NOT_FOUND)
    (centre,), _ = rig.triangulate(centres(box), match.pixel)
    rays = rig.left.rays(outline)
    distances = (centre - rig.left.position_mm) @ centre / (rays @ centre)
    seen = rig.right.project(rig.left.position_mm + distances[:, None] * rays)
    if np.isnan(seen).any():
        raise UnmeasurableError(CUT_OFF)
    return bounding_box(seen)
