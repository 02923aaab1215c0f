"""Boxes on pictures, and pictures as JPEG."""

import colorsys
from collections.abc import Sequence

import cv2
import numpy as np

from shoalwatch.core.detections import around, centres, sides

Colour = tuple[int, int, int]
INK, PAPER = (16, 24, 32), (255, 255, 255)
PORTRAIT_PX = 112
_FONT = cv2.FONT_HERSHEY_SIMPLEX


def to_jpeg(image: np.ndarray, quality: int = 85) -> bytes:
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def from_jpeg(jpeg: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def track_colour(track: int) -> Colour:
    """Bright, and far in hue from the tracks numbered just before."""
    red, green, blue = (
        round(255 * part) for part in colorsys.hsv_to_rgb((0.52 + track * 0.618) % 1, 0.65, 1)
    )
    return red, green, blue


def draw_box(image: np.ndarray, box: Sequence[float], colour: Colour, label: str = "") -> None:
    left, top, right, bottom = (round(value) for value in box)
    thickness = 1 if max(image.shape) < 700 else 2
    cv2.rectangle(image, (left, top), (right, bottom), colour, thickness)
    if label:
        draw_tag(image, label, (left, top), colour)


def draw_tag(image: np.ndarray, text: str, corner: tuple[int, int], colour: Colour = PAPER) -> None:
    """Text on a coloured patch, standing on `corner` and kept inside the picture."""
    scale = max(0.35, max(image.shape) / 2400)
    (width, height), drop = cv2.getTextSize(text, _FONT, scale, 1)
    left, bottom = max(min(corner[0], image.shape[1] - width - 4), 0), max(corner[1], height + drop + 2)
    cv2.rectangle(image, (left, bottom - height - drop - 2), (left + width + 4, bottom), colour, cv2.FILLED)
    cv2.putText(image, text, (left + 2, bottom - drop), _FONT, scale, INK, 1, cv2.LINE_AA)


def portrait(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A small picture of what is in a box, with a little around it."""
    left, top, right, bottom = around(centres(box), sides(box) * 1.2 + 6).clip(0).astype(int)
    crop = image[top:bottom, left:right]
    scale = min(1, PORTRAIT_PX / max(crop.shape))
    size = max(round(crop.shape[1] * scale), 1), max(round(crop.shape[0] * scale), 1)
    return cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
