"""Refuse an action that would lose fish or vanish unseen, before it is saved."""

import numpy as np

from shoalwatch.core import actions
from shoalwatch.core.actions import Action
from shoalwatch.core.detections import box_sizes, iou
from shoalwatch.core.errors import UsageError
from shoalwatch.core.taxa import NOT_FISH, is_unnamed, name_key
from shoalwatch.formats.times import clock
from shoalwatch.measures.lengths import measure_views
from shoalwatch.measures.line import parse_upstream
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.replay import MOVED_PX
from shoalwatch.results.window import samples_within

MIN_SIDE_PX = 4
STACKED_IOU = 0.9


def check_action(corrections: Corrections, action: Action) -> None:
    """Raises `UsageError`, which says what to do instead."""
    _require(NOT_FISH not in map(name_key, actions.names_in(action)), "To say that it is no fish, reject it.")
    match action:
        case actions.TrackAction():
            _check_tracks(corrections, action)
        case actions.SetFrame():
            _check_frame(corrections, action)
        case actions.ConfirmEmpty():
            _require(len(corrections.times) > 0, "No frame of this deployment was seen.")
            _require(not len(corrections.counted_in_window()), "Some fish are still counted here.")
        case actions.MarkInterval():
            start_s, end_s = corrections.span_s
            _require(action.end_s > action.start_s, "An interval must end after it starts.")
            _require(
                not action.behaviour or (action.start_s < end_s and action.end_s > start_s),
                f"That is outside the window, which runs from {clock(start_s)} to {clock(end_s)}.",
            )
        case actions.SetLine(upstream=str(side)):
            parse_upstream(side, action.value)
        case actions.SetWindow(value=(start_s, end_s)):
            spans = corrections.base.file_spans
            footage_s = max((span.offset_s + span.length_s for span in spans if span.length_s), default=0)
            _require(0 <= start_s < min(end_s, footage_s), "The window must hold some of the video.")


def side_effects(corrections: Corrections, action: Action) -> list[str]:
    """What an action would hide or replace, in sentences for the person who made it."""
    annotations, said = corrections.annotations, []
    if isinstance(action, actions.MarkInterval):
        for start_s, end_s, behaviour in annotations.intervals:
            start_s, end_s = max(start_s, action.start_s), min(end_s, action.end_s)
            if end_s > start_s and name_key(behaviour) != name_key(action.behaviour):
                said.append(f"“{behaviour}” no longer holds from {clock(start_s)} to {clock(end_s)}.")
        start_s, end_s = annotations.window or (-np.inf, np.inf)
        if action.behaviour and (action.start_s < start_s or action.end_s > end_s):
            said.append("Only the part of it that lies inside the window is reported.")
    elif isinstance(action, actions.SetWindow) and action.value:
        said += left_outside(corrections, *action.value)
    return said


def left_outside(corrections: Corrections, start_s: float, end_s: float) -> list[str]:
    """Says how much of a person's work a window leaves out of the tables."""
    annotations, window = corrections.annotations, samples_within(corrections.times, start_s, end_s)
    inside = corrections["track"][
        (corrections["sample"] >= window.start) & (corrections["sample"] < window.stop)
    ]
    measured = corrections["track"][[row for row, _ in annotations.lengths]]
    outside = {
        "length": len(np.setdiff1d(measured, inside)),
        "marked interval": sum(
            each.end_s <= start_s or each.start_s >= end_s for each in annotations.intervals
        ),
    }
    return [
        f"The window leaves out {count} {what}{'s' * (count > 1)}."
        for what, count in outside.items()
        if count
    ]


def _check_tracks(corrections: Corrections, action: actions.TrackAction) -> None:
    found = corrections.find(action.fish)
    _require(len(found) > 0, "That track is not there any more.")
    rows = corrections.whole_tracks(found)
    rows = rows[corrections["counted"][rows]]
    samples = corrections["sample"][rows]
    match action:
        case actions.Rename():
            _require(bool(name_key(action.taxon)), "Type a name.")
        case actions.Merge():
            _require(len(set(corrections["track"][found])) > 1, "Select two or more tracks to merge.")
            _require(not corrections["rejected"][rows].any(), "One of these is rejected. Accept it first.")
            frames, boxes = np.unique(samples, return_counts=True)
            if (boxes > 1).any():
                together = clock(corrections.times[frames[boxes.argmax()]])
                raise UsageError(
                    f"These are in view together at {together}, so they are different fish. "
                    "If one is a second box on the same fish, reject it."
                )
            labels = np.unique(corrections["label"][rows[corrections["named"][rows]]])
            names = [corrections.taxa[label] for label in labels if not is_unnamed(corrections.taxa[label])]
            _require(len(names) < 2, f"These are named {' and '.join(names)}. Give them one name first.")
        case actions.Split():
            _require(
                bool((samples < corrections["sample"][found[0]]).any()),
                "The track starts at this frame. Go to the first frame of the other fish.",
            )
        case actions.MeasureLength() | actions.MeasureStereo():
            _require_in_window(corrections, int(corrections["sample"][found[0]]))
            _require(bool(corrections.counted(found).all()), "That fish is not counted, so it has no length.")
    if isinstance(action, actions.MeasureStereo):
        _require(action.left.ends[0] != action.left.ends[1], "The snout and the tail are at one place.")
        measure_views(corrections.base.deployment, action.left, action.right)


def _check_frame(corrections: Corrections, action: actions.SetFrame) -> None:
    sample = int(corrections.samples_near(np.array(action.time_s)))
    _require_in_window(corrections, sample)
    _require(len(action.boxes) == len(action.taxa), "Each box needs a name, or an empty one.")
    boxes = np.reshape(action.boxes, (-1, 4)).astype(float)
    changed = np.ones(len(boxes), bool)
    for place, row in corrections.match_boxes(boxes, sample).items():
        changed[place] = np.abs(boxes[place] - corrections["box"][row]).max() > MOVED_PX
    _require(bool((box_sizes(boxes[changed]) >= MIN_SIDE_PX).all()), "That box is too small to be a fish.")
    _require(not corrections.is_ignored(boxes[changed]).any(), "That box is in an ignored region.")
    _require(
        bool(((iou(boxes[changed], boxes) >= STACKED_IOU).sum(1) < 2).all()), "There is already a box there."
    )


def _require_in_window(corrections: Corrections, sample: int) -> None:
    window = corrections.window
    _require(window.start <= sample < window.stop, "That frame is outside the window, so it does not count.")


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UsageError(otherwise)
