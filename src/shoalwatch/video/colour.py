"""Turn a decoded frame into 8-bit RGB, whatever its colour tags say."""

from functools import cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc, VideoReformatter

from shoalwatch.core.errors import InputError

MATRIX_BT709, MATRIX_BT2020 = 1, 9
"""Codes of ITU-T H.273, which FFmpeg uses for a frame's `colorspace`."""
WIDE_GAMUT_MATRICES = range(9, 15)
HDR_TRANSFERS = ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67
WHITE_NITS = 203
"""The brightness of paper white in HDR video, by ITU-R BT.2408."""
KNEE = 0.6
"""Light over this share of white is compressed, so that highlights keep their detail."""
BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)


def to_rgb(av_frame: av.VideoFrame, width: int, height: int, reformatter: VideoReformatter) -> np.ndarray:
    transfer, primaries = av_frame.color_trc, av_frame.color_primaries
    hdr = transfer in HDR_TRANSFERS
    interpolation = "AREA" if width < av_frame.width else "BILINEAR"

    def convert() -> np.ndarray:
        return reformatter.reformat(
            av_frame, width, height, "rgb48le" if hdr else "rgb24", interpolation=interpolation, threads=1
        ).to_ndarray()

    try:
        try:
            image = convert()
        except av.FFmpegError:  # FFmpeg refuses rare tags. The nearest common ones shift colours a little.
            av_frame.colorspace = (
                MATRIX_BT2020 if av_frame.colorspace in WIDE_GAMUT_MATRICES else MATRIX_BT709
            )
            av_frame.color_trc, av_frame.color_primaries = ColorTrc.UNSPECIFIED, ColorPrimaries.UNSPECIFIED
            image = convert()
    except (av.FFmpegError, ValueError) as error:
        raise InputError(f"its frames ({av_frame.format.name}) cannot be converted to RGB") from error
    return _tone_map(image, transfer, primaries != ColorPrimaries.BT709) if hdr else image


def _tone_map(image: np.ndarray, transfer: int, wide_gamut: bool) -> np.ndarray:
    light = _linear_light(transfer).take(image)
    if wide_gamut:
        light = cv2.max(cv2.transform(light, BT2020_TO_BT709), (0, 0, 0, 0))
    excess = np.maximum(light - KNEE, 0)
    light += excess / (1 + excess / (1 - KNEE)) - excess
    return cv2.convertScaleAbs(cv2.pow(light, 1 / 2.4), alpha=255)


@cache
def _linear_light(transfer: int) -> np.ndarray:
    """The displayed light of each 16-bit code, as a share of white, by the curves of ITU-R BT.2100."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == ColorTrc.SMPTE2084:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    else:  # HLG on a display of 1,000 nits, with the system gamma applied to each channel
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, upper) ** 1.2
    return (nits / WHITE_NITS).astype(np.float32)
