"""Link boxes from frame to frame, at sampling rates so low that a fish may not overlap itself."""

import numpy as np
import scipy  # its parts load on first use, by when decoding is under way

from shoalwatch.core.detections import box_sizes, boxes_from_centres, centres, iou

MEMORY_S = 2.0
"""How long a fish may go unseen and keep its track."""
JITTER = 0.2
"""How far a box's centre strays from the fish's, in body lengths."""
SWERVE = 1.0
"""How far a fish strays from its course, in body lengths a second."""
FIRST_SPEED = 2.0
"""The same for a fish whose course is not known yet."""
COURSE_S = 0.3
"""The time over which velocity is averaged."""
COAST_S = 0.6
"""An unseen fish is taken to glide to a stop over about this long."""
RESIZE = 0.4
"""The usual change in the logarithm of a box's side."""
MOST_COST = 6.0
WEAK_IOU = 0.3
"""A doubtful box continues a track only where it overlaps it this much."""

_TRACK = np.dtype([("id", int), ("box", float, 4), ("velocity", float, 2), ("seen_s", float), ("hits", int)])


class Tracker:
    def __init__(self, strong: float, birth: float, weak: float) -> None:
        """Boxes that score `strong` are matched first.

        Those under `birth` start no track, and those under `weak` join none.
        """
        self.strong, self.birth, self.weak = strong, birth, weak
        self._tracks = np.empty(0, _TRACK)
        self._issued = 0
        self._last_s = -np.inf

    def forget(self) -> None:
        """End every track: the next frame does not follow from the last."""
        self._tracks = self._tracks[:0]

    def update(self, time_s: float, boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The track number of each box. A box that joins no track gets a number of its own."""
        seen_s = self._tracks["seen_s"]
        tracks = self._tracks[(time_s - seen_s <= MEMORY_S) | (seen_s == self._last_s)]
        self._last_s = time_s
        partners = self._pair(tracks, time_s, boxes, scores)
        linked = partners >= 0
        ids = np.empty(len(boxes), int)
        ids[linked] = tracks["id"][partners[linked]]
        ids[~linked] = self._issued + 1 + np.arange(np.count_nonzero(~linked))
        self._issued += int(np.count_nonzero(~linked))

        tracks[partners[linked]] = _moved(tracks[partners[linked]], time_s, boxes[linked])
        born = ~linked & (scores >= self.birth)
        new = np.zeros(np.count_nonzero(born), _TRACK)
        new["id"], new["box"], new["seen_s"], new["hits"] = ids[born], boxes[born], time_s, 1
        self._tracks = np.concatenate([tracks, new])
        return ids

    def _pair(self, tracks: np.ndarray, time_s: float, boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """For each box, its track's row, or -1."""
        partners = np.full(len(boxes), -1)
        if not len(tracks) or not len(boxes):
            return partners
        costs, overlaps = _costs(tracks, time_s, boxes)
        strong = scores >= self.strong
        for allowed in strong, ~strong & (scores >= self.weak) & (overlaps >= WEAK_IOU):
            gains = np.where(allowed, (MOST_COST - costs).clip(0), 0)
            gains[partners[partners >= 0]] = 0
            rows, columns = scipy.optimize.linear_sum_assignment(gains, maximize=True)
            real = gains[rows, columns] > 0
            partners[columns[real]] = rows[real]
        return partners


def _costs(tracks: np.ndarray, time_s: float, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How unlikely each box is for each track, and its overlap with where the track should be."""
    elapsed = time_s - tracks["seen_s"]
    glide = COAST_S * -np.expm1(-elapsed / COAST_S)
    expected, size = centres(tracks["box"]) + tracks["velocity"] * glide[:, None], box_sizes(tracks["box"])
    doubt = np.hypot(JITTER, np.where(tracks["hits"] > 1, SWERVE, FIRST_SPEED) * glide)
    distance = np.linalg.norm(centres(boxes) - expected[:, None], axis=2) / (doubt * size.max(1))[:, None]
    resize = np.log(box_sizes(boxes) / size[:, None]) / (RESIZE * np.sqrt(1 + elapsed))[:, None, None]
    overlaps = iou(boxes_from_centres(expected, size), boxes)
    # Heavy tails: a fish that darts or turns is unusual, not impossible.
    surprise = 2 * np.log1p(distance**2 / 2) + np.log1p(resize**2 / 2).sum(2)
    return surprise + np.log(doubt / JITTER)[:, None] + 0.5 * elapsed[:, None] - overlaps, overlaps


def _moved(tracks: np.ndarray, time_s: float, boxes: np.ndarray) -> np.ndarray:
    elapsed = np.maximum(time_s - tracks["seen_s"], 1e-3)[:, None]
    measured = (centres(boxes) - centres(tracks["box"])) / elapsed
    tracks["velocity"] += -np.expm1(-elapsed / COURSE_S) * (measured - tracks["velocity"])
    tracks["box"], tracks["seen_s"] = boxes, time_s
    tracks["hits"] += 1
    return tracks
