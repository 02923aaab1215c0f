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
def _open_image(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            check_still(*image.size)
            yield image
    except UnidentifiedImageError as error:
        raise InputError("it is not an image that can be read") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"it is over the limit of {STILL_MEGAPIXELS} megapixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error


def _displayed_size(image: Image.Image) -> Size:
    sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if sideways else image.size


def still_size(path: Path) -> Size:
    with _open_image(path) as image:
        return _displayed_size(image)


def time_taken(path: Path) -> datetime | None:
    """When the camera says that it took the picture."""
    try:
        with _open_image(path) as image:
            stamp = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
            return datetime.strptime(str(stamp), "%Y:%m:%d %H:%M:%S")
    except InputError:
        return None


def read_still(path: Path, input_size: SizeRule) -> Frame:
    with _open_image(path) as image:
        size = _displayed_size(image)
        wanted = input_size(size)
        image.draft(None, wanted if size == image.size else wanted[::-1])  # JPEG decodes small, fast
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16"):  # convert() would clip, not scale
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        rgb = image if image.mode == "RGB" else image.convert("RGB")
        return Frame(resized(np.asarray(rgb), wanted), 0, 0.0, size)
