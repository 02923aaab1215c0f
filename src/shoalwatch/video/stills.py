"""Still images, turned upright as their EXIF data asks."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame, Size, SizeRule, resized
from shoalwatch.core.limits import STILL_MEGAPIXELS, check_still

IMAGE_ENDINGS = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is under what a phone takes
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, STILL_MEGAPIXELS * 10**6)


def is_still(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_ENDINGS


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as picture:
            check_still(*picture.size)
            yield picture
    except UnidentifiedImageError as error:
        raise InputError("it is not an image that can be read") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"it is over the limit of {STILL_MEGAPIXELS} megapixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error


def _displayed_size(picture: Image.Image) -> Size:
    sideways = picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (picture.height, picture.width) if sideways else picture.size


def still_size(path: Path) -> Size:
    with _opened(path) as picture:
        return _displayed_size(picture)


def time_taken(path: Path) -> datetime | None:
    """When the camera says that it took the picture."""
    try:
        with _opened(path) as picture:
            stamp = picture.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
            return datetime.strptime(str(stamp), "%Y:%m:%d %H:%M:%S")
    except InputError:
        return None


def read_still(path: Path, input_size: SizeRule) -> Frame:
    with _opened(path) as picture:
        size = _displayed_size(picture)
        wanted = input_size(size)
        picture.draft(None, wanted if size == picture.size else wanted[::-1])  # JPEG decodes small, fast
        ImageOps.exif_transpose(picture, in_place=True)
        if picture.mode.startswith("I;16"):  # convert() would clip, not scale
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        rgb = picture if picture.mode == "RGB" else picture.convert("RGB")
        return Frame(resized(np.asarray(rgb), wanted), 0, 0.0, size)
