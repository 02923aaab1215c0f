"""Read the samples that a behaviour model learns from, one a second, out of labelled intervals."""

import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from shoalwatch.analysis.behaviour import BEHAVIOUR_RATE, BehaviourFeatures, BehaviourSample
from shoalwatch.core.errors import InputError, prefix_errors
from shoalwatch.core.frame import max_area
from shoalwatch.core.image_set import ImageSet, LabelledInterval, build_image_set, round_robin
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import name_key
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.formats.media import frame_times
from shoalwatch.formats.times import clock
from shoalwatch.imaging.motion import with_motion
from shoalwatch.models.loading import fast_detector
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.stills import is_still, read_still

SEGMENT_S = 12.0
"""Long intervals are read in segments, so that a short budget still sees some of each."""
MIN_READING_S = 10


def build_behaviour_dataset(
    intervals: list[LabelledInterval],
    settings: dict,
    listener: Listener,
    names: list[str] | None = None,
    seconds: float = math.inf,
) -> ImageSet:
    """Behaviours and recordings take turns, until all is read or the time is up."""
    intervals = unify_spellings(intervals)
    segments, deadline = _interleaved(_segments(intervals)), time.monotonic() + max(seconds, MIN_READING_S)
    by_file = defaultdict(list)
    for each in intervals:
        by_file[each.path].append(each)
    rows, measures, conflicts = [], [], 0
    with closing(
        parallel_map(lambda segment: _read_samples(segment, settings), segments, cores())
    ) as results:
        for done, (segment, samples) in enumerate(results, 1):
            for sample in samples:
                if any(
                    other.start_s < sample.time_s < other.end_s and other.name != segment.name
                    for other in by_file[segment.path]
                ):
                    conflicts += 1
                else:
                    rows.append(
                        (
                            sample.picture,
                            segment.name,
                            segment.group,
                            f"{segment.path}, {clock(sample.time_s)}",
                        )
                    )
                    measures.append(sample.measures)
            listener.advance("Reading", done, len(segments))
            if time.monotonic() > deadline and done < len(segments):
                listener.say(f"The budget had time to read {done / len(segments):.0%} of the footage.")
                break
    if conflicts:
        listener.say(f"Left out {conflicts} second(s) that are labelled with two behaviours.")
    if intervals and not rows:
        raise InputError("No labelled stretch is a second long or more.")
    return replace(build_image_set(rows, names), measures=np.array(measures, np.float32) if rows else None)


def unify_spellings(intervals: list[LabelledInterval]) -> list[LabelledInterval]:
    """`feeding` and `Feeding` are one behaviour, spelled as it first was."""
    spellings: dict[str, str] = {}
    return [replace(each, name=spellings.setdefault(name_key(each.name), each.name)) for each in intervals]


def _segments(intervals: list[LabelledInterval]) -> list[LabelledInterval]:
    lengths: dict[Path, float] = {}
    segments = []
    for each in intervals:
        if is_still(each.path):
            segments.append(each)
            continue
        if each.path not in lengths:
            lengths[each.path] = float(frame_times(each.path).max(initial=0)) + 1 / BEHAVIOUR_RATE
        if each.start_s >= (length_s := lengths[each.path]):
            raise InputError(
                f"{each.path} ends at {length_s:.1f} s, but has {each.name} from {each.start_s:g} s."
            )
        end_s = min(each.end_s, length_s)
        edges = np.linspace(each.start_s, end_s, math.ceil((end_s - each.start_s) / SEGMENT_S) + 1).tolist()
        segments += [replace(each, start_s=start, end_s=end) for start, end in pairwise(edges)]
    return segments


def _interleaved(segments: list[LabelledInterval]) -> list[LabelledInterval]:
    order = round_robin(
        *(np.array([getattr(each, key) for each in segments], object) for key in ("name", "group"))
    )
    return [segments[row] for row in order]


def _read_samples(segment: LabelledInterval, settings: dict) -> list[BehaviourSample]:
    features = BehaviourFeatures(settings)
    input_size = fast_detector().input_size if features.with_measures else max_area(576 * 320)
    with prefix_errors(segment.path):
        if is_still(segment.path):
            if features.with_measures or features.with_flow:
                raise InputError("it is a still, but this model reads motion. Give it clips.")
            return [
                BehaviourSample(
                    0.0, features.picture(read_still(segment.path, input_size).image), np.empty(0)
                )
            ]
        with VideoReader(segment.path) as video:
            from_s = max(segment.start_s - features.context_s, 0)
            frames = video.frames(
                input_size, FrameSampler(BEHAVIOUR_RATE), from_s, segment.end_s, numbered=False
            )
            samples = []
            for frame in with_motion(frames) if features.with_measures else frames:
                if features.context_s and frame.time_s < segment.start_s - 1e-3:
                    features.add_context(frame.time_s, frame.image)
                elif sample := features.add(frame, frame.time_s, True):
                    samples.append(sample)
            return samples
