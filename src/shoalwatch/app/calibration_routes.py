"""Routes for making a stereo calibration, and for saying which deployments it is for."""

import re
from itertools import count
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel

from shoalwatch.app.fields import Text, Typed
from shoalwatch.app.views import Json
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.report.pages import plural
from shoalwatch.stereo.calibration import calibrate
from shoalwatch.stereo.rig_file import load_rig

CALIBRATIONS = "calibrations"


class Source(BaseModel):
    """What `calibrate` takes, as it was typed."""

    name: Text = ""
    left: Typed = ""
    right: Typed = ""
    board: Typed = ""
    square: Typed = ""
    eventmeasure: Typed = ""
    size: Typed = ""


def calibration_router(workspace: Workspace) -> APIRouter:
    router, job, folder = APIRouter(), workspace.calibrating, workspace.folder / CALIBRATIONS

    def saved() -> list[Path]:
        return sorted(path for path in folder.glob("[!.]*") if path.is_dir() or path.suffix == ".json")

    @router.get("/calibrations")
    def calibrations() -> Json:
        return {
            "saved": [{"path": str(path), "summary": _summary(path)} for path in saved()],
            "chosen": workspace.choices.calibration,
            "messages": list(job.messages),
        }

    @router.post("/calibration/start")
    def start(source: Source) -> Json:
        taken = {path.name.removesuffix(".json").casefold() for path in saved()}
        name = source.name or next(name for number in count(1) if (name := f"rig-{number}") not in taken)
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise UsageError("A calibration's name can have letters, digits, spaces, dots and hyphens.")
        if name.casefold() in taken:
            raise UsageError(f"There is already a calibration called {name}. Give another name.")
        left, right, tables = (
            workspace.allowed.checked(text) if text else None
            for text in (source.left, source.right, source.eventmeasure)
        )
        job.start(
            lambda: (
                calibrate(
                    left,
                    right,
                    folder / (name if tables else f"{name}.json"),
                    board=source.board or None,
                    square=source.square or None,
                    eventmeasure=tables,
                    size=source.size or None,
                    listener=job,
                ).summary
            )
        )
        return {}

    @router.post("/calibration/stop")
    def stop() -> Json:
        job.stop()
        return {}

    @router.post("/calibration/use")
    def use(path: Annotated[Typed, Body()], deployments: Annotated[list[str] | None, Body()] = None) -> Json:
        """With no deployments it is for all, those that are counted later too."""
        chosen = Path(path) if Path(path) in saved() else workspace.allowed.checked(path)
        return {"lacking": workspace.use_calibration(chosen, deployments)}

    return router


def _summary(path: Path) -> str:
    if path.is_dir():
        return f"{plural(len([*path.glob('*.json')]), 'calibration')}, each for the deployment of its name."
    try:
        return load_rig(path).summary
    except InputError as error:
        return str(error)
