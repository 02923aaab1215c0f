"""MaxN points and stereo lengths, as the tables that EventMeasure's database output holds."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shoalwatch.core.analysis import Analysis, Part
from shoalwatch.core.detections import centres
from shoalwatch.core.lengths import FishLength, View
from shoalwatch.exports.request import ExportRequest
from shoalwatch.exports.samples import Sample, campaign_prefix, make_sample, usable_lengths
from shoalwatch.exports.taxonomy import Lineage
from shoalwatch.measures.abundance import by_taxon
from shoalwatch.measures.lengths import measure_views
from shoalwatch.results.table_files import escaped

PERIOD = 1
"""A deployment's window is its only period."""
_TIME = "Time Period PeriodTime"
_TAXON = "Family Genus Species Code Number Stage Activity Comment Attribute9 Attribute10"
COLUMNS = {
    "Points": f"OpCode PointIndex Filename Frame {_TIME} ImageCol ImageRow RectWidth RectHeight {_TAXON}",
    "Lengths": f"OpCode ImagePtPair FilenameLeft FrameLeft FilenameRight FrameRight {_TIME} Length Precision "
    f"RMS Range Direction HorzDir VertDir MidX MidY MidZ {_TAXON}",
    "ImagePtPair": "OpCode ImagePtPair Index Lx Ly Rx Ry",
    "Period": "OpCode PeriodIndex Period FilenameStart FrameStart TimeStart "
    "FilenameEnd FrameEnd TimeEnd HasEnd",
}

Row = dict[str, object]


def write_eventmeasure(request: ExportRequest, folder: Path) -> None:
    samples, tables = [], {name: list[Row]() for name in COLUMNS}
    for analysis in request.analyses():
        if not len(analysis.samples):
            request.leave_out(analysis.deployment.name, "none of its window was observed")
            continue
        samples.append(sample := make_sample(request, analysis, []))
        if sample.fault:
            request.listener.say(
                f"{sample.deployment.name} is written, but is no valid sample: {sample.fault}."
            )
        rows = [
            ("Period", _period(analysis)),
            *_points(analysis, sample),
            *_lengths(request, analysis, sample),
        ]
        for name, row in rows:
            tables[name].append({"OpCode": sample.deployment.name} | row)
    for name, own in tables.items():
        header = COLUMNS[name].split()
        path = folder / f"{campaign_prefix(request, samples)}_{name}.txt"
        with path.open("w", encoding="utf-8", newline="") as file:
            cells = ([_formatted(row.get(column)) for column in header] for row in own)
            csv.writer(file, "excel-tab").writerows([header, *escaped(cells)])


def _period(analysis: Analysis) -> Row:
    start_s, (first, last) = analysis.deployment.start_s, analysis.samples[[0, -1]]
    return {
        "PeriodIndex": 0,
        "Period": PERIOD,
        **_frame(analysis, first, "Start"),
        "TimeStart": start_s / 60,
        **_frame(analysis, last, "End"),
        "TimeEnd": (start_s + analysis.window_s) / 60,
        "HasEnd": 1,
    }


def _points(analysis: Analysis, sample: Sample) -> Iterator[tuple[str, Row]]:
    """A point on each fish of each MaxN frame, so that the fullest frame of the table is the MaxN."""
    abundance, index = by_taxon(analysis), 0
    for lineage, summary in sample.present.items():
        seen = abundance[summary.taxon]
        frame, fish = analysis.samples[seen.max_n_sample], analysis.tracked.at(seen.max_n_sample)
        comment = "confirmed by a person" if summary.confirmed else "automatic, not confirmed"
        for x, y in centres(fish.detections.boxes[fish.counted & (fish.detections.classes == seen.label)]):
            place = {"PointIndex": index, "ImageCol": x, "ImageRow": y, "RectWidth": 0.0, "RectHeight": 0.0}
            time = _time(analysis, frame["time_s"])
            yield "Points", place | _frame(analysis, frame) | time | _taxon(lineage, comment)
            index += 1


def _lengths(request: ExportRequest, analysis: Analysis, sample: Sample) -> Iterator[tuple[str, Row]]:
    by_track, deployment = {fish.track: fish for fish in analysis.lengths}, analysis.deployment
    usable = usable_lengths(request, sample)
    if single := sum(not row.is_stereo for _, row in usable):
        request.listener.say(
            f"{deployment.name}: {single} one-camera length(s) have no place in these tables."
        )
    for pair, (lineage, row) in enumerate(each for each in usable if each[1].is_stereo):
        fish = by_track[row.track]
        assert fish.left and fish.right
        comment = "confirmed by a person" if row.by_person else "automatic, not confirmed"
        frames = _view(deployment.parts, fish.left, "Left") | _view(
            deployment.right_parts, fish.right, "Right"
        )
        cells = (
            frames | _time(analysis, fish.left.time_s) | _geometry(analysis, fish) | _taxon(lineage, comment)
        )
        yield "Lengths", {"ImagePtPair": pair} | cells
        for index, (left, right) in enumerate(zip(fish.left.ends, fish.right.ends, strict=True)):
            pixels = dict(zip(("Lx", "Ly", "Rx", "Ry"), map(float, (*left, *right)), strict=True))
            yield "ImagePtPair", {"ImagePtPair": pair, "Index": index, **pixels}


def _geometry(analysis: Analysis, fish: FishLength) -> Row:
    """`Direction` is the fish's angle from straight ahead. The other two angles are of its body."""
    assert fish.left and fish.right
    measurement = measure_views(analysis.deployment, fish.left, fish.right)
    (x, y, z), (across, up, away) = measurement.midpoint_mm, np.abs(np.subtract(*measurement.points_mm))
    return {
        "Length": measurement.length_mm,
        "Precision": measurement.precision_mm,
        "RMS": measurement.rms_mm,
        "Range": measurement.range_mm,
        "Direction": np.degrees(np.arctan2(np.hypot(x, y), -z)),
        "HorzDir": np.degrees(np.arctan2(away, across)),
        "VertDir": np.degrees(np.arctan2(up, np.hypot(across, away))),
        "MidX": x,
        "MidY": y,
        "MidZ": z,
    }


def _frame(analysis: Analysis, sample: np.void, suffix: str = "") -> Row:
    part = analysis.deployment.parts[sample["part"]]
    return {f"Filename{suffix}": Path(part.name).name, f"Frame{suffix}": int(sample["frame"])}


def _view(parts: list[Part], view: View, suffix: str) -> Row:
    names = (Path(part.name).name for part in parts if part.fingerprint == view.footage)
    return {f"Filename{suffix}": next(names, ""), f"Frame{suffix}": view.frame}


def _time(analysis: Analysis, time_s: float) -> Row:
    """In decimal minutes."""
    return {"Time": time_s / 60, "Period": PERIOD, "PeriodTime": (time_s - analysis.deployment.start_s) / 60}


def _taxon(lineage: Lineage, comment: str) -> Row:
    family, genus, species = lineage.archive_names
    return {
        "Family": family,
        "Genus": genus,
        "Species": species,
        "Code": lineage.code or lineage.aphia_id,
        "Number": 1,
        "Comment": comment,
    }


def _formatted(cell: object) -> object:
    return f"{cell:.5f}" if isinstance(cell, float) else cell
