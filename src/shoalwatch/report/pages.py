"""Fill in a page. Pages carry their own styles and pictures, run no script, and load nothing."""

import base64
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from shoalwatch.core.files import replacing
from shoalwatch.formats.times import clock


def inline(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def write_page(template: str, path: Path, **values: object) -> None:
    environment = Environment(
        loader=PackageLoader("shoalwatch.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["clock"] = lambda time_s: "" if time_s is None else clock(time_s)
    with replacing(path) as unfinished:
        environment.get_template(template).stream(values).dump(str(unfinished), "utf-8")
