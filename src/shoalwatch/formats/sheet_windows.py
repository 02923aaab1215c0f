"""How a column of starts, ends or durations is written, and when that has to be asked."""

import re

from shoalwatch.formats.dates import date_readings
from shoalwatch.formats.numbers import AmbiguousNumberError
from shoalwatch.formats.sheet_column import Column, DoubtError
from shoalwatch.formats.sheet_meanings import DECIMAL_MARKS, Meaning
from shoalwatch.formats.times import BARE_NUMBER, CLOCK, plain_time, seconds

USUAL_SOAK_MINUTES = 10, 240
"""A window with no unit whose length is in this range may be in minutes. Any other is in seconds."""
EARLIEST_FIELDWORK_HOUR = 5
"""A start of 2:30 is taken for minutes and seconds, but 9:30 may be a time of day."""
_BARE_UNITS = {"min": 60, "h": 3600, "h:mm": 3600, "days": 86_400}
_SECONDS_BY_DEFAULT = re.compile(r"(soak_)?(start|end|duration)(_time)?")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|\b(19|20)\d\d\b.*\d:\d\d")
_DAY_FRACTION = re.compile(r"0\.\d{5,}|\d\.\d+e-\d+")
_SURE_TIME_OF_DAY = re.compile(r".*\d\s*[ap]\.?m\b.*|\d\d?:\d\d(:\d\d)?\s*(z|[-+]\d.*|[a-z]{2}t|utc.*|gmt.*)")


def cell_seconds(cell: str, meaning: Meaning, decimal_mark: str | None) -> float:
    text = plain_time(cell, DECIMAL_MARKS.get(meaning.decimals, decimal_mark))
    if meaning.form == "mm:ss" and text.count(":") == 2:
        text = text.removesuffix(":00")  # Excel makes 37:10:00 of a typed 37:10
    return seconds(_unambiguous(text), _BARE_UNITS.get(meaning.form, 1))


def _unambiguous(text: str) -> str:
    """A further zero keeps `1.250` from being doubted again."""
    return re.sub(r"^\d+\.\d{3}(?!\d)", r"\g<0>0", text)


def is_length_of_time(cell: str) -> bool:
    try:
        cell_seconds(cell, Meaning("start"), ".")
    except ValueError:
        return False
    return True


def forms_of(column: Column) -> list[str]:
    """The ways in which this column's cells could be meant."""
    cell = plain_time(column.values[0], ".")
    if column.parsed.time_form:
        return [column.parsed.time_form]
    if BARE_NUMBER.fullmatch(cell):
        return ["min", "s"]
    return {1: ["mm:ss"], 2: ["h:mm:ss"]}.get(cell.count(":"), [""])


def settle_form(column: Column, given: Meaning, decimal_mark: str | None, answered: bool) -> Meaning:
    """The column's whole meaning. A start or an end can turn out to be a date or a time of day."""
    if not answered and given.role in ("start", "end"):
        if column.values and all(map(_DATE.search, column.values)):
            return Meaning("date")
        if column.parsed.zone or column.mostly(lambda cell: _SURE_TIME_OF_DAY.fullmatch(cell.lower())):
            return Meaning("time")
    meaning = given._replace(form=given.form or column.parsed.time_form)
    texts = _plain_texts(column, meaning, decimal_mark)
    if given.form:
        return meaning
    if meaning.role in ("start", "end") and not answered:
        _check_not_time_of_day(column, meaning, texts)
    if meaning.form == "mm:ss":
        meaning = meaning._replace(form=_minutes_and_seconds_form(column, meaning, texts))
    _check_has_unit(column, meaning, texts)
    if not meaning.form and any(map(BARE_NUMBER.fullmatch, texts.values())):
        return meaning._replace(form="s")
    return meaning


def lacks_unit(cell: str, decimal_mark: str | None) -> bool:
    """Whether it is a bare number or has two fields, so that it could be meant sixty times as long."""
    text = plain_time(cell, decimal_mark or ".")
    return bool(BARE_NUMBER.fullmatch(text)) or text.count(":") == 1


def ask_unit(column: Column, meaning: Meaning, cell: str) -> DoubtError:
    if ":" in cell:
        cause, forms = f"'{cell}' could be hours or minutes", ["h:mm", "mm:ss"]
    else:
        cause, forms = f"'{cell}' has no unit", ["min", "s", "h"]
    return column.doubt(cell, cause, [meaning._replace(form=form) for form in forms])


def _plain_texts(column: Column, meaning: Meaning, decimal_mark: str | None) -> dict[str, str]:
    """Each cell that is not zero, as plain text."""
    texts = {}
    for cell in column.values:
        try:
            if cell_seconds(cell, meaning, decimal_mark):
                texts[cell] = plain_time(cell, DECIMAL_MARKS.get(meaning.decimals, decimal_mark))
        except AmbiguousNumberError:
            meanings = [meaning._replace(decimals=mark) for mark in DECIMAL_MARKS]
            raise column.doubt(cell, f"'{cell}' could be thousands or a fraction", meanings) from None
        except ValueError as error:
            if not column.mostly(is_length_of_time):
                raise column.doubt(cell, str(error), [Meaning("time"), Meaning("metadata")]) from None
    return texts


