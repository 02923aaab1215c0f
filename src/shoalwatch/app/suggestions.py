"""The frames that are most worth a person's labelling."""

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.results.record import Record

FRAMES = 30
DOUBT = 0.12
"""Scores within about this of the threshold are the ones that the detector could get either way."""


def suggested(record: Record) -> list[tuple[int, int, float]]:
    """Each as a deployment's number, a sample and its time. Deployments take turns, for variety."""
    readable = [
        (number, name)
        for number, (name, status) in enumerate(record.statuses().items())
        if status != "unreadable"
    ]
    chosen = (
        [readable[row] for row in np.unique(np.linspace(0, len(readable) - 1, FRAMES).astype(int))]
        if readable
        else []
    )
    ranked = []
    for number, name in chosen:
        analysis = record.load(name, thumbnails=False)
        frames, times = (
            most_doubtful(analysis, record.settings.min_score, -(-FRAMES // len(chosen))),
            analysis.samples["time_s"],
        )
        ranked += [
            (turn, -worth, number, sample, float(times[sample]))
            for turn, (sample, worth) in enumerate(frames)
        ]
    return sorted(each[2:] for each in sorted(ranked)[:FRAMES])


def most_doubtful(analysis: Analysis, threshold: float, wanted: int) -> list[tuple[int, float]]:
    """Samples with their worth, the best first, and spread over the deployment."""
    tracked, count = analysis.tracked, len(analysis.samples)
    doubt = np.exp(-(((tracked.detections.scores - threshold) / DOUBT) ** 2))
    worth = np.sqrt(np.bincount(tracked.samples, doubt + 0.3 * tracked.counted, count))
    apart, frames = count // (3 * wanted), list[tuple[int, float]]()
    while len(frames) < FRAMES and worth.max(initial=-1) >= 0:
        sample = int(worth.argmax())
        frames.append((sample, float(worth[sample])))
        worth[max(sample - apart, 0) : sample + apart + 1] = -1
    return frames
