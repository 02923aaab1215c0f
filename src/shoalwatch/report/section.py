"""One deployment's part of the report: its counts, with the frames that prove them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.files import atomic_write
from shoalwatch.core.review import NameSource
from shoalwatch.imaging.drawing import downscale, from_jpeg, to_jpeg
from shoalwatch.measures.deployment import Measurements
from shoalwatch.measures.provenance import name_sources
from shoalwatch.measures.review_totals import ReviewTotals
from shoalwatch.measures.summary import SummaryRow
from shoalwatch.report.annotated import annotated, picture_path, with_review
from shoalwatch.report.charts import activity_chart, counts_chart
from shoalwatch.report.pages import fragment, inline
from shoalwatch.results.layout import MAXN_FRAMES

PICTURE_PX, BRIEF_PICTURE_PX, QUALITY = 800, 480, 72
GALLERY_TRACKS, CHARTED_TAXA = 24, 4


@dataclass(frozen=True)
class Finding:
    """One taxon that was seen; or, where none was, the scene."""

    row: SummaryRow
    counts: np.ndarray
    file_time_s: float
    link: str | None
    """To its frame at full size."""
    picture: str | None


@dataclass(frozen=True)
class Thumbnail:
    track: int
    taxon: str
    suggested: bool
    first_s: float
    seen_s: float
    picture: str


def draw_frames(measurements: Measurements, folder: Path, detailed: bool) -> tuple[list[Finding], list[str]]:
    """Write a deployment's MaxN frames. Gives its findings, the fullest first, and the files' names."""
    analysis, small, paths = measurements.analysis, {}, {}
    for sample in sorted(measurements.samples_shown & analysis.pictures.keys()):
        image = from_jpeg(analysis.pictures[sample])
        small[sample] = downscale(image, PICTURE_PX if detailed else BRIEF_PICTURE_PX)
        paths[sample] = picture_path(folder, MAXN_FRAMES, analysis, sample)
        with atomic_write(paths[sample]) as unfinished:
            image = with_review(image, analysis, sample, measurements.line)
            unfinished.write_bytes(to_jpeg(annotated(image, analysis, sample)))
    pairs = zip(measurements.summary, measurements.abundance.values(), strict=False)
    ranked = sorted(pairs, key=lambda pair: (not pair[1].max_n, pair[0].unnamed, -pair[1].max_n))
    findings: list[Finding] = []
    for row, seen in [pair for pair in ranked if pair[1].max_n] or ranked[:1]:
        sample, picture = seen.max_n_sample if seen.max_n else min(measurements.samples_shown), None
        if sample in small and (detailed or not findings):
            image = with_review(small[sample], analysis, sample, measurements.line)
            picture = inline(to_jpeg(annotated(image, analysis, sample, seen.label), QUALITY))
        link = quote(f"{MAXN_FRAMES}/{paths[sample].name}") if sample in paths else None
        findings.append(Finding(row, seen.counts, analysis.samples["file_time_s"][sample], link, picture))
    return findings, [path.name for path in paths.values()]


def section(measurements: Measurements, findings: list[Finding], totals: ReviewTotals, detailed: bool) -> str:
    """One that is not `detailed` has one picture, so that a long campaign's page can still be sent."""
    analysis, activity = measurements.analysis, measurements.activity
    charted = findings[:CHARTED_TAXA] if len(analysis.samples) > 1 and findings[0].row.max_n else []
    behaviours = list(dict.fromkeys(event.behaviour for event in analysis.events))
    moves = (detailed or behaviours) and (~np.isnan(activity["activity"])).sum() > 1
    return fragment(
        "deployment.html",
        measurements=measurements,
        findings=findings,
        totals=totals,
        detailed=detailed,
        charted=[finding.row.taxon for finding in charted],
        counts_chart=counts_chart(analysis, [finding.counts for finding in charted]) if charted else None,
        behaviours=behaviours,
        activity_chart=activity_chart(analysis, activity, behaviours) if moves else None,
        gallery=list(_gallery(analysis)) if detailed else [],
    )


def _gallery(analysis: Analysis) -> Iterator[Thumbnail]:
    """The longest tracks, in order of arrival."""
    fish = analysis.tracked[analysis.tracked.counted]
    suggested = name_sources(analysis)[analysis.tracked.counted] == NameSource.SUGGESTION
    times = analysis.samples["time_s"][fish.samples] - analysis.deployment.start_s
    tracks, firsts, lengths = np.unique(fish.tracks, return_index=True, return_counts=True)
    for row in np.sort(np.argsort(-lengths, kind="stable")[:GALLERY_TRACKS]):
        if jpeg := analysis.thumbnails.get(tracks[row]):
            own, label = times[fish.tracks == tracks[row]], fish.detections.classes[firsts[row]]
            yield Thumbnail(
                track=tracks[row],
                taxon=analysis.taxa[label],
                suggested=suggested[firsts[row]],
                first_s=own[0],
                seen_s=own[-1] - own[0],
                picture=inline(jpeg),
            )
