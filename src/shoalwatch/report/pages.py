"""Fill in a page. Pages carry their own styles and pictures, run no script, and load nothing."""

import base64
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shoalwatch.core.files import atomic_write
from shoalwatch.formats.times import clock


def inline(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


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
    environment.filters["inline"] = inline
    return environment


def fragment(template: str, **values: object) -> Markup:
    return Markup(_environment().get_template(template).render(values))


def write_page(template: str, path: Path, **values: object) -> None:
    with atomic_write(path) as unfinished:
        _environment().get_template(template).stream(values).dump(str(unfinished), "utf-8")
