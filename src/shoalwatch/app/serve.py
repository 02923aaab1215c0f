"""Open the app for a results folder, on this computer alone."""

import socket
import threading
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from shoalwatch.app.access import TokenGuard
from shoalwatch.app.folders import AllowedFolders
from shoalwatch.app.routes import make_app
from shoalwatch.app.server import listening, open_browser, serve
from shoalwatch.app.session import ReviewSession
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.length_weight import read_relations
from shoalwatch.formats.species_list import read_species_list
from shoalwatch.report.publishing import Results
from shoalwatch.results.record import Record, open_record, open_results

DEFAULT_FOLDER = "shoalwatch-results"


def open_app(
    folder: str | Path = DEFAULT_FOLDER,
    *,
    port: int = 0,
    browser: bool = True,
    allow: Iterable[str | Path] | None = None,
    species_list: str | Path | None = None,
    length_weight: str | Path | None = None,
    backbone: str | Path | None = None,
    stop: threading.Event | None = None,
    listener: Listener = SILENT,
) -> Results | None:
    """Open a page for the whole job, from footage to tables. It returns once stopped.

    There are no results if nothing has been analysed by then.

    Args:
        folder: The results folder, new or not. Each action is saved in it at once, and its tables follow.
        port: On 127.0.0.1. The default is any that is free.
        browser: Open the page in the default browser.
        allow: Folders that the page may choose files from, besides the home folder, attached drives, the
            working folder and the one that holds `folder`.
        species_list: Names to complete from: one a line, or a sheet. The folder keeps them.
        length_weight: A sheet of each species' `a` and `b`, or of weighed fish.
        backbone: A folder made by `fetch`, for use offline.
        stop: Set it from another thread to end the app. Ctrl-C does the same.
        listener: Hears the page's address, which holds the token that admits its holder.

    Raises:
        ShoalwatchError: The folder, a sheet or the port is at fault.
    """
    path, others = Path(folder).absolute(), [Path(each) for each in allow or ()]
    if missing := [each for each in others if not each.is_dir()]:
        raise UsageError(f"--allow is {missing[0]}, which is not a folder.")
    if path.is_file():
        raise UsageError(f"{folder} is a file. Give a folder for the results.")
    with listening(port) as opened, open_record(path) as record:
        _take_sheets(record, species_list, length_weight, listener)
        workspace = _workspace(record, path, others, backbone, listener)
        return _run(workspace, opened, "", browser, stop)


def review(
    folder: str | Path,
    *,
    port: int = 0,
    browser: bool = True,
    species_list: str | Path | None = None,
    length_weight: str | Path | None = None,
    backbone: str | Path | None = None,
    stop: threading.Event | None = None,
    listener: Listener = SILENT,
) -> Results:
    """Open the app at its review of a folder that holds results. `open_app` explains the arguments."""
    with listening(port) as opened, open_results(Path(folder)) as record:
        _take_sheets(record, species_list, length_weight, listener)
        workspace = _workspace(record, Path(folder).absolute(), [], backbone, listener)
        if not (results := _run(workspace, opened, "#confirm", browser, stop)):
            raise UsageError(f"No deployment in {folder} has been analysed yet.")
        return results


def _take_sheets(
    record: Record, species_list: str | Path | None, length_weight: str | Path | None, listener: Listener
) -> None:
    if species_list:
        record.reviews.add_species_list(read_species_list(Path(species_list)).values())
    if length_weight and not record.has_run:
        raise UsageError("--length-weight is for a folder that holds results. Analyse some footage first.")
    if length_weight:
        relations = read_relations(Path(length_weight), listener)
        record.update_settings(replace(record.settings, relations=relations))


def _workspace(
    record: Record, folder: Path, others: list[Path], backbone: str | Path | None, listener: Listener
) -> Workspace:
    allowed = AllowedFolders([*others, Path.cwd(), folder.parent])
    session = ReviewSession(record, folder, listener)
    session.requests.expect()
    return Workspace(session, allowed, Path(backbone) if backbone else None)


def _run(
    workspace: Workspace, opened: socket.socket, screen: str, browser: bool, stop: threading.Event | None
) -> Results | None:
    with closing(workspace.session):
        with closing(workspace):
            guard = TokenGuard(make_app(workspace), opened.getsockname()[1])
            workspace.session.listener.say(
                f"shoalwatch is at {guard.address}{screen} until Ctrl-C. Every action is saved at once."
            )
            if browser:
                open_browser(guard.launch_address + screen)
            serve(guard, opened, stop or threading.Event())
        return workspace.publisher.finish()
