"""The counted fish as a YOLO data set, with every sampled frame as a JPEG."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from shoalwatch.core.detections import box_sizes, centres
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Size
from shoalwatch.core.taxa import FISH
from shoalwatch.exports.frames import Instance, SampledFile, rounded, sampled_files
from shoalwatch.exports.request import ExportRequest
from shoalwatch.formats.dataset_builder import recording_of
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.video.reread import reread_frames
from shoalwatch.video.stills import is_still

VALIDATION_STRIDE = 5
"""One site or recording in so many is set aside."""


class _Image(NamedTuple):
    stem: str
    site: str
    recording: str
    has_fish: bool


def write_yolo(request: ExportRequest, folder: Path) -> None:
    taxa, images = dict[str, int](), list[_Image]()
    for name in "images", "labels":
        (folder / name).mkdir()
    for file in sampled_files(request):
        try:
            images += _write_frames(request, file, taxa, folder)
        except InputError as error:
            request.leave_out(file.analysis.deployment.name, str(error))
    if request.problems and not images:
        raise InputError(f"YOLO needs the footage, and none could be read: {request.problems[0].cause}.")
    if not (validation := _validation_stems(images)):
        request.listener.say("val.txt is empty: a fair score needs fish in a second recording to set aside.")
    for split, held_out in ("train", False), ("val", True):
        lines = (f"./images/{each.stem}.jpg\n" for each in images if (each.stem in validation) == held_out)
        (folder / f"{split}.txt").write_text("".join(lines), "utf-8")
    config = {"train": "train.txt", "val": "val.txt", "names": dict(enumerate(taxa or [FISH]))}
    (folder / "data.yaml").write_text(yaml.safe_dump(config, allow_unicode=True, sort_keys=False), "utf-8")


def _write_frames(
    request: ExportRequest, file: SampledFile, taxa: dict[str, int], folder: Path
) -> Iterator[_Image]:
    """A crowded frame is left out, as its fish without boxes would be learned as background."""
    deployment, samples, path = file.analysis.deployment, file.analysis.samples, file.part.path
    rows = [row for row in file.rows if not samples["crowded"][row]]
    if crowded := len(file.rows) - len(rows):
        request.listener.say(f"{file.part.name}: left out {crowded} frame(s) with too many fish to box.")
    recording = recording_of(path) if is_still(path) and len(deployment.parts) == 1 else deployment.name
    for done, (row, frame) in enumerate(reread_frames(deployment.parts, samples, rows, lambda size: size), 1):
        stem, instances = file.image_stem(row), file.instances(row)
        as_polygons = file.analysis.tracked.detections.outlines is not None
        lines = (
            _label_line(taxa.setdefault(fish.taxon, len(taxa)), fish, as_polygons, frame.size)
            for fish in instances
        )
        (folder / "images" / f"{stem}.jpg").write_bytes(to_jpeg(frame.image, 92))
        (folder / "labels" / f"{stem}.txt").write_text("".join(lines), "utf-8")
        request.listener.advance(f"Copying frames of {file.part.name}", done, len(rows))
        site = deployment.metadata.get("site", recording).casefold()
        yield _Image(stem=stem, site=site, recording=recording, has_fish=bool(instances))


def _label_line(label: int, fish: Instance, as_polygon: bool, size: Size) -> str:
    """Ultralytics cannot read boxes beside polygons, so among masks a box is written as its corners."""
    points = np.array([centres(fish.box), box_sizes(fish.box)])
    if as_polygon:
        points = fish.outline if len(fish.outline) else fish.box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
    return " ".join(map(str, [label, *rounded((points / size).clip(0, 1), 6)])) + "\n"


def _validation_stems(images: list[_Image]) -> set[str]:
    """Whole sites if two have fish, or else whole recordings, so that both sides have fish."""
    for kind in "site", "recording":
        groups = defaultdict(list)
        for image in images:
            groups[getattr(image, kind)].append(image)
        by_size = sorted(groups.values(), key=len)
        with_fish, without = (
            [group for group in by_size if any(image.has_fish for image in group) == wanted]
            for wanted in (True, False)
        )
        if len(with_fish) > 1:
            held_out = with_fish[::VALIDATION_STRIDE] + without[1::VALIDATION_STRIDE]
            return {image.stem for group in held_out for image in group}
    return set()
