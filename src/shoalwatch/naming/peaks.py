"""Each taxon's MaxN in each deployment under any naming of the tracks, without their boxes."""

from typing import NamedTuple

import numpy as np

RUN = np.dtype([("row", np.int32), ("start", np.int32), ("stop", np.int32)])
"""Consecutive samples in which a track counts."""


class Peaks(NamedTuple):
    deployments: np.ndarray
    labels: np.ndarray
    max_n: np.ndarray
    risk: np.ndarray
    """The sum of its tracks' risks. These four have a row for each MaxN."""
    rows: np.ndarray
    """The tracks that are in the frame of a MaxN."""


class Presence:
    """When each track is in view, as its arrivals and departures in order of time."""

    def __init__(self, runs: np.ndarray, deployments: np.ndarray) -> None:
        """`deployments` gives each track's."""
        rows, times = np.tile(runs["row"], 2), np.append(runs["stop"], runs["start"])
        order = np.argsort(
            deployments[rows].astype(np.int64) << 32 | times, kind="stable"
        )  # departures first
        self._rows, self._steps = rows[order], np.where(order < len(runs), -1, 1).astype(np.int8)
        self._deployments = deployments[self._rows]
        self._departures, self._arrivals = np.split(_inverse(order), 2)

    def peaks(self, labels: np.ndarray, risk: np.ndarray) -> Peaks:
        """Of the labels that are not negative. Among equally full frames, the least risky is taken."""
        if not len(self._rows):
            return Peaks(*np.zeros((5, 0), int))
        event_labels = labels.astype(np.int16)[self._rows]
        order = np.argsort(event_labels, kind="stable")
        event_labels, deployments, steps = event_labels[order], self._deployments[order], self._steps[order]
        counts, risks = steps.cumsum(), (risk.astype(float)[self._rows[order]] * steps).cumsum()
        begins = np.append(True, (np.diff(event_labels) != 0) | (np.diff(deployments) != 0))
        series = begins.cumsum() - 1
        merit = counts - risks / (counts + 1)
        fullest = np.flatnonzero(merit == np.maximum.reduceat(merit, np.flatnonzero(begins))[series])
        fullest = fullest[(np.diff(series[fullest], prepend=-1) > 0) & (event_labels[fullest] >= 0)]
        passed = np.bincount(fullest + 1, minlength=len(order) + 1).cumsum()[_inverse(order)]
        return Peaks(
            deployments=deployments[fullest],
            labels=event_labels[fullest],
            max_n=counts[fullest],
            risk=risks[fullest].clip(0),
            rows=self._rows[self._arrivals[passed[self._departures] > passed[self._arrivals]]],
        )


def _inverse(order: np.ndarray) -> np.ndarray:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places
