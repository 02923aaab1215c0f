"""The worksheets of an Excel or OpenDocument workbook, as rows of text."""

from datetime import datetime, time, timedelta
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.core.limits import within_limit

WORKBOOK_SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def read_worksheets(path: Path) -> dict[str, list[list[str]]]:
    """The visible worksheets by name, each from its first row. A formula gives its saved value."""
    merges = path.suffix.lower() != ".ods"  # the library does not give them for OpenDocument
    try:
        with parse_errors(path), CalamineWorkbook.from_path(within_limit(path)) as workbook:
            return {
                each.name: _rows(workbook.get_sheet_by_name(each.name, load_merged_cells=merges), merges)
                for each in workbook.sheets_metadata
                if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise InputError(
            f"{path}: this workbook cannot be opened ({error}). Save it again as .xlsx, with no password."
        ) from error


def _rows(worksheet: CalamineSheet, merges: bool) -> list[list[str]]:
    """A cell that is merged down several rows stands in each of them, as it does on the screen."""
    cells = worksheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [[*map(_text, row)] for row in cells]
    for (top, left), (bottom, _) in worksheet.merged_cell_ranges if merges else []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(cell: object) -> str:
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            return f"{cell:.15g}"
        case datetime():
            return (cell + timedelta(milliseconds=500)).isoformat(" ", "seconds")
        case time():
            return _text(datetime.combine(datetime.min, cell) - datetime.min)
        case timedelta():
            minutes, milliseconds = divmod(round(abs(cell).total_seconds() * 1000), 60_000)
            seconds = f"{milliseconds / 1000:06.3f}".removesuffix(".000")
            return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds}"
    return str(getattr(cell, "value", cell))  # an error, such as #REF!, has a value
