"""The page's routes. Pictures are asked for by number, so no request can name a file."""

import sqlite3
from functools import cache
from pathlib import Path

import numpy as np
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from shoalwatch.app.edits import Edit, Whole
from shoalwatch.app.frames import FrameCache
from shoalwatch.app.publisher import Publisher
from shoalwatch.app.session import DeploymentReview, Json, ReviewSession
from shoalwatch.app.suggestions import suggested
from shoalwatch.core.actions import SetFrame
from shoalwatch.core.detections import scaled
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.imaging.drawing import from_jpeg, thumbnail, to_jpeg

PAGE = Path(__file__).with_name("page")


def make_app(session: ReviewSession, publisher: Publisher, species: list[str]) -> FastAPI:
    app, frames = FastAPI(openapi_url=None), FrameCache()
    suggestions = cache(lambda: suggested(session.record))

    @app.exception_handler(ShoalwatchError)
    @app.exception_handler(sqlite3.Error)
    def refused(_: Request, error: Exception) -> Response:
        return JSONResponse(
            {"error": f"Not saved: {error}" if isinstance(error, sqlite3.Error) else str(error)}, 400
        )

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"error": error.errors()[0]["msg"]}, 422)

    def review_with(number: int, sample: int) -> DeploymentReview:
        if sample >= len((deployment_review := session.deployment_review(number)).analysis.samples):
            raise UsageError("There is no such frame.")
        return deployment_review

    @app.get("/")
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/api/project")
    def project() -> Json:
        behaviours = model.labels if (model := session.record.settings.behaviour) else []
        return {"deployments": session.names, "species": species, "behaviours": behaviours}

    @app.get("/api/progress")
    def progress() -> Json:
        return {"written": publisher.up_to_date, "trouble": publisher.worker.failure}

    @app.get("/api/suggestions")
    def worth_labelling() -> list[Json]:
        times = {
            (name, time)
            for name in session.record.reviews.reviewed()
            for time in session.record.reviews.confirmed_times(name)
        }
        return [
            {
                "deployment": number,
                "sample": sample,
                "time": time,
                "confirmed": (session.names[number], time) in times,
            }
            for number, sample, time in suggestions()
        ]

    @app.get("/api/deployments/{number}")
    def overview(number: int) -> Json:
        with session.lock:
            return session.deployment_review(number).overview()

    @app.get("/api/deployments/{number}/frames/{sample}")
    def frame(number: int, sample: Whole) -> Json:
        with session.lock:
            return review_with(number, sample).frame(sample)

    @app.get("/api/deployments/{number}/pictures/{sample}")
    def picture(number: int, sample: Whole) -> Response:
        return Response(frames.jpeg(review_with(number, sample).analysis, sample), media_type="image/jpeg")

    @app.get("/api/deployments/{number}/tracks")
    def tracks(number: int, page: Whole = 0, taxon: str | None = None, unchecked: bool = False) -> Json:
        _ = (
            deployment_review := session.deployment_review(number)
        ).places  # slow the first time, and so outside the lock
        with session.lock:
            return deployment_review.tracks(page, taxon, unchecked)

    @app.get("/api/deployments/{number}/thumbnails/{track}")
    def track_picture(number: int, track: Whole, sample: Whole | None = None) -> Response:
        """The model's own, or for a track that a person made, one cut from that frame."""
        deployment_review = review_with(number, sample or 0)
        if sample is None:
            return Response(session.record.thumbnail(deployment_review.name, track), media_type="image/jpeg")
        with session.lock:
            place, own = (
                deployment_review.anchors([track], sample)[0][1:],
                deployment_review.analysis.samples[sample],
            )
        image = from_jpeg(frames.jpeg(deployment_review.analysis, sample))
        box = scaled(np.array(place), (own["width"], own["height"]), (image.shape[1], image.shape[0]))
        return Response(to_jpeg(thumbnail(image, box)), media_type="image/jpeg")

    @app.post("/api/deployments/{number}/actions")
    def act(number: int, edit: Edit) -> Json:
        with session.lock:
            session.act(number, edit.action(session.deployment_review(number)))
            publisher.wake()
            return session.deployment_review(number).overview()

    @app.post("/api/undo")
    def undo() -> Json:
        with session.lock:
            number, action = session.undo()
            publisher.wake()
            time_s = action.time_s if isinstance(action, SetFrame) else -1
            near = int(session.deployment_review(number).state.samples_near(np.array(time_s)))
            sample = near if near >= 0 else None
            return {"deployment": number, "kind": action.kind, "sample": sample}

    app.mount("/page", StaticFiles(directory=PAGE))
    return app
