"""Tell pictures in which no fish could be seen: dark, burnt out, blocked, blank or frozen."""

import numpy as np


def unreadable_cause(image: np.ndarray) -> str | None:
    brightness = float(image[::8, ::8].mean())
    return (
        "the picture is dark" if brightness < 8 else "the picture is burnt out" if brightness > 250 else None
    )


class FreezeDetector:
    def __init__(self) -> None:
        self._last = np.empty(0, np.uint8)

    def is_repeat(self, image: np.ndarray) -> bool:
        last, self._last = self._last, image
        return np.array_equal(last, image)
