"""Routes for choosing footage, analysing it, and saying which deployments count."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body

from shoalwatch.app.choices import Choices
from shoalwatch.app.fields import Whole
from shoalwatch.app.session import StaleEdit
from shoalwatch.app.teaching import taught_detectors
from shoalwatch.app.views import Json
from shoalwatch.app.wording import for_page, with_answers
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.formats.sheet_meanings import CHOICES
from shoalwatch.models.loading import list_models
from shoalwatch.report.annotated import remove_pictures


def footage_router(workspace: Workspace) -> APIRouter:
    router, record = APIRouter(), workspace.record

    def models(task: str) -> list[str]:
        shipped = [card.name for card in list_models() if card.task == task]
        return shipped + [*map(str, taught_detectors(workspace.folder))] * (task == "detector")

    @router.get("/folders")
    def folders(path: str = "") -> Json:
        return asdict(workspace.allowed.listing(path))

    @router.get("/choices")
    def choices() -> Json:
        return {
            "choices": workspace.choices.model_dump(exclude={"planned"}),
            "detectors": models("detector"),
            "species": models("species"),
            "meanings": [asdict(choice) for choice in CHOICES],
        }

    @router.post("/choices")
    def choose(seen: Choices, wanted: Choices) -> Json:
        with workspace.choosing:
            now = workspace.choices
            if workspace.analysis.running and wanted.model_copy(update={"purpose": seen.purpose}) != seen:
                raise UsageError("Stop the analysis before you change what it is given.")
            if seen != now.model_copy(update={"planned": []}):
                raise StaleEdit
            known = {"", *_paths(now), *models("detector"), *models("species")}
            for path in set(_paths(wanted)) - known:
                workspace.allowed.checked(path)
            workspace.choose(
                wanted.checked().model_copy(update={"planned": now.planned if wanted.inputs else []})
            )
        return {}

    @router.get("/plan")
    def plan() -> Json:
        """A fault in the sheet or in an option is an answer here, since the person is there to mend it."""
        with workspace.choosing:
            try:
                found = workspace.choices.plan(workspace.folder)
            except ShoalwatchError as error:
                return {"plan": None, "fault": for_page(str(error))}
        worded = {
            "date_question": found.date_question and with_answers(found.date_question),
            "notes": [*map(for_page, found.notes)],
        }
        return {"plan": asdict(found) | worded, "fault": ""}

    @router.post("/analysis/start")
    def start(overwrite: Annotated[bool, Body(embed=True)] = False) -> Json:
        workspace.start_analysis(overwrite)
        return {}

    @router.post("/analysis/recount")
    def recount() -> Json:
        workspace.start_recount()
        return {}

    @router.post("/analysis/stop")
    def stop() -> Json:
        workspace.analysis.stop()
        return {}

    @router.get("/deployments")
    def deployments(limit: Whole | None = None) -> Json:
        """If there are more than the limit, those with something amiss come first."""
        counts = workspace.counts.by_deployment()
        statuses = {
            **record.statuses(),
            **dict.fromkeys(workspace.waiting(), "waiting"),
            **dict.fromkeys(record.excluded(), "left out"),
        }
        listed = list(statuses.items())
        if limit and len(listed) > limit:
            listed = sorted(listed, key=lambda each: each[1] in ("complete", "waiting"))[:limit]
        rows = [
            {
                "name": name,
                "status": status,
                "max_ns": [vars(each) for each in own.queue] if (own := counts.get(name)) else None,
                "window": own.window if own else None,
                "checks": own.checks if own else [],
                "problems": own.problems if own else [],
            }
            for name, status in listed
        ]
        skipped = [str(problem) for problem in record.skipped()]
        return {
            "deployments": rows,
            "total": len(statuses),
            "skipped": skipped,
            "messages": list(workspace.analysis.messages),
        }

    @router.post("/deployments/leave-out")
    def leave_out(name: Annotated[str, Body()], left_out: Annotated[bool, Body()]) -> Json:
        with workspace.session.lock:
            if name not in (record.statuses() if left_out else record.excluded()):
                raise StaleEdit
            if left_out and len(record.statuses()) == 1:
                raise UsageError("That would leave every deployment out. Keep at least one.")
            record.set_excluded(name, left_out)
            remove_pictures(workspace.folder, record.excluded())
            workspace.session.notify([name])
        return {}

    return router


def _paths(choices: Choices) -> list[str]:
    return [*choices.inputs, choices.sheet, choices.calibration, choices.detector, choices.species]
