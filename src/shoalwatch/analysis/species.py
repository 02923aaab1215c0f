"""Give each track one name, from its best few crops at the footage's full sharpness.

The crops are read in a pass of their own, so results that were counted earlier can be named later.
"""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from shoalwatch.core.analysis import Analysis, SpeciesPrediction
from shoalwatch.core.detections import areas, intersection_over_area, scaled
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import prefetch
from shoalwatch.imaging.drawing import FRAMING, crop, downscale
from shoalwatch.models.classifier import Classifier, ClassifierOutputs, infer_images
from shoalwatch.models.open_set import decide_classes
from shoalwatch.video.reread import FOR_CROPS, reread_frames

CROPS_A_TRACK = 3
FRAMINGS = FRAMING, 2.0
"""Training pictures may have been cut close or wide. A deployment takes the more familiar."""
AT_THE_EDGE = 0.5
"""What a crop is worth if the frame's edge cuts its fish."""


def classify_tracks(
    analysis: Analysis, classifier: Classifier, listener: Listener
) -> dict[int, SpeciesPrediction]:
    """For each counted track. Raises `InputError` if the footage cannot be read again."""
    rows = best_detections(analysis)
    if not len(rows):
        return {}
    chosen = analysis.tracked[rows]

    def crops() -> Iterator[np.ndarray]:
        for sample, frame in reread_frames(
            analysis.deployment.parts, analysis.samples, np.unique(chosen.samples).tolist(), FOR_CROPS
        ):
            for box in scaled(chosen.at(sample).detections.boxes, frame.size, frame.scaled_size):
                yield from (
                    downscale(crop(frame.image, box, each), 2 * classifier.card.multiple) for each in FRAMINGS
                )

    with closing(prefetch(crops(), 64)) as images:
        looks = infer_images(
            classifier.network,
            images,
            report=lambda done: listener.advance("Naming", done, len(rows) * len(FRAMINGS)),
        )
    framed = (
        ClassifierOutputs(*(part[place :: len(FRAMINGS)] for part in looks)) for place in range(len(FRAMINGS))
    )
    each = max(map(classifier.decisions, framed), key=lambda decisions: decisions.familiarity.mean())
    tracks, owners, counts = np.unique(chosen.tracks, return_inverse=True, return_counts=True)
    probabilities = np.zeros((len(tracks), len(classifier.labels)))
    np.add.at(probabilities, owners, each.probabilities / counts[owners, None])
    decisions = decide_classes(
        probabilities, np.bincount(owners, each.familiarity) / counts, classifier.card.threshold
    )
    names = zip(
        classifier.names(decisions),
        probabilities.max(1).round(4).tolist(),
        probabilities.argmax(1),
        strict=True,
    )
    return {
        track: SpeciesPrediction(taxon, score, classifier.labels[best])
        for track, (taxon, score, best) in zip(tracks.tolist(), names, strict=True)
    }


def best_detections(analysis: Analysis, crops: int = CROPS_A_TRACK) -> np.ndarray:
    """The row of the best box in each of `crops` parts of a track: sure, large, whole and unhidden."""
    rows = np.flatnonzero(analysis.tracked.counted)
    fish = analysis.tracked[rows]
    boxes, frames = fish.detections.boxes, analysis.samples[fish.samples]
    whole = (
        (boxes[:, :2] > 2).all(1) & (boxes[:, 2] < frames["width"] - 2) & (boxes[:, 3] < frames["height"] - 2)
    )
    merit = fish.detections.scores * areas(boxes) ** 0.25 * np.where(whole, 1, AT_THE_EDGE)
    for together in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(fish.samples)) + 1):
        if len(together) > 1:
            merit[together] /= intersection_over_area(boxes[together], boxes[together]).sum(1)
    order = np.argsort(fish.tracks, kind="stable")
    tracks = fish.tracks[order]
    place = (np.arange(len(order)) - np.searchsorted(tracks, tracks)) / np.bincount(tracks)[tracks]
    parts = tracks * crops + (place * crops).astype(int)
    ranked = np.lexsort((-merit[order], parts))
    return np.sort(rows[order[ranked[np.unique(parts[ranked], return_index=True)[1]]]])
