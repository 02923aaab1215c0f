"""A deployment's two cameras, open for reading frames."""

import numpy as np
from numpy.typing import ArrayLike

from shoalwatch.core.analysis import Part
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.frame import Size, max_area
from shoalwatch.core.lengths import View
from shoalwatch.formats.times import clock
from shoalwatch.measures.lengths import sized_rig
from shoalwatch.results.record import Record
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rig import Side
from shoalwatch.video.reread import checked_path


class StereoPair:
    def __init__(self, record: Record, name: str) -> None:
        """Raises `InputError` if the footage is away or has changed, or if the rig is of another shape."""
        deployment = record.deployment(name)
        if not deployment.right_parts:
            raise InputError(f"{name} has no right camera")
        self._parts: dict[Side, list[Part]] = {"left": deployment.parts, "right": deployment.right_parts}
        for part in (part for parts in self._parts.values() for part in parts if part.fingerprint):
            checked_path(part)
        paths, counted = [part.path for part in deployment.parts], record.file_spans(name)
        starts_s = dict(enumerate(Recording(paths).starts_s)) | {span.part: span.offset_s for span in counted}
        self.left = Recording(paths, [*starts_s.values()])
        self.right = Recording([part.path for part in deployment.right_parts])
        self._sizes = {"left": _displayed_size(self.left), "right": _displayed_size(self.right)}
        self.rig = sized_rig(deployment, *self._sizes.values()) if deployment.rig else None

    def view(self, side: Side, time_s: float, ends: ArrayLike) -> View:
        """A snout and a tail, as `[[x, y], [x, y]]`, at this time of that camera's clock."""
        if not (place := (self.left if side == "left" else self.right).locate(time_s)):
            raise UsageError(f"The {side} camera has no frame at {clock(time_s)}.")
        (snout_x, snout_y), (tail_x, tail_y) = np.asarray(ends, float).round(2).tolist()
        return View(
            time_s=time_s,
            footage=next(part.fingerprint for part in self._parts[side] if part.path == place[0]),
            frame=place[1],
            size=self._sizes[side],
            ends=((snout_x, snout_y), (tail_x, tail_y)),
        )


def _displayed_size(recording: Recording) -> Size:
    for frame in recording.frames(input_size=max_area(64 * 64)):
        return frame.size
    raise InputError(f"{recording.paths[0].name} has no frame that can be read")
