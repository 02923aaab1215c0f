"""`--render`: the sampled frames with their boxes, the counting line and the tally so far."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.errors import InputError, ShoalwatchError
from shoalwatch.core.files import atomic_write
from shoalwatch.core.frame import Size
from shoalwatch.core.listener import Listener
from shoalwatch.formats.times import clock
from shoalwatch.imaging.drawing import PAPER, draw_line, draw_tag, to_jpeg
from shoalwatch.measures.crossings import frame_size
from shoalwatch.measures.line import CountingLine, line_of
from shoalwatch.measures.passage import Passage, measure_passage
from shoalwatch.measures.timeline import Timeline
from shoalwatch.report.annotated import LINE, annotated, picture_path
from shoalwatch.results.layout import ANNOTATED, file_stem
from shoalwatch.results.lines import CountingLines
from shoalwatch.results.loading import load_reviewed
from shoalwatch.results.record import Record
from shoalwatch.results.timeline import load_timeline
from shoalwatch.video.reread import reread_frames
from shoalwatch.video.stills import is_still
from shoalwatch.video.writer import write_video

FLASH_S, FLASH = 0.6, (80, 230, 120)
"""The line and the tally change colour for a moment after each crossing."""


def render_deployments(record: Record, names: Iterable[str], folder: Path, listener: Listener) -> None:
    """A video that is there is kept, unless a line or a review could have changed it."""
    timeline, included = load_timeline(record), record.statuses()
    lines = CountingLines(record, timeline)
    for name in (name for name in names if name in included):
        analysis, video = load_reviewed(record, name), folder / ANNOTATED / f"{file_stem(name)}.mp4"
        line, samples = line_of(analysis.review, lines.of(name)), analysis.samples
        if not len(samples) or (video.exists() and not analysis.review and not line):
            continue
        pictures = _pictures(analysis, line, timeline, listener)
        try:
            if is_still(analysis.deployment.parts[samples["part"][0]].path):
                for row, image in pictures:
                    with atomic_write(picture_path(folder, ANNOTATED, analysis, row)) as path:
                        path.write_bytes(to_jpeg(image))
            else:
                step_s = np.median(np.diff(samples["time_s"])) if len(samples) > 1 else 1.0
                write_video(video, ((samples["time_s"][row], image) for row, image in pictures), 1 / step_s)
        except InputError as error:
            raise ShoalwatchError(f"The counts are saved, but {name} cannot be rendered: {error}.") from error


def _pictures(
    analysis: Analysis, line: CountingLine | None, timeline: Timeline, listener: Listener
) -> Iterator[tuple[int, np.ndarray]]:
    deployment, samples = analysis.deployment, analysis.samples
    passage = measure_passage(analysis, line) if line else None
    for row, frame in reread_frames(deployment.parts, samples, list(range(len(samples)))):
        image, time_s = annotated(frame.image, analysis, row), float(samples["time_s"][row])
        caption = f"{clock(time_s)}   fish: {analysis.tracked.at(row).counted.sum()}"
        if line and passage and passage.observed:
            _draw_passage(image, line, frame_size(samples), passage, time_s)
            if date_time := timeline.date_time(deployment.name, time_s):
                caption += f"   {date_time:%Y-%m-%d %H:%M:%S}"
        draw_tag(image, caption, (0, image.shape[0]))
        listener.advance("Rendering", row + 1, len(samples))
        yield row, image


def _draw_passage(image: np.ndarray, line: CountingLine, size: Size, passage: Passage, time_s: float) -> None:
    """An arrow on the line points the way in which the net count is positive."""
    so_far = [each for each in passage.crossings if each.counted and each.time_s <= time_s]
    just_now = bool(so_far) and time_s - so_far[-1].time_s < FLASH_S
    ends = line.pixels(size) * np.divide(image.shape[1::-1], size)
    step = [*line.names(size)][1] * line.normal(size) * max(image.shape) / 30
    middle = ends.clip(0, image.shape[1::-1]).mean(0)
    draw_line(image, ends, FLASH if just_now else LINE)
    draw_line(image, np.array([middle, middle + step]), FLASH if just_now else LINE, arrow=True)
    counts, (against, along) = Counter(each.direction for each in so_far), passage.directions
    tally = (
        f"{along}: {counts[along]}   {against}: {counts[against]}   net: {counts[along] - counts[against]}"
    )
    draw_tag(image, tally, (0, 0), FLASH if just_now else PAPER)
