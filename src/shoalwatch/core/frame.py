"""One picture and its place in time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np

MAX_ASPECT = 16
"""A narrower strip is stretched when it is scaled, so that its area stays bounded."""
CHANNELS = 8

Size = tuple[int, int]
"""Width and height in pixels."""
SizeRule = Callable[[Size], Size]
"""From the size at which a picture is displayed to the size at which it is wanted."""


def size_with_area(size: Size, pixels: float, multiple: int = 1) -> Size:
    """The size of about this area and the same shape whose sides are multiples of `multiple`."""
    aspect = min(max(size[0] / size[1], 1 / MAX_ASPECT), MAX_ASPECT)
    rows = max(round(math.sqrt(pixels / aspect) / multiple), 2)
    columns = max(round(rows * aspect), 2)
    return columns * multiple, rows * multiple


def max_area(pixels: float) -> SizeRule:
    """Shrinks a larger picture to about this area, and leaves a smaller one as it is."""
    return lambda size: size if size[0] * size[1] <= pixels else size_with_area(size, pixels, 2)


def resized(image: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(
        image, size, interpolation=cv2.INTER_AREA if size[0] < image.shape[1] else cv2.INTER_LINEAR
    )


@dataclass(frozen=True, eq=False)
class MotionViews:
    """Four RGB pictures of one size. Where one is not known, the image stands in for it."""

    image: np.ndarray
    background: np.ndarray
    before: np.ndarray
    after: np.ndarray
    foreground: np.ndarray | None = None
    """A background mixture's mask, at any size, for the detectors that take one."""

    @classmethod
    def still(cls, image: np.ndarray) -> "MotionViews":
        return cls(image, image, image, image)

    @property
    def pictures(self) -> tuple[np.ndarray, ...]:
        return self.image, self.background, self.before, self.after

    def resized(self, size: Size, resize: Callable[..., np.ndarray] = resized) -> "MotionViews":
        return MotionViews(*(resize(picture, size) for picture in self.pictures), foreground=self.foreground)  # type: ignore[misc]

    def stacked(self, channels: int = CHANNELS) -> np.ndarray:
        """Height x width x 8, uint8: RGB, its difference from the background, two grey differences.

        A ninth channel, if asked for, is the foreground.
        """
        now, before, after = (
            cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in (self.image, self.before, self.after)
        )
        pairs = (self.image, self.background), (now, before), (now, after)
        planes = [self.image, *(cv2.addWeighted(ours, 3, theirs, -3, 128) for ours, theirs in pairs)]
        if channels > CHANNELS:
            planes.append(
                np.zeros_like(now) if self.foreground is None else resized(self.foreground, now.shape[::-1])
            )
        stack = np.empty((*now.shape, channels), np.uint8)
        cv2.mixChannels(planes, [stack], np.repeat(np.arange(channels), 2).tolist())
        return stack


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright picture, usually scaled to what a model wants."""

    image: np.ndarray
    """RGB, uint8, height x width x 3."""
    index: int
    """Counts the file's own frames from 0."""
    time_s: float
    size: Size
    """The size at which a player displays the frame. Boxes are in these pixels."""
    motion: MotionViews | None = None
    """Its background and its neighbours in time, once `with_motion` has added them."""
    detail: Callable[[], np.ndarray] | None = None
    """Gives the picture at a higher resolution, if one was kept."""

    @property
    def views(self) -> MotionViews:
        """What a detector is given."""
        return self.motion or MotionViews.still(self.image)

    @property
    def scaled_size(self) -> Size:
        return self.image.shape[1], self.image.shape[0]

    def with_input_size(self, input_size: SizeRule) -> "Frame":
        """The frame scaled for a model. The picture that it had is kept as `detail`."""
        size = input_size(self.size)
        if size == self.scaled_size:
            return self
        return replace(self, image=resized(self.image, size), detail=lambda: self.image)
