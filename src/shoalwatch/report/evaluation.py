"""`evaluation.html`: a detector's scores, and pictures of its worst mistakes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shoalwatch.core.detections import areas, iou, scaled
from shoalwatch.core.frame import max_area
from shoalwatch.imaging.drawing import draw_box, to_jpeg
from shoalwatch.metrics.scoring import FrameEvaluation, Scores, group_by
from shoalwatch.report.pages import inline, write_page
from shoalwatch.video.labelled import frames_around

SHOWN = 12
LABELLED, COUNTED, WRONG = (90, 230, 130), (255, 255, 255), (255, 70, 70)


@dataclass(frozen=True, eq=False)
class Mistake:
    frame: FrameEvaluation
    box: np.ndarray
    weight: float
    """A missed fish's share of the frame, or a false box's score."""


def write_evaluation(
    path: Path, scores: Scores, judged: list[FrameEvaluation], model: str, data: str, repairs: list[str]
) -> None:
    misses, false_boxes = [], []
    for clip in group_by(
        judged, lambda frame: frame.path
    ).values():  # one each, or a single fish fills the page
        misses += _worst([mistake for frame in clip for mistake in _misses(frame)], 1)
        false_boxes += _worst([mistake for frame in clip for mistake in _false_boxes(frame)], 1)
    write_page(
        "evaluation.html",
        path,
        scores=scores,
        model=model,
        data=data,
        repairs=repairs,
        misses=[(mistake, _picture(mistake)) for mistake in _worst(misses, SHOWN)],
        false_boxes=[(mistake, _picture(mistake)) for mistake in _worst(false_boxes, SHOWN)],
    )


def _worst(mistakes: list[Mistake], count: int) -> list[Mistake]:
    return sorted(mistakes, key=lambda mistake: -mistake.weight)[:count]


def _misses(frame: FrameEvaluation) -> list[Mistake]:
    fish = frame.truth.fish.boxes
    missed = fish[~(iou(fish, frame.scored.boxes) >= 0.5).any(1)]
    shares = areas(missed) / np.prod(frame.truth.size)
    return [Mistake(frame, box, share) for box, share in zip(missed, shares, strict=True)]


def _false_boxes(frame: FrameEvaluation) -> list[Mistake]:
    false = frame.scored[~(iou(frame.scored.boxes, frame.truth.fish.boxes) >= 0.5).any(1)]
    return [Mistake(frame, box, score) for box, score in zip(false.boxes, false.scores, strict=True)]


def _picture(mistake: Mistake) -> str:
    truth = mistake.frame.truth
    frame = next(frames_around([truth], max_area(640 * 400), context_s=0))
    image = frame.image.copy()
    for found, colour in (truth.fish, LABELLED), (mistake.frame.scored, COUNTED):
        shown = found.rescaled(truth.size, frame.scaled_size)
        for box, outline in zip(shown.boxes, shown.each_outline(), strict=True):
            draw_box(image, box, colour, outline=outline)
    for margin in 0, 1:
        draw_box(
            image,
            scaled(mistake.box, truth.size, frame.scaled_size) + margin * np.array([-1, -1, 1, 1]),
            WRONG,
        )
    return inline(to_jpeg(image))
