"""Run a classifier over pictures whose names are known."""

import math
import time

from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.pictures import PictureSet
from shoalwatch.metrics.classification import Guesses
from shoalwatch.models.classifier import Classifier, look_at


def guess(
    classifier: Classifier,
    pictures: PictureSet,
    min_score: float | None = None,
    listener: Listener = SILENT,
    seconds: float = math.inf,
) -> Guesses:
    """The pictures must be labelled in the classifier's classes. It stops early after `seconds`."""
    started = time.perf_counter()
    looks = look_at(
        classifier.network,
        pictures.images,
        seconds,
        100,
        lambda done: listener.advance("Scoring", done, len(pictures)),
    )
    seen = pictures[: len(looks.logits)]
    verdicts = classifier.verdicts(looks, min_score, seen.measures)
    return Guesses(seen, seen.labels, verdicts.probabilities, verdicts.named, time.perf_counter() - started)
