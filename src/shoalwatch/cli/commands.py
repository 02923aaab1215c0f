"""The commands and their options. Anything slow to import waits until a command runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import shoalwatch

app = typer.Typer(
    help="Find, track and count fish in underwater and fish-farm video.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
train = typer.Typer(help="Fit a model to your own labels.", no_args_is_help=True)
app.add_typer(train, name="train")

_MODEL_HELP = "general, fast, a model folder, or a YOLO or RF-DETR .onnx file."
Output = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")]
Detector = Annotated[str, Option(metavar="MODEL", help=_MODEL_HELP)]
MinScore = Annotated[
    float | None, Option(metavar="P", help="The lowest score that counts. [default: the model's]")
]
Backbone = Annotated[Path | None, Option(metavar="DIR", help="A folder made by `fetch`, for use offline.")]
Labels = Annotated[Path, Argument(metavar="DATA", help="COCO, YOLO, Pascal VOC, VIAME CSV or MOT labels.")]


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
    from shoalwatch.cli import terminal

    with terminal.Display() as display:
        outcome = shoalwatch.demo(output, detector=detector, backbone=backbone, listener=display)
    print(f"The simulated clip's true MaxN is {outcome.true_max_n}.")
    terminal.show_results(outcome.results)


@app.command()
def analyse(
    inputs: Annotated[list[Path], Argument(metavar="INPUT...", help="Videos, images or folders.")],
    output: Output,
    rate: Annotated[str, Option(metavar="HZ|all", help="Frames analysed a second.")] = "5",
    detector: Detector = "general",
    min_score: MinScore = None,
    start: Annotated[str, Option(metavar="TIME", help="Where counting starts: 90, 2m30s or 0:02:30.")] = "0",
    duration: Annotated[
        str | None, Option(metavar="TIME", help="The soak time. [default: to the end]")
    ] = None,
    deployments: Annotated[
        Path | None, Option(metavar="CSV", help="Groupings, windows and metadata.")
    ] = None,
    render: Annotated[bool, Option("--render", help="Also write annotated video.")] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace results that this run contradicts.")
    ] = False,
    backbone: Backbone = None,
) -> None:
    """Count the fish in videos, images or folders."""
    from shoalwatch.cli import terminal

    with terminal.Display() as display:
        results = shoalwatch.analyse(
            inputs,
            output,
            rate=rate,
            detector=detector,
            min_score=min_score,
            start=start,
            duration=duration,
            deployments=deployments,
            render=render,
            overwrite=overwrite,
            backbone=backbone,
            listener=display,
        )
    terminal.show_results(results)
    raise typer.Exit(3 if results.incomplete else 0)


@train.command()
def detector(
    data: Labels,
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")],
    method: Annotated[str, Option(metavar="NAME", help="general or fast.")] = "general",
    val: Annotated[
        Path | None, Option(metavar="DATA", help="Labels to score on. [default: split DATA]")
    ] = None,
    budget: Annotated[str, Option(metavar="TIME", help="How long the whole command may take.")] = "5m",
    scratch: Annotated[
        bool, Option("--scratch", help="Start from the backbone alone, not our weights.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a model in that folder.")] = False,
    backbone: Backbone = None,
) -> None:
    """Teach a detector your site. After a kill, the same command resumes."""
    from shoalwatch.cli import terminal

    with terminal.Display() as display:
        card = shoalwatch.train_detector(
            data,
            output,
            method=method,
            val=val,
            budget=budget,
            scratch=scratch,
            overwrite=overwrite,
            backbone=backbone,
            listener=display,
        )
    terminal.show_card(card)
    print(f"Use it with: shoalwatch analyse INPUT -o DIR --detector {output.absolute()}")


@app.command()
def evaluate(
    data: Labels,
    output: Output,
    model: Detector = "general",
    min_score: MinScore = None,
    backbone: Backbone = None,
) -> None:
    """Score a detector against labels."""
    from shoalwatch.cli import terminal

    with terminal.Display() as display:
        scores = shoalwatch.evaluate(
            data, output, model=model, min_score=min_score, backbone=backbone, listener=display
        )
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
