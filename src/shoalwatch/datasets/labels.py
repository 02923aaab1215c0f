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
from shoalwatch.core.review import NameSource, Review
from shoalwatch.core.taxa import FISH, is_unnamed
from shoalwatch.formats.crops import read_crops
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.results.layout import RECORD
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import open_record

S = TypeVar("S", bound=Sized)


def labelled_frames(data: str | Path) -> tuple[LabelSet, LabelSet]:
    """Those for training, and those that the set itself keeps for validation."""
    if not _is_results(data):
        return read_splits(data)
    frames, names = [], dict[str, int]()
    for analysis, review, own_classes in _reviewed(data):
        for row in sorted(review.confirmed):
            sample, tracked = analysis.samples[row], analysis.tracked
            here = tracked.counted & (tracked.samples == row)
            unsure = here & own_classes & ~_named_by_a_person(review)
            fish = tracked.detections[here & ~unsure]
            ignored = np.r_[np.reshape(review.ignored, (-1, 4)), tracked.detections.boxes[unsure]]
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
            frames.append(LabelledFrame(*place, fish, ignored, _site(analysis), "all"))
    _require(frames, data, "confirmed frames. Under Label, correct each frame and press Enter")
    return LabelSet(list(names), frames), LabelSet([], [])


def labelled_crops(
    data: str | Path, group: str | None, listener: Listener
) -> tuple[list[LabelledCrop], list[LabelledCrop]]:
    if not _is_results(data):
        return read_crops(data, group, listener)
    crops = []
    for analysis, review, _ in _reviewed(data):
        named = replace(analysis.tracked, counted=analysis.tracked.counted & _named_by_a_person(review))
        fish = named[best_detections(replace(analysis, tracked=named), crops=6)]
        found = fish.detections
        for sample, box, label in zip(
            analysis.samples[fish.samples], found.boxes, found.classes, strict=True
        ):
            if not is_unnamed(taxon := analysis.taxa[label]):
                path = analysis.deployment.parts[sample["part"]].path
                crops.append(
                    LabelledCrop(path, taxon, _site(analysis), int(sample["frame"]), tuple(box.tolist()))
                )
    _require(crops, data, "tracks that a person named. Name some")
    return crops, []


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
            analysis = load_reviewed(record, name, thumbnails=False)
            for part in analysis.deployment.parts:
                if record.settings.live or (part.fingerprint and fingerprint(part.path) != part.fingerprint):
                    raise InputError(
                        f"The footage of {name} is needed, but {part.name} is not at {part.path.parent}."
                    )
            if analysis.review:
                yield analysis, analysis.review, len(record.settings.taxa) > 1 and not record.settings.species


def _named_by_a_person(review: Review) -> np.ndarray:
    """The boxes that a person both saw and named. To accept a fish is not to accept a model's name for it."""
    return review.checked & (review.marks["name_source"] == NameSource.PERSON)


def _site(analysis: Analysis) -> str:
    return analysis.deployment.metadata.get("site") or analysis.deployment.name


def _require(found: list, data: str | Path, what: str) -> None:
    if not found:
        raise InputError(
            f"{data} has no {what} in `shoalwatch review`. A model's own output is never taken as truth."
        )
