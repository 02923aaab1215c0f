"""Intervals of a camera's recordings that a person has named, and the model that is trained on them."""

import shutil
import time
from datetime import tzinfo
from pathlib import Path
from typing import NamedTuple

from shoalwatch.app.teaching import run_training
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import UNKNOWN, name_key
from shoalwatch.dashboard.recordings import LENGTH_S, RECORDINGS, recordings_within
from shoalwatch.formats.dataset_builder import clean_name
from shoalwatch.live.history import History
from shoalwatch.live.local_time import local
from shoalwatch.live.monitor import BRIEF_EVENTS
from shoalwatch.live.observer import NO_PICTURE, NORMAL
from shoalwatch.live.outage import DARKNESS
from shoalwatch.measures.departure_kinds import KINDS
from shoalwatch.results.table_files import write_table

MARKS, TAUGHT, IN_USE = "marks.csv", "taught-model", "model-in-use"
MIN_MARK_S, MAX_MARK_S = 4, 3600


class Mark(NamedTuple):
    id: int
    start_s: float
    end_s: float
    behaviour: str


def marks_of(history: History) -> list[Mark]:
    rows = history.query("SELECT id, start_s, end_s, behaviour FROM marks ORDER BY start_s")
    return [*map(Mark._make, rows)]


def add_mark(history: History, start_s: float, end_s: float, behaviour: str) -> None:
    """It may reach up to the present, which is still being recorded."""
    marks, name, now_s = marks_of(history), clean_name(behaviour), time.time()
    start_s, end_s = sorted([start_s, end_s])
    if name_key(name) in ("", UNKNOWN, NO_PICTURE, DARKNESS, *BRIEF_EVENTS, *KINDS):
        raise UsageError(f"'{name}' already has a meaning. Give another name." if name else "Give it a name.")
    if not MIN_MARK_S <= end_s - start_s <= MAX_MARK_S:
        raise UsageError(f"An interval must last from {MIN_MARK_S} seconds to an hour.")
    if start_s > now_s or (end_s < now_s - LENGTH_S and not recordings_within(history, start_s, end_s)):
        raise UsageError("Nothing is recorded of that time.")
    if other := next((each for each in marks if each.start_s < end_s and start_s < each.end_s), None):
        raise UsageError(f"Part of that time is already marked as {other.behaviour}.")
    spellings = {NORMAL: NORMAL} | {name_key(each.behaviour): each.behaviour for each in marks}
    history.query(
        "INSERT INTO marks (start_s, end_s, behaviour) VALUES (?, ?, ?)",
        *(start_s, end_s, spellings.get(name_key(name), name)),
    )


def remove_mark(history: History, mark_id: int) -> None:
    history.query("DELETE FROM marks WHERE id = ?", mark_id)


def write_marks(history: History, zone: tzinfo | None) -> Path:
    """As a table of intervals. Each day is one recording, so that whole days are kept aside for the test."""
    rows = [
        (
            f"{RECORDINGS}/{each.file}",
            f"{from_s - each.start_s:.2f}",
            f"{to_s - each.start_s:.2f}",
            mark.behaviour,
            local(mark.start_s, zone).date().isoformat(),
        )
        for mark in marks_of(history)
        for each in recordings_within(history, mark.start_s, mark.end_s)
        if (to_s := min(mark.end_s, each.end_s)) - (from_s := max(mark.start_s, each.start_s)) >= 2
    ]
    if len({row[3] for row in rows}) < 2:
        raise UsageError(
            f"Mark recorded footage of at least two states first. One of them is usually called {NORMAL}."
        )
    (table := history.folder / MARKS).unlink(missing_ok=True)
    write_table(table, ["video", "start_s", "end_s", "behaviour", "recording"], rows, None, SILENT)
    return table


def train(table: Path, budget_s: float, backbone: str | None, listener: Listener) -> str:
    """The model that is in use is a copy, which this leaves as it is."""
    options = ["-o", table.parent / TAUGHT, "--budget", f"{budget_s:g}", "--overwrite"]
    run_training(
        ["behaviour", table, *options, *(["--backbone", backbone] if backbone else [])], budget_s, listener
    )
    return "The model is ready. Read its scores before you use it."


def is_model(folder: Path) -> bool:
    return (folder / "card.json").exists()


def use_taught_model(folder: Path, use: bool) -> None:
    """It takes effect when the camera is next started."""
    if use and not is_model(folder / TAUGHT):
        raise UsageError("No model has been taught yet.")
    copy = folder / f".part-{IN_USE}"
    shutil.rmtree(copy, ignore_errors=True)
    if use:
        shutil.copytree(folder / TAUGHT, copy)
    if (folder / IN_USE).exists():
        shutil.rmtree(folder / IN_USE)
    if use:
        copy.rename(folder / IN_USE)
