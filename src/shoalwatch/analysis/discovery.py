"""From the paths that the user gave, and their sheet, to named deployments."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path, PurePosixPath

from shoalwatch.analysis.sources.stills import is_stills
from shoalwatch.core.analysis import Deployment, Part
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.files import fingerprint, printable
from shoalwatch.formats.deployment_sheet import SheetEntry
from shoalwatch.formats.media import best_matches, by_name, portable
from shoalwatch.results.layout import is_generated
from shoalwatch.video.chapters import chapter_of, chapters_between, recording_of
from shoalwatch.video.folders import files_below, is_media
from shoalwatch.video.stills import is_still

SIDE_FILES = ".lrv", ".thm"


def discover_deployments(
    inputs: list[Path], entries: list[SheetEntry], start_s: float, duration_s: float | None
) -> list[Deployment]:
    """The sheet's deployments in its order, then one for each recording that it does not mention."""
    names = _find_files(inputs)
    recordings = _recordings(names)
    in_order = [path for files in recordings.values() for path in files]
    namesakes = by_name(in_order)
    claimed = [_files_of(entry, names, in_order, namesakes) for entry in entries]
    titles = {files[0]: name for name, files in recordings.items()}
    listed = {path for files in claimed for path in files}
    chapters = {
        path: [other for other in files if other not in listed]
        for files in recordings.values()
        for path in files
    }
    deployments, taken = [], set()
    for entry, files in zip(entries, claimed, strict=True):
        files = _with_chapters(files, chapters)
        taken.update(files)
        start = entry.times.get("start", start_s)
        duration = (
            entry.times["end"] - start if "end" in entry.times else entry.times.get("duration", duration_s)
        )
        name = entry.name or titles.get(files[0], files[0].stem)
        deployments.append(Deployment(name, _parts(files, names), start, duration, entry.metadata))
    for name, files in recordings.items():
        if rest := [path for path in files if path not in taken]:
            deployments.append(Deployment(name, _parts(rest, names), start_s, duration_s))
    for name, count in Counter(deployment.name for deployment in deployments).items():
        if count > 1:
            raise UsageError(f"Two deployments would be called {name}. Give one another name in the sheet.")
    return [_checked(deployment) for deployment in deployments]


def _checked(deployment: Deployment) -> Deployment:
    if is_stills(deployment):
        if not all(is_still(part.path) for part in deployment.parts if part.fingerprint):
            raise UsageError(f"Deployment {deployment.name} mixes videos and stills. Give each their own.")
        deployment = replace(deployment, start_s=0.0, duration_s=None)  # a window is a stretch of video
    return replace(deployment, name=printable(deployment.name))


def _find_files(inputs: list[Path]) -> dict[Path, PurePosixPath]:
    """Each file once, with its path below the input. Namesakes also get the folders above it."""
    depths: dict[Path, int] = {}
    seen = set()
    for given in inputs:
        if not given.exists():
            raise UsageError(f"{given} does not exist.")
        root = Path(os.path.abspath(given))  # noqa: PTH100 - a link keeps its own name
        files = (
            [path for path in files_below(root, is_generated) if is_media(path)] if root.is_dir() else [root]
        )
        for path in files:
            if (
                path.suffix.lower() not in SIDE_FILES
                and not path.name.startswith("._")
                and path.resolve() not in seen
            ):
                seen.add(path.resolve())
                depths[path] = max(len(path.relative_to(root).parts), 1)
    if not depths:
        raise InputError(f"Found no videos or images in {', '.join(map(str, inputs))}.")
    while True:
        names = {path: PurePosixPath(*path.parts[-depth:]) for path, depth in depths.items()}
        uses = Counter(names.values())
        if len(uses) == len(names):
            return names
        depths = {path: depth + (uses[names[path]] > 1) for path, depth in depths.items()}


def _recordings(names: dict[Path, PurePosixPath]) -> dict[str, list[Path]]:
    """Chapters in order, under the name of the first. Where stems clash, the ending stays on."""
    groups = defaultdict(list)
    for path in names:
        groups[recording_of(path)].append(path)
    ordered = [sorted(files, key=chapter_of) for files in groups.values()]
    firsts = [names[files[0]] for files in ordered]
    stems = Counter(name.with_suffix("") for name in firsts)
    titles = [str(name if stems[name.with_suffix("")] > 1 else name.with_suffix("")) for name in firsts]
    return dict(zip(titles, ordered, strict=True))


def _files_of(
    entry: SheetEntry,
    names: dict[Path, PurePosixPath],
    in_order: list[Path],
    namesakes: dict[str, list[Path]],
) -> list[Path]:
    """The files that an entry lists. One that is not among the inputs stays in, to be reported."""
    files: list[Path] = []
    for written in entry.files or [entry.name]:
        found = best_matches(written, namesakes.get(portable(written).name.casefold(), []))
        if len(found) > 1:
            raise UsageError(
                f"In the sheet, {written} could be {names[found[0]]} or {names[found[1]]}. "
                "Add its folder and ending."
            )
        pattern = str(portable(written)).casefold()
        found = found or [path for path in in_order if _fits(path, pattern)]
        files += found or [Path(portable(written))]
    return list(dict.fromkeys(files))


def _fits(path: Path, pattern: str) -> bool:
    """Whether a wildcard or a folder's name takes in this file."""
    text = path.as_posix().casefold()
    return fnmatchcase(text, f"*/{pattern}") or f"/{pattern.strip('/')}/" in text


def _with_chapters(files: list[Path], unlisted: dict[Path, list[Path]]) -> list[Path]:
    """Naming a chapter brings along those of its recording that the sheet leaves unsaid."""
    whole = list(dict.fromkeys(other for path in files for other in (path, *unlisted.get(path, []))))
    rank = {key: place for place, key in enumerate(dict.fromkeys(map(recording_of, whole)))}
    return sorted(whole, key=lambda path: (rank[recording_of(path)], chapter_of(path)))


def _parts(files: list[Path], names: dict[Path, PurePosixPath]) -> list[Part]:
    """Chapters that are missing from between others get a part too, so that they become gaps."""

    def absent(paths: Iterable[Path]) -> list[Part]:
        return [Part(path, printable(path.name), "") for path in paths]

    parts = []
    for earlier, path in pairwise([files[0], *files]):
        parts += absent(chapters_between(earlier, path))
        parts += (
            [Part(path, printable(str(names[path])), fingerprint(path))] if path in names else absent([path])
        )
    return parts
