"""Cut an analysis to the window that a person set, and its events around the intervals that they marked."""

import math
from dataclasses import replace

import numpy as np

from shoalwatch.core.actions import SetWindow
from shoalwatch.core.analysis import Analysis, Deployment, Event, FileSpan, Problem
from shoalwatch.core.coverage import ENDS_EARLY, MIN_SHORTFALL_S, status_of
from shoalwatch.core.review import Interval
from shoalwatch.measures.events import HIGH, LOW, STARTLE
from shoalwatch.results.record import Record

NOT_COUNTED = "the window was moved, and this part has not been counted yet. Run the analysis again"


def samples_within(times_s: np.ndarray, start_s: float, end_s: float) -> slice:
    return slice(*np.searchsorted(times_s, [start_s - 1e-6, end_s - 1e-6]).tolist())


def cut_to_window(analysis: Analysis, start_s: float, end_s: float) -> Analysis:
    """What lies outside the window that was analysed is a gap, until it has been counted too."""
    old, asked_start_s, asked_end_s = analysis.deployment, start_s, end_s
    opens_early, closes_late = _reaches_outside(old, analysis.file_spans, start_s, end_s)
    start_s, end_s = max(start_s, old.start_s), min(end_s, old.start_s + analysis.window_s)
    if end_s <= start_s and (opens_early or closes_late):
        start_s = end_s = asked_end_s
    elif end_s <= start_s:
        note = Problem(old.name, "", "the window of its review is not used: it lies outside the footage")
        return replace(analysis, problems=[*analysis.problems, note])
    kept = samples_within(analysis.samples["time_s"], start_s, end_s)
    rows = slice(*np.searchsorted(analysis.tracked.samples, [kept.start, kept.stop]))
    tracked, problems = analysis.tracked[rows], _problems_between(analysis.problems, start_s, end_s)
    last_step_s = np.diff(analysis.samples["time_s"][-2:]).sum()  # a window may end where the next would be
    if asked_end_s > end_s + MIN_SHORTFALL_S + last_step_s:
        cause = NOT_COUNTED if closes_late else ENDS_EARLY
        problems.append(Problem(old.name, "", cause, round(end_s, 3), asked_end_s))
        end_s = asked_end_s
    if opens_early or start_s == asked_end_s:
        problems.insert(0, Problem(old.name, "", NOT_COUNTED, asked_start_s, round(start_s, 3)))
        start_s = asked_start_s
    lost_s = sum(end - start for start, end in replace(analysis, problems=problems).gaps)
    cut = replace(
        analysis,
        deployment=replace(old, start_s=start_s, duration_s=end_s - start_s),
        analysed_s=max(end_s - start_s - lost_s, 0),
        samples=analysis.samples[kept],
        tracked=replace(tracked, samples=tracked.samples - kept.start),
        problems=problems,
        pictures={sample - kept.start: jpeg for sample, jpeg in analysis.pictures.items()},
        flows=analysis.flows[kept],
        events=[piece for event in analysis.events for piece in _between(event, start_s, end_s)],
        review=analysis.review and analysis.review.cut(kept, rows),
    )
    return replace(cut, status=status_of(cut.observed_share, cut.damaged))


def reviewed_window(record: Record, name: str) -> tuple[float, float] | None:
    windows = [action.value for action in record.reviews.actions(name) if isinstance(action, SetWindow)]
    return windows[-1] if windows else None


def windows_to_recount(record: Record) -> list[str]:
    """The deployments whose window a person has moved into footage that was not analysed, or moved back."""
    with record.transaction() as database:
        query = """SELECT name FROM deployments WHERE NOT excluded AND (start_s OR duration_s OR window_moved)
            AND EXISTS (SELECT 1 FROM actions WHERE kind = 'window') ORDER BY id"""
        names = []
        for (name,) in database.execute(query).fetchall():
            deployment, window = record.deployment(name), reviewed_window(record, name)
            outside = window and any(_reaches_outside(deployment, record.file_spans(name), *window))
            if outside or (deployment.window_moved and not window):
                names.append(name)
    return names


def counted_end_s(deployment: Deployment) -> float:
    """A soak time may run on past the haul, but counting does not."""
    haul_s = None if deployment.window_moved else deployment.soak.haul_s
    return min(deployment.end_s, haul_s or math.inf)


def _reaches_outside(
    deployment: Deployment, spans: list[FileSpan], start_s: float, end_s: float
) -> tuple[bool, bool]:
    """Whether there is footage that was not analysed at the start of a window, and at its end."""
    is_known = spans and spans[-1].part == len(deployment.parts) - 1
    footage_s = spans[-1].offset_s + spans[-1].length_s if is_known else math.inf
    opens_early = start_s < deployment.start_s - MIN_SHORTFALL_S / 2
    return opens_early, min(end_s, footage_s) > counted_end_s(deployment) + MIN_SHORTFALL_S / 2


def _problems_between(problems: list[Problem], start_s: float, end_s: float) -> list[Problem]:
    kept = []
    for problem in problems:
        if problem.start_s is None or problem.end_s is None:
            kept.append(problem)
        elif problem.start_s < end_s and problem.end_s > start_s:
            kept.append(
                replace(problem, start_s=max(problem.start_s, start_s), end_s=min(problem.end_s, end_s))
            )
    return kept


def with_intervals(events: list[Event], intervals: list[Interval]) -> list[Event]:
    """A person's intervals, and the behaviour model's wherever no person has marked one."""
    edges = [-np.inf, *(edge for each in intervals for edge in each[:2]), np.inf]
    kept = [Event(*each, 1.0, confirmed=True) for each in intervals]
    for event in events:
        if event.behaviour in (STARTLE, HIGH, LOW):
            kept.append(event)
        else:
            kept += [
                piece
                for free in zip(edges[::2], edges[1::2], strict=True)
                for piece in _between(event, *free)
            ]
    return sorted(kept, key=lambda event: event[:3])


def _between(event: Event, start_s: float, end_s: float) -> list[Event]:
    piece = event._replace(start_s=max(event.start_s, start_s), end_s=min(event.end_s, end_s))
    return [piece] if piece.end_s > piece.start_s else []
