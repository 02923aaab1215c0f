"""`evaluation.html` for a classifier: its scores, its curves, and pictures of its surest mistakes."""

from pathlib import Path

import numpy as np

from shoalwatch.core.image_set import UNSEEN_CLASS
from shoalwatch.imaging.drawing import THUMBNAIL_PX, downscale, to_jpeg
from shoalwatch.metrics.classification import ClassPredictions, ClassScores
from shoalwatch.models.card import Card
from shoalwatch.report.pages import inline, write_page

SHOWN = 24


def write_classification(
    path: Path, scores: ClassScores, guesses: ClassPredictions, card: Card, data: str
) -> None:
    best, sureness = guesses.probabilities.argmax(1), guesses.probabilities.max(1)
    wrong = np.flatnonzero((best != guesses.truths) & (guesses.truths != UNSEEN_CLASS))
    wrong = wrong[np.argsort(-sureness[wrong], kind="stable")]
    wrong = wrong[np.sort(np.unique(guesses.pictures.groups[wrong], return_index=True)[1])][:SHOWN]
    mistakes = [
        {
            "picture": inline(to_jpeg(downscale(guesses.pictures.images[row][..., :3], THUMBNAIL_PX))),
            "truth": card.labels[guesses.truths[row]],
            "guess": card.labels[best[row]],
            "score": sureness[row],
            "origin": Path(guesses.pictures.origins[row]).name,
        }
        for row in wrong
    ]
    keys = "loss", "held_out_loss", "held_out_top1"
    curves = {key: [(point["step"], point[key]) for point in card.curves] for key in keys}
    write_page(
        "classification.html", path, scores=scores, card=card, data=data, mistakes=mistakes, curves=curves
    )
