"""Options that several commands share. A command's parameters have the names of its function's."""

import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

from typer import Argument, Option

if TYPE_CHECKING:
    from shoalwatch.cli.terminal import Display

R = TypeVar("R")

Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Detector = Annotated[
    str, Option(metavar="MODEL", help="general, fast, a model folder, or a YOLO or RF-DETR .onnx file.")
]
MinScore = Annotated[
    float | None, Option(metavar="P", help="The lowest score that counts. [default: the model's]")
]
Backbone = Annotated[Path | None, Option(metavar="DIR", help="A folder made by `fetch`, for use offline.")]
Species = Annotated[str | None, Option(metavar="MODEL", help="Name each track: reef23, or a model folder.")]
Line = Annotated[str | None, Option(metavar="X1,Y1,X2,Y2", help="Count the fish that cross this line.")]
Sheet = Annotated[Path | None, Option(metavar="SHEET", help="Groupings, windows and metadata.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="TITLE=MEANING", help="Say what a column of the sheet holds."),
]
Timezone = Annotated[
    str | None, Option(metavar="ZONE", help="Where it was filmed, such as Australia/Perth or +08:00.")
]
DateOrder = Annotated[str | None, Option(metavar="dmy|mdy|ymd", help="Of the dates in files' names.")]
CameraClock = Annotated[
    str | None, Option(metavar="local|utc|OFFSET", help="What the cameras' clocks were set to.")
]
Upstream = Annotated[
    str | None, Option(metavar="left|right|up|down", help="The way in the picture that is upstream.")
]
Calibration = Annotated[
    list[Path] | None,
    Option(metavar="RIG|FOLDER", help="For stereo lengths: a rig, a folder of rigs, or a SeaGIS export."),
]
TimeLapse = Annotated[str | None, Option(metavar="TIME", help="The real time between a time-lapse's frames.")]
Start = Annotated[
    str | None,
    Option(metavar="TIME", help="Where counting starts: 90, 2m30s, or 0 for all. [default: touchdown]"),
]
Duration = Annotated[str | None, Option(metavar="TIME", help="The soak time. [default: to the haul]")]
Inputs = Annotated[list[Path], Argument(metavar="INPUT...", help="Videos, images or folders.")]
ResultsFolder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
Rate = Annotated[str, Option(metavar="HZ|all", help="Frames analysed a second.")]
Behaviour = Annotated[Path | None, Option(metavar="MODEL", help="A folder made by `train behaviour`.")]
LengthWeight = Annotated[Path | None, Option(metavar="CSV", help="Each species' a and b, or weighed fish.")]
SpeciesList = Annotated[Path | None, Option(metavar="FILE", help="Names, perhaps with families and codes.")]
Workers = Annotated[int, Option(metavar="N", help="Share the work among this many processes.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Share it among a Dask scheduler's workers.")]
Group = Annotated[
    str | None,
    Option(
        metavar="COLUMN|REGEX",
        help="What related pictures share: a sheet's column, or a part of their names.",
    ),
]


def stop_gently() -> None:
    """A service's stop saves everything, as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


def progress() -> "Display":
    """The listener that shows a command's progress, for a `with` block."""
    from shoalwatch.cli.terminal import Display

    return Display()
