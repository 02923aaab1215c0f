"""What a review did, in numbers that can be added up over a campaign."""

from dataclasses import dataclass

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.review import NameSource
from shoalwatch.measures.provenance import model_name_sources, name_sources


@dataclass(frozen=True)
class ReviewTotals:
    unnamed_tracks: int = 0
    model_tracks: int = 0
    suggested_tracks: int = 0
    person_tracks: int = 0
    """These four are the counted tracks, by who named them."""
    rejected_tracks: int = 0
    dismissed_tracks: int = 0
    """Left out by a suggestion that they are no fish."""
    removed_boxes: int = 0
    """From tracks that still count."""
    drawn_boxes: int = 0
    regions: int = 0
    narrowed_windows: int = 0
    lines: int = 0
    intervals: int = 0
    confirmed_frames: int = 0
    confirmed_fish: int = 0
    missed_fish: int = 0
    """Of the confirmed fish, those that the detector had not boxed."""
    false_boxes: int = 0
    """In the confirmed frames."""

    def __add__(self, other: "ReviewTotals") -> "ReviewTotals":
        return ReviewTotals(**{name: count + getattr(other, name) for name, count in vars(self).items()})


def review_totals(analysis: Analysis) -> ReviewTotals:
    tracked, review = analysis.tracked, analysis.review
    counted, labels = tracked.counted, tracked.detections.classes
    sources = name_sources(analysis) * model_name_sources(
        analysis.taxa, labels
    )  # a person's `unknown` is no name
    tracks, firsts = np.unique(tracked.tracks[counted], return_index=True)
    naming = ReviewTotals(*np.bincount(sources[counted][firsts], minlength=len(NameSource)).tolist())
    if not review:
        return naming
    marks, frames = review.marks, sorted(review.confirmed | {sample for sample, _ in review.confirmed_counts})
    pairs = [sample * len(analysis.taxa) + label for sample, label in review.confirmed_counts]
    confirmed = counted & (
        np.isin(tracked.samples * len(analysis.taxa) + labels, pairs)
        | np.isin(tracked.samples, list(review.confirmed))
    )
    still_counts = np.isin(tracked.tracks, tracks)
    return naming + ReviewTotals(
        rejected_tracks=len(np.unique(tracked.tracks[marks["rejected"] & ~still_counts])),
        dismissed_tracks=len(np.unique(tracked.tracks[marks["dismissed"]])),
        removed_boxes=int((marks["rejected"] & still_counts).sum()),
        drawn_boxes=int((marks["drawn"] & counted).sum()),
        regions=len(review.ignored),
        narrowed_windows=int(review.window is not None),
        lines=int(review.line is not None),
        intervals=sum(event.confirmed for event in analysis.events),
        confirmed_frames=len(frames),
        confirmed_fish=int(confirmed.sum()),
        missed_fish=int((confirmed & marks["drawn"]).sum()),
        false_boxes=int((marks["rejected"] & np.isin(tracked.samples, frames)).sum()),
    )
