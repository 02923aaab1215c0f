"""A first run that needs no footage."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoalwatch.analysis.api import analyse
from shoalwatch.analysis.incremental import check_folder
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.imaging.drawing import draw_tag
from shoalwatch.report.publishing import Results
from shoalwatch.simulation.simulator import simulate
from shoalwatch.video.writer import write_video

CLIP = "simulated-fish.mp4"
FPS = 25


@dataclass(frozen=True)
class Demo:
    results: Results
    true_max_n: int


def demo(
    output: str | Path = "shoalwatch-demo",
    *,
    detector: str | Path = "general",
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Demo:
    """Simulate a short clip in `output`, and analyse it there like any other."""
    clip, counts = Path(output) / CLIP, []

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for frame in simulate(fps=FPS):
            counts.append(len(frame.boxes))
            draw_tag(frame.image, "SIMULATED", (0, 0))
            yield frame.time_s, frame.image

    check_folder(Path(output), [])
    listener.say("This clip is simulated: its fish are drawn, not filmed.")
    if clip.exists():
        counts += [len(frame.boxes) for frame in simulate(fps=FPS)]
    else:
        write_video(clip, frames(), FPS)
    results = analyse(clip, output, detector=detector, backbone=backbone, render=True, listener=listener)
    return Demo(results, max(counts))
