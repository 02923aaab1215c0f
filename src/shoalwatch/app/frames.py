"""Sampled frames as JPEG, so that the page plays any codec."""

import threading
from collections import OrderedDict

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.frame import max_area
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.video.reread import reread_frames

BLOCK, KEPT = 10, 400
"""Frames that are decoded together, because reaching the first costs most; and frames that are remembered."""


class FrameCache:
    def __init__(self) -> None:
        self._jpegs: OrderedDict[tuple[str, int], bytes] = OrderedDict()
        self._decoding = threading.Lock()

    def jpeg(self, analysis: Analysis, sample: int) -> bytes:
        """The record's own copy comes at once, and needs no footage."""
        name = analysis.deployment.name
        if known := self._jpegs.get((name, sample)) or analysis.pictures.get(sample):
            return known
        with self._decoding:
            if (name, sample) not in self._jpegs:
                first = sample - sample % BLOCK
                rows = (
                    range(first, min(first + BLOCK, len(analysis.samples)))
                    if analysis.analysed_s
                    else [sample]
                )
                for row, frame in reread_frames(
                    analysis.deployment.parts, analysis.samples, list(rows), max_area(1920 * 1080)
                ):
                    self._jpegs[name, row] = to_jpeg(frame.image)
            jpeg = self._jpegs[name, sample]
            while len(self._jpegs) > KEPT:
                self._jpegs.popitem(last=False)
        return jpeg
