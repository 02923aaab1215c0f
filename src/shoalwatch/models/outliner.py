"""Outline the fish in any detector's boxes, with a small network that sees one box at a time."""

import math
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from shoalwatch.core.detections import NO_OUTLINE, box_sizes, boxes_from_centres, centres
from shoalwatch.core.masks import bounding_box
from shoalwatch.imaging.windows import cut_window
from shoalwatch.models.card import SHIPPED, read_card
from shoalwatch.models.runtime import load_network

NAME, TASK = "outlines", "outliner"
SIDE = 96
CONTEXT = 1.4
"""The network sees this many times the box's width and height, stretched to a square."""
UPSAMPLING = 4
MIN_SIDE_PX = 4
MAX_OVERHANG = 0.12
"""An outline that leaves its box by this share of a side is made again, from a box that holds it."""


class Outliner:
    def __init__(self, folder: Path = SHIPPED / NAME) -> None:
        self.card = read_card(folder, TASK)
        self._min_logit = math.log(self.card.threshold / (1 - self.card.threshold))
        self._network = load_network(folder, None)

    def outline(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        """A polygon in the RGB picture's pixels, or `NO_OUTLINE` if no fish is found in the box."""
        if not len(outline := self._outline_once(image, box)):
            return outline
        holding = bounding_box(np.r_[outline, box.reshape(2, 2)])
        if (np.abs(holding - box) > MAX_OVERHANG * np.tile(box_sizes(box), 2)).any():
            return self._outline_once(image, holding)
        return outline

    def _outline_once(self, image: np.ndarray, box: np.ndarray) -> np.ndarray:
        window = boxes_from_centres(centres(box), CONTEXT * box_sizes(box).clip(MIN_SIDE_PX))
        logits = self._network.run(cut_window(image, window, SIDE)[None])[0][0]
        mask = cv2.resize(logits, None, fx=UPSAMPLING, fy=UPSAMPLING) > self._min_logit
        rings, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        ring = max(rings, key=cv2.contourArea, default=NO_OUTLINE)
        if len(ring) < 3:
            return NO_OUTLINE
        return window[:2] + (ring[:, 0] + 0.5) / len(mask) * box_sizes(window)


@cache
def shipped_outliner() -> Outliner:
    return Outliner()
