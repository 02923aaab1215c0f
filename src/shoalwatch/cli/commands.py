"""The commands and their options. Anything slow to import waits until a command runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import shoalwatch
from shoalwatch.cli.app import open_app, review
from shoalwatch.cli.calibrate import calibrate
from shoalwatch.cli.live import farm, watch
from shoalwatch.cli.options import (
    Backbone,
    Behaviour,
    Calibration,
    CameraClock,
    Cluster,
    Columns,
    DateOrder,
    Detector,
    Duration,
    Group,
    Inputs,
    LengthWeight,
    Line,
    MinScore,
    Output,
    Rate,
    ResultsFolder,
    Sheet,
    Species,
    SpeciesList,
    Start,
    TimeLapse,
    Timezone,
    Upstream,
    Workers,
    progress,
)
from shoalwatch.cli.plan import plan
from shoalwatch.cli.training import train

DeploymentNames = Annotated[list[str], Argument(metavar="DEPLOYMENT...", help="Names, as in summary.csv.")]

app = typer.Typer(
    help="Find, track and count fish in underwater and fish-farm video.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(train, name="train")
app.command("app")(open_app)
app.command()(review)
app.command()(plan)
app.command()(calibrate)


def _show_version(asked: bool) -> None:
    if asked:
        print(shoalwatch.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    output: Output = Path("shoalwatch-demo"), detector: Detector = "general", backbone: Backbone = None
) -> None:
    """Simulate a short clip and analyse it."""
    with progress() as listener:
        outcome = shoalwatch.demo(output, detector=detector, backbone=backbone, listener=listener)
    from shoalwatch.cli import terminal

    print(f"The simulated clip's true MaxN is {outcome.true_max_n}.")
    terminal.show_results(outcome.results)


@app.command()
def analyse(
    inputs: Inputs,
    output: Output,
    rate: Rate = "5",
    detector: Detector = "general",
    species: Species = None,
    behaviour: Behaviour = None,
    min_score: MinScore = None,
    start: Start = None,
    duration: Duration = None,
    deployments: Sheet = None,
    columns: Columns = None,
    timezone: Timezone = None,
    date_order: DateOrder = None,
    camera_clock: CameraClock = None,
    calibration: Calibration = None,
    time_lapse: TimeLapse = None,
    line: Line = None,
    upstream: Upstream = None,
    pixels_per_cm: Annotated[
        float | None, Option(metavar="N", help="The scale, for lengths from masks.")
    ] = None,
    length_weight: LengthWeight = None,
    render: Annotated[bool, Option("--render", help="Also write annotated video.")] = False,
    thorough: Annotated[bool, Option("--thorough", help="Run general on every sampled frame.")] = False,
    skim: Annotated[
        bool, Option("--skim", help="Decode little more than key frames, for MaxN alone.")
    ] = False,
    workers: Workers = 1,
    cluster: Cluster = None,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace results that this run contradicts.")
    ] = False,
    discard_others: Annotated[
        bool, Option("--discard-others", help="Let --overwrite drop results of footage that is not given.")
    ] = False,
    backbone: Backbone = None,
) -> None:
    """Count the fish in videos, images or folders."""
    with progress() as listener:
        results = shoalwatch.analyse(
            inputs,
            output,
            rate=rate,
            detector=detector,
            species=species,
            behaviour=behaviour,
            min_score=min_score,
            start=start,
            duration=duration,
            deployments=deployments,
            columns=columns,
            timezone=timezone,
            date_order=date_order,
            camera_clock=camera_clock,
            calibration=calibration,
            time_lapse=time_lapse,
            line=line,
            upstream=upstream,
            pixels_per_cm=pixels_per_cm,
            length_weight=length_weight,
            render=render,
            thorough=thorough,
            skim=skim,
            workers=workers,
            cluster=cluster,
            overwrite=overwrite,
            discard_others=discard_others,
            backbone=backbone,
            listener=listener,
        )
    from shoalwatch.cli import terminal

    terminal.show_results(results)
    raise typer.Exit(3 if results.incomplete else 0)


@app.command()
def exclude(folder: ResultsFolder, deployments: DeploymentNames) -> None:
    """Leave deployments out of the tables, the report and exports. Nothing is deleted."""
    with progress() as listener:
        results = shoalwatch.exclude(folder, deployments, listener=listener)
    print(f"Report: {results.report.absolute()}")


@app.command()
def include(folder: ResultsFolder, deployments: DeploymentNames) -> None:
    """Bring back deployments that were left out."""
    with progress() as listener:
        results = shoalwatch.include(folder, deployments, listener=listener)
    print(f"Report: {results.report.absolute()}")


@app.command()
def export(
    folder: ResultsFolder,
    output: Annotated[Path, Option("--output", "-o", metavar="FOLDER", help="The folder to write into.")],
    format: Annotated[
        str,
        Option(
            "--format", metavar="NAME", help="coco, yolo, viame, mot, checkem, darwin-core or eventmeasure."
        ),
    ],
    deployments: Annotated[
        Path | None, Option(metavar="SHEET", help="Metadata that `analyse` was not given.")
    ] = None,
    columns: Columns = None,
    timezone: Timezone = None,
    species_list: SpeciesList = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files of the same names.")] = False,
) -> None:
    """Write the counted fish for another tool, or for an archive."""
    with progress() as listener:
        files = shoalwatch.export(
            folder,
            output,
            format=format,
            deployments=deployments,
            columns=columns,
            timezone=timezone,
            species_list=species_list,
            overwrite=overwrite,
            listener=listener,
        )
    print(f"Wrote {len(files)} file(s) into {output.absolute()}")
    raise typer.Exit(3 if files.problems else 0)


app.command()(watch)
app.command()(farm)


@app.command()
def classify(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Pictures of one fish each, or folders.")
    ],
    output: Annotated[Path, Option("--output", "-o", metavar="CSV", help="The table to write.")],
    model: Annotated[str, Option("--model", metavar="MODEL", help="reef23, or a model folder.")],
    min_score: MinScore = None,
    explain: Annotated[
        Path | None, Option(metavar="DIR", help="Write pictures of what each guess rests on.")
    ] = None,
    backbone: Backbone = None,
) -> None:
    """Name the fish in pictures."""
    with progress() as listener:
        rows = shoalwatch.classify(
            inputs,
            output,
            model=model,
            min_score=min_score,
            explain=explain,
            backbone=backbone,
            listener=listener,
        )
    from shoalwatch.cli import terminal

    terminal.show_names(rows, output)
    raise typer.Exit(3 if any(row.problem for row in rows) else 0)


@app.command()
def evaluate(
    data: Annotated[Path, Argument(metavar="DATA", help="Labels, in any form that `train` reads.")],
    output: Output,
    model: Annotated[
        str, Option("--model", metavar="MODEL", help="A shipped name, a model folder or an .onnx file.")
    ] = "general",
    min_score: MinScore = None,
    group: Group = None,
    results: Annotated[
        Path | None, Option(metavar="DIR", help="Compare these results with the EventMeasure tables in DATA.")
    ] = None,
    backbone: Backbone = None,
) -> None:
    """Score a model against labels, or results against a lab's own."""
    with progress() as listener:
        scores = shoalwatch.evaluate(
            data,
            output,
            model=model,
            min_score=min_score,
            group=group,
            results=results,
            backbone=backbone,
            listener=listener,
        )
    from shoalwatch.cli import terminal

    terminal.show_scores(scores, output)


@app.command()
def models() -> None:
    """Show the installed models, with their cards."""
    from shoalwatch.cli import terminal

    for card in shoalwatch.list_models():
        terminal.show_card(card)


@app.command()
def fetch(folder: Annotated[Path, Argument(metavar="FOLDER")]) -> None:
    """Save the backbone in a folder, for use offline."""
    print(f"Saved {shoalwatch.fetch(folder)}. Use it with --backbone {folder}")
