"""`report.html`: the counts, with the frames that prove them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

from shoalwatch.core.analysis import Analysis, Problem, RunSettings
from shoalwatch.core.files import atomic_write
from shoalwatch.imaging.drawing import from_jpeg, to_jpeg
from shoalwatch.measures.deployment import Measurements
from shoalwatch.measures.summary import SummaryRow, rows_to_show
from shoalwatch.report.annotated import annotated, picture_path
from shoalwatch.report.campaign import campaign
from shoalwatch.report.pages import fragment, inline, write_page
from shoalwatch.report.timeline import HEIGHT, WIDTH, ActivityChart, Timeline, activity_chart, timeline
from shoalwatch.results.layout import MAXN_FRAMES, REPORT

INLINE_DEPLOYMENTS = 150
"""Later deployments link to their frames and have no gallery, so that the page stays small enough to open."""
GALLERY_TRACKS = 48


@dataclass(frozen=True)
class Panel:
    """One taxon in one deployment."""

    row: SummaryRow
    picture: str | None
    file_time_s: float
    chart: Timeline | None


@dataclass(frozen=True)
class Thumbnail:
    track: int
    taxon: str
    first_s: float
    seen_s: float
    picture: str


@dataclass(frozen=True)
class Section:
    analysis: Analysis
    panels: list[Panel]
    gallery: list[Thumbnail]
    activity: ActivityChart | None
    inlined: bool


class SurveyReport:
    """Each deployment's section is written as it comes, so that its detections need not be kept."""

    def __init__(self, settings: RunSettings, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self._sections: dict[str, Markup] = {}

    def draw(self, measurements: Measurements) -> None:
        """Write a deployment's MaxN frames, before it is added. Several threads may call it."""
        for sample, path in _frame_files(measurements, self._folder).items():
            if not path.exists():
                image = annotated(
                    from_jpeg(measurements.analysis.pictures[sample]), measurements.analysis, sample
                )
                with atomic_write(path) as unfinished:
                    unfinished.write_bytes(to_jpeg(image))

    def add(self, measurements: Measurements) -> None:
        place = len(self._sections)
        section = _section(measurements, self._folder, place < INLINE_DEPLOYMENTS)
        html = fragment(
            "deployment.html",
            section=section,
            measurements=measurements,
            place=place,
            width=WIDTH,
            height=HEIGHT,
        )
        self._sections[measurements.analysis.deployment.name] = html

    def write(self, summary: list[SummaryRow], problems: list[Problem]) -> None:
        write_page(
            "survey.html",
            self._folder / REPORT,
            settings=self._settings,
            summary=rows_to_show(summary),
            problems=problems,
            places={name: place for place, name in enumerate(self._sections)},
            analysed_s=sum({row.deployment: row.analysed_s or 0 for row in summary}.values()),
            highest=max(row.max_n or 0 for row in summary),
            campaign=campaign(summary),
            confirmed=sum(row.confirmed for row in summary),
            counted=sum(bool(row.max_n) for row in summary),
            sections=self._sections.values(),
        )


def _frame_files(measurements: Measurements, folder: Path) -> dict[int, Path]:
    samples = sorted(measurements.samples_shown & measurements.analysis.pictures.keys())
    return {sample: picture_path(folder, MAXN_FRAMES, measurements.analysis, sample) for sample in samples}


def _section(measurements: Measurements, folder: Path, inlined: bool) -> Section:
    analysis = measurements.analysis
    pictures = {
        sample: inline(path.read_bytes()) if inlined else quote(f"{MAXN_FRAMES}/{path.name}")
        for sample, path in _frame_files(measurements, folder).items()
    }
    pairs = list(zip(measurements.summary, measurements.abundance.values(), strict=False))
    panels = [
        Panel(
            row,
            pictures.get(seen.max_n_sample) if seen.max_n else next(iter(pictures.values()), None),
            analysis.samples["file_time_s"][seen.max_n_sample],
            timeline(analysis, seen) if len(analysis.samples) > 1 else None,
        )
        for row, seen in [pair for pair in pairs if pair[1].max_n] or pairs[:1]
    ]
    return Section(
        analysis,
        panels,
        list(_gallery(analysis)) if inlined else [],
        activity_chart(analysis, measurements.activity),
        inlined,
    )


def _gallery(analysis: Analysis) -> Iterator[Thumbnail]:
    """The longest tracks, in order of arrival."""
    fish = analysis.tracked[analysis.tracked.counted]
    times = analysis.samples["time_s"][fish.samples] - analysis.deployment.start_s
    tracks, firsts, lengths = np.unique(fish.tracks, return_index=True, return_counts=True)
    for row in np.sort(np.argsort(-lengths, kind="stable")[:GALLERY_TRACKS]):
        if jpeg := analysis.thumbnails.get(tracks[row]):
            own, taxon = (
                times[fish.tracks == tracks[row]],
                analysis.taxa[fish.detections.classes[firsts[row]]],
            )
            yield Thumbnail(tracks[row], taxon, own[0], own[-1] - own[0], inline(jpeg))
