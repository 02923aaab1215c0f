"""Stauffer and Grimson's background model: a mixture of Gaussians for each pixel.

OpenCV's main build has only Zivkovic's later model, whose rules for modes and weights differ.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np

from shoalwatch.core.frame import Frame, resized, size_with_area

MODES = 5
BACKGROUND_WEIGHT = 0.7
MATCH_SPREADS = 2.5
LEARNING_RATE = 1 / 200
NEW_WEIGHT, NEW_SPREAD, MIN_SPREAD = 0.05, 15.0, 4.0
MODEL_PIXELS = 128 * 72
MOTION_BOXES = 16


class BackgroundMixture:
    def __init__(self, first: np.ndarray) -> None:
        """Each array has a row for each mode and a column for each pixel."""
        pixels = first.size // 3
        self.weights = np.zeros((MODES, pixels), np.float32)
        self.means = np.zeros((3, MODES, pixels), np.float32)
        self.variances = np.full((MODES, pixels), NEW_SPREAD**2, np.float32)
        self.weights[0], self.means[:, 0] = 1, first.reshape(-1, 3).T

    def update(self, image: np.ndarray) -> np.ndarray:
        """Learn from the next picture, and say which of its pixels are foreground."""
        colours, columns = image.reshape(-1, 3).T.astype(np.float32), np.arange(self.weights.shape[1])
        rank = self.weights / np.sqrt(self.variances)
        distances = np.square(colours[:, None] - self.means).mean(0)
        matches = (distances < MATCH_SPREADS**2 * self.variances) & (self.weights > 0)
        matched = matches.any(0)
        mode = np.where(matched, np.where(matches, distances, np.inf).argmin(0), rank.argmin(0))
        chosen = mode, columns
        weight_ahead = (self.weights * (rank > rank[chosen])).sum(0)

        self.weights *= np.where(matched, np.float32(1 - LEARNING_RATE), 1)
        self.weights[chosen] = np.where(matched, self.weights[chosen] + LEARNING_RATE, NEW_WEIGHT)
        self.weights /= self.weights.sum(0)
        self.means[:, *chosen] += np.where(matched, LEARNING_RATE, 1) * (colours - self.means[:, *chosen])
        learned = self.variances[chosen] + LEARNING_RATE * (distances[chosen] - self.variances[chosen])
        self.variances[chosen] = np.where(matched, learned.clip(MIN_SPREAD**2), NEW_SPREAD**2)
        return (~matched | (weight_ahead > BACKGROUND_WEIGHT)).reshape(image.shape[:2])


def cleaned(foreground: np.ndarray) -> np.ndarray:
    """Opened and then closed: 255 for foreground."""
    mask, kernel = foreground * np.uint8(255), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, kernel), cv2.MORPH_CLOSE, kernel)


def with_foreground(frames: Iterable[Frame]) -> Iterator[Frame]:
    """The model starts from the median, so that the first fish leave no ghosts."""
    mixture, size = None, None
    for frame in frames:
        small = size_with_area(frame.size, MODEL_PIXELS)
        if mixture is None or frame.size != size:
            first = resized(frame.views.background, small)
            mixture, size = BackgroundMixture(first), frame.size
        mask = cleaned(mixture.update(resized(frame.views.image, small)))
        yield replace(frame, motion=replace(frame.views, foreground=mask))


def motion_boxes(mask: np.ndarray) -> np.ndarray:
    """The boxes of the largest patches of foreground. Rows of zeros make up the number."""
    stats = cv2.connectedComponentsWithStats((mask > 127).view(np.uint8))[2][1:]
    largest = stats[np.argsort(-stats[:, cv2.CC_STAT_AREA], kind="stable")[:MOTION_BOXES]]
    boxes = np.zeros((MOTION_BOXES, 4), np.float32)
    boxes[: len(largest)] = np.c_[largest[:, :2], largest[:, :2] + largest[:, 2:4]]
    return boxes
