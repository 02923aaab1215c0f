"""Find the input files that each row of a deployment sheet means."""

from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path

from shoalwatch.analysis.cameras import CameraFiles, by_names, by_times
from shoalwatch.analysis.input_files import InputFiles
from shoalwatch.analysis.pairing import Pair
from shoalwatch.core.errors import UsageError
from shoalwatch.formats.deployment_sheet import SheetEntry
from shoalwatch.formats.media import best_matches, by_name, portable
from shoalwatch.video.chapters import chapter_of, is_chapter, recording_of


def files_of_entries(entries: list[SheetEntry], inputs: InputFiles) -> list[CameraFiles]:
    """A file that is not among the inputs stays in, to be reported."""
    recordings = list(inputs.recordings.values())
    index = _FileIndex(inputs, [path for files in recordings for path in files], entries)
    counted = _without_namesakes(
        entries, [index.find(each.files or [each.name], each.name) for each in entries]
    )
    right = [index.find(entry.right_files, entry.name) for entry in entries]
    chapters = _chapters_brought(recordings, {path for files in counted + right for path in files})
    found = []
    for entry, own, others in zip(entries, counted, right, strict=True):
        files, others = _with_chapters(own, chapters), _with_chapters(others, chapters)
        named = by_names([path for path in files if path not in others] or files)
        files = _from_start_of_window(entry, own, named.counted)
        listed_one_by_one = len(entry.files) >= len(own)
        timed = CameraFiles(files, [], []) if listed_one_by_one else by_times(files)
        second, *rest = [each for each in (others, named.right, timed.right) if each] or [[]]
        found.append(CameraFiles(timed.counted, second, [*chain(*rest), *named.others, *timed.others]))
    return _with_partners(found, inputs.pairs)


def _with_partners(found: list[CameraFiles], pairs: list[Pair]) -> list[CameraFiles]:
    """A row that names only a left recording gets its right one, unless the sheet has that elsewhere."""
    listed = {path for own in found for path in chain(*own)}
    partners = {path: pair.right for pair in pairs if listed.isdisjoint(pair.right) for path in pair.left}
    return [own._replace(right=own.right or partners.get(own.counted[0], [])) for own in found]


def _folders(path: Path | str) -> set[str]:
    return {folder.casefold() for folder in portable(str(path)).parent.parts} - {"/"}


class _FileIndex:
    def __init__(self, inputs: InputFiles, paths: list[Path], entries: list[SheetEntry]) -> None:
        self._names, self._paths, self._by_name = inputs.names, paths, by_name(paths)
        self._by_title = {title.casefold(): files[:1] for title, files in inputs.recordings.items()}
        self._by_folder = defaultdict(list)
        for path in paths:
            for folder in _folders(path):
                self._by_folder[folder].append(path)
        self._written_folders = {
            folder
            for entry in entries
            for file in entry.files + entry.right_files
            for folder in _folders(file)
        }

    def find(self, names: list[str], deployment: str) -> list[Path]:
        found = (
            self._named(name, deployment)
            or self._matching(name)
            or self._by_title.get(name.casefold())
            or [Path(portable(name))]
            for name in names
        )
        return list(dict.fromkeys(path for paths in found for path in paths))

    def _named(self, written: str, deployment: str) -> list[Path]:
        """Cameras repeat their file names, so a folder with the deployment's name settles a tie."""
        namesakes = self._by_name.get(portable(written).name.casefold(), [])
        found = best_matches(written, [path for path in namesakes if not self._is_elsewhere(written, path)])
        if len(found) > 1:
            found = [path for path in found if deployment.casefold() in _folders(path)] or found
        if len(left := by_names(found).counted) > 1:
            raise UsageError(
                f"In the sheet, {written} could be {self._names[left[0]]} or {self._names[left[1]]}. "
                "Add its folder and ending."
            )
        return found

    def _is_elsewhere(self, written: str, path: Path) -> bool:
        """Whether a file lies in a folder that other rows give, and not in the one that is written here."""
        ours, theirs = _folders(written), _folders(path)
        return bool(ours - theirs) and bool((theirs - ours) & self._written_folders)

    def _matching(self, written: str) -> list[Path]:
        """The files that a wildcard or a folder's name takes in."""
        pattern = str(portable(written)).casefold()
        in_folder = self._by_folder.get(portable(pattern).name, [])
        return [path for path in in_folder if f"/{pattern.strip('/')}/" in path.as_posix().casefold()] or [
            path
            for path in (self._paths if set(pattern) & set("*?[") else [])
            if fnmatchcase(path.as_posix().casefold(), f"*/{pattern}")
        ]


def _without_namesakes(entries: list[SheetEntry], found: list[list[Path]]) -> list[list[Path]]:
    """A file that a row finds in its own folder is not the file of that name that another row lacks."""
    owners = {
        path: entry
        for entry, paths in zip(entries, found, strict=True)
        for path in paths
        if entry.name.casefold() in _folders(path)
    }

    def belongs(path: Path, entry: SheetEntry) -> bool:
        if path not in owners or entry.name.casefold() in _folders(path):
            return True
        (first_s, last_s), (start_s, end_s) = owners[path].window(), entry.window()
        return last_s <= start_s or end_s <= first_s  # one file may hold two drops

    return [
        [path if belongs(path, entry) else Path(path.name) for path in paths]
        for entry, paths in zip(entries, found, strict=True)
    ]


def _chapters_brought(recordings: list[list[Path]], named: set[Path]) -> dict[Path, list[Path]]:
    """A chapter that the sheet does not name goes with the named one before it, or else with the first."""
    brought = defaultdict(list)
    for chapters in recordings:
        last_named = next((path for path in chapters if path in named), chapters[0])
        for path in chapters:
            last_named = path if path in named else last_named
            brought[last_named].append(path)
    return brought


def _with_chapters(files: list[Path], brought: dict[Path, list[Path]]) -> list[Path]:
    whole = [chapter for path in files for chapter in brought.get(path, [path])]
    rank = {key: position for position, key in enumerate(dict.fromkeys(map(recording_of, whole)))}
    return sorted(whole, key=lambda path: (rank[recording_of(path)], chapter_of(path)))


def _from_start_of_window(entry: SheetEntry, named: list[Path], files: list[Path]) -> list[Path]:
    """A window is timed from the first file that its row names. A chapter may stand for its recording."""
    if files[0] in named or not entry.times.keys() & {"start", "duration", "end"}:
        return files
    if is_chapter(later := next(path for path in files if path in named)):
        raise UsageError(
            f"In the sheet, the window of {entry.name or later.name} could be timed from the start of "
            f"{later.name}, or of {files[0].name}, with which that recording begins. Name {files[0].name} "
            "instead, and give the times from its start."
        )
    return files[files.index(later) :]
