"""One deployment's analysis as rows of the record's tables, and back."""

import json
import os
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shoalwatch.core.analysis import (
    FLOW,
    SAMPLE,
    Analysis,
    Deployment,
    Event,
    FileSpan,
    Part,
    Problem,
    RequestedWindow,
    RunSettings,
    Soak,
    SpeciesPrediction,
    TrackedDetections,
    WindowPicture,
)
from shoalwatch.core.detections import Detections, ragged

BATCH_ROWS = 5000
_PART_COLUMNS = "path, name, fingerprint, size, head, frame_interval_s, start_time, time_source"
_DEPLOYMENT_COLUMNS = """name, start_s, duration_s, metadata, from_sheet, rig, window_moved,
    requested_start_s, requested_duration_s, touchdown_s, haul_s"""


@dataclass(frozen=True)
class DeploymentRows:
    """The rows that belong to one deployment. The caller holds the transaction."""

    database: sqlite3.Connection
    key: int

    def select(self, columns: str, table: str, order: str = "rowid") -> sqlite3.Cursor:
        query = f"SELECT {columns} FROM {table} WHERE deployment = ? ORDER BY {order}"
        return self.database.execute(query, [self.key])

    def insert(self, table: str, rows: Iterable[tuple[Any, ...]], columns: str = "") -> None:
        """The rows have every column but the deployment's, unless `columns` names some."""
        if full := [(self.key, *row) for row in rows]:
            target = f"{table} (deployment, {columns})" if columns else table
            self.database.executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(full[0]))})", full)

    def write_analysis(self, analysis: Analysis) -> None:
        spans = {span.part: span[1:] for span in analysis.file_spans}
        files = (
            (number, *_part_row(part), *spans.get(number, (None, None)))
            for number, part in enumerate(analysis.deployment.parts)
        )
        self.insert("files", files, f"part, {_PART_COLUMNS}, offset_s, length_s")
        self.write_right_parts(analysis.deployment.right_parts)
        self.insert("window_pictures", analysis.window_pictures)
        self.insert("samples", ((row, *sample) for row, sample in enumerate(analysis.samples.tolist())))
        self.write_detections(analysis.tracked)
        self.insert("problems", (astuple(problem)[1:] for problem in analysis.problems))
        self.insert("flows", [(analysis.flows.view(float).astype("<f4").tobytes(),)])
        self.insert("events", (event[:5] for event in analysis.events))
        self.insert("pictures", analysis.pictures.items())
        self.insert("portraits", analysis.thumbnails.items())
        self.write_names(analysis.names)

    def write_detections(self, tracked: TrackedDetections) -> None:
        for start in range(0, len(tracked), BATCH_ROWS):
            batch = tracked[start : start + BATCH_ROWS]
            found = batch.detections
            columns = batch.samples, batch.tracks, *found.boxes.T, found.scores, found.classes, batch.counted
            self.insert("detections", zip(*(column.tolist() for column in columns), strict=True))
        if (outlines := tracked.detections.outlines) is not None:
            blobs = (outline.astype("<f4").tobytes() for outline in outlines)
            self.insert(
                "outlines", zip(tracked.samples.tolist(), tracked.tracks.tolist(), blobs, strict=True)
            )

    def write_names(self, names: dict[int, SpeciesPrediction]) -> None:
        self.insert("names", ((track, *name) for track, name in names.items()))

    def write_parts(self, parts: list[Part]) -> None:
        """The same files, which may have moved or have other names."""
        earlier = (name for (name,) in self.select("name", "files", "part"))
        names = dict(zip(earlier, (part.name for part in parts), strict=True))
        problems = [(names.get(file, file), row) for file, row in self.select("file, rowid", "problems")]
        self.database.executemany("UPDATE problems SET file = ? WHERE rowid = ?", problems)
        marks = ", ".join("?" for _ in _PART_COLUMNS.split(","))
        self.database.executemany(
            f"UPDATE files SET ({_PART_COLUMNS}) = ({marks}) WHERE deployment = ? AND part = ?",
            ((*_part_row(part), self.key, number) for number, part in enumerate(parts)),
        )

    def write_right_parts(self, parts: list[Part]) -> None:
        self.database.execute("DELETE FROM right_files WHERE deployment = ?", [self.key])
        self.insert("right_files", ((number, *_part_row(part)) for number, part in enumerate(parts)))

    def read_deployment(self) -> Deployment:
        query = f"SELECT {_DEPLOYMENT_COLUMNS} FROM deployments WHERE id = ?"
        row = self.database.execute(query, [self.key]).fetchone()
        name, start_s, duration_s, metadata, from_sheet, rig, window_moved, *times = row
        return Deployment(
            name=name,
            parts=self._read_parts("files"),
            start_s=start_s,
            duration_s=duration_s,
            metadata=json.loads(metadata),
            from_sheet=bool(from_sheet),
            right_parts=self._read_parts("right_files"),
            rig=json.loads(rig),
            requested=RequestedWindow(*times[:2]),
            soak=Soak(*times[2:]),
            window_moved=bool(window_moved),
        )

    def read_analysis(self, settings: RunSettings, thumbnails: bool) -> Analysis:
        query = "SELECT status, analysed_s, damaged FROM deployments WHERE id = ?"
        status, analysed_s, damaged = self.database.execute(query, [self.key]).fetchone()
        deployment = self.read_deployment()
        problems = self.select("file, cause, start_s, end_s", "problems")
        names = self.select("track, taxon, score, best_guess", "names", "track")
        flows = b"".join(blob for (blob,) in self.select("measures", "flows"))
        return Analysis(
            deployment=deployment,
            status=status,
            analysed_s=analysed_s,
            taxa=settings.taxa,
            samples=np.fromiter(self.select(", ".join(SAMPLE.names or ()), "samples", "sample"), SAMPLE),
            tracked=self._read_detections(),
            problems=[Problem(deployment.name, *row) for row in problems],
            pictures=dict(self.select("sample, jpeg", "pictures", "sample")),
            thumbnails=self.read_thumbnails() if thumbnails else {},
            names={track: SpeciesPrediction(*rest) for track, *rest in names},
            flows=np.frombuffer(flows, "<f4").astype(float).view(FLOW),
            events=[Event(*row) for row in self.select("start_s, end_s, behaviour, score, jpeg", "events")],
            skimmed=settings.skim and analysed_s > 0,
            damaged=bool(damaged),
            file_spans=self.read_file_spans(),
            window_pictures=self.read_window_pictures(),
        )

    def read_window_pictures(self) -> list[WindowPicture]:
        return [WindowPicture(*row) for row in self.select("time_s, caption, jpeg", "window_pictures")]

    def read_thumbnails(self) -> dict[int, bytes]:
        return dict(self.select("track, jpeg", "portraits", "track"))

    def read_file_spans(self) -> list[FileSpan]:
        rows = self.select("part, offset_s, length_s", "files", "part")
        return [FileSpan(*row) for row in rows if row[1] is not None]

    def _read_parts(self, table: str) -> list[Part]:
        rows = self.select(_PART_COLUMNS, table, "part")
        return [Part(Path(os.fsdecode(path)), *rest) for path, *rest in rows]

    def _read_detections(self) -> TrackedDetections:
        columns = 'sample, track, taxon, counted, score, "left", top, "right", bottom'
        rows = np.fromiter(self.select(columns, "detections", "sample, track"), np.dtype((float, 9)))
        sample, track, taxon, counted = rows[:, :4].T.astype(int, order="C")
        blobs = self.select("points", "outlines", "sample, track")
        outlines = [np.frombuffer(blob, "<f4").reshape(-1, 2) for (blob,) in blobs]
        detections = Detections(rows[:, 5:], rows[:, 4], taxon, ragged(outlines) if outlines else None)
        return TrackedDetections(detections, sample, track, counted > 0)


def description_row(deployment: Deployment) -> dict[str, Any]:
    """The columns of a deployment on which its counts do not depend."""
    return {
        "metadata": json.dumps(deployment.metadata),
        "from_sheet": deployment.from_sheet,
        "rig": json.dumps(deployment.rig),
    }


def window_row(deployment: Deployment) -> dict[str, Any]:
    return {
        "start_s": deployment.start_s,
        "duration_s": deployment.duration_s,
        "requested_start_s": deployment.requested.start_s,
        "requested_duration_s": deployment.requested.duration_s,
        "touchdown_s": deployment.soak.touchdown_s,
        "haul_s": deployment.soak.haul_s,
        "window_moved": deployment.window_moved,
    }


def _part_row(part: Part) -> tuple[Any, ...]:
    path, *rest = vars(part).values()
    return os.fsencode(path), *rest
