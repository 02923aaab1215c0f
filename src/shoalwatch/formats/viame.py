"""VIAME CSV, as VIAME and DIVE write it, for a video or for a list of images."""

import re
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.core.masks import merge_polygons
from shoalwatch.formats.dataset_builder import DatasetBuilder, FrameBuilder, annotated_frames
from shoalwatch.formats.media import MediaIndex, VideoClock, displayed_size, portable
from shoalwatch.formats.numbers import whole_number
from shoalwatch.formats.sheet import Row, numeric_rows, read_text, unguarded
from shoalwatch.formats.times import seconds
from shoalwatch.video.stills import is_still

_FPS = re.compile(r'^\W*#.*\bfps\W*?[:=][\s"]*(\d+(?:[.,]\d+)?)', re.MULTILINE | re.IGNORECASE)


def read_viame(path: Path, builder: DatasetBuilder) -> None:
    lines = read_text(path).splitlines()
    if any(lines) and all(line.startswith("#") or not line.strip() for line in lines):
        builder.repairs.append(f"{path}: it has no boxes, so none of its frames is used")
        return
    rows = numeric_rows(path)
    frames: dict[int, int] = {}
    names: dict[int, str | None] = {}
    for line, cells in rows:
        with parse_errors(path, f"line {line}"):
            if len(cells) < 9:
                raise ValueError(f"it has {len(cells)} columns, and VIAME CSV has at least 9")
            frames[line] = whole_number(cells[2], "frame")
            track = whole_number(cells[0], "track id")
            names[track] = _best_class(cells[9:]) or names.get(track)  # a track's last row names it
    media = MediaIndex(path)
    if rows and is_still(Path(portable(rows[0][1][1]))):
        frame_builders = _image_frames(path, rows, media, builder)
    else:
        frame_builders = _video_frames(path, rows, frames, media, builder)
    for line, cells in rows:
        with parse_errors(path, f"line {line}"):
            polygons = [cell.split()[1:] for cell in cells[9:] if cell.startswith(("(poly)", "(hole)"))]
            outline = merge_polygons([np.array(points, float).reshape(-1, 2) for points in polygons])
            name = names[int(float(cells[0]))] or "unknown"
            builder.add_box(
                frame_builders[line],
                f"{path}, line {line}",
                [*map(float, cells[3:7])],
                unguarded(name),
                outline,
            )


def _best_class(cells: list[str]) -> str | None:
    pairs = [cell for cell in cells if not cell.startswith("(")]
    if len(pairs) % 2:
        raise ValueError(f"the class {pairs[-1]} has no score after it")
    return max(
        zip(pairs[::2], map(float, pairs[1::2]), strict=True), key=lambda pair: pair[1], default=[None]
    )[0]


def _image_frames(
    path: Path, rows: list[Row], media: MediaIndex, builder: DatasetBuilder
) -> dict[int, FrameBuilder]:
    by_name: dict[str, FrameBuilder] = {}
    for line, (_, name, *_) in rows:
        if name not in by_name:
            with parse_errors(path, f"line {line}"):
                image = media.find(name)
                by_name[name] = builder.add_frame(image, displayed_size(image))
    return {line: by_name[cells[1]] for line, cells in rows}


def _video_frames(
    path: Path, rows: list[Row], frames: dict[int, int], media: MediaIndex, builder: DatasetBuilder
) -> dict[int, FrameBuilder]:
    """VIAME counts frames at its own rate, so each goes to the video's frame that is nearest in time."""
    with parse_errors(path):
        video = media.video_for(path.stem, rows[0][1][1] if rows else "")
    fps, clock, size = _annotation_rate(path, rows, frames), VideoClock(video), displayed_size(video)
    for line, frame in frames.items():
        with parse_errors(path, f"line {line}"):
            clock.index_of(frame, fps)
    frame_builders = {
        frame: builder.add_frame(video, size, clock.index_of(frame, fps))
        for frame in annotated_frames(set(frames.values()))
    }
    return {line: frame_builders[frame] for line, frame in frames.items()}


def _annotation_rate(path: Path, rows: list[Row], frames: dict[int, int]) -> float:
    if (stated := _FPS.search(read_text(path))) and (fps := float(stated[1].replace(",", "."))):
        return fps
    if not any(frames.values()):
        return 1.0
    line, cells = max(rows, key=lambda row: frames[row[0]])
    try:
        return frames[line] / seconds(cells[1] if ":" in cells[1] else "")
    except (ValueError, ZeroDivisionError) as error:
        raise InputError(
            f"{path}: it does not say at what rate its frames are counted. "
            "Add a first line such as `# metadata,fps: 5`."
        ) from error
