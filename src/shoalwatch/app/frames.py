"""Analysed frames as JPEG, whatever the codec of their footage."""

import threading
from collections import OrderedDict

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import scaled
from shoalwatch.core.frame import max_area
from shoalwatch.imaging.drawing import crop, downscale, from_jpeg, to_jpeg
from shoalwatch.video.reread import reread_frames

FULL_SIZE = max_area(1920 * 1080)
FRAMES_KEPT = 200
STEP_AHEAD = 10
"""Frames that are decoded together for someone who is stepping, because reaching the first costs most."""
CROP_PX = 320


class FrameCache:
    def __init__(self) -> None:
        self._jpegs: OrderedDict[tuple[str, float], bytes] = OrderedDict()
        self._decoding = threading.Lock()

    def jpeg(self, analysis: Analysis, sample: int) -> bytes:
        """The record's own copy comes at once, and needs no footage."""
        key = _key(analysis, sample)
        if known := self._jpegs.get(key) or analysis.pictures.get(sample):
            return known
        with self._decoding:
            if key not in self._jpegs:
                parts, rows = analysis.deployment.parts, self._rows_to_decode(analysis, sample)
                for row, frame in reread_frames(parts, analysis.samples, rows, FULL_SIZE):
                    self._jpegs[_key(analysis, row)] = to_jpeg(frame.image)
            self._jpegs.move_to_end(key)
            while len(self._jpegs) > FRAMES_KEPT:
                self._jpegs.popitem(last=False)
            return self._jpegs[key]

    def crop_jpeg(self, analysis: Analysis, sample: int, box: np.ndarray) -> bytes:
        image, own = from_jpeg(self.jpeg(analysis, sample)), analysis.samples[sample]
        box = scaled(box, (own["width"], own["height"]), (image.shape[1], image.shape[0]))
        return to_jpeg(downscale(crop(image, box), CROP_PX))

    def _rows_to_decode(self, analysis: Analysis, sample: int) -> list[int]:
        parts = analysis.samples["part"]
        for step in 1, -1:
            if 0 <= sample - step < len(parts) and _key(analysis, sample - step) in self._jpegs:
                rows = range(sample, sample + step * STEP_AHEAD, step)
                return sorted(row for row in rows if 0 <= row < len(parts) and parts[row] == parts[sample])
        return [sample]


def _key(analysis: Analysis, sample: int) -> tuple[str, float]:
    """By the footage itself, since a new analysis numbers its samples afresh."""
    own = analysis.samples[sample]
    return analysis.deployment.parts[own["part"]].fingerprint, float(own["file_time_s"])
