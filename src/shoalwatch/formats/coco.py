"""COCO JSON, with images or with frames of videos."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from shoalwatch.core.errors import parse_errors
from shoalwatch.core.frame import Size
from shoalwatch.core.limits import within_limit
from shoalwatch.core.masks import mask_to_polygon, merge_polygons
from shoalwatch.formats.dataset_builder import DatasetBuilder, FrameBuilder
from shoalwatch.formats.media import MediaIndex, displayed_size


def read_coco(path: Path, builder: DatasetBuilder) -> None:
    with parse_errors(path):
        coco = json.loads(within_limit(path).read_bytes())
        names = {str(category["id"]): category["name"] for category in coco["categories"]}
        for name in names.values():
            builder.add_class(name)
        videos = {video["id"]: video for video in coco.get("videos") or []}
        images, annotations = list(coco["images"]), list(coco.get("annotations") or [])
    media = MediaIndex(path)
    frame_builders: dict[str, FrameBuilder] = {}
    for number, image in enumerate(images, 1):
        with parse_errors(path, f"image {number}"):
            if str(image["id"]) in frame_builders:
                raise ValueError(f"two images have the id {image['id']}")
            frame_builders[str(image["id"])] = _frame(
                image, videos.get(image.get("video_id")), media, builder
            )
    for number, annotation in enumerate(annotations, 1):
        with parse_errors(path, f"annotation {number}"):
            for key, known in ("image_id", frame_builders), ("category_id", names):
                if str(annotation[key]) not in known:
                    raise ValueError(f"its {key} is {annotation[key]}, which the file does not list")
            name = None if int(annotation.get("iscrowd") or 0) else names[str(annotation["category_id"])]
            labelled = frame_builders[str(annotation["image_id"])]
            box, outline = _shape(annotation, labelled.size)
            builder.add_box(labelled, f"{path}, annotation {number}", box, name, outline)


def _frame(
    image: dict[str, Any], video: dict[str, Any] | None, media: MediaIndex, builder: DatasetBuilder
) -> FrameBuilder:
    file, index = None, 0
    if video:
        try:
            file, index = media.find(video.get("file_name") or video["name"]), int(image["frame_index"])
        except ValueError:
            if not image.get("file_name"):  # otherwise its frames may have been saved as images
                raise
    file = file or media.find(image["file_name"])
    stated = image.get("width") and image.get("height")
    size = (int(image["width"]), int(image["height"])) if stated else displayed_size(file)
    site = image.get("site") or (video or {}).get("name") or ""
    return builder.add_frame(file, size, index, str(site), str(image.get("source") or ""))


def _shape(annotation: dict[str, Any], size: Size) -> tuple[list[float], np.ndarray]:
    parts = annotation.get("segmentation") or []
    if isinstance(parts, dict):
        outline = mask_to_polygon(_run_length_mask(parts, size))
    else:
        outline = merge_polygons([np.array(part, float).reshape(-1, 2) for part in parts])
    if len(outline) and not annotation.get("bbox"):
        return [*outline.min(0), *outline.max(0)], outline
    left, top, width, height = map(float, annotation["bbox"])
    return [left, top, left + width, top + height], outline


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
