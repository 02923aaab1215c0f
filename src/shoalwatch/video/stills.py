"""Still images, turned upright as their EXIF data asks."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import cv2
import numpy as np
from PIL import (
    ExifTags,
    Image,
    ImageOps,
    ImageSequence,
    PngImagePlugin,
    TiffImagePlugin,
    UnidentifiedImageError,
)

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame, Size, SizeRule, resized
from shoalwatch.core.limits import STILL_MEGAPIXELS, check_still
from shoalwatch.video.file_types import HEIF_ENDINGS, IMAGE_ENDINGS

BIT_DEPTHS = 8, 10, 12, 14, 16
MAX_FLOAT_WHITE = 4
"""A float picture that stays under this has its white at 1, and perhaps some highlights above it."""
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit is under what a phone takes
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, STILL_MEGAPIXELS * 10**6)


def is_still(path: Path) -> bool:
    """By its ending. A GIF is a still if it holds one picture, and a video if it holds more."""
    if (ending := path.suffix.lower()) == ".gif":
        with suppress(InputError), _open_image(path) as image:
            return not getattr(image, "is_animated", False)
    return ending in IMAGE_ENDINGS


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    try:
        with _identify(path) as image:
            check_still(*image.size)
            yield image
    except UnidentifiedImageError as error:
        raise InputError("it is not an image that can be read") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"it is over the limit of {STILL_MEGAPIXELS} megapixels") from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, cv2.error) as error:
        raise InputError(getattr(error, "strerror", None) or str(error)) from error


def _identify(path: Path) -> Image.Image:
    try:
        return Image.open(path)
    except UnidentifiedImageError as error:
        if size := _tiff_size(path):  # Pillow has no mode for float colour
            check_still(*size)
            return _decode_deep(path)
        if path.suffix.lower() in HEIF_ENDINGS:  # its one maintained reader comes with GPL code
            raise InputError("HEIC pictures cannot be read. Export it as JPEG") from error
        raise


def _tiff_size(path: Path) -> Size | None:
    with path.open("rb") as file, suppress(SyntaxError, KeyError, struct.error):
        tags = TiffImagePlugin.ImageFileDirectory_v2(file.read(8))
        file.seek(tags.next)
        tags.load(file)
        return tags[TiffImagePlugin.IMAGEWIDTH], tags[TiffImagePlugin.IMAGELENGTH]
    return None


def _decode_deep(path: Path) -> Image.Image:
    """OpenCV keeps all the bits of a colour picture, where Pillow keeps the upper 8."""
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    if (pixels := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is None:
        raise UnidentifiedImageError
    return _to_8_bits(pixels[..., ::-1])


def _to_8_bits(pixels: np.ndarray) -> Image.Image:
    """Cameras put 10 or 12 bits in a 16-bit file without saying so. The brightest pixel tells how many."""
    levels = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
    brightest = float(levels.max())
    if pixels.dtype.kind == "f" and brightest < MAX_FLOAT_WHITE:
        levels = levels * 255 + 0.5
    else:
        levels *= 256 / next((1 << bits for bits in BIT_DEPTHS if brightest < 1 << bits), brightest)
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def _has_16_bit_colour(image: Image.Image) -> bool:
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return image.mode.startswith("RGB") and 16 in image.tag_v2.get(TiffImagePlugin.BITSPERSAMPLE, ())
    return isinstance(image, PngImagePlugin.PngImageFile) and any(
        tile.args in ("RGB;16B", "RGBA;16B", "LA;16B") for tile in image.tile
    )


def _displayed_size(image: Image.Image) -> Size:
    if image.format == "TIFF":  # Pillow gives its size already turned
        return image.size
    sideways = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if sideways else image.size


def still_size(path: Path) -> Size:
    with _open_image(path) as image:
        return _displayed_size(image)


def exif_time(path: Path) -> datetime | None:
    """When the camera says that it took the picture, with its zone if it gives one."""
    try:
        with _open_image(path) as image:
            exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
            time = datetime.strptime(str(exif.get(ExifTags.Base.DateTimeOriginal)), "%Y:%m:%d %H:%M:%S")
    except InputError:
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(f"{time}{exif.get(ExifTags.Base.OffsetTimeOriginal, '')}")
    return time


def time_taken(path: Path) -> datetime | None:
    """As the camera's clock showed it."""
    time = exif_time(path)
    return time and time.replace(tzinfo=None)


def still_notes(path: Path) -> list[str]:
    """What `read_still` leaves out of a file."""
    try:
        with _open_image(path) as image:
            count, size = getattr(image, "n_frames", 1), image.size
            if count > 1 and image.format == "MPO":  # cameras add a smaller preview
                count = sum(page.size == size for page in ImageSequence.Iterator(image))
            elif count > 1 and image.format == "TIFF":  # the lowest bit of this tag marks a preview
                kinds = (
                    page.getexif().get(ExifTags.Base.NewSubfileType, 0)
                    for page in ImageSequence.Iterator(image)
                )
                count = sum(not kind & 1 for kind in kinds)
    except InputError:  # `read_still` reports it
        return []
    if count < 2:
        return []
    return [
        f"it holds {count} pictures, and only the first was read. Save them as separate files or as a video"
    ]


def read_still(path: Path, input_size: SizeRule) -> Frame:
    with _open_image(path) as image:
        if _has_16_bit_colour(image):
            image = _decode_deep(path)
        size = _displayed_size(image)
        wanted = input_size(size)
        image.draft(None, wanted if size == image.size else wanted[::-1])  # JPEG decodes small, fast
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith(("I", "F")):  # convert() would clip, not scale
            image = _to_8_bits(np.asarray(image))
        rgb = image if image.mode == "RGB" else image.convert("RGB")
        return Frame(resized(np.asarray(rgb), wanted), 0, 0.0, size)
