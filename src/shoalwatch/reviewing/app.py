"""The page's routes. Pictures are asked for by number, so no request can name a file."""

import sqlite3
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path

import numpy as np
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from shoalwatch.core.detections import scaled
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.imaging.drawing import from_jpeg, portrait, to_jpeg
from shoalwatch.reviewing.desk import Bench, Desk, Json
from shoalwatch.reviewing.edits import Edit, Whole
from shoalwatch.reviewing.frames import Frames
from shoalwatch.reviewing.publisher import Publisher
from shoalwatch.reviewing.suggestions import suggested

PAGE = Path(__file__).with_name("page")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def make_app(desk: Desk, publisher: Publisher, species: list[str], port: int) -> FastAPI:
    app, frames = FastAPI(openapi_url=None), Frames()
    hosts, suggestions = {f"127.0.0.1:{port}", f"localhost:{port}"}, cache(lambda: suggested(desk.record))

    @app.middleware("http")
    async def only_our_page(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        """Another site can make a browser send requests here, even under a name of its own."""
        host, site = request.headers.get("host"), request.headers.get("sec-fetch-site", "none")
        ours = (
            host in hosts
            and request.headers.get("origin") in (None, f"http://{host}")
            and site in ("none", "same-origin")
        )
        if not ours or (
            request.method == "POST"
            and not request.headers.get("content-type", "").startswith("application/json")
        ):
            return JSONResponse({"error": "Only the review page itself may ask this."}, 403)
        response = await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(ShoalwatchError)
    @app.exception_handler(sqlite3.Error)
    def refused(_: Request, error: Exception) -> Response:
        return JSONResponse(
            {"error": f"Not saved: {error}" if isinstance(error, sqlite3.Error) else str(error)}, 400
        )

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"error": error.errors()[0]["msg"]}, 422)

    def bench_with(number: int, sample: int) -> Bench:
        if sample >= len((bench := desk.bench(number)).analysis.samples):
            raise UsageError("There is no such frame.")
        return bench

    @app.get("/")
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/api/project")
    def project() -> Json:
        behaviours = model.labels if (model := desk.record.settings.behaviour) else []
        return {"deployments": desk.names, "species": species, "behaviours": behaviours}

    @app.get("/api/progress")
    def progress() -> Json:
        return publisher.progress()

    @app.get("/api/suggestions")
    def worth_labelling() -> list[Json]:
        times = {
            (name, time) for name in desk.record.reviewed() for time in desk.record.confirmed_times(name)
        }
        return [
            {
                "deployment": number,
                "sample": sample,
                "time": time,
                "confirmed": (desk.names[number], time) in times,
            }
            for number, sample, time in suggestions()
        ]

    @app.get("/api/deployments/{number}")
    def overview(number: int) -> Json:
        with desk.lock:
            return desk.bench(number).overview()

    @app.get("/api/deployments/{number}/frames/{sample}")
    def frame(number: int, sample: Whole) -> Json:
        with desk.lock:
            return bench_with(number, sample).frame(sample)

    @app.get("/api/deployments/{number}/pictures/{sample}")
    def picture(number: int, sample: Whole) -> Response:
        return Response(frames.jpeg(bench_with(number, sample).analysis, sample), media_type="image/jpeg")

    @app.get("/api/deployments/{number}/tracks")
    def tracks(number: int, page: Whole = 0, taxon: str | None = None, unchecked: bool = False) -> Json:
        _ = (bench := desk.bench(number)).places  # slow the first time, and so outside the lock
        with desk.lock:
            return bench.tracks(page, taxon, unchecked)

    @app.get("/api/deployments/{number}/portraits/{track}")
    def track_picture(number: int, track: Whole, sample: Whole | None = None) -> Response:
        """The model's own, or for a track that a person made, one cut from that frame."""
        bench = bench_with(number, sample or 0)
        if sample is None:
            return Response(desk.record.portrait(bench.name, track), media_type="image/jpeg")
        with desk.lock:
            place, own = bench.anchors([track], sample)[0][1:], bench.analysis.samples[sample]
        image = from_jpeg(frames.jpeg(bench.analysis, sample))
        box = scaled(np.array(place), (own["width"], own["height"]), (image.shape[1], image.shape[0]))
        return Response(to_jpeg(portrait(image, box)), media_type="image/jpeg")

    @app.post("/api/deployments/{number}/actions")
    def act(number: int, edit: Edit) -> Json:
        with desk.lock:
            desk.act(number, edit.action(desk.bench(number)))
            return desk.bench(number).overview()

    @app.post("/api/undo")
    def undo() -> Json:
        with desk.lock:
            number, action = desk.undo()
            near = int(desk.bench(number).state.samples_near(np.array(action.get("time_s", -1))))
            sample = near if near >= 0 else None
            return {"deployment": number, "kind": action["kind"], "sample": sample}

    app.mount("/page", StaticFiles(directory=PAGE))
    return app
