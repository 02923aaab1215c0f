"""Read named fish: a folder for each species, a sheet, labelled boxes, or EventMeasure points."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from shoalwatch.core.errors import InputError, UsageError, parse_errors
from shoalwatch.core.image_set import LabelledCrop
from shoalwatch.core.labels import LabelSet
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import UNKNOWN, name_key
from shoalwatch.formats.class_folders import class_folders, split_name
from shoalwatch.formats.dataset_builder import clean_name, recording_of
from shoalwatch.formats.eventmeasure import is_points_file, read_points
from shoalwatch.formats.label_sets import has_box_labels, read_splits
from shoalwatch.formats.media import MediaIndex, tables_in
from shoalwatch.formats.numbers import number, whole_number
from shoalwatch.formats.sheet import Table, first_of, has_header
from shoalwatch.formats.species_list import NAME_COLUMNS, name_in
from shoalwatch.video.folders import files_below
from shoalwatch.video.stills import is_still

FILE_COLUMNS = (
    "file",
    "path",
    "image",
    "filename",
    "file_name",
    "filepath",
    "file_path",
    "image_path",
    "photo",
)
GROUP_COLUMNS = (
    "group",
    "group_id",
    "site",
    "deployment",
    "video",
    "track",
    "track_id",
    "trajectory",
    "individual",
)
BOX_COLUMNS = ("left", "top", "right", "bottom"), ("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2")
NO_NAME = {UNKNOWN, "unidentified", "unsure", "?", "na", "n/a"}

Splits = tuple[list[LabelledCrop], list[LabelledCrop]]


def read_crops(data: str | Path, group: str | None, listener: Listener) -> Splits:
    """Those for training, and those that the data set itself sets aside for validation, if any."""
    path = Path(data).absolute()
    if not path.exists():
        raise UsageError(f"{data} does not exist.")
    if path.suffix.lower() == ".zip":
        raise InputError(f"{data} is an archive. Unpack it, and give the folder.")
    files = files_below(path) if path.is_dir() else [path]
    sheets = tables_in(path, files)
    if points := [*filter(is_points_file, sheets)]:
        train, val = [each for file in points for each in read_points(file, listener)], list[LabelledCrop]()
    elif sheets := [
        file for file in sheets if has_header(file, _is_header if file == path else _names_species)
    ]:
        parsed = [_read_sheet(file, group) for file in sheets]
        train, val = ([each for splits in parsed for each in splits[side]] for side in (0, 1))
    elif has_box_labels(files):
        train, val = (_crops_from_boxes(labels, listener) for labels in read_splits(path))
    else:
        train, val = (
            [LabelledCrop(*each) for each in side] for side in class_folders(path, [*filter(is_still, files)])
        )
    if not train and not val:
        raise InputError(
            f"{data}: found no named fish. Give a folder for each species, a sheet, boxes or points."
        )
    crops = _unify_spellings(_assign_groups([*train, *val], None if sheets else group))
    return (crops[: len(train)], crops[len(train) :]) if train else (crops, [])


def _is_header(keys: list[str]) -> bool:
    return bool(set(keys) & set(FILE_COLUMNS)) and len(keys) > 1


def _names_species(keys: list[str]) -> bool:
    return _is_header(keys) and bool(set(keys) & set(NAME_COLUMNS))


def _read_sheet(path: Path, group: str | None) -> Splits:
    """With no column of names, each file's folder names it."""
    table, media = Table(path, _is_header, "header row with `file` and `species`"), MediaIndex(path)
    groupings = (
        [table.column(group, "--group")] if group else [key for key in GROUP_COLUMNS if key in table.keys][:1]
    )
    splits: dict[str, list[LabelledCrop]] = defaultdict(list)
    for line, row in table:
        with parse_errors(path, f"line {line}"):
            if not (written := first_of(row, FILE_COLUMNS)):
                raise ValueError("the row names no file")
            file, name = media.find(written), name_in(row)
            edges = next((keys for keys in BOX_COLUMNS if set(keys) <= set(table.keys)), ())
            box, index = tuple(number(row[key], table.decimal_mark) for key in edges) or None, 0
            if box and not (box[2] > box[0] and box[3] > box[1] and min(box[2:]) > 0):
                raise ValueError("its box has no proper width and height")
            if not is_still(file):
                if not box or "frame" not in row:
                    raise ValueError(f"{written} is a video, so the row needs a `frame` and a box")
                if (index := whole_number(number(row["frame"], table.decimal_mark), "frame")) < 0:
                    raise ValueError("its frame is below zero")
            name = (name or UNKNOWN) if _names_species(table.keys) else file.parent.name
            group_value = first_of(row, groupings)
            group_key = (
                f"{groupings[0]} {group_value.casefold()}"
                if group_value
                else ""
                if is_still(file)
                else str(file)
            )
            side = split_name(first_of(row, ("split", "set", "subset"))) or split_name(path.stem) or "train"
            splits[side].append(LabelledCrop(path=file, name=name, group=group_key, index=index, box=box))
    return splits["train"], splits["val"] or ([] if splits["train"] else splits["test"])


def _crops_from_boxes(labels: LabelSet, listener: Listener) -> list[LabelledCrop]:
    labels.report_repairs(listener)
    return [
        LabelledCrop(
            path=frame.path,
            name=labels.names[label],
            group=frame.group,
            index=frame.index,
            box=tuple(box),
            size=frame.size,
        )
        for frame in labels.frames
        for box, label in zip(frame.fish.boxes.tolist(), frame.fish.classes, strict=True)
    ]


def _assign_groups(crops: list[LabelledCrop], pattern: str | None) -> list[LabelledCrop]:
    """Where no group was given, names that differ only in a last number are one track or video.

    A stem with no other number, which all of a species share, is only a counter: `IMG_0041`, `cod_7`.
    """
    if pattern:
        return [replace(each, group=_group_from_pattern(pattern, each.path)) for each in crops]
    stems, stems_of = (
        [Path(recording_of(each.path)).name.casefold() for each in crops],
        defaultdict(set),
    )
    for each, stem in zip(crops, stems, strict=True):
        stems_of[each.name].add(stem)

    def by_name(each: LabelledCrop, stem: str) -> str:
        counter = not re.search(r"\d", stem) and (
            len(stems_of[each.name]) == 1 or stem in ("_", "_img", "_dsc", "_p")
        )
        return str(each.path) if counter else stem

    return [
        each if each.group else replace(each, group=by_name(each, stem))
        for each, stem in zip(crops, stems, strict=True)
    ]


def _group_from_pattern(pattern: str, path: Path) -> str:
    try:
        match = re.search(pattern, path.name)
    except re.error as error:
        raise UsageError(f"--group is not a regular expression: {error}.") from error
    if not match:
        raise UsageError(f"--group {pattern} matches nothing in the name of {path}.")
    return f"named {match[1] if match.re.groups else match[0]}"


def _unify_spellings(crops: list[LabelledCrop]) -> list[LabelledCrop]:
    """Each name as it was first spelled."""
    spellings = dict.fromkeys(NO_NAME, UNKNOWN)
    return [
        replace(each, name=spellings.setdefault(name_key(clean_name(each.name)), clean_name(each.name)))
        for each in crops
    ]