def _check_not_time_of_day(column: Column, meaning: Meaning, texts: dict[str, str]) -> None:
    if meaning.form in ("s", "min", "mm:ss"):
        return
    clocks = {cell: match for cell, text in texts.items() if (match := CLOCK.fullmatch(text))}
    if not meaning.form and (cell := _time_without_colon(texts)):
        meanings = [Meaning("time"), *(meaning._replace(form=form) for form in ("s", "min"))]
        raise column.doubt(cell, f"'{cell}' could be a time of day", meanings)
    for cell, text in texts.items():
        if meaning.form or cell in clocks:
            continue
        if re.fullmatch(r"0\d[0-5]\d", text):
            meanings = [Meaning("time"), meaning._replace(form="s")]
            raise column.doubt(cell, f"'{cell}' could be a time of day", meanings)
        if re.fullmatch(r"[34]\d{4}\.\d+", text) and date_readings(text)[1]:
            meanings = [Meaning("date"), meaning._replace(form="s")]
            raise column.doubt(cell, f"'{cell}' could be a spreadsheet's number for a date", meanings)
        if (french := re.fullmatch(r"(\d\d?)h[0-5]\d", text)) and int(french[1]) >= EARLIEST_FIELDWORK_HOUR:
            raise column.doubt(cell, f"'{cell}' could be a time of day", [Meaning("time"), meaning])
    if any(int(match[1]) > 23 and not match[3] for match in clocks.values()):
        return  # one value that is no time of day settles its column
    for cell, match in clocks.items():
        in_hours = bool(match[3]) or meaning.form == "h:mm"
        whole_minutes = in_hours and match[3] in (None, "00")
        if int(match[1]) >= (1 if whole_minutes else EARLIEST_FIELDWORK_HOUR) and not match[4]:
            forms = ["h:mm:ss", "mm:ss"][: 1 + whole_minutes] if match[3] else ["mm:ss", "h:mm"]
            meanings = [*(meaning._replace(form=form) for form in forms), Meaning("time")]
            raise column.doubt(cell, f"'{cell}' could be a time of day or a time into the footage", meanings)


def _time_without_colon(texts: dict[str, str]) -> str | None:
    """A cell such as 1430 or 14.30, if all could be times of day. 1200 is a round number of seconds."""
    times = [re.fullmatch(r"(\d\d?)\.?[0-5]\d", text) for text in texts.values()]
    if not all(time and EARLIEST_FIELDWORK_HOUR <= int(time[1]) <= 23 for time in times):
        return None
    return next((cell for cell, text in texts.items() if len(text) > 3 and float(text) % 60), None)


def is_unlike_time_of_day(cell: str) -> bool:
    """Whether it begins like 2:30 or 62:30, which is no hour for fieldwork."""
    clock = CLOCK.match(cell)
    return clock is not None and not EARLIEST_FIELDWORK_HOUR <= int(clock[1]) <= 24


def _minutes_and_seconds_form(column: Column, meaning: Meaning, texts: dict[str, str]) -> str:
    """Excel takes a typed 2:30 for hours and minutes, and stores 2:30:00."""
    long = {cell: match for cell, text in texts.items() if (match := CLOCK.fullmatch(text)) and match[3]}
    if any(match[3] != "00" or match[4] for match in long.values()):
        return "h:mm:ss"
    if long and all(int(match[1]) < EARLIEST_FIELDWORK_HOUR for match in long.values()):
        cell = next(iter(long))
        cause = f"'{cell}' may be what a spreadsheet made of a typed {cell.removesuffix(':00')}"
        raise column.doubt(cell, cause, [meaning._replace(form=form) for form in ("h:mm:ss", "mm:ss")])
    return "mm:ss"


def _check_has_unit(column: Column, meaning: Meaning, texts: dict[str, str]) -> None:
    is_plain_title = meaning.role == "interval" or _SECONDS_BY_DEFAULT.fullmatch(column.key)
    for cell, text in texts.items():
        clock = CLOCK.fullmatch(text)
        if _DAY_FRACTION.fullmatch(text) and meaning.form not in ("s", "min", "h"):
            meanings = [meaning._replace(form="days"), meaning._replace(form="s"), Meaning("time")]
            raise column.doubt(cell, f"'{cell}' could be a spreadsheet's fraction of a day", meanings)
        if BARE_NUMBER.fullmatch(text) and (":" in meaning.form or not (meaning.form or is_plain_title)):
            raise ask_unit(column, meaning, cell)
        if clock and meaning.role == "duration" and meaning.form in ("", "min"):
            if clock[3] == "00" and USUAL_SOAK_MINUTES[0] <= int(clock[1]) <= USUAL_SOAK_MINUTES[1]:
                meanings = [meaning._replace(form=form) for form in ("mm:ss", "h:mm:ss")]
                raise column.doubt(cell, f"'{cell}' could be hours or minutes", meanings)
            if not (clock[3] or meaning.form or is_plain_title) and int(clock[1]) < 24:
                raise ask_unit(column, meaning, cell)
