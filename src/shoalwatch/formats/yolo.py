"""YOLO text labels, boxes or polygons, with or without a `data.yaml`."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from shoalwatch.core.detections import NO_OUTLINE, boxes_from_centres
from shoalwatch.core.errors import parse_errors
from shoalwatch.core.limits import MAX_CLASSES
from shoalwatch.formats.dataset_builder import DatasetBuilder, FrameBuilder
from shoalwatch.formats.media import displayed_size, portable
from shoalwatch.formats.numbers import decimal_point, whole_number
from shoalwatch.formats.sheet import read_text
from shoalwatch.video.folders import files_below, media_below
from shoalwatch.video.stills import is_still

NAME_FILES = "classes.txt", "obj.names", "labels.txt", "classes.names"


def read_yolo_yaml(path: Path, train: DatasetBuilder, val: DatasetBuilder) -> None:
    with parse_errors(path):
        try:
            written = yaml.safe_load(read_text(path).expandtabs(2))
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).split())) from error
        if not isinstance(written, dict):
            raise ValueError("it should have entries such as `train:` and `names:`")
        config = {str(key).casefold(): value for key, value in written.items()}
        names = _names(config)
        splits = [(config.get("train"), train), (config.get("val") or config.get("validation"), val)]
        if not any(entries for entries, _ in splits):
            raise ValueError("it has no `train` entry")
        if splits[0][0] == splits[1][0]:  # a common way to satisfy a tool that demands `val`
            splits.pop()
        # Roboflow writes `../train/images` for a folder beside the YAML, and lists splits that are empty.
        own = [_without_parent(path, entries) for entries, _ in splits]
        if own[0] and (own[0].exists() or "roboflow" in config):
            splits = [
                (place or entries, builder)
                for place, (entries, builder) in zip(own, splits, strict=True)
                if not place or place.exists() or builder is train
            ]
        for entries, builder in splits:
            listed = entries if isinstance(entries, list) else [entries] if entries else []
            images = [
                image
                for entry in listed
                for image in _images(path, _text(config.get("path") or ""), _text(entry))
            ]
            read_yolo_images(images, names, builder, keypoints="kpt_shape" in config)


def _without_parent(config: Path, entry: object) -> Path | None:
    """Where an entry that starts with `..` leads if it is taken to stay in the YAML's folder."""
    parts = portable(entry).parts if isinstance(entry, str) else ()
    return config.parent.joinpath(*parts[1:]) if parts[:1] == ("..",) and parts[1:2] != ("..",) else None


def find_class_names(folder: Path) -> dict[int, str] | None:
    """The class names that a labelling tool left in a folder."""
    for file in files_below(folder):
        if file.name.casefold() in NAME_FILES:
            return dict(enumerate(filter(None, map(str.strip, read_text(file).splitlines()))))
    return None


def read_yolo_images(
    images: list[Path], names: dict[int, str] | None, builder: DatasetBuilder, keypoints: bool = False
) -> None:
    """An image with no label file, or an empty one, is a negative."""
    for name in (names or {}).values():
        builder.add_class(name)

    @cache
    def label_files(folder: Path) -> dict[str, Path]:
        files = folder.iterdir() if folder.is_dir() else []
        return {file.stem.casefold(): file for file in files if file.suffix.lower() == ".txt"}

    for image in images:
        labelled = builder.add_frame(image, displayed_size(image))
        indexes = label_files(_labels_folder(image.parent)), label_files(image.parent)
        if file := next(
            (place[image.stem.casefold()] for place in indexes if image.stem.casefold() in place), None
        ):
            for line, text in enumerate(read_text(file).splitlines(), 1):
                if fields := text.partition("#")[0].split():
                    with parse_errors(file, f"line {line}"):
                        numbers = _numbers(fields)[: 5 if keypoints else None]
                        _add_row(numbers, names, labelled, f"{file}, line {line}", builder)


def _numbers(fields: list[str]) -> list[float]:
    if len(fields) == 1:  # through a spreadsheet
        fields = re.split(";" if ";" in fields[0] else ",", fields[0].strip(",;"))
    return [float(decimal_point(field.strip(",;"))) for field in fields]


def _add_row(
    numbers: list[float],
    names: dict[int, str] | None,
    labelled: FrameBuilder,
    where: str,
    builder: DatasetBuilder,
) -> None:
    label = whole_number(numbers[0], "class")
    if label not in (names or {label}) or label < 0:
        raise ValueError(
            f"class {label} is not among the {len(names or [])} that are named, which count from 0"
        )
    if len(numbers) == 6:
        builder.repairs.append(f"{where}: took a sixth number for a confidence, and dropped it")
        numbers = numbers[:5]
    if len(numbers) < 5 or len(numbers) % 2 == 0:
        raise ValueError(
            f"it has {len(numbers)} numbers. A box has 5; a polygon has a class and pairs of x and y."
        )
    if not all(abs(each) < 1e6 for each in numbers):
        raise ValueError("its numbers should be shares of the image, from 0 to 1")
    points = np.reshape(numbers[1:], (-1, 2)) * labelled.size
    box = boxes_from_centres(*points) if len(points) == 2 else np.r_[points.min(0), points.max(0)]
    name = names[label] if names else f"class {label}" if label else "fish"
    builder.add_box(labelled, where, box.tolist(), name, NO_OUTLINE if len(points) == 2 else points)


def _text(value: object) -> str:
    if isinstance(value, list | dict):  # through YAML's aliases, a short file can hold a vast one
        raise ValueError("it has a list where a name or a path belongs")
    return str(value)


def _names(config: dict[str, Any]) -> dict[int, str] | None:
    listed = config.get("names")
    if listed is None:
        if (count := int(config.get("nc", 0))) > MAX_CLASSES:
            raise ValueError(f"nc is {count}, over the limit of {MAX_CLASSES:,} classes")
        return {number: f"class {number}" for number in range(count)} if count > 1 else None
    pairs = (
        listed.items()
        if isinstance(listed, dict)
        else enumerate(listed if isinstance(listed, list) else [listed])
    )
    names = {int(number): "" if name is None else _text(name) for number, name in pairs}
    if int(config.get("nc", len(names))) != len(names):
        raise ValueError(f"nc is {config['nc']}, but {len(names)} classes are named")
    return names


def _labels_folder(images: Path) -> Path:
    """The folder with the last `images` in its path swapped for `labels`, in whatever case."""
    for folder in images, *images.parents:
        if folder.name.casefold() == "images":
            siblings = (other for other in folder.parent.iterdir() if other.name.casefold() == "labels")
            return next(siblings, folder) / images.relative_to(folder)
    return images


def _resolve(bases: list[Path], written: str) -> Path:
    """Data sets move between computers, so a path that leads nowhere is tried again from ever later parts."""
    parts = portable(written).parts
    for skip in range(max(len(parts), 1)):
        for base in bases:
            if (path := base.joinpath(*parts[skip:])).exists():
                return path
    raise ValueError(f"{written} is not in {bases[-1]}")


def _images(config: Path, root: str, entry: str) -> list[Path]:
    bases = [config.parent / portable(root), config.parent]
    place = _resolve(bases, entry)
    if place.is_dir():
        return [path for path in media_below(place) if is_still(path)]
    return [_resolve([place.parent, *bases], line) for line in read_text(place).splitlines() if line.strip()]
