"""Progress and results on the terminal."""

import textwrap
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table

from shoalwatch.core.listener import Listener
from shoalwatch.formats.times import clock
from shoalwatch.measures.summary import rows_to_show
from shoalwatch.results.layout import EVALUATION

if TYPE_CHECKING:
    from shoalwatch.analysis.classify import ClassifiedPicture
    from shoalwatch.metrics.agreement import Agreement
    from shoalwatch.metrics.classification import ClassScores
    from shoalwatch.metrics.scoring import Scores
    from shoalwatch.models.card import Card
    from shoalwatch.report.publishing import Results

LOG_EVERY_S = 10
MAX_ROWS = 40


def _console(stderr: bool = False) -> Console:
    """Users' names are printed as they are, never read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


class Display(Listener):
    """A bar with the time left; or, in a log, a line every so often."""

    def __init__(self) -> None:
        self._console = _console(stderr=True)
        columns = (
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            "left",
        )
        self._bars = Progress(*columns, console=self._console, transient=True, refresh_per_second=4)
        self._task: TaskID | None = None
        self._name, self._logged = "", time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars.live.is_started:
            self._bars.stop()

    def say(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    def advance(self, task: str, done: float, total: float) -> None:
        if self._task is None or task != self._name:
            if self._task is not None:
                self._bars.remove_task(self._task)
            self._task, self._name = self._bars.add_task(task, completed=int(done)), task
        self._bars.update(self._task, completed=done, total=total)
        if self._console.is_terminal:
            self._bars.start()
        elif time.monotonic() - self._logged > LOG_EVERY_S and (left_s := self._bars.tasks[0].time_remaining):
            self._logged = time.monotonic()
            self.say(f"{task}: {done / total:.0%}, {clock(left_s).removesuffix('.0')} left")


def _print_table(titles: list[str], rows: list[list[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for column, title in enumerate(titles):
        table.add_column(title, justify="right" if column else "left", overflow="fold")
    for row in rows[:MAX_ROWS]:
        table.add_row(*row)
    _console().print(table)
    if len(rows) > MAX_ROWS:
        print(f"... and {len(rows) - MAX_ROWS} more rows")


def show_results(results: "Results") -> None:
    rows = [
        [
            row.deployment,
            row.taxon,
            "" if row.max_n is None else f"{row.max_n} or more" if row.crowded else str(row.max_n),
            "" if row.max_n_time_s is None else clock(row.max_n_time_s),
            row.status,
        ]
        for row in rows_to_show(results.summary)
    ]
    _print_table(["Deployment", "Taxon", "MaxN", "At", "Status"], rows)
    errors = _console(stderr=True)
    for problem in results.problems:
        errors.print(f"Problem: {problem}", soft_wrap=True)
    print(f"Report: {results.report.absolute()}")


def show_scores(scores: "Scores | ClassScores | Agreement", folder: Path) -> None:
    if hasattr(scores, "parts"):
        _show_detection_scores(cast("Scores", scores))
    else:
        for name, value in scores.summary().items():
            print(f"{name.capitalize()}: {value}")
    print(f"Report: {(folder / EVALUATION).absolute()}")


def show_names(rows: list["ClassifiedPicture"], table: Path) -> None:
    counts = Counter(row.taxon for row in rows if row.taxon)
    _print_table(["Taxon", "Pictures"], [[taxon, str(count)] for taxon, count in counts.most_common()])
    for row in rows:
        if row.problem:
            _console(stderr=True).print(f"Problem: {row.file}: {row.problem}", soft_wrap=True)
    print(f"Table: {table.absolute()}")


def _show_detection_scores(scores: "Scores") -> None:
    rows = [
        [
            name,
            *(f"{100 * value:.1f}" for value in (part.ap50, part.precision, part.recall)),
            f"{part.max_n.error:.2f}",
        ]
        for name, part in scores.parts.items()
    ]
    _print_table(["Source", "AP50", "Precision", "Recall", "MaxN error"], rows)
    print(f"Mean AP50 over sources: {100 * scores.mean_ap50:.1f}")
    if masks := scores.summary().get("masks"):
        print(f"Masks: {masks}")


def show_card(card: "Card") -> None:
    print(f"{card.name}: {card.task} of {', '.join(card.labels)}; threshold {card.threshold:g}")
    scores = [f"{name}: {value}" for name, value in card.scores.items()]
    for title, lines in (
        ("About", [card.about]),
        ("Data", card.data),
        ("Scores", scores),
        ("Limits", card.limits),
    ):
        print(f"  {title}")
        for line in lines or ["none"]:
            print(textwrap.fill(line, 100, initial_indent="    - ", subsequent_indent="      "))
    print()
