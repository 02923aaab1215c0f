"""Train a behaviour classifier within a budget of time, and save it as a model folder."""

from collections.abc import Mapping
from pathlib import Path

from shoalwatch.analysis.behaviour import CONTEXT_S
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import name_key
from shoalwatch.datasets.behaviour import build_behaviour_dataset
from shoalwatch.datasets.labels import evaluation_split, labelled_intervals
from shoalwatch.models.card import Card
from shoalwatch.training.job import TRIALS, TrainingJob
from shoalwatch.video.stills import is_still

READING_SHARES = {True: 0.55, False: 0.2}
"""Of the budget, with and without measures, for which a detector must run."""


def train_behaviour(
    data: str | Path,
    output: str | Path,
    *,
    method: str = "motion",
    val: str | Path | None = None,
    budget: float | str = "5m",
    settings: Mapping[str, object] | None = None,
    tune: str | None = None,
    trials: int = TRIALS,
    workers: int = 1,
    cluster: str | None = None,
    overwrite: bool = False,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Card:
    """Fit a classifier to footage of named behaviours. Needs the `train` extra.

    Args:
        data: A folder of clips or frames for each behaviour, a table of intervals, or reviewed results.
        output: The model folder to write.
        method: "motion", "ensemble" or "shallow-cnn".
        val: Footage to score on. The default is the set's own validation split, or held-out recordings.
        budget: The most time for the whole call, in seconds or as text such as "5m".
        settings: Values for the method's own settings, such as `{"flow": True}`.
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
        task="behaviour",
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
    train, held_out = labelled_intervals(data)
    if val is not None:
        held_out = evaluation_split(labelled_intervals(val))
    if len({name_key(each.name) for each in train}) < 2:
        raise InputError(
            f"{data} has only one behaviour. Label the rest of the time too, as `normal` or the like."
        )

    # PyTorch takes seconds to load, so faults in the labels come first.
    from shoalwatch.training.behaviour_measures import with_chosen_measures
    from shoalwatch.training.classification import classifier_run
    from shoalwatch.training.methods.ensemble import vgg_weights_available

    identity = ((each.path, each.name, each.group, each.start_s, each.end_s) for each in [*train, *held_out])
    run = classifier_run(job, Path(data).absolute().name, identity)
    values = run.settings
    if values.get("measures") and any(is_still(each.path) for each in [*train, *held_out]):
        values["measures"] = False
        run.warn("It learned from single frames, so it sees no motion. Clips would teach it more.")
    if values.get("measures"):
        values["context_s"] = CONTEXT_S
    vgg_by_default = values.get("vgg_imagenet") and "vgg_imagenet" not in run.user_settings
    if vgg_by_default and not (values["imagenet"] and vgg_weights_available()):
        values["vgg_imagenet"] = False
        run.warn("Its VGG member started untrained, without the ImageNet weights.")
    seconds = READING_SHARES[values.get("measures", False)] * job.left_s
    images = build_behaviour_dataset(train, values, listener, seconds=seconds * (0.8 if held_out else 1))
    val_images = build_behaviour_dataset(held_out, values, listener, images.names, 0.2 * seconds)
    return run.train(with_chosen_measures(images, values), val_images)
