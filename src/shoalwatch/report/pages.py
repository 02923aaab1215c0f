"""Fill in a page. Pages carry their own styles and pictures, run no script, and load nothing."""

import base64
from collections.abc import Iterable
from datetime import date, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shoalwatch.core.files import atomic_write
from shoalwatch.formats.times import clock


def inline(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def amount(value: float) -> str:
    """Three significant figures or a whole number, and never an exponent."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")


def plural(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def listed(phrases: Iterable[str]) -> str:
    *most, last = list(phrases) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{amount(seconds / size)} {unit}"


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(when: datetime) -> str:
    """In the hour that comes twice, the second time is marked."""
    return f"{day(when)}, {when:%H:%M}{' again' * when.fold}"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("shoalwatch.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["clock"] = lambda time_s: "" if time_s is None else clock(time_s)
    environment.filters |= {
        each.__name__: each for each in (inline, amount, plural, listed, duration, day, moment)
    }
    return environment


def fragment(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def write_page(template: str, path: Path, **values: object) -> None:
    with atomic_write(path) as unfinished:
        _environment().get_template(template).stream(values).dump(str(unfinished), "utf-8")
