"""Train a species classifier within a budget of time, and save it as a model folder."""

from collections.abc import Mapping
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.datasets.crops import CropReader
from shoalwatch.datasets.labels import evaluation_split, labelled_crops
from shoalwatch.models.card import Card
from shoalwatch.training.job import TRIALS, TrainingJob

READING_SHARE = 0.2
KEPT_SIDE = 224
"""Pictures are kept this large at least, since the default method picks its input size from them."""


def train_species(
    data: str | Path,
    output: str | Path,
    *,
    method: str = "dinov2",
    val: str | Path | None = None,
    budget: float | str = "5m",
    group: str | None = None,
    detector: str | Path = "general",
    settings: Mapping[str, object] | None = None,
    tune: str | None = None,
    trials: int = TRIALS,
    workers: int = 1,
    cluster: str | None = None,
    overwrite: bool = False,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Card:
    """Fit a classifier to pictures of named fish. Needs the `train` extra.

    Args:
        data: A folder for each species, a sheet, boxes, EventMeasure points, or reviewed results.
        output: The model folder to write.
        method: "dinov2", "mobilenet", "shufflenet-se" or "fusion".
        val: Pictures to score on. The default is the set's own validation split, or held-out groups.
        budget: The most time for the whole call, in seconds or as text such as "5m".
        group: What keeps related pictures together: a column of the sheet, or a regular expression
            for the part of a file's name that they share.
        detector: Finds the fish under EventMeasure's points.
        settings: Values for the method's own settings, such as `{"balance": "smote"}`.
        tune: "engo", "miwo", "tpe" or "random": spend a part of the budget on a search for settings.
        trials: The most settings that the search tries.
        workers: Processes that run those trials side by side.
        cluster: The address of a Dask scheduler for them, whose workers see `output` at the same path.
        overwrite: Replace a model, or another run's checkpoint, in `output`.
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.

    Raises:
        ShoalwatchError: The data, an option or the folder is at fault.
    """
    job = TrainingJob(
        task="species",
        output=output,
        method=method,
        budget=budget,
        settings=settings,
        tune=tune,
        trials=trials,
        workers=workers,
        cluster=cluster,
        overwrite=overwrite,
        backbone=backbone,
        listener=listener,
    )
    train, held_out = labelled_crops(data, group, listener)
    held_out = held_out if val is None else evaluation_split(labelled_crops(val, group, listener))
    train = [each for each in train if each.name != UNKNOWN]
    if len({each.name for each in train}) < 2:
        raise InputError(
            f"{data} names fewer than two species. A classifier needs two or more to tell apart."
        )

    # PyTorch takes seconds to load, so faults in the labels come first.
    from shoalwatch.training.classification import classifier_run

    identity = ((each.path, each.index, each.box, each.name, each.group) for each in [*train, *held_out])
    run = classifier_run(job, Path(data).absolute().name, identity)
    reader = CropReader(
        detector, backbone, listener, longest=max(round(1.25 * run.settings["side"]), KEPT_SIDE)
    )
    images = reader.read(train, seconds=READING_SHARE * job.left_s)
    val_images = reader.read(held_out, images.names, READING_SHARE / 2 * job.left_s)
    return run.train(images, val_images)
