"""The web application: the page, its routes, and errors as messages for the person."""

import mimetypes
import sqlite3
from contextlib import nullcontext
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from shoalwatch.app.background import Requests, explain
from shoalwatch.app.footage_routes import footage_router
from shoalwatch.app.naming_routes import naming_router
from shoalwatch.app.output_routes import output_router
from shoalwatch.app.review_routes import review_router
from shoalwatch.app.session import StaleEdit
from shoalwatch.app.views import Json
from shoalwatch.app.wording import for_page
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.errors import ShoalwatchError

PAGE = Path(__file__).with_name("page")


def make_app(workspace: Workspace) -> FastAPI:
    app, session = FastAPI(openapi_url=None), workspace.session
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser runs

    app.add_middleware(_ahead_of_background, session.requests)

    @app.exception_handler(ShoalwatchError)
    @app.exception_handler(OSError)
    def refused(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": for_page(str(error))}, 409 if isinstance(error, StaleEdit) else 400)

    @app.exception_handler(sqlite3.Error)
    def not_saved(_: Request, error: Exception) -> Response:
        message = f"That was not done, because the results folder cannot be used: {error}."
        return JSONResponse({"error": message}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse({"error": f"{first['loc'][-1]}: {first['msg']}"}, 422)

    @app.exception_handler(Exception)
    def unforeseen(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": f"That was not done: {explain(error, session.listener)}"}, 500)

    @app.get("/")
    def page() -> Response:
        return FileResponse(PAGE / "index.html")

    @app.get("/api/status")
    def status() -> Json:
        return workspace.status()

    @app.post("/api/retry")
    def retry() -> Json:
        for worker in session.workers:
            if worker.failure:
                worker.wake()
        return {}

    for router in footage_router(workspace), review_router(workspace), output_router(workspace):
        app.include_router(router, prefix="/api")
    app.include_router(naming_router(session, workspace.backbone), prefix="/api/naming")
    app.mount("/page", StaticFiles(directory=PAGE))
    return app


def _ahead_of_background(app: ASGIApp, requests: Requests) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        """Video is left out, since it is sent for as long as it plays."""
        with nullcontext() if scope["path"].endswith("video") else requests.answering():
            await app(scope, receive, send)

    return answer
