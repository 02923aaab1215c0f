"""Frames with the counted fish boxed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.review import NameSource
from shoalwatch.imaging.drawing import draw_box, draw_line, track_colour
from shoalwatch.measures.line import CountingLine
from shoalwatch.results.layout import ANNOTATED, MAXN_FRAMES, file_stem

REGION, LINE, REJECTED = (200, 200, 200), (255, 214, 10), (255, 64, 64)


def annotated(image: np.ndarray, analysis: Analysis, row: int, label: int | None = None) -> np.ndarray:
    """A copy of a sampled frame with its counted fish, tagged; or with one taxon's, untagged."""
    image, sample, tracked = image.copy(), analysis.samples[row], analysis.tracked
    rows = np.arange(*np.searchsorted(tracked.samples, [row, row + 1]))
    rows = rows[tracked.counted[rows] & (label is None or tracked.detections.classes[rows] == label)]
    found = tracked.detections[rows].rescaled((sample["width"], sample["height"]), image.shape[1::-1])
    for box, outline, own in zip(found.boxes, found.each_outline(), rows, strict=False):
        text = tag(analysis, own) if label is None else ""
        draw_box(image, box, track_colour(tracked.tracks[own]), text, outline)
    return image


def tag(analysis: Analysis, detection: int) -> str:
    """Its track and, where there are several taxa, its name. A suggested name has a question mark."""
    tracked, review = analysis.tracked, analysis.review
    if len(analysis.taxa) < 2:
        return str(tracked.tracks[detection])
    suggested = review and review.marks["name_source"][detection] == NameSource.SUGGESTION
    name = analysis.taxa[tracked.detections.classes[detection]]
    return f"{tracked.tracks[detection]} {name}{'?' if suggested else ''}"


def with_review(image: np.ndarray, analysis: Analysis, row: int, line: CountingLine | None) -> np.ndarray:
    """A copy with the ignored regions darkened, the counting line, and a cross on each rejected box."""
    image, sample, review = image.copy(), analysis.samples[row], analysis.review
    size = int(sample["width"]), int(sample["height"])
    scale = np.divide(image.shape[1::-1] * 2, size * 2)
    if review:
        for region in np.reshape(review.ignored, (-1, 4)) * scale:
            left, top, right, bottom = region.round().astype(int)
            image[top:bottom, left:right] //= 2
            draw_box(image, region, REGION, "ignored")
        rejected = review.marks["rejected"] & (analysis.tracked.samples == row)
        for box in analysis.tracked.detections.boxes[rejected] * scale:
            draw_line(image, box, REJECTED)
            draw_line(image, box[[2, 1, 0, 3]], REJECTED)
    if line:
        draw_line(image, line.pixels(size).ravel() * scale, LINE)
    return image


def picture_path(folder: Path, kind: str, analysis: Analysis, row: int) -> Path:
    return folder / kind / f"{file_stem(analysis.deployment.name)}+{row}.jpg"


def remove_pictures(
    folder: Path, names: Iterable[str], kinds: Iterable[str] = (MAXN_FRAMES, ANNOTATED)
) -> None:
    """Delete the frames and video of deployments whose results have changed."""
    stems = set(map(file_stem, names))
    for path in [path for kind in kinds for path in folder.glob(f"{kind}/*")] if stems else []:
        if path.stem.partition("+")[0] in stems and ("+" in path.stem or path.parent.name == ANNOTATED):
            path.unlink()
