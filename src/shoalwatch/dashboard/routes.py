"""The dashboard's page and what it asks for."""

import csv
import io
import math
import time
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal

import cv2
from fastapi import APIRouter, FastAPI, Query, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field, FiniteFloat

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.app.server import PAGE as LIBRARY
from shoalwatch.app.server import base_app
from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import max_area
from shoalwatch.dashboard import teaching
from shoalwatch.dashboard.charts import Span
from shoalwatch.dashboard.farm import Farm, FarmCamera
from shoalwatch.dashboard.recordings import LENGTH_S, RECORDINGS, recordings_within
from shoalwatch.dashboard.settings import naming_settings
from shoalwatch.dashboard.views import (
    Json,
    history_view,
    latest_alerts_view,
    now_view,
    offset_s,
    settings_view,
    teaching_view,
)
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.live.clips import BEFORE_S
from shoalwatch.live.local_time import local
from shoalwatch.measures.minutes import Minute
from shoalwatch.results.layout import CLIPS
from shoalwatch.video.reader import VideoReader

PAGE = Path(__file__).with_name("page")
UNCHANGING = {"Cache-Control": "private, max-age=86400"}


class NewMark(BaseModel):
    start_s: FiniteFloat
    end_s: FiniteFloat
    behaviour: str = Field(max_length=60)


class OldMark(BaseModel):
    id: int = Field(ge=0, lt=2**63)


class Training(BaseModel):
    budget_s: float = Field(300, ge=10, le=3600)


class ModelChoice(BaseModel):
    use: bool


def make_app(farm: Farm, phone_address: str | None) -> FastAPI:
    app = base_app(farm.listener)

    @app.get("/")
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/api/now")
    def now() -> Json:
        return now_view(farm)

    @app.get("/api/alerts")
    def alerts() -> list[Json]:
        return latest_alerts_view(farm)

    @app.get("/api/settings")
    def settings() -> Json:
        return settings_view(farm, phone_address)

    @app.post("/api/test-alerts")
    def test_alerts() -> dict[str, bool]:
        return farm.test_alerts()

    @app.get("/api/phone.png")
    def phone_code() -> Response:
        if not phone_address:
            return Response(status_code=404)
        code = cv2.QRCodeEncoder.create().encode(phone_address)
        return Response(cv2.imencode(".png", code)[1].tobytes(), media_type="image/png")

    app.include_router(_camera_router(farm), prefix="/api")
    app.include_router(_teaching_router(farm), prefix="/api")
    # The page's modules import the app's by relative paths, so both lie here as they do in the package.
    app.mount("/app/page", StaticFiles(directory=LIBRARY))
    app.mount("/dashboard/page", StaticFiles(directory=PAGE))
    return app


def _camera_router(farm: Farm) -> APIRouter:
    router = APIRouter()

    @router.get("/picture")
    def picture(camera: str) -> Response:
        jpeg = farm.processes[farm.camera(camera).name].picture
        return Response(jpeg, 200 if jpeg else 404, media_type="image/jpeg")

    @router.get("/history")
    def history(
        camera: str,
        span: Span = "day",
        day: Annotated[date | None, Query(ge=date(2000, 1, 1))] = None,
        brief: bool = False,
    ) -> Json:
        return history_view(farm, farm.camera(camera), span, day, brief)

    @router.get("/hourly.csv")
    def hourly(camera: str) -> Response:
        rows = farm.camera(camera).history.rows("hours", 0, math.inf).tolist()
        table = csv.writer(text := io.StringIO())
        table.writerow(["date_time", "observed_s", *Minute._fields[2:]])
        for unix_s, *values in rows:
            cells = ("" if math.isnan(value) else f"{value:.6g}" for value in values)
            table.writerow([local(unix_s, farm.zone).isoformat(), *cells])
        return Response(text.getvalue(), media_type="text/csv")

    @router.get("/recording")
    def recording(camera: str, unix_s: FiniteFloat | None = None, clock: datetime | None = None) -> Json:
        """The one at this time or, failing that, the next or the last. `clock` is the farm's."""
        own = farm.camera(camera).history
        at_s = clock.replace(tzinfo=farm.zone).timestamp() if clock else unix_s or time.time()
        last_s = own.query("SELECT max(start_s) FROM recordings")[0][0] or 0
        if not (found := recordings_within(own, min(at_s, last_s), math.inf, limit=20)):
            raise UsageError(
                f"Nothing is recorded yet. Footage can be played {LENGTH_S:g} seconds after it is seen."
            )
        return found[0]._asdict() | {
            "asked_s": at_s,
            "offset_s": offset_s(found[0].start_s, farm.zone),
            "is_last": found[0].start_s == last_s,
        }

    @router.get("/video")
    def video(camera: str, folder: Literal["recordings", "clips"], file: str) -> Response:
        return FileResponse(_video_file(farm.camera(camera), folder, file), headers=UNCHANGING)

    @router.get("/thumbnail")
    def thumbnail(camera: str, file: str) -> Response:
        with VideoReader(_video_file(farm.camera(camera), "clips", file)) as clip:
            *_, frame = clip.frames(max_area(320 * 180), lambda *_: True, end_s=BEFORE_S)
        return Response(to_jpeg(frame.image, 75), media_type="image/jpeg", headers=UNCHANGING)

    @router.post("/moved")
    def moved(camera: str) -> Json:
        farm.camera(camera).history.add_move(time.time())
        farm.processes[camera].restart()
        return {}

    return router


def _teaching_router(farm: Farm) -> APIRouter:
    router = APIRouter()

    @router.get("/teaching")
    def view(camera: str) -> Json:
        return teaching_view(farm, farm.camera(camera))

    @router.post("/mark")
    def mark(camera: str, new: NewMark) -> Json:
        if not farm.camera(camera).settings.record:
            raise UsageError("This camera's settings have record = false, so there is no footage to mark.")
        teaching.add_mark(farm.camera(camera).history, new.start_s, new.end_s, new.behaviour)
        return {}

    @router.post("/unmark")
    def unmark(camera: str, old: OldMark) -> Json:
        teaching.remove_mark(farm.camera(camera).history, old.id)
        return {}

    @router.post("/train")
    def train(camera: str, asked: Training) -> Json:
        own = farm.camera(camera)
        if farm.training.running:
            raise UsageError(f"A model for {farm.training_for} is still being trained.")
        table = teaching.write_marks(own.history, farm.zone)
        farm.training.start(
            lambda: teaching.train(table, asked.budget_s, own.settings.backbone, farm.training)
        )
        farm.training_for = camera
        return {}

    @router.post("/stop-training")
    def stop_training() -> Json:
        farm.training.stop()
        return {}

    @router.post("/use-model")
    def use_model(camera: str, choice: ModelChoice) -> Json:
        own = farm.camera(camera)
        if choice.use and own.settings.behaviour:
            raise UsageError(
                "The settings file names a behaviour model for this camera. Remove that line first."
            )
        if choice.use and farm.training.running and farm.training_for == camera:
            raise UsageError("The model is still being trained.")
        with naming_settings("The settings file"):
            AnalysisConfig.parse(rate=own.settings.rate, behaviour=teaching.TAUGHT if choice.use else None)
        teaching.use_taught_model(own.folder, choice.use)
        farm.processes[camera].restart()
        return {}

    return router


def _video_file(camera: FarmCamera, folder: str, name: str) -> Path:
    path = camera.folder / (CLIPS if folder == "clips" else RECORDINGS) / name
    if path.name != name or path.suffix != ".mp4" or not path.is_file():
        raise UsageError("That footage is no longer kept.")
    return path
