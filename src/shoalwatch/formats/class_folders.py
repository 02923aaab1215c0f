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

ClassFile = tuple[Path, str, str]
"""A file, its class, and the folder inside the class that groups it, if any."""


def split_name(text: str) -> str | None:
    return SPLITS.get(text.casefold())


def class_folders(root: Path, files: list[Path]) -> tuple[list[ClassFile], list[ClassFile]]:
    """The training files and the validation files. A test split is left alone, unless it is all there is."""
    paths = {file: file.relative_to(root).parts[:-1] for file in files if file.parent != root}
    while len(firsts := {parts[0] for parts in paths.values()}) == 1 and not split_name(*firsts):
        if any(len(parts) < 2 for parts in paths.values()):
            break
        paths = {file: parts[1:] for file, parts in paths.items()}  # an archive's own top folder
    splits: dict[str, list[ClassFile]] = defaultdict(list)
    for file, parts in paths.items():
        side = split_name(parts[0])
        if parts := parts[1:] if side else parts:
            splits[side or "train"].append((file, parts[0], parts[1].casefold() if parts[1:] else ""))
    inner = defaultdict(set)
    for _, name, folder in (file_entry for side in splits.values() for file_entry in side):
        inner[name].add(folder)
    train, val = (
        [
            (file, name, f"folder {folder}" if folder and len(inner[name]) > 1 else "")
            for file, name, folder in side
        ]
        for side in (splits["train"], splits["val"] or ([] if splits["train"] else splits["test"]))
    )
    return train, val
