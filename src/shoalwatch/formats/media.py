"""Find the image or video that a label file means, and its size."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np

from shoalwatch.core.errors import prefix_errors
from shoalwatch.core.frame import Size
from shoalwatch.formats.workbook import is_workbook
from shoalwatch.video.folders import media_below
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.stills import is_still, still_size


def portable(written: str) -> PurePosixPath:
    """A path that may have been written on Windows."""
    return PurePosixPath(written.strip().replace("\\", "/"))


def best_matches(written: str, candidates: list[Path]) -> list[Path]:
    """The candidates that share the longest ending with a written path, in any case.

    The file's own ending may be left off.
    """
    parts = [part.casefold() for part in reversed(portable(written).parts)]

    def shared(path: Path) -> int:
        if parts[:1] not in ([path.name.casefold()], [path.stem.casefold()]):
            return 0
        pairs = zip(parts[1:], reversed(path.parent.parts), strict=False)
        return [*(ours == theirs.casefold() for ours, theirs in pairs), False].index(False) + 1

    lengths = [shared(path) for path in candidates]
    longest = max(lengths, default=0)
    return [path for path, length in zip(candidates, lengths, strict=True) if length == longest > 0]


def by_name(paths: list[Path]) -> dict[str, list[Path]]:
    """Under each one's name and stem, in lower case."""
    files = defaultdict(list)
    for path in paths:
        for name in dict.fromkeys([path.name.casefold(), path.stem.casefold()]):
            files[name].append(path)
    return files


def tables_in(path: Path, files: list[Path]) -> list[Path]:
    """The tables that are `path`, or lie directly in it. A workbook gives way to its copy as text."""
    here = [file for file in files if path in (file, file.parent) and not file.name.startswith("~$")]
    texts = [file for file in here if file.suffix.lower() in (".csv", ".tsv", ".txt")]
    return texts + [
        file for file in here if is_workbook(file) and all(file.stem != text.stem for text in texts)
    ]


class MediaIndex:
    """Looks beside a label file first, then anywhere in its data set's folder."""

    def __init__(self, labels: Path, root: Path | None = None) -> None:
        self.labels = labels
        apart = labels.parent.name.casefold() in ("annotations", "labels", "gt")
        self.root = root or (labels.parent.parent if apart else labels.parent)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        return by_name(media_below(self.root))

    def named(self, written: str) -> list[Path]:
        """Every file of that name, in whichever folder."""
        return self._by_name.get(portable(written).name.casefold(), [])

    def find(self, written: str) -> Path:
        if (beside := self.labels.parent / portable(written)).is_file():
            return beside
        found = best_matches(written, self.named(written))
        if len(found) > 1:  # train/1.jpg and val/1.jpg: the label file's name says which
            found = [path for path in found if path.parent.name in self.labels.stem] or found
        if len(found) != 1:
            cause = f"could be {' or '.join(map(str, found[:2]))}" if found else f"is not in {self.root}"
            raise ValueError(f"{written} {cause}")
        return found[0]

    def video_for(self, *names: str) -> Path:
        """The video with one of these names, or else the only one there is."""
        videos = [path for path in media_below(self.root) if not is_still(path)]
        named = (best_matches(name, videos) for name in names)
        found = next((matches for matches in named if len(matches) == 1), videos)
        if len(found) != 1:
            raise ValueError(f"{self.root} holds {len(found)} videos. Put its video there, named {names[0]}.")
        return found[0]


def displayed_size(path: Path) -> Size:
    with prefix_errors(path):
        if is_still(path):
            return still_size(path)
        with VideoReader(path) as video:
            return next(video.frames(lambda _: (16, 16), FrameSampler(None))).size


def frame_times(path: Path) -> np.ndarray:
    with prefix_errors(path), VideoReader(path) as video:
        return video.stream.frame_times()


class VideoClock:
    """Finds a video's frames by their times."""

    def __init__(self, path: Path) -> None:
        self.path, self._times = path, frame_times(path)
        step_s = float(np.median(np.diff(self._times))) if len(self._times) > 1 else 1.0
        self.duration_s = float(self._times.max(initial=0)) + step_s

    def index_of(self, frame: int, fps: float) -> int:
        """The video's own frame that is nearest in time to one that a tool counted at another rate."""
        if not 0 <= frame / fps < self.duration_s:
            raise ValueError(f"frame {frame}, at {fps:g} a second, is outside {self.path.name}")
        after = int(np.searchsorted(self._times, frame / fps))
        nearby = range(max(after - 1, 0), min(after + 1, len(self._times)))
        return min(nearby, key=lambda index: abs(self._times[index] - frame / fps))
