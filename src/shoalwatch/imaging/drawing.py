"""Boxes on pictures, and pictures as JPEG."""

import colorsys

import cv2
import numpy as np

from shoalwatch.core.detections import NO_OUTLINE, box_sizes, boxes_from_centres, centres
from shoalwatch.core.frame import resized, size_with_area
from shoalwatch.core.masks import polygon_to_mask

Colour = tuple[int, int, int]
INK, PAPER = (16, 24, 32), (255, 255, 255)
THUMBNAIL_PX = 224
FRAMING = 1.2
"""A crop's sides, over its box's."""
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


def draw_box(
    image: np.ndarray, box: np.ndarray, colour: Colour, label: str = "", outline: np.ndarray = NO_OUTLINE
) -> None:
    left, top, right, bottom = (round(value) for value in box)
    thickness = 1 if max(image.shape) < 700 else 2
    cv2.rectangle(image, (left, top), (right, bottom), colour, thickness)
    if len(outline):
        inside = polygon_to_mask(outline, image.shape[1::-1])
        image[inside] = 0.6 * image[inside] + 0.4 * np.array(colour)
    if label:
        draw_tag(image, label, (left, top), colour)


def draw_line(image: np.ndarray, ends: np.ndarray, colour: Colour, arrow: bool = False) -> None:
    start, end = np.clip(ends, -1e6, 1e6).round().astype(int).reshape(2, 2).tolist()
    thickness = max(round(max(image.shape) / 640), 1)
    if arrow:
        cv2.arrowedLine(image, start, end, colour, thickness, cv2.LINE_AA, tipLength=0.3)
    else:
        cv2.line(image, start, end, colour, thickness, cv2.LINE_AA)


def draw_tag(image: np.ndarray, text: str, corner: tuple[int, int], colour: Colour = PAPER) -> None:
    """Text on a coloured patch, standing on `corner` and kept inside the picture."""
    scale = max(0.35, max(image.shape) / 2400)
    (width, height), drop = cv2.getTextSize(text, _FONT, scale, 1)
    left, bottom = max(min(corner[0], image.shape[1] - width - 4), 0), max(corner[1], height + drop + 2)
    cv2.rectangle(image, (left, bottom - height - drop - 2), (left + width + 4, bottom), colour, cv2.FILLED)
    cv2.putText(image, text, (left + 2, bottom - drop), _FONT, scale, INK, 1, cv2.LINE_AA)


def crop(image: np.ndarray, box: np.ndarray, framing: float = FRAMING) -> np.ndarray:
    """What is in a box, with a little around it."""
    left, top, right, bottom = (
        boxes_from_centres(centres(box), box_sizes(box) * framing + 6).clip(0).astype(int)
    )
    return image[top:bottom, left:right]


def downscale(image: np.ndarray, longest: int) -> np.ndarray:
    """A copy whose longer side is at most this."""
    scale = min(1, longest / max(image.shape[:2]))
    size = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
    return resized(image, size)


def thumbnail(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    return downscale(crop(image, box), THUMBNAIL_PX)


def overlay_heatmap(image: np.ndarray, heat: np.ndarray, caption: str) -> np.ndarray:
    """The picture, and beside it the same with a heat map laid over it."""
    size = size_with_area((image.shape[1], image.shape[0]), 300 * 300)
    image, warmth = (
        resized(image, size),
        cv2.resize(heat / max(heat.max(), 1e-9), size, interpolation=cv2.INTER_CUBIC),
    )
    colours = cv2.applyColorMap((warmth.clip(0, 1) * 255).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    both = np.hstack([image, cv2.addWeighted(image, 0.55, colours, 0.45, 0)])
    draw_tag(both, caption, (0, 0))
    return both
