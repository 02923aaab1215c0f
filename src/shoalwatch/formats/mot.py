"""MOTChallenge ground truth, beside a video or a folder of frames. Frames and pixels count from 1."""

from pathlib import Path

from shoalwatch.core.errors import InputError, parse_errors
from shoalwatch.formats.dataset_builder import DatasetBuilder, annotated_frames
from shoalwatch.formats.media import MediaIndex, displayed_size, frame_times
from shoalwatch.formats.numbers import whole_number
from shoalwatch.formats.sheet import numeric_rows, read_text
from shoalwatch.video.folders import media_below
from shoalwatch.video.stills import is_still


def read_mot(path: Path, builder: DatasetBuilder) -> None:
    media = MediaIndex(path)
    names = _class_names(path)
    rows = []
    for line, cells in numeric_rows(path, also_spaces=True):
        with parse_errors(path, f"line {line}"):
            if not 6 <= len(cells) <= 10:
                raise ValueError(f"it has {len(cells)} columns, and MOT has 6 to 10")
            rows.append((line, whole_number(cells[0], "frame"), [*map(float, cells[2:])]))

    has_video = not all(map(is_still, media_below(media.root)))
    places = [media.root / "img1", *([] if has_video else [media.root])]
    images = next((media_below(place) for place in places if place.is_dir()), [])
    with parse_errors(path):
        first = images[0] if images else media.video_for(path.name.partition(".")[0], media.root.name)
    count, size = len(images) or len(frame_times(first)), displayed_size(first)
    for line, frame, _ in rows:
        if not 1 <= frame <= count:
            raise InputError(f"{path}, line {line}: frame {frame} is outside the footage's 1 to {count}")
    whole = (media.root / "seqinfo.ini").exists()
    frame_builders = {
        frame: builder.add_frame(images[frame - 1], size, site=str(media.root))
        if images
        else builder.add_frame(first, size, frame - 1)
        for frame in (range(1, count + 1) if whole else annotated_frames({frame for _, frame, _ in rows}))
    }
    for line, frame, (left, top, width, height, *rest) in rows:
        with parse_errors(path, f"line {line}"):
            label = int(rest[1]) if len(rest) == 3 and names else 1  # only nine-column files have classes
            if names and not 1 <= label <= len(names):
                raise ValueError(f"class {label} is not among the {len(names)} in labels.txt")
            name = None if rest[:1] == [0] else names[label - 1] if names else "fish"
            box = left - 1, top - 1, left - 1 + width, top - 1 + height
            builder.add_box(frame_builders[frame], f"{path}, line {line}", box, name)


def _class_names(path: Path) -> list[str]:
    """CVAT lists them beside the ground truth."""
    listing = path.with_name("labels.txt")
    return [line for line in read_text(listing).splitlines() if line.strip()] if listing.exists() else []
