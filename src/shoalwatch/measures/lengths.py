"""Each fish's length: from two cameras, or from one camera and a scale. With neither there are none."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.core.analysis import Analysis, Deployment
from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import Size
from shoalwatch.core.lengths import FishLength, View
from shoalwatch.core.masks import is_whole
from shoalwatch.stereo.rig import Measurement, Rig

LENGTH_PERCENTILE = 90
"""To one camera, a fish that turns looks shorter. So its length is this percentile of its outlines'."""
MAX_RMS_MM, MAX_RANGE_MM, MAX_PRECISION = 20, 8000, 0.1
"""The usual limits of stereo video surveys. The last is a share of the length."""


class LengthRow(NamedTuple):
    deployment: str
    track: int
    taxon: str
    length_cm: float
    measured_by: str
    """A person's `clicks`, a stereo `proposal` or one that was `accepted`, or one camera's `mask`."""
    weight_g: float | None = None
    weight_low_g: float | None = None
    weight_high_g: float | None = None
    time_s: float | None = None
    range_mm: float | None = None
    rms_mm: float | None = None
    precision_mm: float | None = None
    doubt: str = ""
    """Why it is left out of biomass, length frequencies and the archives. Empty if it is used."""

    @property
    def length_mm(self) -> float:
        return round(10 * self.length_cm, 1)

    @property
    def by_person(self) -> bool:
        return self.measured_by in ("clicks", "accepted")

    @property
    def is_stereo(self) -> bool:
        return self.range_mm is not None


def sized_rig(deployment: Deployment, left: Size, right: Size | None = None) -> Rig:
    """Raises `UsageError` if there is no rig, and `InputError` if it is for pictures of another shape."""
    if not deployment.rig:
        raise UsageError("the cameras have no calibration")
    return Rig.model_validate(deployment.rig).resized(left, right)


def measure_views(deployment: Deployment, left: View, right: View) -> Measurement:
    """It also raises `UsageError` for points that cannot be on one fish."""
    return sized_rig(deployment, left.size, right.size).measure(left.ends, right.ends)


def measurement_doubts(measurement: Measurement) -> list[str]:
    doubts = []
    if measurement.rms_mm > MAX_RMS_MM:
        doubts.append(f"the two cameras' rays miss each other, with an RMS of over {MAX_RMS_MM} mm")
    if measurement.range_mm > MAX_RANGE_MM:
        doubts.append(f"it is over {MAX_RANGE_MM / 1000:g} m away")
    if not 0 < measurement.precision_mm <= MAX_PRECISION * measurement.length_mm:
        doubts.append(f"its precision is worse than {MAX_PRECISION:.0%} of its length")
    return doubts


def length_rows(analysis: Analysis, pixels_per_cm: float | None) -> list[LengthRow]:
    """One for each counted track that was measured. A person's word comes first, and then stereo."""
    name, counted = analysis.deployment.name, analysis.tracked[analysis.tracked.counted]
    tracks, firsts = np.unique(counted.tracks, return_index=True)
    labels = dict(zip(tracks.tolist(), counted.detections.classes[firsts].tolist(), strict=True))
    rows = {
        track: LengthRow(name, track, analysis.taxa[labels[track]], round(pixels / pixels_per_cm, 2), method)
        for track, pixels, method in _pixel_lengths(analysis)
        if track in labels and pixels_per_cm
    }
    for fish in analysis.lengths:
        clicked = fish.track in rows and rows[fish.track].by_person
        if fish.length_mm is not None and fish.track in labels and (fish.by_person or not clicked):
            rows[fish.track] = _stereo_row(name, fish)
    return [rows[track] for track in sorted(rows)]


def length_caveats(analysis: Analysis, pixels_per_cm: float | None) -> Iterator[str]:
    """Why some fish have no length."""
    if analysis.review and analysis.review.lengths_px and not pixels_per_cm:
        yield "its fish were measured in pixels, but give no lengths until a scale is set"
    if pending := sum(fish.state == "pending" for fish in analysis.lengths):
        yield (
            f"{pending} fish are not measured yet. With the footage connected, run `analyse` again or open "
            "the app"
        )
    unmeasured = [fish for fish in analysis.lengths if fish.at_max_n and fish.length_mm is None]
    causes = {doubt for fish in unmeasured for doubt in fish.doubts}
    expected = analysis.deployment.rig or any(fish.by_person for fish in unmeasured)
    if expected and len(causes) == 1 and len(unmeasured) == len(analysis.lengths):
        yield f"none of its fish is measured, as {causes.pop()}"


def _stereo_row(name: str, fish: FishLength) -> LengthRow:
    assert fish.left
    length_mm, range_mm, rms_mm, precision_mm = (
        round(value or 0, 1) for value in (fish.length_mm, fish.range_mm, fish.rms_mm, fish.precision_mm)
    )
    return LengthRow(
        deployment=name,
        track=fish.track,
        taxon=fish.taxon,
        length_cm=round(length_mm / 10, 2),
        measured_by=fish.state,
        time_s=round(fish.left.time_s, 3),
        range_mm=range_mm,
        rms_mm=rms_mm,
        precision_mm=precision_mm,
        doubt="; ".join(fish.doubts),
    )


def _pixel_lengths(analysis: Analysis) -> Iterator[tuple[int, float, str]]:
    """Tracks with their lengths in one camera, and the method. A later one replaces an earlier."""
    withdrawn = {fish.track for fish in analysis.lengths if fish.state == "rejected"}
    outlined = {
        fish.track: math.dist(*fish.left.ends) for fish in analysis.lengths if fish.left and not fish.right
    }
    for track, pixels in (outlined | _mask_lengths(analysis)).items():
        if track not in withdrawn:
            yield track, pixels, "mask"
    for track, pixels in analysis.review.lengths_px.items() if analysis.review else ():
        yield track, pixels, "clicks"


def _mask_lengths(analysis: Analysis) -> dict[int, float]:
    """From a detector's own masks: the smallest circle around each that the frame's edge does not cut."""
    fish, lengths = analysis.tracked[analysis.tracked.counted], dict[int, list[float]]()
    if fish.detections.outlines is None:
        return {}
    frames = analysis.samples[["width", "height"]][fish.samples].tolist()
    for track, outline, size in zip(fish.tracks.tolist(), fish.detections.outlines, frames, strict=True):
        if is_whole(outline, size):
            lengths.setdefault(track, []).append(2 * cv2.minEnclosingCircle(outline.astype(np.float32))[1])
    return {track: float(np.percentile(own, LENGTH_PERCENTILE)) for track, own in lengths.items()}
