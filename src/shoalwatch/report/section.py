"""One deployment's part of the report: its counts, with the frames that prove them."""

import hashlib
from collections.abc import Iterator, Mapping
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
from shoalwatch.report.annotated import annotated, picture_path, tag, with_review
from shoalwatch.report.charts import activity_chart, counts_chart
from shoalwatch.report.pages import fragment, inline
from shoalwatch.results.layout import MAXN_FRAMES

LARGE_PX, SMALL_PX, WINDOW_PX, QUALITY = 960, 560, 240, 70
GALLERY_TRACKS, CHARTED_TAXA = 24, 5


@dataclass(frozen=True)
class Panel:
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


def draw_frames(measurements: Measurements, folder: Path, drawn: Mapping[str, str]) -> dict[str, str]:
    """Write the MaxN frames that differ from those `drawn` before. Gives a checksum for each file's name."""
    analysis, review, checksums = measurements.analysis, measurements.analysis.review, {}
    for sample, path in _frame_files(measurements, folder).items():
        rows = np.flatnonzero(analysis.tracked.samples == sample)
        here, picture = analysis.tracked[rows], analysis.pictures[sample]
        content = (
            np.c_[here.counted, here.detections.boxes].tolist(),
            [tag(analysis, row) for row in rows.tolist()],
            review and (review.ignored, review.marks["rejected"][rows].tolist()),
            measurements.line,
        )
        checksums[path.name] = hashlib.sha256(repr(content).encode() + picture).hexdigest()
        if drawn.get(path.name) != checksums[path.name] or not path.exists():
            image = with_review(from_jpeg(picture), analysis, sample, measurements.line)
            with atomic_write(path) as unfinished:
                unfinished.write_bytes(to_jpeg(annotated(image, analysis, sample)))
    for name in drawn.keys() - checksums.keys():
        (folder / MAXN_FRAMES / name).unlink(missing_ok=True)
    return checksums


def make_panels(measurements: Measurements, folder: Path, detailed: bool) -> list[Panel]:
    """The most abundant first."""
    analysis, paths = measurements.analysis, _frame_files(measurements, folder)
    pairs = zip(measurements.summary, measurements.abundance.values(), strict=False)
    ranked = sorted(pairs, key=lambda pair: (not pair[1].max_n, pair[0].unnamed, -pair[1].max_n))
    shown, panels = [pair for pair in ranked if pair[1].max_n] or ranked[:1], list[Panel]()
    for row, seen in shown:
        sample, picture = seen.max_n_sample if seen.max_n else min(measurements.samples_shown), None
        if sample in paths and (detailed or not panels):
            size = LARGE_PX if detailed and len(shown) == 1 else SMALL_PX
            image = downscale(from_jpeg(analysis.pictures[sample]), LARGE_PX)
            image = annotated(
                with_review(image, analysis, sample, measurements.line), analysis, sample, seen.label
            )
            picture = inline(to_jpeg(downscale(image, size), QUALITY))
        link = quote(f"{MAXN_FRAMES}/{paths[sample].name}") if sample in paths else None
        panels.append(Panel(row, seen.counts, analysis.samples["file_time_s"][sample], link, picture))
    return panels


def section(measurements: Measurements, panels: list[Panel], totals: ReviewTotals, detailed: bool) -> str:
    """One that is not `detailed` has one picture, so that a long campaign's page can still be sent."""
    analysis, activity = measurements.analysis, measurements.activity
    charted = panels[:CHARTED_TAXA] if len(analysis.samples) > 1 and panels[0].row.max_n else []
    behaviours = list(dict.fromkeys(event.behaviour for event in analysis.events))
    moves = (detailed or behaviours) and (~np.isnan(activity["activity"])).sum() > 1
    return fragment(
        "deployment.html",
        measurements=measurements,
        panels=panels,
        totals=totals,
        detailed=detailed,
        charted=len(charted),
        counts_chart=counts_chart(analysis, {each.row.taxon: each.counts for each in charted})
        if charted
        else None,
        behaviours=behaviours,
        activity_chart=activity_chart(analysis, activity, behaviours) if moves else None,
        window_pictures=[
            each._replace(jpeg=to_jpeg(downscale(from_jpeg(each.jpeg), WINDOW_PX), QUALITY))
            for each in analysis.window_pictures
        ],
        gallery=list(_gallery(analysis)) if detailed else [],
    )


def _frame_files(measurements: Measurements, folder: Path) -> dict[int, Path]:
    samples = sorted(measurements.samples_shown & measurements.analysis.pictures.keys())
    return {sample: picture_path(folder, MAXN_FRAMES, measurements.analysis, sample) for sample in samples}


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
