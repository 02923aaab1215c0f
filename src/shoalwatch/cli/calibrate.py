"""The command that calibrates a stereo rig."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import shoalwatch
from shoalwatch.cli.options import progress


def calibrate(
    output: Annotated[
        Path, Option("--output", "-o", metavar="RIG.json", help="With --eventmeasure, a folder for the rigs.")
    ],
    left: Annotated[
        Path | None,
        Argument(metavar="[LEFT]", help="A video or a folder of stills of a board, or a SeaGIS text export."),
    ] = None,
    right: Annotated[Path | None, Argument(metavar="[RIGHT]", help="The same from the right camera.")] = None,
    board: Annotated[
        str | None, Option(metavar="9x6", help="The inner corners of a chessboard or ChArUco board.")
    ] = None,
    square: Annotated[str | None, Option(metavar="25mm", help="The side of one square.")] = None,
    eventmeasure: Annotated[
        Path | None, Option(metavar="FOLDER", help="Fit a rig to each drop's _Lengths and _ImagePtPair.")
    ] = None,
    size: Annotated[
        str | None, Option(metavar="1920x1080", help="Of the video that EventMeasure measured.")
    ] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a rig of the same name.")] = False,
) -> None:
    """Calibrate two cameras, so that fish can be measured."""
    with progress() as listener:
        calibration = shoalwatch.calibrate(
            left,
            right,
            output,
            board=board,
            square=square,
            eventmeasure=eventmeasure,
            size=size,
            overwrite=overwrite,
            listener=listener,
        )
    print(calibration.summary)
    print(f"Use it with --calibration {output}")
    raise typer.Exit(3 if calibration.refused else 0)
