"""Train a detector within a budget of time, and save it as a model folder."""

from collections.abc import Mapping
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.datasets.labels import evaluation_split, labelled_frames
from shoalwatch.models.card import Card
from shoalwatch.training.detection.splitting import check_apart, split
from shoalwatch.training.job import TRIALS, TrainingJob


def train_detector(
    data: str | Path,
    output: str | Path,
    *,
    method: str = "general",
    val: str | Path | None = None,
    budget: float | str = "5m",
    scratch: bool = False,
    settings: Mapping[str, object] | None = None,
    tune: str | None = None,
    trials: int = TRIALS,
    workers: int = 1,
    cluster: str | None = None,
    overwrite: bool = False,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Card:
    """Fit a detector to labelled frames. After a kill, the same call resumes. Needs the `train` extra.

    Args:
        data: COCO, YOLO, Pascal VOC, VIAME CSV or MOT labels: a file or a folder. Or reviewed results.
        output: The model folder to write.
        method: "general", "fast", "rfcn" or "capsule-mask-rcnn".
        val: Labels to score on. The default is the set's own validation split, or a fifth of its
            sites or videos.
        budget: The time for the whole call, in seconds or as text such as "5m".
        scratch: Start from the published backbone alone, and not from the shipped detector.
        settings: Values for the method's own settings, such as `{"rate": 0.001}`.
        tune: "engo", "miwo", "tpe" or "random": spend a part of the budget on a search for settings.
        trials: The most settings that the search tries.
        workers: Processes that run those trials side by side.
        cluster: The address of a Dask scheduler for them, whose workers see `output` at the same path.
        overwrite: Replace a model, or another run's checkpoint, in `output`.
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.

    Raises:
        ShoalwatchError: The labels, an option or the folder is at fault.
    """
    job = TrainingJob(
        task="detector",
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
    train, held_out = labelled_frames(data)
    if not train.names:
        raise InputError(f"{data} holds no boxes to learn from.")
    if val is not None:
        held_out = evaluation_split(labelled_frames(val))
    elif not held_out.frames:
        train, held_out = split(train)
    warnings = check_apart(train, held_out)
    if not held_out.frames:
        warnings.append("All the labels are of one recording, so none was held out: this model is untested.")
    for labels in train, held_out:
        labels.report_repairs(listener)

    # PyTorch takes seconds to load, so faults in the labels come first.
    from shoalwatch.training.detection.run import DetectorRun

    run = DetectorRun(job, Path(data).name, train, scratch)
    for warning in warnings:
        run.warn(warning)
    return run.train(train, held_out)
