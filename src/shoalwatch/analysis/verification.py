"""Have the main detector check each MaxN whose frame only the fast detector saw.

The cascade checks the peaks of the count of all fish. Names, a review or a narrower window can move a MaxN
to another frame.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import scipy

from shoalwatch.core.analysis import Analysis, TrackedDetections
from shoalwatch.core.detections import Detections, iou
from shoalwatch.core.errors import ModelError
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.imaging.motion import MIN_STEP_S
from shoalwatch.models.detector import Detector
from shoalwatch.models.loading import load_detector
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import Record
from shoalwatch.tracking.track_filter import HIGH_SCORE_SHARE
from shoalwatch.video.reread import reread_frames

CONTEXT_S = 1.0
"""The footage on either side of a frame that is read again with it, for its background."""
SAME_FISH_IOU = 0.3


def load_run_detector(record: Record, backbone: str | Path | None = None) -> Detector:
    """The main detector of a folder that was made with a cascade."""
    detector = load_detector(record.settings.detector, backbone)
    if detector.checksum != record.settings.detector_checksum:
        raise ModelError(
            f"These results were made with an earlier `{detector.name}`, which can no longer check them. "
            "Confirm the frames that are marked, or analyse the footage again."
        )
    return detector


def verify_peaks(record: Record, name: str, detector: Detector) -> bool:
    """Whether any frame was checked. Raises `InputError` if the footage cannot be read again."""
    checked = False
    while True:
        corrections = open_corrections(record, name)
        samples = {peak.sample for peak in corrections.peaks() if not peak.verified and not peak.confirmed}
        if not samples:
            return checked
        analysis = record.load(name, thumbnails=False)
        for sample in sorted(samples):
            (frame,) = reread_with_motion(analysis, [sample], detector, detector.input_size)
            detections = detector.predict(frame, HIGH_SCORE_SHARE * record.settings.min_score)
            record.verify_sample(name, sample, _confirmed(analysis.tracked.at(sample), detections))
        checked = True


def reread_with_motion(
    analysis: Analysis, rows: list[int], detector: Detector, input_size: SizeRule
) -> list[Frame]:
    """The frames of these samples, which lie close together in one file, ready for the detector."""
    samples, times = analysis.samples, analysis.samples["time_s"]
    near = (samples["part"] == samples["part"][rows[0]]) & (np.abs(times - times[rows].mean()) <= CONTEXT_S)
    steps = np.floor((times[near] - times[rows[0]]) / MIN_STEP_S + 1e-6)
    context = sorted({*rows, *np.flatnonzero(near)[np.unique(steps, return_index=True)[1]].tolist()})
    frames = (frame for _, frame in reread_frames(analysis.deployment.parts, samples, context, input_size))
    return [frame for row, frame in zip(context, detector.prepare(frames), strict=True) if row in rows]


def _confirmed(tracked: TrackedDetections, detections: Detections) -> TrackedDetections:
    """A box goes on counting only if the detector has one of its own for it."""
    rows = np.flatnonzero(tracked.counted)
    matches = iou(tracked.detections.boxes[rows], detections.boxes) >= SAME_FISH_IOU
    ours, theirs = scipy.optimize.linear_sum_assignment(matches, maximize=True)
    counted = np.zeros(len(tracked), bool)
    counted[rows[ours[matches[ours, theirs]]]] = True
    return replace(tracked, counted=counted)
