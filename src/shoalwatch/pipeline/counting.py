"""Run the detector over deployments and follow its boxes: footage in, checkpoints and analyses out."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import asdict
from itertools import groupby
from typing import NamedTuple

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.detections import Detections
from shoalwatch.pipeline.detecting import detecting
from shoalwatch.pipeline.equipment import Equipment
from shoalwatch.pipeline.footage import Footage
from shoalwatch.pipeline.looking import Look, Looker, Purse
from shoalwatch.pipeline.shots import Place, Shot
from shoalwatch.store.checkpoints import packed, unpacked

MOST_IN_A_BATCH = 80
"""Frames. It bounds memory."""


class Task(NamedTuple):
    footage: Footage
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

    def shots() -> Iterator[tuple[Task, Looker, Shot | None]]:
        for task in tasks:
            if task.checkpoints:
                task.footage.place = Place.of(unpacked(task.checkpoints[-1])["place"])
            looker = equipment.looker(task.footage)
            yield from ((task, looker, shot) for shot in task.footage.shots(equipment.detector))
            yield task, looker, None  # so that footage with no frames has its turn too

    def glance(item: tuple[Task, Looker, Shot | None]) -> Detections:
        return item[1].glance(item[2].scene) if item[2] else Detections()

    with detecting(shots(), glance, equipment.detector.network.lanes) as glanced:
        for (task, looker), results in groupby(glanced, lambda result: result[0][:2]):
            yield from _count(
                equipment, task, looker, (Look(shot, found) for (*_, shot), found in results if shot)
            )


def _count(
    equipment: Equipment, task: Task, looker: Looker, looks: Iterable[Look]
) -> Iterator[Progress | Checkpoint | Analysis]:
    footage, name = task.footage, task.footage.deployment.name
    tally = equipment.tally(moving=not (footage.stills or footage.skim))
    for state in map(unpacked, task.checkpoints):
        tally.restore(state["tally"])
        looker.purse = Purse(**state["purse"])
    for batch, following in _batches(looks, looker.batch_s):
        for shot, found in looker.refined(batch, following):
            tally.add(shot, found)
        if following and following.place:
            state = {"place": asdict(following.place), "tally": tally.news(), "purse": asdict(looker.purse)}
            yield Checkpoint(name, packed(state))
        yield Progress(name, footage.frames_done(batch[-1].shot))
    yield tally.analysis(footage.deployment, footage.status, footage.place.analysed_s, footage.place.problems)


def _batches(looks: Iterable[Look], span_s: float) -> Iterator[tuple[list[Look], Shot | None]]:
    """Each batch, with the shot after it. None reaches over a checkpoint or into another file."""
    batch: list[Look] = []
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
