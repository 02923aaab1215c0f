"""The commands under `train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import shoalwatch
from shoalwatch.cli.options import Backbone, Cluster, Detector, Group, Workers, progress
from shoalwatch.core.errors import UsageError
from shoalwatch.models.card import Card
from shoalwatch.training.job import TRIALS, TUNERS

train = typer.Typer(help="Fit a model to your own labels.", no_args_is_help=True)

Model = Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model folder to write.")]
Val = Annotated[Path | None, Option(metavar="DATA", help="Labels to score on. [default: split DATA]")]
Budget = Annotated[str, Option(metavar="TIME", help="How long the whole command may take.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="One of the method's settings.")
]
Tune = Annotated[str | None, Option(metavar="|".join(TUNERS), help="Search for settings, within the budget.")]
Trials = Annotated[int, Option(metavar="N", help="The most settings that --tune tries.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model in that folder.")]


@train.command()
def detector(
    data: Annotated[Path, Argument(metavar="DATA", help="COCO, YOLO, Pascal VOC, VIAME CSV or MOT labels.")],
    output: Model,
    method: Annotated[
        str, Option(metavar="NAME", help="general, fast, rfcn or capsule-mask-rcnn.")
    ] = "general",
    val: Val = None,
    budget: Budget = "5m",
    scratch: Annotated[
        bool, Option("--scratch", help="Start from the backbone alone, not our weights.")
    ] = False,
    settings: Settings = None,
    tune: Tune = None,
    trials: Trials = TRIALS,
    workers: Workers = 1,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
    backbone: Backbone = None,
) -> None:
    """Teach a detector your site. After a kill, the same command resumes."""
    with progress() as listener:
        card = shoalwatch.train_detector(
            data,
            output,
            method=method,
            val=val,
            budget=budget,
            scratch=scratch,
            tune=tune,
            trials=trials,
            workers=workers,
            cluster=cluster,
            overwrite=overwrite,
            backbone=backbone,
            listener=listener,
            settings=_pairs(settings),
        )
    _show(card, output)


@train.command()
def species(
    data: Annotated[
        Path,
        Argument(metavar="DATA", help="A folder for each species, a sheet, boxes, or EventMeasure points."),
    ],
    output: Model,
    method: Annotated[
        str, Option(metavar="NAME", help="dinov2, mobilenet, shufflenet-se or fusion.")
    ] = "dinov2",
    val: Val = None,
    budget: Budget = "5m",
    group: Group = None,
    detector: Detector = "general",
    settings: Settings = None,
    tune: Tune = None,
    trials: Trials = TRIALS,
    workers: Workers = 1,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
    backbone: Backbone = None,
) -> None:
    """Teach a classifier your species."""
    with progress() as listener:
        card = shoalwatch.train_species(
            data,
            output,
            method=method,
            val=val,
            budget=budget,
            group=group,
            detector=detector,
            tune=tune,
            trials=trials,
            workers=workers,
            cluster=cluster,
            overwrite=overwrite,
            backbone=backbone,
            listener=listener,
            settings=_pairs(settings),
        )
    _show(card, output)


@train.command()
def behaviour(
    data: Annotated[
        Path, Argument(metavar="DATA", help="A folder for each behaviour, or a table of intervals.")
    ],
    output: Model,
    method: Annotated[str, Option(metavar="NAME", help="motion, ensemble or shallow-cnn.")] = "motion",
    val: Val = None,
    budget: Budget = "5m",
    settings: Settings = None,
    tune: Tune = None,
    trials: Trials = TRIALS,
    workers: Workers = 1,
    cluster: Cluster = None,
    overwrite: Overwrite = False,
    backbone: Backbone = None,
) -> None:
    """Teach a classifier what your fish do."""
    with progress() as listener:
        card = shoalwatch.train_behaviour(
            data,
            output,
            method=method,
            val=val,
            budget=budget,
            tune=tune,
            trials=trials,
            workers=workers,
            cluster=cluster,
            overwrite=overwrite,
            backbone=backbone,
            listener=listener,
            settings=_pairs(settings),
        )
    _show(card, output)


def _pairs(settings: list[str] | None) -> dict[str, str]:
    if wrong := [text for text in settings or [] if "=" not in text]:
        raise UsageError(f"--set takes NAME=VALUE, not {wrong[0]}.")
    return dict(text.split("=", 1) for text in settings or [])


def _show(card: Card, output: Path) -> None:
    from shoalwatch.cli.terminal import show_card

    show_card(card)
    print(f"Use it with: shoalwatch analyse INPUT -o DIR --{card.task} {output.absolute()}")
