"""Run a classifier over pictures whose names are known."""

import math
import time

from shoalwatch.core.image_set import ImageSet
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.metrics.classification import ClassPredictions
from shoalwatch.models.classifier import Classifier, infer_images


def predict_classes(
    classifier: Classifier,
    images: ImageSet,
    min_score: float | None = None,
    listener: Listener = SILENT,
    seconds: float = math.inf,
) -> ClassPredictions:
    """The pictures must be labelled in the classifier's classes. It stops early after `seconds`."""
    started = time.perf_counter()
    outputs = infer_images(
        classifier.network,
        images.images,
        seconds,
        100,
        lambda done: listener.advance("Scoring", done, len(images)),
    )
    seen = images[: len(outputs.logits)]
    decisions = classifier.decisions(outputs, min_score, seen.measures)
    return ClassPredictions(
        seen, seen.labels, decisions.probabilities, decisions.named, time.perf_counter() - started
    )
