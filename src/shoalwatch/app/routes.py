"""The web application: the page and its routes."""

from contextlib import nullcontext

from fastapi import FastAPI, Request, Response
from fastapi.responses import FileResponse, JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from shoalwatch.app.background import Requests
from shoalwatch.app.calibration_routes import calibration_router
from shoalwatch.app.footage_routes import footage_router
from shoalwatch.app.naming_routes import naming_router
from shoalwatch.app.output_routes import output_router
from shoalwatch.app.passage_routes import passage_router
from shoalwatch.app.review_routes import review_router
from shoalwatch.app.server import PAGE, base_app
from shoalwatch.app.session import StaleEdit
from shoalwatch.app.status import status_view
from shoalwatch.app.stereo_routes import stereo_router
from shoalwatch.app.views import Json
from shoalwatch.app.window_routes import window_router
from shoalwatch.app.workspace import Workspace


def make_app(workspace: Workspace) -> FastAPI:
    session = workspace.session
    app = base_app(session.listener)
    app.add_middleware(_ahead_of_background, session.requests)

    @app.exception_handler(StaleEdit)
    def stale(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": str(error)}, 409)

    @app.get("/")
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/api/status")
    def status() -> Json:
        return status_view(workspace)

    @app.post("/api/retry")
    def retry() -> Json:
        for worker in session.workers:
            if worker.failure:
                worker.wake()
        return {}

    for router in (
        footage_router,
        window_router,
        calibration_router,
        review_router,
        passage_router,
        output_router,
    ):
        app.include_router(router(workspace), prefix="/api")
    app.include_router(stereo_router(workspace), prefix="/api/stereo")
    app.include_router(naming_router(session, workspace.backbone), prefix="/api/naming")
    return app


def _ahead_of_background(app: ASGIApp, requests: Requests) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        """Video is left out, since it is sent for as long as it plays."""
        with nullcontext() if scope["path"].endswith("video") else requests.answering():
            await app(scope, receive, send)

    return answer
