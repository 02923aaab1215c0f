"""COCO JSON, with images or with frames of videos, as COCO, kwcoco, DIVE and CVAT write it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from shoalwatch.core.errors import parse_errors
from shoalwatch.core.limits import within_limit
from shoalwatch.formats.coco_shapes import box_and_outline, is_run_length
from shoalwatch.formats.dataset_builder import DatasetBuilder, FrameBuilder
from shoalwatch.formats.media import MediaIndex, VideoClock, displayed_size

DIVE_DESCRIPTION = "DIVE export for "
"""The name of the video follows."""


def read_coco(path: Path, builder: DatasetBuilder) -> None:
    with parse_errors(path):
        coco = json.loads(within_limit(path).read_bytes())
        names = {str(category["id"]): category["name"] for category in coco["categories"]}
        for name in names.values():
            builder.add_class(name)
        frames = _FrameFinder(path, coco)
        images, annotations = list(coco["images"]), list(coco.get("annotations") or [])
    frame_builders: dict[str, FrameBuilder] = {}
    for number, image in enumerate(images, 1):
        with parse_errors(path, f"image {number}"):
            if str(image["id"]) in frame_builders:
                raise ValueError(f"two images have the id {image['id']}")
            frame_builders[str(image["id"])] = frames.add(image, builder)
    with parse_errors(path):
        crowds = _crowds(annotations)
        masks = sum(is_run_length(annotations[row].get("segmentation")) for row in crowds)
    if masks:
        builder.repairs.append(f"{path}: {masks} mask(s) with `iscrowd` are ignored ground, not fish")
    for row, annotation in enumerate(annotations):
        with parse_errors(path, where := f"annotation {row + 1}"):
            for key, known in ("image_id", frame_builders), ("category_id", names):
                if str(annotation[key]) not in known:
                    raise ValueError(f"its {key} is {annotation[key]}, which the file does not list")
            name = None if row in crowds else names[str(annotation["category_id"])]
            labelled = frame_builders[str(annotation["image_id"])]
            box, outline = box_and_outline(annotation, labelled.size)
            builder.add_box(labelled, f"{path}, {where}", box, name, outline)


def _crowds(annotations: list[dict[str, Any]]) -> set[int]:
    """The annotations that stand for a group of fish.

    Some tools set `iscrowd` on every run-length mask, only to say how it is encoded. CVAT, which does, is
    known by its `occluded` attribute, and the others by a file that holds nothing but such masks.
    """
    flagged = {row for row, each in enumerate(annotations) if int(each.get("iscrowd") or 0)}
    masks = {row for row in flagged if is_run_length(annotations[row].get("segmentation"))}
    if len(masks) == len(annotations):
        return set()
    return flagged - {row for row in masks if "occluded" in (annotations[row].get("attributes") or {})}


class _FrameFinder:
    """Finds the still, or the frame of a video, that an entry of `images` stands for."""

    def __init__(self, path: Path, coco: dict[str, Any]) -> None:
        self._media, self._clock, self._size = MediaIndex(path), cache(VideoClock), cache(displayed_size)
        self._find, self._video_for = cache(self._media.find), cache(self._media.video_for)
        self._videos = {video["id"]: video for video in coco.get("videos") or []}
        info = coco["info"] if isinstance(coco.get("info"), dict) else {}
        description = str(info.get("description", ""))
        self._from_dive = description.startswith(DIVE_DESCRIPTION) or "dive_extensions" in info
        self._names = description.removeprefix(DIVE_DESCRIPTION), path.stem

    def add(self, image: dict[str, Any], builder: DatasetBuilder) -> FrameBuilder:
        video = self._videos.get(image.get("video_id"), {})
        if self._from_dive and len(self._videos) == 1:
            (video,) = self._videos.values()
        if file := self._video_file(image, video):
            index = self._index(int(image["frame_index"]), video, file)
        else:
            file, index = self._media.find(image["file_name"]), 0
        stated = image.get("width") and image.get("height")
        size = (int(image["width"]), int(image["height"])) if stated else self._size(file)
        site = image.get("site") or video.get("name") or ""
        return builder.add_frame(file, size, index, str(site), str(image.get("source") or ""))

    def _video_file(self, image: dict[str, Any], video: dict[str, Any]) -> Path | None:
        """None for a still, and where a video's frames have been saved as images."""
        written, still = video.get("file_name") or video.get("name") or "", image.get("file_name")
        if still and "frame_index" not in image:
            return None
        if self._from_dive:  # it makes up a name for each frame, and may not name the video's file
            return (
                None
                if still and self._media.named(still)
                else self._video_for(written or self._names[0], *self._names)
            )
        try:
            return self._find(written) if written else None
        except ValueError:
            if not still:
                raise
            return None

    def _index(self, frame: int, video: dict[str, Any], file: Path) -> int:
        """DIVE counts frames at the rate of the annotations. In other tools' files, `fps` is the video's."""
        fps = video.get("annotation_fps") or (video.get("fps") if self._from_dive else None)
        if not fps and self._from_dive:
            raise ValueError(
                "DIVE did not write at what rate its frames are counted. Export VIAME CSV from DIVE, or add "
                'an entry such as "videos": [{"id": 1, "annotation_fps": 5}]'
            )
        return self._clock(file).index_of(frame, float(fps)) if fps else frame
