"""Labels for training and scoring, from a label set or from a reviewed results folder.

Of a results folder, only what a person confirmed is taken.
"""

from collections.abc import Iterator, Sized
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from shoalwatch.analysis.species import best_detections
from shoalwatch.core.analysis import Analysis
from shoalwatch.core.errors import InputError
from shoalwatch.core.files import fingerprint
from shoalwatch.core.image_set import LabelledCrop, LabelledInterval
from shoalwatch.core.labels import LabelledFrame, LabelSet
from shoalwatch.core.listener import Listener
from shoalwatch.core.review import Review
from shoalwatch.core.taxa import FISH, UNKNOWN
from shoalwatch.formats.crops import read_crops
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.report.publishing import load_reviewed
from shoalwatch.results.layout import RECORD
from shoalwatch.results.record import open_record

DEPLOYMENTS_TO_GROUP_BY = 3
"""With fewer that are reviewed, species are tested on other tracks and not on other deployments."""

S = TypeVar("S", bound=Sized)


def labelled_frames(data: str | Path) -> tuple[LabelSet, LabelSet]:
    """Those for training, and those that the set itself keeps for validation."""
    if not _is_results(data):
        return read_splits(data)
    frames, names = [], dict[str, int]()
    for analysis, review, own_classes in _reviewed(data):
        for row in sorted(review.confirmed):
            sample, here = analysis.samples[row], analysis.tracked.at(row)
            fish = here.detections[here.counted]
            classes = [
                names.setdefault(analysis.taxa[label] if own_classes else FISH, len(names))
                for label in fish.classes
            ]
            fish = replace(fish, classes=np.array(classes, int), outlines=None)
            place = (
                analysis.deployment.parts[sample["part"]].path,
                int(sample["frame"]),
                (int(sample["width"]), int(sample["height"])),
            )
            frames.append(
                LabelledFrame(*place, fish, np.reshape(review.ignored, (-1, 4)), _site(analysis), "all")
            )
    _require(frames, data, "confirmed frames. Under Label, correct each frame and press Enter")
    return LabelSet(list(names), frames), LabelSet([], [])


def labelled_crops(
    data: str | Path, group: str | None, listener: Listener
) -> tuple[list[LabelledCrop], list[LabelledCrop]]:
    if not _is_results(data):
        return read_crops(data, group, listener)
    found = []
    for analysis, review, _ in _reviewed(data):
        vouched = replace(analysis.tracked, counted=analysis.tracked.counted & review.checked)
        fish = vouched[best_detections(replace(analysis, tracked=vouched), crops=6)]
        for sample, track, box, label in zip(
            analysis.samples[fish.samples],
            fish.tracks,
            fish.detections.boxes.tolist(),
            fish.detections.classes,
            strict=True,
        ):
            if analysis.taxa[label] not in (FISH, UNKNOWN):
                path = analysis.deployment.parts[sample["part"]].path
                found.append(
                    (
                        LabelledCrop(
                            path, analysis.taxa[label], _site(analysis), int(sample["frame"]), tuple(box)
                        ),
                        track,
                    )
                )
    _require(found, data, "tracks that a person named or accepted. Do that under Tracks")
    few = len({each.group for each, _ in found}) < DEPLOYMENTS_TO_GROUP_BY
    return [replace(each, group=f"{each.path} {track}") if few else each for each, track in found], []


def labelled_intervals(data: str | Path) -> tuple[list[LabelledInterval], list[LabelledInterval]]:
    if not _is_results(data):
        return read_intervals(data)
    stretches = []
    for analysis, review, _ in _reviewed(data):
        for start_s, end_s, behaviour in review.intervals:
            inside = analysis.samples[
                (analysis.samples["time_s"] >= start_s) & (analysis.samples["time_s"] <= end_s)
            ]
            for part in np.unique(inside["part"]):
                first_s, last_s = inside["file_time_s"][inside["part"] == part][[0, -1]].tolist()
                stretches.append(
                    LabelledInterval(
                        analysis.deployment.parts[part].path,
                        behaviour,
                        analysis.deployment.name,
                        first_s,
                        last_s + 1e-3,
                    )
                )
    _require(stretches, data, "marked behaviour. Mark some under Setup")
    return stretches, []


def evaluation_split(splits: tuple[S, S]) -> S:
    """The validation split if there is one, or else everything."""
    return splits[1] or splits[0]


def _is_results(data: str | Path) -> bool:
    return (Path(data) / RECORD).is_file()


def _reviewed(data: str | Path) -> Iterator[tuple[Analysis, Review, bool]]:
    """Each reviewed deployment, and whether its detector tells classes apart."""
    with open_record(Path(data)) as record:
        for name in filter(record.reviews.actions, record.statuses()):
            analysis = load_reviewed(record, name)
            for part in analysis.deployment.parts:
                if record.settings.live or (part.fingerprint and fingerprint(part.path) != part.fingerprint):
                    raise InputError(
                        f"The footage of {name} is needed, but {part.name} is not at {part.path.parent}."
                    )
            if analysis.review:
                yield analysis, analysis.review, len(record.settings.taxa) > 1 and not record.settings.species


def _site(analysis: Analysis) -> str:
    return analysis.deployment.metadata.get("site") or analysis.deployment.name


def _require(found: list, data: str | Path, what: str) -> None:
    if not found:
        raise InputError(
            f"{data} has no {what} in `shoalwatch review`. A model's own output is never taken as truth."
        )
