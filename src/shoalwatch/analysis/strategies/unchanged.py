"""Detect once for all the frames that show nothing but their background."""

import threading
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame

MAX_DIFFERENCE = 6
"""In levels of any colour, over a square of 4 pixels. The faintest fish that are detected differ by 10."""
BACKGROUNDS_KEPT = 4


def is_unchanged(frame: Frame) -> bool:
    image, background = frame.image, frame.views.background
    if image is background:
        return False
    difference = cv2.subtract(image, background, dtype=cv2.CV_16S)
    for _ in range(2):  # halving is several times quicker than any other scale
        difference = cv2.resize(difference, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.norm(difference, cv2.NORM_INF) <= MAX_DIFFERENCE


class BackgroundCache:
    """Wraps a detector's `predict`. A resting fish is a part of the background, and so is still found."""

    def __init__(self, predict: Callable[[Frame], Detections]) -> None:
        self._predict, self._lock = predict, threading.Lock()
        self._recent: list[tuple[np.ndarray, Detections]] = []

    def __call__(self, frame: Frame) -> Detections:
        if not is_unchanged(frame):
            return self._predict(frame)
        with self._lock:
            for background, detections in self._recent:
                if background is frame.views.background:
                    return detections
            background = frame.views.background
            detections = self._predict(replace(frame, image=background, motion=None))
            self._recent = [(background, detections), *self._recent][:BACKGROUNDS_KEPT]
            return detections
