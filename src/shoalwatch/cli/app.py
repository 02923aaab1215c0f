"""The commands that open the app."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import shoalwatch
from shoalwatch.cli.options import Backbone, LengthWeight, ResultsFolder, SpeciesList, progress, stop_gently

Port = Annotated[
    int, Option(metavar="N", help="On 127.0.0.1. [default: any that is free]", show_default=False)
]
Browser = Annotated[bool, Option(help="Open the page in the browser.")]


def open_app(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="The results folder, new or not.")] = Path(
        "shoalwatch-results"
    ),
    port: Port = 0,
    browser: Browser = True,
    allow: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Another folder that the page may choose files from."),
    ] = None,
    species_list: SpeciesList = None,
    length_weight: LengthWeight = None,
    backbone: Backbone = None,
) -> None:
    """Do the whole job in a browser, from footage to a species table."""
    _prepare_process()
    with progress() as listener:
        results = shoalwatch.open_app(
            folder,
            port=port,
            browser=browser,
            allow=allow,
            species_list=species_list,
            length_weight=length_weight,
            backbone=backbone,
            listener=listener,
        )
    if results:
        print(f"Report: {results.report.absolute()}")


def review(
    folder: ResultsFolder,
    port: Port = 0,
    browser: Browser = True,
    species_list: SpeciesList = None,
    length_weight: LengthWeight = None,
    backbone: Backbone = None,
) -> None:
    """Open the app at its review, to confirm, correct, name and measure."""
    _prepare_process()
    with progress() as listener:
        results = shoalwatch.review(
            folder,
            port=port,
            browser=browser,
            species_list=species_list,
            length_weight=length_weight,
            backbone=backbone,
            listener=listener,
        )
    print(f"Report: {results.report.absolute()}")


def _prepare_process() -> None:
    """Before numpy loads. Its threads spin as they wait, which stalls naming when every core is busy."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    stop_gently()
