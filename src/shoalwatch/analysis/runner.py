"""Run the detector over deployments and follow its boxes: footage in, checkpoints and analyses out."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import NamedTuple

from shoalwatch.analysis.frames import ReadCursor, SampledFrame
from shoalwatch.analysis.inference import detect_in_threads
from shoalwatch.analysis.models import Equipment
from shoalwatch.analysis.source import FileSource
from shoalwatch.analysis.strategies.full import Budget, DetectionStrategy, FrameDetections
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import Detections
from shoalwatch.results.checkpoints import deserialise, serialise

MOST_IN_A_BATCH = 80
"""Frames. It bounds memory."""


class Task(NamedTuple):
    footage: FileSource
    checkpoints: list[bytes]
    """Those that an earlier run left."""


class Checkpoint(NamedTuple):
    """What a deployment has yielded since its last checkpoint, and where to go on."""

    name: str
    state: bytes


class Progress(NamedTuple):
    name: str
    frames: float


def count_fish(
    equipment: Equipment, tasks: list[Task]
) -> Generator[Progress | Checkpoint | Analysis, None, None]:
    """Each deployment's analysis, as soon as it is done.

    All of them flow through one decoding thread and one pool, so that short files keep every core busy.
    """

    def shots() -> Iterator[tuple[Task, DetectionStrategy, SampledFrame | None]]:
        for task in tasks:
            if task.checkpoints:
                task.footage.place = ReadCursor.of(deserialise(task.checkpoints[-1])["place"])
            strategy = equipment.strategy(task.footage)
            yield from ((task, strategy, shot) for shot in task.footage.shots(equipment.detector))
            yield task, strategy, None  # so that footage with no frames has its turn too

    def glance(item: tuple[Task, DetectionStrategy, SampledFrame | None]) -> Detections:
        return item[1].glance(item[2].frame) if item[2] else Detections()

    with detect_in_threads(shots(), glance, equipment.detector.network.concurrency) as glanced:
        for (task, strategy), results in groupby(glanced, lambda result: result[0][:2]):
            yield from _count(
                equipment,
                task,
                strategy,
                (FrameDetections(shot, found) for (*_, shot), found in results if shot),
            )


def _count(
    equipment: Equipment, task: Task, strategy: DetectionStrategy, looks: Iterable[FrameDetections]
) -> Iterator[Progress | Checkpoint | Analysis]:
    footage, name = task.footage, task.footage.deployment.name
    processor = equipment.processor(moving=not (footage.stills or footage.skim))
    for state in map(deserialise, task.checkpoints):
        processor.restore(state["tally"])
        strategy.budget = Budget(**state["purse"])
    for batch, following in _batches(looks, strategy.batch_s):
        for shot, found in strategy.refined(batch, following):
            processor.add(shot, found)
        if following and following.place:
            state = {
                "place": asdict(following.place),
                "tally": processor.news(),
                "purse": asdict(strategy.budget),
            }
            yield Checkpoint(name, serialise(state))
        yield Progress(name, footage.frames_done(batch[-1].shot))
    yield processor.analysis(
        footage.deployment, footage.status, footage.place.analysed_s, footage.place.problems
    )


def _batches(
    looks: Iterable[FrameDetections], span_s: float
) -> Iterator[tuple[list[FrameDetections], SampledFrame | None]]:
    """Each batch, with the shot after it. None reaches over a checkpoint or into another file."""
    batch: list[FrameDetections] = []
    for look in looks:
        shot = look.shot
        if batch and (
            shot.place
            or shot.part != batch[-1].shot.part
            or batch[-1].shot.time_s - batch[0].shot.time_s >= span_s
            or len(batch) >= MOST_IN_A_BATCH
        ):
            yield batch, shot
            batch = []
        batch.append(look)
    if batch:
        yield batch, None
