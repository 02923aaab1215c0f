"""Video for the page's player, whatever its codec: a line of JSON for each frame, with its boxes."""

import json
from base64 import b64encode
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from shoalwatch.app.background import explain
from shoalwatch.app.frames import FULL_SIZE
from shoalwatch.app.session import DeploymentReview, ReviewSession
from shoalwatch.app.tracks import track_rows
from shoalwatch.app.views import Json, shown_rows
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import box_sizes, centres
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.imaging.drawing import downscale, to_jpeg
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.reread import FOR_VIEWING, checked_path, reread_frames
from shoalwatch.video.stills import is_still

FRAMES_A_SECOND = 15
LONGEST_S = 60
"""Of one answer, in seconds of watching. The page then asks for more, which bounds what a browser holds."""
BOX_HOLDS_S = 0.5
"""Between analysed frames that are farther apart than twice this, nothing is known of the fish."""
CLIP_S, CLIP_PX, QUALITY = 4, 720, 80


def deployment_video(
    session: ReviewSession, review: DeploymentReview, first: int, seconds: float | None, speed: float
) -> Iterator[Json]:
    times = review.corrections.times
    last = int(np.searchsorted(times, times[first] + (seconds or LONGEST_S * speed)))
    for time_s, frame in _frames(review.analysis, first, last, FRAMES_A_SECOND / speed, FOR_VIEWING):
        with session.lock:
            sample, fish = _fish_at(review, time_s)
        yield {"time": time_s, "sample": sample, "size": frame.size, "fish": fish, "jpeg": _text(frame.image)}


def track_video(session: ReviewSession, review: DeploymentReview, track: int) -> Iterator[Json]:
    """A few seconds around a track's largest box, in a close view that follows it."""
    corrections, times = review.corrections, review.corrections.times
    with session.lock:
        rows = track_rows(corrections, track)
        boxes, seen_s = corrections["box"][rows], times[corrections["sample"][rows]]
    best = box_sizes(boxes).prod(1).argmax()
    first, last = np.searchsorted(times, seen_s[best] + np.array([-CLIP_S, CLIP_S]) / 2).tolist()
    for time_s, frame in _frames(review.analysis, first, last, FRAMES_A_SECOND, FULL_SIZE):
        box = np.array([np.interp(time_s, seen_s, edge) for edge in boxes.T])
        weights = np.exp(-np.abs(seen_s - time_s).clip(max=20) * 2)  # a steady camera
        middle = weights @ centres(boxes) / weights.sum()
        size = np.minimum(max(2.2 * box_sizes(boxes[best]).max(), 120) * np.array([1, 0.75]), frame.size)
        corner = np.clip(middle - size / 2, 0, frame.size - size)
        scale = frame.image.shape[1] / frame.size[0]
        left, top, right, bottom = (np.r_[corner, corner + size] * scale).round().astype(int)
        visible = seen_s[0] - 0.1 <= time_s <= seen_s[-1] + 0.1
        yield {
            "time": time_s,
            "sample": int(np.abs(times - time_s).argmin()),
            "size": size.tolist(),
            "fish": [{"track": track, "box": (box - np.tile(corner, 2)).tolist(), "taxon": ""}]
            * int(visible),
            "jpeg": _text(downscale(frame.image[top:bottom, left:right], CLIP_PX)),
        }


def as_lines(session: ReviewSession, frames: Iterator[Json]) -> Iterator[str]:
    """The answer has begun by the time that decoding can fail, so a failure is its last line."""
    try:
        for frame in frames:
            yield json.dumps(frame) + "\n"
    except Exception as error:
        yield json.dumps({"error": f"The video cannot be played: {explain(error, session.listener)}"}) + "\n"


def _frames(
    analysis: Analysis, first: int, last: int, rate: float, size: SizeRule
) -> Iterator[tuple[float, Frame]]:
    """From one sample to another, with the frames between them. Times are on the deployment's clock."""
    samples, parts = analysis.samples, analysis.deployment.parts
    for index, group in groupby(range(first, min(last + 1, len(samples))), lambda row: samples["part"][row]):
        part, own = parts[index], samples[rows := list(group)]
        if is_still(part.path):
            yield from (
                (float(samples["time_s"][row]), frame)
                for row, frame in reread_frames(parts, samples, rows, size)
            )
            continue
        start_s, end_s = own["file_time_s"][[0, -1]].tolist()
        offset_s, sampler = float(own["time_s"][0]) - start_s, FrameSampler(rate, start_s)
        with VideoReader(checked_path(part), frame_interval_s=part.frame_interval_s) as video:
            for frame in video.frames(
                size,
                lambda index, time_s: sampler(index, time_s) or time_s >= end_s,  # noqa: B023
                start_s,
                end_s + 1e-3,
                numbered=False,
            ):
                yield offset_s + frame.time_s, frame


def _fish_at(review: DeploymentReview, time_s: float) -> tuple[int, list[Json]]:
    """The nearest sample, and its fish, moved towards where they are in the sample on the other side."""
    corrections, times = review.corrections, review.corrections.times
    after = min(int(np.searchsorted(times, time_s)), len(times) - 1)
    near, far = sorted([max(after - 1, 0), after], key=lambda sample: abs(times[sample] - time_s))
    if abs(times[near] - time_s) > BOX_HOLDS_S:
        return near, []
    share = (time_s - times[near]) / (times[far] - times[near]) if times[far] != times[near] else 0
    rows, others = shown_rows(corrections, near), shown_rows(corrections, far)
    targets = dict(zip(corrections["track"][others], corrections["box"][others], strict=True))
    return near, [
        {
            "track": int(track),
            "box": (box + share * (targets.get(track, box) - box)).round(1).tolist(),
            "taxon": corrections.taxa[label],
        }
        for track, box, label in zip(
            corrections["track"][rows], corrections["box"][rows], corrections.labels(rows), strict=True
        )
    ]


def _text(image: np.ndarray) -> str:
    return b64encode(to_jpeg(image, QUALITY)).decode()
