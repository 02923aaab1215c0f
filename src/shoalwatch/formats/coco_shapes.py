"""The shape of a COCO annotation: its box, its polygons or its run-length mask."""

import math
import re
from typing import Any

import numpy as np

from shoalwatch.core.detections import boxes_from_centres
from shoalwatch.core.frame import Size
from shoalwatch.core.masks import mask_to_polygon, merge_polygons


def box_and_outline(annotation: dict[str, Any], size: Size) -> tuple[list[float], np.ndarray]:
    outline = _outline(annotation.get("segmentation") or [], size)
    if len(outline) and not annotation.get("bbox"):
        return [*outline.min(0), *outline.max(0)], outline
    left, top, width, height = map(float, annotation["bbox"])
    attributes = annotation.get("attributes")
    if isinstance(attributes, dict) and attributes.get("rotation") and not len(outline):
        # CVAT gives a turned box as it was before it was turned about its centre.
        angle = math.radians(float(attributes["rotation"]))
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        upright = np.array([width * cos + height * sin, width * sin + height * cos])
        return boxes_from_centres(np.array([left + width / 2, top + height / 2]), upright).tolist(), outline
    return [left, top, left + width, top + height], outline


def is_run_length(segmentation: object) -> bool:
    return isinstance(segmentation, dict) and "counts" in segmentation


def _outline(segmentation: Any, size: Size) -> np.ndarray:
    """kwcoco may also give one bare polygon, or polygons as an `exterior` with `interiors`."""
    if is_run_length(segmentation):
        return mask_to_polygon(_run_length_mask(segmentation, size))
    bare = isinstance(segmentation, dict) or (segmentation and isinstance(segmentation[0], int | float))
    rings = [
        ring
        for part in ([segmentation] if bare else segmentation)
        for ring in ([part["exterior"], *part.get("interiors", [])] if isinstance(part, dict) else [part])
    ]
    return merge_polygons([np.array(ring, float).reshape(-1, 2) for ring in rings])


def _run_length_mask(runs: dict[str, Any], size: Size) -> np.ndarray:
    width, height = size
    if list(runs["size"]) != [height, width]:
        raise ValueError(
            f"its mask has the height and width {runs['size']}, but its image is {width}x{height}"
        )
    lengths = np.array(_decode_counts(runs["counts"]) if isinstance(runs["counts"], str) else runs["counts"])
    if lengths.sum() != width * height:
        raise ValueError("its mask's runs do not add up to its image")
    return np.repeat(np.arange(len(lengths)) % 2 > 0, lengths).reshape(width, height).T


def _decode_counts(text: str) -> list[int]:
    """COCO's compressed runs: signed numbers in five bits a letter, each added to the run before last.

    pycocotools decodes these in C without checking them, and a damaged file can crash it.
    """
    lengths: list[int] = []
    for word in re.findall("[P-o]*[0-O]", text):
        number = sum((ord(letter) - 48 & 31) << 5 * place for place, letter in enumerate(word))
        number -= (ord(word[-1]) - 48 >= 16) << 5 * len(word)
        lengths.append(number + (lengths[-2] if len(lengths) > 2 else 0))
    return lengths
