"""What a video file says of itself. Each file is opened once, however many steps ask."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Size
from shoalwatch.video.stream import VideoStream


@dataclass(frozen=True, kw_only=True)
class Header:
    duration_s: float | None
    fps: float
    size: Size
    """Of the picture as it is stored."""
    file_bytes: int
    start_s: float
    """Of the first frame, on the stream's own clock."""
    tags: dict[str, str]
    """The video stream's and the container's, with keys in lower case."""


def read_header(path: Path) -> Header | None:
    """None for a file that cannot be opened as video."""
    try:
        status = path.stat()
    except OSError:
        return None
    return _read_header(path, status.st_size, status.st_mtime_ns)


def stated_length(path: Path) -> float:
    """In seconds. It is 0 for a file that states none, or cannot be opened."""
    header = read_header(path)
    return header.duration_s or 0.0 if header else 0.0


@lru_cache(50_000)
def _read_header(path: Path, file_bytes: int, _modified_ns: int) -> Header | None:
    try:
        with VideoStream(path) as stream:
            return Header(
                duration_s=stream.declared_duration(),
                fps=stream.fps,
                size=stream.size,
                file_bytes=file_bytes,
                start_s=stream.first_time_s,
                tags=stream.tags,
            )
    except InputError:
        return None
