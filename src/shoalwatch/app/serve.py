"""Serve the review page on this computer alone."""

import socket
import sys
import threading
import webbrowser
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import uvicorn

from shoalwatch.app.access import TokenGuard
from shoalwatch.app.publisher import Publisher
from shoalwatch.app.routes import make_app
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.length_weight import read_relations
from shoalwatch.formats.species_list import read_species_list
from shoalwatch.report.publishing import Results
from shoalwatch.results.record import open_results


def review(
    folder: str | Path,
    *,
    port: int = 0,
    browser: bool = True,
    species_list: str | Path | None = None,
    length_weight: str | Path | None = None,
    stop: threading.Event | None = None,
    listener: Listener = SILENT,
) -> Results:
    """Open a page on which to confirm, correct, name and measure. It returns once stopped.

    Args:
        folder: A results folder. Each action is saved in its record at once, and its tables follow.
        port: On 127.0.0.1. The default is any that is free.
        browser: Open the page in the default browser.
        species_list: Names to complete from: one a line, or a sheet.
        length_weight: A sheet of each species' `a` and `b`, or of weighed fish.
        stop: Set it from another thread to end the review. Ctrl-C does the same.
        listener: Hears the page's address.

    Raises:
        ShoalwatchError: The folder, a sheet or the port is at fault.
    """
    species = [each.name for each in read_species_list(Path(species_list)).values()] if species_list else []
    try:
        listening = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise UsageError(
            f"Port {port} cannot be used. Leave out --port, to take any that is free."
        ) from error
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listening, open_results(Path(folder)) as record:
        if length_weight:
            record.update_settings(replace(record.settings, relations=read_relations(Path(length_weight))))
        session, port = ReviewSession(record), listening.getsockname()[1]
        session.deployment_review(0)
        guard = TokenGuard(
            make_app(session, publisher := Publisher(record, Path(folder), listener), species), port
        )
        config = uvicorn.Config(
            guard, log_level="error", lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        listener.say(f"Reviewing at {guard.address} until Ctrl-C. Every action is saved at once.")
        if browser:
            threading.Thread(target=webbrowser.open, args=[guard.launch_address], daemon=True).start()
        try:
            _serve(uvicorn.Server(config), listening, stop or threading.Event())
        finally:
            results = publisher.finish()
    assert results
    return results


def _serve(server: uvicorn.Server, listening: socket.socket, stop: threading.Event) -> None:
    thread, interval = (
        threading.Thread(target=server.run, args=[[listening]], name="review"),
        sys.getswitchinterval(),
    )
    sys.setswitchinterval(0.0005)  # or writing the tables would hold up every answer
    thread.start()
    with suppress(KeyboardInterrupt):
        while thread.is_alive() and not stop.wait(0.2):
            pass
    server.should_exit = True
    thread.join()
    sys.setswitchinterval(interval)
