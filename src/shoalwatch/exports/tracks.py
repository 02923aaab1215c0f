"""The counted fish as tables of tracks: VIAME CSV and MOT."""

import csv
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from shoalwatch.core.detections import box_sizes
from shoalwatch.core.errors import InputError
from shoalwatch.exports.frames import SampledFile, rounded, sampled_files
from shoalwatch.exports.request import ExportRequest
from shoalwatch.results.table_files import as_text
from shoalwatch.video.reader import VideoReader
from shoalwatch.video.stills import is_still

VIAME_TITLES = "# track,image or time,frame,left,top,right,bottom,score,length,class,score"


def write_viame(request: ExportRequest, folder: Path) -> None:
    """A table for each video, numbered at its own rate, which the header gives; and one for all stills."""
    stills, images, numbers = [], 0, dict[tuple[str, object], int]()
    for file in sampled_files(request):
        name = file.analysis.deployment.name
        if is_still(file.part.path):
            for track, *rest in _viame_rows(file, file.rows[0], file.part.name, images):
                stills.append([numbers.setdefault((name, track), len(numbers) + 1), *rest])
            images += 1
            continue
        try:
            fps, times_s = _playing_times(file)
        except InputError as error:
            request.leave_out(
                name, f"a time-lapse's rate of play is read from its file: {error}", file.part.name
            )
            continue
        lines = (
            line
            for row, time_s in zip(file.rows, times_s, strict=True)
            for line in _viame_rows(
                file, row, f"{datetime.min + timedelta(seconds=time_s):%H:%M:%S.%f}", round(time_s * fps)
            )
        )
        _write_viame(folder / f"{file.stem}.csv", [f"fps: {fps:.8g}"], lines)
    if images:
        _write_viame(folder / "all stills.csv", [], stills)


def _playing_times(file: SampledFile) -> tuple[float, list[float]]:
    """The rate and the samples' times in a player, which knows nothing of a time-lapse's interval."""
    samples = file.analysis.samples[file.rows]
    if not file.part.frame_interval_s:
        return file.fps, samples["file_time_s"].tolist()
    with VideoReader(file.part.path) as video:
        return video.fps, (samples["frame"] / video.fps).tolist()


def _viame_rows(file: SampledFile, row: int, where: str, frame: int) -> Iterator[list[object]]:
    for track, box, score, taxon, outline in file.instances(row):
        polygon = [" ".join(map(str, ["(poly)", *rounded(outline)]))] if len(outline) else []
        yield [track, as_text(where), frame, *rounded(box), score, -1, as_text(taxon), score, *polygon]


def _write_viame(path: Path, metadata: list[str], lines: Iterable[list[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as table:
        writer = csv.writer(table)
        writer.writerows([VIAME_TITLES.split(","), ["# metadata", *metadata, 'exported_by: "shoalwatch"']])
        writer.writerows(lines)


def write_mot(request: ExportRequest, folder: Path) -> None:
    """A tracker's results, with frames and pixels counted from 1. The format has no place for species."""
    for file in sampled_files(request):
        with (folder / f"{file.stem}.txt").open("w", encoding="utf-8", newline="") as table:
            for row in file.rows:
                frame = file.analysis.samples["frame"][row] + 1
                for fish in file.instances(row):
                    box = rounded([*fish.box[:2] + 1, *box_sizes(fish.box)])
                    table.write(",".join(map(str, [frame, fish.track, *box, fish.score, -1, -1, -1])) + "\n")
