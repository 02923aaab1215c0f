"""A detector's scores on labelled footage: boxes, and the counts that follow from them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import Detections, intersection_over_area, iou
from shoalwatch.core.labels import LabelledFrame
from shoalwatch.core.masks import mask_overlaps
from shoalwatch.metrics.bootstrap import Interval, bootstrap_resamples, percentile_interval
from shoalwatch.metrics.detection import ANY_SIZE, IOU_STEPS, SIZES, Matches, match

CROWDING = {"0": (0, 0), "1-2": (1, 2), "3-5": (3, 5), "6-10": (6, 10), "11 or more": (11, math.inf)}


@dataclass(frozen=True, eq=False)
class FrameEvaluation:
    """A labelled frame with what the detector made of it."""

    truth: LabelledFrame
    detections: Detections
    counted: np.ndarray
    classes: int

    def matches(self, band: tuple[float, float] = ANY_SIZE) -> list[Matches]:
        """One for each class."""
        fish = self.truth.fish
        return [
            match(
                self.detections[self.detections.classes == label],
                fish.boxes[fish.classes == label],
                self.truth.ignore,
                band,
            )
            for label in range(self.classes)
        ]

    def mask_matches(self) -> list[Matches]:
        def of_class(found: Detections, fish: Detections) -> Matches:
            overlaps = mask_overlaps(found.each_outline(), fish.each_outline(), self.truth.size)
            return match(found, fish.boxes, self.truth.ignore, overlaps=overlaps)

        fish = self.truth.fish
        return [
            of_class(self.detections[self.detections.classes == label], fish[fish.classes == label])
            for label in range(self.classes)
        ]

    @cached_property
    def all_sizes(self) -> list[Matches]:
        return self.matches()

    @cached_property
    def scored(self) -> Detections:
        """The counted boxes, less those on a region to ignore."""
        counted = self.detections[self.counted]
        on_fish = (iou(counted.boxes, self.truth.fish.boxes) >= 0.5).any(1)
        return counted[on_fish | ~(intersection_over_area(counted.boxes, self.truth.ignore) >= 0.5).any(1)]

    @cached_property
    def counts(self) -> np.ndarray:
        """The true and the claimed number of each class."""
        return np.stack(
            [np.bincount(each.classes, minlength=self.classes) for each in (self.truth.fish, self.scored)]
        )


@dataclass(frozen=True)
class CountError:
    cases: int
    error: float
    """The mean absolute error, in fish."""
    bias: float
    """The mean of counted minus true."""
    relative: float
    """The mean of the error over the true count, where that is not zero."""


@dataclass(frozen=True, kw_only=True)
class SubsetScores:
    frames: int
    fish: int
    groups: int
    ap50: float
    ap: float
    """The mean over IoU 0.5 to 0.95."""
    precision: float
    recall: float
    f: float
    max_n: CountError
    ap50_interval: Interval
    max_n_error_interval: Interval


@dataclass(frozen=True, kw_only=True)
class Scores:
    """All are fractions but the count errors. What cannot be computed is NaN."""

    min_score: float
    mean_ap50: float
    """The mean over sources."""
    parts: dict[str, SubsetScores]
    """Each source, and `all` of them pooled."""
    ap50_by_class: dict[str, float]
    ap50_by_size: dict[str, float]
    max_n_by_crowding: dict[str, CountError]
    mask_ap50: float
    mask_ap: float
    """Both are of the files in which every fish has an outline."""

    def summary(self) -> dict[str, str]:
        """A line for each source, for a model's card."""
        masks = {} if math.isnan(self.mask_ap50) else {"masks": f"AP50 {100 * self.mask_ap50:.1f}"}
        return masks | {
            name: f"AP50 {100 * part.ap50:.1f}, F {100 * part.f:.1f}, MaxN error {part.max_n.error:.2f}"
            for name, part in self.parts.items()
        }


def score(evaluations: list[FrameEvaluation], names: list[str], min_score: float) -> Scores:
    sources = group_by(evaluations, lambda frame: frame.source)
    parts = {str(source): _subset_scores(frames, min_score) for source, frames in sources.items()}
    mean_ap50 = _mean(part.ap50 for part in parts.values())
    if len(parts) > 1:
        parts["all"] = _subset_scores(evaluations, min_score)
    by_class = zip(names, _pooled([frame.all_sizes for frame in evaluations]), strict=True)
    max_ns = max_n_pairs(evaluations)
    mask_ap50, mask_ap = _mask_scores(evaluations)
    return Scores(
        min_score=min_score,
        mean_ap50=mean_ap50,
        parts=parts,
        ap50_by_class={name: matches.average_precision() for name, matches in by_class},
        ap50_by_size={
            name: _mean_ap(_pooled([frame.matches(band) for frame in evaluations]))
            for name, band in SIZES.items()
        },
        max_n_by_crowding={
            name: count_error(max_ns[(max_ns[:, 0] >= low) & (max_ns[:, 0] <= high)])
            for name, (low, high) in CROWDING.items()
        },
        mask_ap50=mask_ap50,
        mask_ap=mask_ap,
    )


