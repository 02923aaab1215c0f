"""Read labels from a file or a folder, in whichever format they are."""

import re
from collections.abc import Callable
from pathlib import Path

from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.labels import LabelSet
from shoalwatch.core.limits import within_limit
from shoalwatch.formats.coco import read_coco
from shoalwatch.formats.dataset_builder import DatasetBuilder
from shoalwatch.formats.media import MediaIndex
from shoalwatch.formats.mot import read_mot
from shoalwatch.formats.viame import read_viame
from shoalwatch.formats.voc import read_voc
from shoalwatch.formats.yolo import find_class_names, read_yolo_images, read_yolo_yaml
from shoalwatch.video.file_types import VIDEO_ENDINGS
from shoalwatch.video.folders import files_below
from shoalwatch.video.stills import is_still


def read_splits(data: str | Path) -> tuple[LabelSet, LabelSet]:
    """The frames for training, and those that the data set itself sets aside for validation, if any.

    In a folder, the names of files and subfolders tell the splits. A test split is left alone.
    """
    path = Path(data).absolute()
    if not path.exists():
        raise UsageError(f"{data} does not exist.")
    train, val = DatasetBuilder(), DatasetBuilder()
    if path.is_dir():
        _read_folder(path, train, val)
    elif path.suffix.lower() in (".yaml", ".yml"):
        read_yolo_yaml(path, train, val)
    else:
        _reader(path, MediaIndex(path))(path, train)
    if not train.frame_builders and not val.frame_builders:
        raise InputError(
            f"{data}: found no labelled frames. It takes COCO, YOLO, Pascal VOC, VIAME CSV or MOT."
        )
    return (train.build(), val.build()) if train.frame_builders else (val.build(), train.build())


def has_box_labels(files: list[Path]) -> bool:
    """Whether these files look like a set of labelled boxes, and not just pictures."""
    stills = {file.stem for file in files if is_still(file)}
    endings = {file.suffix.lower() for file in files}
    return (
        len(files) == 1 > len(stills)
        or bool(endings & {".yaml", ".yml", ".xml"})
        or (bool(endings & VIDEO_ENDINGS) and ".csv" in endings)
        or any(
            _is_coco(file) or _is_mot(file) or (file.suffix == ".txt" and file.stem in stills)
            for file in files
        )
    )


def _reader(path: Path, media: MediaIndex) -> Callable[[Path, DatasetBuilder], None]:
    match path.suffix.lower():
        case ".json":
            return read_coco
        case ".xml":
            return lambda file, builder: read_voc(file, media, builder)
        case ".txt":
            return read_mot
        case ".csv" | ".tsv":
            return read_mot if _is_mot(path) else read_viame
    raise InputError(f"{path}: labels are a .json, .yaml, .xml, .csv or .txt file, or a folder.")


def _is_mot(path: Path) -> bool:
    return bool(re.search(r"(^|[._-])gt\.(txt|csv)$", path.name, re.IGNORECASE))


def _is_coco(path: Path) -> bool:
    return path.suffix.lower() == ".json" and all(
        key in within_limit(path).read_bytes() for key in (b'"images"', b'"categories"')
    )


def _read_folder(folder: Path, train: DatasetBuilder, val: DatasetBuilder) -> None:
    """Of several formats, the first of these is read: COCO, YOLO's YAML, VOC, MOT, VIAME, bare YOLO."""
    files = files_below(folder)

    def ending(*endings: str) -> list[Path]:
        return [file for file in files if file.suffix.lower() in endings]

    def splits(members: list[Path]) -> list[tuple[list[Path], DatasetBuilder]]:
        """Which of the files belong to which split."""
        split_names = [_split_of(file.relative_to(folder)) for file in members]
        wanted = ("test", "") if set(split_names) == {"test"} else ("train", "val")
        by_split = [
            [file for file, split in zip(members, split_names, strict=True) if split == want]
            for want in wanted
        ]
        return list(zip(by_split, (train, val), strict=True))

    coco, configs = [*filter(_is_coco, files)], ending(".yaml", ".yml")
    if configs and not coco:
        named = [file for file in configs if file.stem.casefold() in ("data", "dataset")] or configs
        if len(named) > 1:
            raise InputError(f"{folder} holds both {named[0]} and {named[1]}. Give the one that you mean.")
        read_yolo_yaml(named[0], train, val)
    elif labels := coco or ending(".xml") or [*filter(_is_mot, files)] or ending(".csv"):
        media = MediaIndex(labels[0], folder if any(map(is_still, files)) else None)
        for members, builder in splits(labels):
            for file in members:
                _reader(file, media)(file, builder)
    elif ending(".txt"):
        for members, builder in splits([*filter(is_still, files)]):
            read_yolo_images(members, find_class_names(folder), builder)


def _split_of(relative: Path) -> str:
    """`train`, `val` or `test`, from a path's folders, or from the name of a whole split's file."""
    named = relative if relative.suffix.lower() == ".json" else relative.parent
    words = set(re.findall("[a-z]+", str(named).lower()))
    return "val" if words & {"val", "valid", "validation"} else "test" if "test" in words else "train"
