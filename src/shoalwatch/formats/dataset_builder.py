"""What every label reader shares: checking boxes, repairing small faults, and naming the rest."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import NO_OUTLINE, Detections, ragged
from shoalwatch.core.frame import Size
from shoalwatch.core.labels import LabelledFrame, LabelSet
from shoalwatch.core.limits import STILL_MEGAPIXELS
from shoalwatch.video.stills import is_still

ROUNDING_PX = 1.0
"""Formats disagree by a pixel about where an image starts. That much is clipped and not reported."""
MIN_SHARE_INSIDE = 0.5
"""A box with less inside its image is in other units, or belongs to another image."""

_FRAME_NUMBER = re.compile(r"[\W_]*(?:frame|f)?[\W_]*\d+$", re.IGNORECASE)
_CONTROL_CODE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f]")
_ROBOFLOW_ENDING = re.compile(r"_(?:jpe?g|png)\.rf\.\w+$", re.IGNORECASE)


@dataclass
class FrameBuilder:
    """A frame whose boxes are still being read."""

    path: Path
    index: int
    size: Size
    group: str
    source: str
    fish: dict[tuple[str, tuple[float, ...]], np.ndarray] = field(default_factory=dict)
    """From a name and a box to the outline."""
    ignore: list[tuple[float, ...]] = field(default_factory=list)


class DatasetBuilder:
    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self.frame_builders: dict[tuple[Path, int], FrameBuilder] = {}
        self.repairs: list[str] = []

    def add_class(self, spelling: str | None) -> str:
        """Register a class. Spellings that differ only in case or spacing are one class."""
        tidy = clean_name(str(spelling)) if spelling is not None else ""
        if not tidy:
            raise ValueError("a class has no name")
        return self.names.setdefault(tidy.casefold(), tidy)

    def add_frame(
        self, path: Path, size: Size, index: int = 0, site: str = "", source: str = ""
    ) -> FrameBuilder:
        if min(size) <= 0 or index < 0 or size[0] * size[1] > STILL_MEGAPIXELS * 1e6:
            raise ValueError(f"frame {index} of size {size[0]}x{size[1]} cannot exist, or is over the limit")
        labelled = FrameBuilder(
            path=path, index=index, size=size, group=site or recording_of(path), source=source or "all"
        )
        return self.frame_builders.setdefault((path, index), labelled)

    def add_box(
        self,
        labelled: FrameBuilder,
        where: str,
        box: Sequence[float],
        name: str | None,
        outline: np.ndarray = NO_OUTLINE,
    ) -> None:
        """Add left, top, right, bottom to a frame. With no name it is a region to ignore."""
        left, top, right, bottom = box
        shown = f"the box from ({left:g}, {top:g}) to ({right:g}, {bottom:g})"
        if not np.isfinite(box).all() or right < left or bottom < top:
            raise ValueError(f"{shown} has no proper width and height")
        if not np.isfinite(outline).all():
            raise ValueError("its outline has a point that is not a number")
        if right == left or bottom == top:
            self.repairs.append(f"{where}: left out a box with no area")
            return
        width, height = labelled.size
        clipped = max(left, 0), max(top, 0), min(right, width), min(bottom, height)
        inside = max(clipped[2] - clipped[0], 0) * max(clipped[3] - clipped[1], 0)
        if inside < MIN_SHARE_INSIDE * (right - left) * (bottom - top):
            raise ValueError(f"{shown} lies mostly outside the {width}x{height} image")
        if (overshoot := np.abs(np.subtract(box, clipped)).max()) > ROUNDING_PX:
            self.repairs.append(f"{where}: clipped a box that ran {overshoot:.0f} px past the edge")
        if name is None:
            labelled.ignore.append(clipped)
        elif (key := (self.add_class(name), clipped)) in labelled.fish:
            self.repairs.append(f"{where}: left out a repeated box")
        else:
            corners_only = len(outline) <= 5 and all(len(set(axis)) <= 2 for axis in outline.T)
            labelled.fish[key] = (
                NO_OUTLINE if corners_only else outline
            )  # some tools write each box as a polygon

    def build(self) -> LabelSet:
        """The set. Classes that no box uses are dropped: exports often list one that is only a heading."""
        used = {name for labelled in self.frame_builders.values() for name, _ in labelled.fish}
        names = [name for name in self.names.values() if name in used]
        frames = []
        for labelled in self.frame_builders.values():
            boxes = np.array([box for _, box in labelled.fish], float).reshape(-1, 4)
            classes = np.array([names.index(name) for name, _ in labelled.fish], int)
            outlines = ragged(labelled.fish.values()) if any(map(len, labelled.fish.values())) else None
            fish = Detections(boxes, np.ones(len(boxes)), classes, outlines)
            ignore = np.array(labelled.ignore, float).reshape(-1, 4)
            frames.append(
                LabelledFrame(
                    path=labelled.path,
                    index=labelled.index,
                    size=labelled.size,
                    fish=fish,
                    ignore=ignore,
                    group=labelled.group,
                    source=labelled.source,
                )
            )
        return LabelSet(names, frames, self.repairs)


def clean_name(name: str) -> str:
    return " ".join(_CONTROL_CODE.sub(" ", unicodedata.normalize("NFC", name)).split())


def annotated_frames(with_boxes: set[int]) -> list[int]:
    """Formats that list only boxes do not say whether a frame without any is empty or was never looked at.

    Where most frames with boxes lie next to another, the footage was labelled frame by frame, and the
    frames in between are empty. Otherwise only the frames with boxes are taken.
    """
    adjoining = sum(frame + 1 in with_boxes or frame - 1 in with_boxes for frame in with_boxes)
    dense = adjoining > 0.8 * len(with_boxes)
    return list(range(min(with_boxes), max(with_boxes) + 1)) if dense else sorted(with_boxes)


def recording_of(path: Path) -> str:
    """The video that a file is, or that a still was cut from, as far as its name tells."""
    if not is_still(path):
        return str(path)
    return str(path.with_name("_" + _FRAME_NUMBER.sub("", _ROBOFLOW_ENDING.sub("", path.stem))))
