"""A deployment and its frames, as the page shows them. `page/types.js` has the same shapes."""

from typing import Any

import numpy as np

from shoalwatch.app.campaign import DeploymentCounts
from shoalwatch.app.session import DeploymentReview
from shoalwatch.core.review import NameSource
from shoalwatch.measures.crossings import frame_size
from shoalwatch.results.corrections import Corrections

Json = dict[str, Any]

GRAPH_BINS = 600


def name_source(value: int) -> str:
    return NameSource(value).name.lower()


def deployment_view(review: DeploymentReview, taxon: str | None) -> Json:
    corrections, analysis, settings = review.corrections, review.analysis, review.record.settings
    annotations, counts, span = corrections.annotations, DeploymentCounts.of(corrections), _span(review)
    queued = {each.taxon for each in counts.queue}
    peaks = [
        {
            "taxon": peak.taxon,
            "count": peak.max_n,
            "sample": peak.sample,
            "time": float(corrections.times[peak.sample]),
            "confirmed": peak.confirmed,
            "verified": peak.verified,
            "named_by": name_source(peak.named_by),
            "queued": peak.taxon in queued,
        }
        for peak in corrections.peaks()
    ]
    return {
        "name": review.name,
        "version": review.version,
        "status": analysis.status,
        "samples": len(corrections.times),
        "span": span,
        "problems": [str(problem) for problem in analysis.problems],
        "gaps": [
            {"start_s": each.start_s, "end_s": each.end_s, "cause": each.cause}
            for each in analysis.problems
            if each.start_s is not None
        ],
        "peaks": sorted(peaks, key=lambda peak: not peak["queued"]),
        "confirmed_empty": counts.confirmed_empty,
        "graph": _graph(corrections, span, taxon),
        "intervals": [interval._asdict() for interval in annotations.intervals],
        "line": line_view(review),
        "camera_clips": _camera_clips(review),
        "paired": bool(analysis.deployment.right_parts),
        "scale": annotations.pixels_per_cm or settings.pixels_per_cm,
        "own_scale": annotations.pixels_per_cm is not None,
        "ignored": annotations.ignored,
        "window": annotations.window,
    }


def frame_view(review: DeploymentReview, sample: int) -> Json:
    corrections, own = review.corrections, review.analysis.samples[review.checked_sample(sample)]
    lengths = {corrections["track"][row]: length for row, length in corrections.annotations.lengths}
    rows, later = shown_rows(corrections, sample), corrections.times[sample + 1 : sample + 2]
    fish = [
        {
            "track": int(corrections["track"][row]),
            "box": corrections["box"][row].tolist(),
            "taxon": corrections.taxa[label],
            "named_by": name_source(source),
            "length_px": lengths.get(corrections["track"][row]),
            "has_thumbnail": bool(pictured),
        }
        for row, label, source, pictured in zip(
            rows,
            corrections.labels(rows),
            corrections.name_sources(rows),
            keeps_thumbnail(corrections, rows),
            strict=True,
        )
    ]
    return {
        "version": review.version,
        "sample": sample,
        "time": float(corrections.times[sample]),
        "end_time": float(later[0]) if len(later) else _span(review)[1],
        "file": review.analysis.deployment.parts[own["part"]].name,
        "frame": int(own["frame"]),
        "size": [int(own["width"]), int(own["height"])],
        "fish": fish,
        "confirmed": sample in corrections.confirmed_frames(),
        "crowded": bool(own["crowded"]),
        "in_window": corrections.window.start <= sample < corrections.window.stop,
    }


def line_view(review: DeploymentReview) -> Json | None:
    if not (line := review.line()):
        return None
    shared = "camera" if review.session.lines().is_drawn(review.name) else "folder"
    return {
        "ends": line.pixels(frame_size(review.analysis.samples)).ravel().tolist(),
        "upstream": line.upstream,
        "drawn_for": "clip" if review.corrections.annotations.line else shared,
    }


def shown_rows(corrections: Corrections, sample: int) -> np.ndarray:
    """The fish that count in a frame, from left to right."""
    rows = corrections.rows_at(sample)
    rows = rows[corrections.counted(rows)]
    return rows[np.argsort(corrections["box"][rows, 0], kind="stable")]


def keeps_thumbnail(corrections: Corrections, rows: np.ndarray) -> np.ndarray:
    """Whether the stored thumbnail shows each box's track. After a split, it may show the other fish."""
    detected = corrections.base.tracked.tracks
    parted = detected[detected != corrections["track"][: len(detected)]]
    return ~np.isin(corrections["track"][rows], parted) & (
        corrections["track"][rows] <= detected.max(initial=0)
    )


def _span(review: DeploymentReview) -> tuple[float, float]:
    """From the first to the last moment that was analysed, or should have been."""
    times, start_s = review.corrections.times, review.analysis.deployment.start_s
    ends = [
        *times[-1:] + 1 / (review.record.settings.rate or 30),
        *(end_s for _, end_s in review.analysis.gaps),
    ]
    return start_s, float(max(ends, default=start_s))


def _camera_clips(review: DeploymentReview) -> int:
    camera = review.session.timeline().camera
    return [*map(camera, review.record.statuses())].count(camera(review.name))


def _graph(corrections: Corrections, span: tuple[float, float], taxon: str | None) -> Json:
    """For equal steps of time: the most fish, the most of the taxon, and the frame that shows those."""
    times, rows = corrections.times, np.flatnonzero(corrections.counted())
    if not len(times):
        return {"all": [], "chosen": [], "samples": []}
    samples = corrections["sample"][rows]
    totals = chosen = np.bincount(samples, minlength=len(times))
    if taxon is not None:
        wanted = np.array([each == taxon for each in corrections.taxa])[corrections.labels(rows)]
        chosen = np.bincount(samples[wanted], minlength=len(times))
    edges = np.linspace(*span, GRAPH_BINS, endpoint=False)
    firsts = (np.searchsorted(times, edges + 1e-6) - 1).clip(0)
    # The fullest frame wins, and the earliest of those: both are packed into one number.
    ranks = (chosen * (totals.max() + 1) + totals) * len(times) + np.arange(len(times))[::-1]
    best = len(times) - 1 - np.maximum.reduceat(ranks, firsts) % len(times)
    return {
        "all": np.maximum.reduceat(totals, firsts).tolist(),
        "chosen": chosen[best].tolist(),
        "samples": best.tolist(),
    }
