"""From labelled stretches of footage to the moments that a behaviour model learns from."""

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
from shoalwatch.core.threads import cores, parallel_map
from shoalwatch.formats.media import frame_times
from shoalwatch.formats.times import clock
from shoalwatch.imaging.motion import with_motion
from shoalwatch.models.loading import fast_detector
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.stills import is_still, read_still

PIECE_S = 12.0
"""Long stretches are read in pieces, so that a short budget still sees some of each."""
LEAST_READING_S = 10


def build_behaviour_dataset(
    stretches: list[LabelledInterval],
    settings: dict,
    listener: Listener,
    names: list[str] | None = None,
    seconds: float = math.inf,
) -> ImageSet:
    """Behaviours and recordings take turns, until all is read or the time is up."""
    pieces, deadline = _in_turn(_pieces(stretches)), time.monotonic() + max(seconds, LEAST_READING_S)
    by_file = defaultdict(list)
    for each in stretches:
        by_file[each.path].append(each)
    named, measures, clashes = [], [], 0
    with closing(parallel_map(lambda piece: _moments(piece, settings), pieces, cores())) as results:
        for done, (piece, moments) in enumerate(results, 1):
            for moment in moments:
                if any(
                    other.start_s < moment.time_s < other.end_s and other.name != piece.name
                    for other in by_file[piece.path]
                ):
                    clashes += 1
                else:
                    named.append(
                        (moment.picture, piece.name, piece.group, f"{piece.path}, {clock(moment.time_s)}")
                    )
                    measures.append(moment.measures)
            listener.advance("Reading", done, len(pieces))
            if time.monotonic() > deadline and done < len(pieces):
                listener.say(f"The budget had time to read {done / len(pieces):.0%} of the footage.")
                break
    if clashes:
        listener.say(f"Left out {clashes} second(s) that are labelled with two behaviours.")
    if stretches and not named:
        raise InputError("No labelled stretch is a second long or more.")
    return replace(build_image_set(named, names), measures=np.array(measures, np.float32) if named else None)


def _pieces(stretches: list[LabelledInterval]) -> list[LabelledInterval]:
    lengths: dict[Path, float] = {}
    pieces = []
    for each in stretches:
        if is_still(each.path):
            pieces.append(each)
            continue
        if each.path not in lengths:
            lengths[each.path] = float(frame_times(each.path).max(initial=0)) + 1 / BEHAVIOUR_RATE
        if each.start_s >= (length_s := lengths[each.path]):
            raise InputError(
                f"{each.path} ends at {length_s:.1f} s, but has {each.name} from {each.start_s:g} s."
            )
        end_s = min(each.end_s, length_s)
        edges = np.linspace(each.start_s, end_s, math.ceil((end_s - each.start_s) / PIECE_S) + 1).tolist()
        pieces += [replace(each, start_s=start, end_s=end) for start, end in pairwise(edges)]
    return pieces


def _in_turn(pieces: list[LabelledInterval]) -> list[LabelledInterval]:
    order = round_robin(
        *(np.array([getattr(each, key) for each in pieces], object) for key in ("name", "group"))
    )
    return [pieces[row] for row in order]


def _moments(piece: LabelledInterval, settings: dict) -> list[BehaviourSample]:
    observer = BehaviourFeatures(settings)
    input_size = fast_detector().input_size if observer.with_measures else max_area(576 * 320)
    with prefix_errors(piece.path):
        if is_still(piece.path):
            if observer.with_measures or observer.with_flow:
                raise InputError("it is a still, but this model reads motion. Give it clips.")
            return [
                BehaviourSample(0.0, observer.picture(read_still(piece.path, input_size).image), np.empty(0))
            ]
        with VideoReader(piece.path) as video:
            frames = video.frames(input_size, FrameSampler(BEHAVIOUR_RATE), piece.start_s, piece.end_s, numbered=False)
            seen = with_motion(frames) if observer.with_measures else frames
            return [moment for frame in seen if (moment := observer.add(frame, frame.time_s, True))]