def _mask_scores(evaluations: list[FrameEvaluation]) -> tuple[float, float]:
    outlined = []
    for clip in group_by(evaluations, lambda frame: frame.path).values():
        lengths = [len(outline) for frame in clip for outline in frame.truth.fish.each_outline()]
        outlined += clip if lengths and all(lengths) else []
    if all(frame.detections.outlines is None for frame in outlined):
        return math.nan, math.nan
    by_class = _pooled([frame.mask_matches() for frame in outlined])
    return _mean_ap(by_class), _mean(_mean_ap(by_class, step) for step in range(len(IOU_STEPS)))


def group_by(
    evaluations: list[FrameEvaluation], key: Callable[[LabelledFrame], str | Path]
) -> dict[str | Path, list[FrameEvaluation]]:
    groups = defaultdict(list)
    for frame in evaluations:
        groups[key(frame.truth)].append(frame)
    return groups


def max_n_pairs(evaluations: list[FrameEvaluation]) -> np.ndarray:
    """A row of true and counted MaxN for each class in each clip. A still is a clip of its own."""
    clips = group_by(evaluations, lambda frame: frame.path).values()
    return np.concatenate([np.max([frame.counts for frame in clip], axis=0).T for clip in clips])


def count_error(pairs: np.ndarray) -> CountError:
    true, error_by_case = pairs[:, 0], pairs[:, 1] - pairs[:, 0]
    return CountError(
        len(pairs),
        _mean(np.abs(error_by_case)),
        _mean(error_by_case),
        _mean(np.abs(error_by_case)[true > 0] / true[true > 0]),
    )


def counting_cost(evaluations: list[FrameEvaluation]) -> float:
    """What a threshold is chosen by: the errors of MaxN and of each frame's count, over the true totals.

    Each source weighs the same. MaxN alone has too few cases to choose by.
    """
    costs = []
    for frames in group_by(evaluations, lambda frame: frame.source).values():
        for pairs in max_n_pairs(frames), np.concatenate([frame.counts.T for frame in frames]):
            costs.append(np.abs(pairs[:, 1] - pairs[:, 0]).sum() / max(pairs[:, 0].sum(), 1))
    return _mean(costs)


def _subset_scores(evaluations: list[FrameEvaluation], min_score: float) -> SubsetScores:
    by_class = _pooled([frame.all_sizes for frame in evaluations])
    groups = group_by(evaluations, lambda frame: frame.group)
    if len(groups) < 3:  # too few sites to resample
        groups = group_by(evaluations, lambda frame: frame.path)
    precision, recall, f = Matches.joined(by_class).precision_recall_f(min_score)
    ap50_interval, max_n_error_interval = _intervals(list(groups.values()))
    return SubsetScores(
        frames=len(evaluations),
        fish=sum(len(frame.truth.fish) for frame in evaluations),
        groups=len(groups),
        ap50=_mean_ap(by_class),
        ap=_mean(_mean_ap(by_class, step) for step in range(len(IOU_STEPS))),
        precision=precision,
        recall=recall,
        f=f,
        max_n=count_error(max_n_pairs(evaluations)),
        ap50_interval=ap50_interval,
        max_n_error_interval=max_n_error_interval,
    )


def _intervals(groups: list[list[FrameEvaluation]]) -> tuple[Interval, Interval]:
    """95% intervals of AP50 and of the MaxN error, from drawing whole groups with replacement."""
    matches = [_pooled([frame.all_sizes for frame in group]) for group in groups]
    max_ns = [max_n_pairs(group) for group in groups]
    draws = bootstrap_resamples(len(groups))
    precisions = [_mean_ap(_pooled([matches[row] for row in draw])) for draw in draws]
    errors = [count_error(np.concatenate([max_ns[row] for row in draw])).error for draw in draws]
    return percentile_interval(precisions), percentile_interval(errors)


def _pooled(frames: list[list[Matches]]) -> list[Matches]:
    return [Matches.joined(list(one_class)) for one_class in zip(*frames, strict=True)]


def _mean_ap(by_class: list[Matches], step: int = 0) -> float:
    return _mean(matches.average_precision(step) for matches in by_class)


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return float(np.mean(known)) if known else math.nan
