"""The web server, with the page library's files, and errors as messages for the person."""

import mimetypes
import socket
import sqlite3
import sys
import threading
import webbrowser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from shoalwatch.app.access import TokenGuard
from shoalwatch.app.background import explain
from shoalwatch.app.wording import for_page
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import Listener

PAGE = Path(__file__).with_name("page")


def base_app(listener: Listener) -> FastAPI:
    app = FastAPI(openapi_url=None)
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which no browser runs

    @app.exception_handler(ShoalwatchError)
    @app.exception_handler(OSError)
    def refused(_: Request, error: Exception) -> Response:
        return JSONResponse({"error": for_page(str(error))}, 400)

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
        return JSONResponse({"error": f"That was not done: {explain(error, listener)}"}, 500)

    app.mount("/page", StaticFiles(directory=PAGE))
    return app


@contextmanager
def listening(port: int, host: str = "127.0.0.1") -> Iterator[socket.socket]:
    try:
        opened = socket.create_server((host, port))
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Port {port} cannot be used. Leave out --port, to take any that is free."
        ) from error
    with opened:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield opened


def open_browser(address: str) -> None:
    """In a thread, since some browsers do not return until they are closed."""
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()


def serve(guard: TokenGuard, opened: socket.socket, stop: threading.Event) -> None:
    """Until `stop` is set, or Ctrl-C."""
    config = uvicorn.Config(
        guard, log_level="critical", lifespan="off", ws="none", timeout_graceful_shutdown=2
    )
    server, interval = uvicorn.Server(config), sys.getswitchinterval()
    sys.setswitchinterval(0.0005)  # or the work behind the page would hold up every answer
    with ThreadPoolExecutor(1, "server") as pool:
        serving = pool.submit(server.run, [opened])
        with suppress(KeyboardInterrupt):
            while not serving.done() and not stop.wait(0.2):
                pass
        server.should_exit = True
    sys.setswitchinterval(interval)
    serving.result()
