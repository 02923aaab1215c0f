"""The largest inputs that are read. Each is checked from a header or a file's size, before any work."""

from pathlib import Path

from shoalwatch.core.errors import InputError

FRAME_MEGAPIXELS = 100
STILL_MEGAPIXELS = 250
TEXT_MEGABYTES = 1000
MAX_CLASSES = 100_000


def check_frame(width: int, height: int) -> None:
    _check_pixels("its frames are", width, height, FRAME_MEGAPIXELS)


def check_still(width: int, height: int) -> None:
    _check_pixels("it is", width, height, STILL_MEGAPIXELS)


def _check_pixels(subject: str, width: int, height: int, megapixels: int) -> None:
    if width * height > megapixels * 1e6:
        raise InputError(
            f"{subject} {width}x{height}, over the limit of {megapixels} megapixels. Scale it down"
        )


def within_limit(path: Path) -> Path:
    """A sheet or label file, if it is small enough to be held in memory."""
    if (megabytes := path.stat().st_size / 1e6) > TEXT_MEGABYTES:
        raise InputError(
            f"{path} is {megabytes:,.0f} MB, over the limit of {TEXT_MEGABYTES:,} MB. Split it up."
        )
    return path
