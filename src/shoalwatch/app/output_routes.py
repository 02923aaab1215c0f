"""Routes for what a review yields: a taught detector, the tables and report, and exports."""

import math
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body, Response
from fastapi.responses import FileResponse

from shoalwatch.app.passage_routes import run_view
from shoalwatch.app.stereo_views import lengths_view
from shoalwatch.app.teaching import (
    FrameToLabel,
    Window,
    frames_to_label,
    taught_detectors,
    train,
)
from shoalwatch.app.views import Json
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.exports.export import WRITERS, export_record
from shoalwatch.formats.length_weight import read_relations
from shoalwatch.measures.provenance import SUGGESTION
from shoalwatch.report.lengths import length_report
from shoalwatch.report.pages import plural
from shoalwatch.results.layout import CLIPS, DERIVED, REPORT
from shoalwatch.results.window import reviewed_window

EXPORTS = "exports"
REPORT_POLICY = {
    "Content-Security-Policy": "default-src 'self' data:; style-src 'unsafe-inline'; script-src 'none'"
}


def output_router(workspace: Workspace) -> APIRouter:
    router, record, folder = APIRouter(), workspace.record, workspace.folder

    @lru_cache(1)
    def worth_labelling(_detector: str, windows: tuple[tuple[str, Window], ...]) -> list[FrameToLabel]:
        return frames_to_label(record, dict(windows))

    @lru_cache(4096)
    def reviewed(name: str, _version: int) -> tuple[Window, list[float]]:
        return reviewed_window(record, name) or (-math.inf, math.inf), record.reviews.confirmed_times(name)

    @router.get("/teaching")
    def teaching() -> Json:
        names = [name for name, status in record.statuses().items() if status != "unreadable"]
        windows, labelled = {}, {}
        for name in names:
            windows[name], labelled[name] = reviewed(name, record.reviews.version(name))
        frames = worth_labelling(record.settings.detector_checksum, tuple(windows.items())) if names else []
        return {
            "frames": [
                frame._asdict() | {"labelled": frame.time in labelled[frame.deployment]} for frame in frames
            ],
            "labelled": sum(map(len, labelled.values())),
            "vouch_for_names": bool(names) and len(record.settings.taxa) > 1 and not record.settings.species,
            "detectors": [str(path) for path in taught_detectors(folder)],
            "messages": list(workspace.training.messages),
        }

    @router.post("/training/start")
    def start_training(minutes: Annotated[float, Body(embed=True, gt=0, le=24 * 60)]) -> Json:
        job = workspace.training
        job.start(lambda: f"{train(record, folder, 60 * minutes, workspace.backbone, job).name} is ready.")
        return {}

    @router.post("/training/stop")
    def stop_training() -> Json:
        workspace.training.stop()
        return {}

    @router.get("/results")
    def results() -> Json:
        workspace.publisher.hurry()
        matrix = published.matrix if (published := workspace.publisher.results) else None
        choices = workspace.choices
        seen = [row for row in published.summary if row.max_n] if published else []
        unnamed = {row.deployment: row for row in sorted(seen, key=lambda row: row.max_n or 0) if row.unnamed}
        measured = (
            length_report(published.summary, published.lengths, published.biomass).taxa if published else []
        )
        return {
            "taxa": matrix.taxa if matrix else [],
            "rows": list(matrix.rows.items()) if matrix else [],
            "confirmed": [[row.deployment, row.taxon] for row in seen if row.confirmed],
            "suggested": [[row.deployment, row.taxon] for row in seen if row.named_by == SUGGESTION],
            "unnamed": [
                {"deployment": name, "taxon": row.taxon, "count": row.max_n} for name, row in unnamed.items()
            ],
            "runs": [*map(run_view, published.passage.cameras)] if published else [],
            "lengths": [*map(lengths_view, measured)],
            "relations": len(record.settings.relations) if record.has_run else 0,
            "report": REPORT if (folder / REPORT).is_file() else None,
            "tables": [name for name in DERIVED if name.endswith(".csv") and (folder / name).is_file()],
            "formats": list(WRITERS),
            "sheet": choices.sheet if Path(choices.sheet).is_file() and not choices.corrections else "",
            "timezone": choices.timezone,
            "messages": list(workspace.exporting.messages),
        }

    @router.post("/length-weight")
    def add_relations(path: Annotated[str, Body(embed=True)]) -> Json:
        if workspace.analysis.running or not record.has_run:
            raise UsageError("Add the weights once the counting has ended.")
        messages, listener = list[str](), Listener()
        listener.say = messages.append  # type: ignore[assignment, method-assign]
        relations = read_relations(workspace.allowed.checked(path), listener)
        with workspace.session.lock:
            record.update_settings(replace(record.settings, relations=relations))
            workspace.session.notify(record.statuses())
        return {"taxa": len(relations), "messages": messages}

    @router.get("/files/{name:path}")
    def file(name: str) -> Response:
        """Only what the record publishes: the tables, the report and its pictures."""
        path, published = (folder / name).resolve(), [folder.resolve() / each for each in (*DERIVED, CLIPS)]
        if not (any(map(path.is_relative_to, published)) and path.is_file()):
            return Response("There is no such file among the results.", 404, media_type="text/plain")
        return FileResponse(
            path, headers=REPORT_POLICY, filename=path.name if path.suffix == ".csv" else None
        )

    @router.post("/export")
    def export(
        format: Annotated[str, Body()],
        sheet: Annotated[str, Body()] = "",
        timezone: Annotated[str, Body(max_length=200)] = "",
        overwrite: Annotated[bool, Body()] = False,
    ) -> Json:
        if format not in WRITERS:
            raise UsageError(f"{format} is no format. Choose from {', '.join(WRITERS)}.")
        job, output = workspace.exporting, folder / EXPORTS / format
        is_own = sheet == workspace.choices.sheet
        deployments = sheet if is_own or not sheet else workspace.allowed.checked(sheet)

        def write() -> str:
            files = export_record(
                record,
                folder,
                output,
                format=format,
                deployments=deployments or None,
                columns=workspace.choices.columns if is_own else {},
                timezone=timezone or None,
                overwrite=overwrite,
                listener=job,
            )
            left_out = " Some footage was left out: see the notes." if files.problems else ""
            return f"Wrote {plural(len(files), 'file')} into {output}.{left_out}"

        job.start(write)
        return {}

    return router
