"""From labelled stretches of footage to the moments that a behaviour model learns from."""

import math
import time
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import InputError, naming
from shoalwatch.core.frame import at_most
from shoalwatch.core.listener import Listener
from shoalwatch.core.pictures import PictureSet, Stretch, gathered, in_turn
from shoalwatch.core.threads import cores, in_parallel
from shoalwatch.formats.media import frame_times
from shoalwatch.formats.times import clock
from shoalwatch.imaging.motion import Scene, Views, scenes
from shoalwatch.models.loading import fast_detector
from shoalwatch.pipeline.observing import RATE, Moment, Observer
from shoalwatch.video.reader import Sampler, Video
from shoalwatch.video.stills import is_still, read_still

PIECE_S = 12.0
"""Long stretches are read in pieces, so that a short budget still sees some of each."""
LEAST_READING_S = 10


def read_moments(
    stretches: list[Stretch],
    settings: dict,
    listener: Listener,
    names: list[str] | None = None,
    seconds: float = math.inf,
) -> PictureSet:
    """Behaviours and recordings take turns, until all is read or the time is up."""
    pieces, deadline = _in_turn(_pieces(stretches)), time.monotonic() + max(seconds, LEAST_READING_S)
    by_file = defaultdict(list)
    for each in stretches:
        by_file[each.path].append(each)
    named, measures, clashes = [], [], 0
    with closing(in_parallel(lambda piece: _moments(piece, settings), pieces, cores())) as results:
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
    return replace(gathered(named, names), measures=np.array(measures, np.float32) if named else None)


def _pieces(stretches: list[Stretch]) -> list[Stretch]:
    lengths: dict[Path, float] = {}
    pieces = []
    for each in stretches:
        if is_still(each.path):
            pieces.append(each)
            continue
        if each.path not in lengths:
            lengths[each.path] = float(frame_times(each.path).max(initial=0)) + 1 / RATE
        if each.start_s >= (length_s := lengths[each.path]):
            raise InputError(
                f"{each.path} ends at {length_s:.1f} s, but has {each.name} from {each.start_s:g} s."
            )
        end_s = min(each.end_s, length_s)
        edges = np.linspace(each.start_s, end_s, math.ceil((end_s - each.start_s) / PIECE_S) + 1).tolist()
        pieces += [replace(each, start_s=start, end_s=end) for start, end in pairwise(edges)]
    return pieces


def _in_turn(pieces: list[Stretch]) -> list[Stretch]:
    order = in_turn(*(np.array([getattr(each, key) for each in pieces], object) for key in ("name", "group")))
    return [pieces[row] for row in order]


def _moments(piece: Stretch, settings: dict) -> list[Moment]:
    observer = Observer(settings)
    fit = fast_detector().fit if observer.with_measures else at_most(576 * 320)
    with naming(piece.path):
        if is_still(piece.path):
            if observer.with_measures or observer.with_flow:
                raise InputError("it is a still, but this model reads motion. Give it clips.")
            return [Moment(0.0, observer.picture(read_still(piece.path, fit).image), np.empty(0))]
        with Video(piece.path) as video:
            frames = video.frames(fit, Sampler(RATE), piece.start_s, piece.end_s, numbered=False)
            seen = (
                scenes(frames)
                if observer.with_measures
                else (Scene(each, Views.still(each.image)) for each in frames)
            )
            return [moment for scene in seen if (moment := observer.add(scene, scene.frame.time_s, True))]
