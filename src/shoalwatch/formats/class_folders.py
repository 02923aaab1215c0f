"""A folder for each class, perhaps inside folders for the splits."""

from collections import defaultdict
from pathlib import Path

SPLITS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}

Member = tuple[Path, str, str]
"""A file, its class, and the folder inside the class that groups it, if any."""


def split_named(text: str) -> str | None:
    return SPLITS.get(text.casefold())


def class_folders(root: Path, files: list[Path]) -> tuple[list[Member], list[Member]]:
    """The training files and the validation files. A test split is left alone, unless it is all there is."""
    paths = {file: file.relative_to(root).parts[:-1] for file in files if file.parent != root}
    while len(firsts := {parts[0] for parts in paths.values()}) == 1 and not split_named(*firsts):
        if any(len(parts) < 2 for parts in paths.values()):
            break
        paths = {file: parts[1:] for file, parts in paths.items()}  # an archive's own top folder
    sides: dict[str, list[Member]] = defaultdict(list)
    for file, parts in paths.items():
        side = split_named(parts[0])
        if parts := parts[1:] if side else parts:
            sides[side or "train"].append((file, parts[0], parts[1].casefold() if parts[1:] else ""))
    inner = defaultdict(set)
    for _, name, folder in (member for side in sides.values() for member in side):
        inner[name].add(folder)
    train, val = (
        [
            (file, name, f"folder {folder}" if folder and len(inner[name]) > 1 else "")
            for file, name, folder in side
        ]
        for side in (sides["train"], sides["val"] or ([] if sides["train"] else sides["test"]))
    )
    return train, val
