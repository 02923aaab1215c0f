"""Settle what every column of a deployment sheet means, before any row is read. Doubts become questions."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import lru_cache
from pathlib import Path

from shoalwatch.core.errors import UsageError
from shoalwatch.formats.dates import DATE_ORDERS, date_readings, possible_orders
from shoalwatch.formats.numbers import is_missing
from shoalwatch.formats.sheet import NoTableError, Table, column_key
from shoalwatch.formats.sheet_column import Column, DoubtError, parse_title
from shoalwatch.formats.sheet_meanings import TIME_ROLES, ColumnReading, Meaning, Question, SheetQuestionError
from shoalwatch.formats.sheet_roles import assign_roles, check_metadata, header_score
from shoalwatch.formats.sheet_windows import (
    USUAL_SOAK_MINUTES,
    ask_unit,
    cell_seconds,
    lacks_unit,
    settle_form,
)

_EXPECTED = "header row with `deployment` or `file` and another column"


class SheetLayout:
    """A sheet's rows, and the meaning of each of its columns. It raises `SheetQuestionError` if in doubt."""

    def __init__(self, path: Path, answers: dict[str, Meaning]) -> None:
        self.table = _open_table(path)
        self.rows = list(self.table)
        self.columns = _columns(self.table, self.rows)
        self._answers = {self._key_of(title): meaning for title, meaning in answers.items()}
        self._questions: dict[str, Question] = {}
        self.short_window_questions: list[Question] = []
        roles = assign_roles(self.columns, self._answers)
        self.meanings = {
            column.key: self._answers.get(column.key, Meaning(roles.get(column.key, "metadata")))
            for column in self.columns
        }
        self._settle(roles)
        if self._questions:
            raise SheetQuestionError(path, list(self._questions.values()), self.readings())
        self._by_role = defaultdict(list)
        for column in self.columns:
            self._by_role[self.meanings[column.key].role].append(column)
        dates = [each for each in self.with_role("date") if roles[each.key] == "date"]
        times = [each for each in self.with_role("time") if not re.search("end|stop|finish", each.key)]
        self.main_date = min(dates, key=lambda each: self.metadata_key(each) != "date_time", default=None)
        self.main_time = next(iter(times), None)
        self._numeric = {each.key for each in self.columns if all(map(_is_number, each.values[:50]))}

    def with_role(self, role: str) -> list[Column]:
        return self._by_role[role]

    def metadata_key(self, column: Column) -> str:
        """`Date (dd/mm/yyyy)` is kept as `date`."""
        is_date = self.meanings[column.key].role == "date"
        return column.parsed.stem if is_date and column.parsed.date_order else column.key

    def is_blank(self, column: Column, cell: str) -> bool:
        """Among words, `NA` may be a site and `none` a bait. Among numbers they are blanks."""
        if column.key in self._numeric and cell.casefold() not in ("none", "unknown"):
            return is_missing(cell)
        return cell.casefold() in ("n/a", "#n/a")

    def date_of(self, column: Column, cell: str) -> date:
        readings, order = date_readings(cell)[0], self.meanings[column.key].form
        if order and order not in readings:
            raise ValueError(
                f"'{cell}' is not a date with the {Meaning('date', order).description.split(', ')[-1]}"
            )
        return readings[order] if order else next(iter(readings.values()))

    def readings(self) -> list[ColumnReading]:
        return [
            ColumnReading(
                title=column.title,
                meaning="" if column.key in self._questions else str(self.meanings[column.key]),
                description="not yet known"
                if column.key in self._questions
                else self.meanings[column.key].description,
                example=next(iter(column.values), ""),
                answered=column.key in self._answers,
            )
            for column in self.columns
        ]

    def _key_of(self, title: str) -> str:
        """A title may be given without the unit that follows it."""
        key = column_key(title)
        keys = [each.key for each in self.columns if each.key == key] or [
            each.key for each in self.columns if each.parsed.stem == key
        ]
        if len(keys) != 1:
            titles = ", ".join(f"'{column.title}'" for column in self.columns)
            raise UsageError(f"--column: {self.table.path} has no column '{title}'. It has {titles}.")
        return keys[0]

    @contextmanager
    def _gathering(self, column: Column) -> Iterator[None]:
        try:
            yield
        except DoubtError as doubt:
            self._questions.setdefault(column.key, doubt.question)

    def _having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if self.meanings[column.key].role in roles]

    def _settle(self, roles: dict[str, str]) -> None:
        unitless = [
            each
            for each in self._having("start", "end", "duration")
            if not (self.meanings[each.key].form or each.parsed.time_form)
        ]
        for column in self._having(*TIME_ROLES):
            with self._gathering(column):
                given, answered = self.meanings[column.key], column.key in self._answers
                self.meanings[column.key] = settle_form(column, given, self.table.decimal_mark, answered)
        self._check_units([each for each in unitless if self.meanings[each.key].role in TIME_ROLES])
        for column in self._having("date"):
            with self._gathering(column):
                self.meanings[column.key] = Meaning("date", self._date_order(column))
        played = {self.meanings[each.key].role for each in self.columns if each.values}
        for column in self.columns:
            if column.key not in roles:
                with self._gathering(column):
                    check_metadata(column, played)
        if not played & {"deployment", "file"}:
            self._ask_for_names()

    def _check_units(self, unitless: list[Column]) -> None:
        """A window of 60 is an hour to an ecologist. If it may be in minutes, then so may its start."""
        mark, lengths = self.table.decimal_mark, []
        for _, row in self.rows if unitless else []:
            times = {}
            for column in unitless:
                with suppress(KeyError, ValueError):
                    if lacks_unit(row[column.key], mark):
                        meaning = self.meanings[column.key]
                        times[meaning.role] = cell_seconds(row[column.key], meaning, mark)
            if "duration" in times or "end" in times:
                lengths.append(times.get("duration") or times.get("end", 0) - times.get("start", 0))
        may_be_minutes = USUAL_SOAK_MINUTES[0] <= max(lengths, default=0) <= USUAL_SOAK_MINUTES[1]
        said_minutes = any(
            self.meanings[each.key].form == "min" and each.key in self._answers and not each.parsed.time_form
            for each in self._having("duration", "end")
        )
        is_short = 0 < max(lengths, default=0) < USUAL_SOAK_MINUTES[0]
        for column in unitless:
            meaning = self.meanings[column.key]
            bare = (cell for cell in column.values if re.search("[1-9]", cell) and lacks_unit(cell, mark))
            if (cell := next(bare, None)) and not (meaning.role == "start" and ":" in cell):
                question = ask_unit(column, meaning, cell).question
                if may_be_minutes or said_minutes:
                    self._questions.setdefault(column.key, question)
                elif is_short:
                    self.short_window_questions.append(question)

    def _date_order(self, column: Column) -> str:
        """One date with only one reading settles its column. Failing that, one in another column does."""
        if order := self.meanings[column.key].form:
            return order
        orders = possible_orders(column.values)
        if column.parsed.date_order in orders:
            return column.parsed.date_order
        if len(orders) > 1:
            dated = (each for each in self.columns if each.mostly(_DATE_WITH_YEAR_LAST.match))
            orders = orders & possible_orders(cell for each in dated for cell in each.values) or orders
        if len(orders) == 1:
            return orders.pop()
        for cell in column.values:
            with suppress(ValueError):
                readings = date_readings(cell)[0]
                dates = {order: readings[order] for order in DATE_ORDERS if order in (orders or readings)}
                if len(set(dates.values())) > 1:
                    either = " or ".join(f"{day.day} {day:%B %Y}" for day in dict.fromkeys(dates.values()))
                    cause = f"the date '{cell}' could have its day or its month first: {either}"
                    if "ymd" in dates:
                        cause = f"the date '{cell}' could be {either}"
                    raise column.doubt(cell, cause, [Meaning("date", order) for order in dates])
        return ""

    def _ask_for_names(self) -> None:
        if any(choice.meaning == "file" for each in self._questions.values() for choice in each.choices):
            return
        free = [each for each in self._having("metadata") if each.values and each.key not in self._answers]
        if not free:
            raise NoTableError(f"{self.table.path}: no column names the deployments or their files")
        cause = f"found no {_EXPECTED}"
        with self._gathering(free[0]):
            raise free[0].doubt(free[0].values[0], cause, [*map(Meaning, ("deployment", "file", "metadata"))])


_DATE_WITH_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d")


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,:/ ]+[a-z]{0,3}", cell))


def _open_table(path: Path) -> Table:
    """With no title that is understood, the header is the widest row of words near the top."""
    parsed = lru_cache(maxsize=1000)(parse_title)

    def known_titles(keys: list[str]) -> int:
        return len(keys) > 1 and header_score([parsed(key) for key in keys])

    def any_titles(keys: list[str]) -> int:
        words = sum(key[:1].isalpha() for key in keys)
        return words if words > 1 and words == sum(map(bool, keys)) else 0

    try:
        return Table(path, known_titles, _EXPECTED)
    except NoTableError:
        return Table(path, any_titles, _EXPECTED)


def _columns(table: Table, rows: list[tuple[int, dict[str, str]]]) -> list[Column]:
    titled = zip(table.titles, table.keys, strict=True)
    columns = {key: Column(" ".join(title.split()), key) for title, key in titled if key}
    for line, row in rows:
        for key, cell in row.items():
            columns[key].cells.setdefault(cell, line)
    return list(columns.values())
