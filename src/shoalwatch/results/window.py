"""Cut an analysis down to a soak window, and its events around the intervals that a person marked."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Event
from shoalwatch.core.review import Interval
from shoalwatch.measures.events import HIGH, LOW, STARTLE


def samples_within(times_s: np.ndarray, start_s: float, end_s: float) -> slice:
    return slice(*np.searchsorted(times_s, [start_s - 1e-6, end_s - 1e-6]).tolist())


def cut_to_window(analysis: Analysis, start_s: float, end_s: float) -> Analysis:
    """A window can only be narrowed here: outside the one that was analysed, nothing was looked at."""
    old, kept = analysis.deployment, samples_within(analysis.samples["time_s"], start_s, end_s)
    if kept.start == kept.stop:
        return analysis
    gaps = [
        (each.start_s, each.end_s)
        for each in analysis.problems
        if each.start_s is not None and each.end_s is not None
    ]
    old_end_s = old.start_s + analysis.analysed_s + sum(end - start for start, end in gaps)
    start_s, end_s = max(start_s, old.start_s), min(end_s, old_end_s)
    problems = [
        each
        if each.start_s is None or each.end_s is None
        else replace(each, start_s=max(each.start_s, start_s), end_s=min(each.end_s, end_s))
        for each in analysis.problems
        if each.start_s is None or each.end_s is None or (each.start_s < end_s and each.end_s > start_s)
    ]
    rows = slice(*np.searchsorted(analysis.tracked.samples, [kept.start, kept.stop]))
    tracked, review = analysis.tracked[rows], analysis.review
    if review:
        confirmed = frozenset(
            sample - kept.start for sample in review.confirmed if kept.start <= sample < kept.stop
        )
        review = replace(review, confirmed=confirmed, checked=review.checked[rows], first_sample=kept.start)
    return replace(
        analysis,
        deployment=replace(old, start_s=start_s, duration_s=end_s - start_s),
        analysed_s=end_s
        - start_s
        - sum(max(min(end, end_s) - max(start, start_s), 0) for start, end in gaps),
        samples=analysis.samples[kept],
        tracked=replace(tracked, samples=tracked.samples - kept.start),
        problems=problems,
        pictures={sample - kept.start: jpeg for sample, jpeg in analysis.pictures.items()},
        flows=analysis.flows[kept],
        events=[piece for event in analysis.events for piece in _between(event, start_s, end_s)],
        review=review,
    )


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
