"""Link boxes from frame to frame, at sampling rates so low that a fish may not overlap itself."""

import numpy as np
import scipy  # its parts load on first use, by when decoding is under way

from shoalwatch.core.detections import box_sizes, boxes_from_centres, centres, iou, nested_pairs

MAX_AGE_S = 2.0
"""How long a fish may go undetected and keep its track."""
POSITION_NOISE = 0.2
"""How far a box's centre strays from the fish's, in body lengths."""
VELOCITY_NOISE, INITIAL_VELOCITY_NOISE = 1.0, 2.0
"""How far a fish strays from its course, in body lengths a second; and one whose course is not known yet."""
VELOCITY_SMOOTHING_S = 0.3
VELOCITY_DECAY_S = 0.6
"""An undetected fish is taken to glide to a stop over about this long."""
SIZE_NOISE = 0.4
"""The usual change in the logarithm of a box's side."""
IOU_WEIGHT, MAX_COST = 5.0, 6.0
LOW_SCORE_IOU = 0.3
"""A box with a low score continues a track only where it overlaps it this much."""
MAX_BIRTH_INSIDE = 0.5
"""A box that lies further inside another starts no track. As a duplicate, it would take over that fish."""

_TRACK = np.dtype([("id", int), ("box", float, 4), ("velocity", float, 2), ("seen_s", float), ("hits", int)])


class Tracker:
    def __init__(self, high_score: float, birth_score: float, low_score: float) -> None:
        """Boxes that reach `high_score` are matched first.

        Those under `birth_score` start no track, and those under `low_score` join none.
        """
        self.high_score, self.birth_score, self.low_score = high_score, birth_score, low_score
        self._tracks = np.empty(0, _TRACK)
        self._last_id = 0
        self._last_s = -np.inf

    def reset(self) -> None:
        """End every track: the next frame does not follow from the last."""
        self._tracks = self._tracks[:0]

    def update(self, time_s: float, boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The track number of each box. A box that joins no track gets a number of its own."""
        seen_s = self._tracks["seen_s"]
        tracks = self._tracks[(time_s - seen_s <= MAX_AGE_S) | (seen_s == self._last_s)]
        self._last_s = time_s
        matches = self._associate(tracks, time_s, boxes, scores)
        matched = matches >= 0
        ids = np.empty(len(boxes), int)
        ids[matched] = tracks["id"][matches[matched]]
        ids[~matched] = self._last_id + 1 + np.arange(np.count_nonzero(~matched))
        self._last_id += int(np.count_nonzero(~matched))

        tracks[matches[matched]] = _updated(tracks[matches[matched]], time_s, boxes[matched])
        born = self._births(boxes, scores, matched)
        new = np.zeros(len(born), _TRACK)
        new["id"], new["box"], new["seen_s"], new["hits"] = ids[born], boxes[born], time_s, 1
        self._tracks = np.concatenate([tracks, new])
        return ids

    def _associate(
        self, tracks: np.ndarray, time_s: float, boxes: np.ndarray, scores: np.ndarray
    ) -> np.ndarray:
        """For each box, its track's row, or -1."""
        matches = np.full(len(boxes), -1)
        if not len(tracks) or not len(boxes):
            return matches
        costs, overlaps = _costs(tracks, time_s, boxes)
        high = scores >= self.high_score
        for allowed in high, ~high & (scores >= self.low_score) & (overlaps >= LOW_SCORE_IOU):
            gains = np.where(allowed, (MAX_COST - costs).clip(0), 0)
            gains[matches[matches >= 0]] = 0
            rows, columns = scipy.optimize.linear_sum_assignment(gains, maximize=True)
            real = gains[rows, columns] > 0
            matches[columns[real]] = rows[real]
        return matches

    def _births(self, boxes: np.ndarray, scores: np.ndarray, matched: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(~matched & (scores >= self.birth_score))
        if not len(rows):
            return rows
        preferred = matched | (scores[rows, None] < scores)
        return rows[~(nested_pairs(boxes[rows], boxes, MAX_BIRTH_INSIDE) & preferred).any(1)]


def _costs(tracks: np.ndarray, time_s: float, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How unlikely each box is for each track, and its overlap with where the track should be."""
    elapsed = time_s - tracks["seen_s"]
    travel_s = VELOCITY_DECAY_S * -np.expm1(-elapsed / VELOCITY_DECAY_S)
    expected, size = centres(tracks["box"]) + tracks["velocity"] * travel_s[:, None], box_sizes(tracks["box"])
    velocity_noise = np.where(tracks["hits"] > 1, VELOCITY_NOISE, INITIAL_VELOCITY_NOISE)
    noise = np.hypot(POSITION_NOISE, velocity_noise * travel_s)
    distance = np.linalg.norm(centres(boxes) - expected[:, None], axis=2) / (noise * size.max(1))[:, None]
    resize = np.log(box_sizes(boxes) / size[:, None]) / (SIZE_NOISE * np.sqrt(1 + elapsed))[:, None, None]
    overlaps = iou(boxes_from_centres(expected, size), boxes)
    # Heavy tails: a fish that darts or turns is unusual, not impossible.
    motion_cost = 2 * np.log1p(distance**2 / 2) + np.log1p(resize**2 / 2).sum(2)
    uncertainty_cost = np.log(noise / POSITION_NOISE) + 0.5 * elapsed
    return motion_cost + uncertainty_cost[:, None] - IOU_WEIGHT * overlaps, overlaps


def _updated(tracks: np.ndarray, time_s: float, boxes: np.ndarray) -> np.ndarray:
    elapsed = np.maximum(time_s - tracks["seen_s"], 1e-3)[:, None]
    measured = (centres(boxes) - centres(tracks["box"])) / elapsed
    tracks["velocity"] += -np.expm1(-elapsed / VELOCITY_SMOOTHING_S) * (measured - tracks["velocity"])
    tracks["box"], tracks["seen_s"] = boxes, time_s
    tracks["hits"] += 1
    return tracks
