"""Give each track one name, by a vote among its best few crops.

For files, the crops are read at full sharpness in a pass of their own, so results that were counted earlier
can be named later. A live camera takes them as they come, and shares the rest.
"""

from collections.abc import Iterator
from contextlib import closing

import numpy as np

from shoalwatch.core.analysis import Analysis, SpeciesPrediction
from shoalwatch.core.detections import Detections, areas, intersection_over_area, scaled
from shoalwatch.core.frame import Size
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import prefetch
from shoalwatch.imaging.drawing import FRAMING, crop, downscale
from shoalwatch.models.classifier import Classifier, ClassifierOutputs, infer_images
from shoalwatch.models.open_set import decide_classes
from shoalwatch.video.reader import FOR_CROPS
from shoalwatch.video.reread import reread_frames

CROPS_PER_TRACK = 3
FRAMINGS = FRAMING, 2.0
"""Training pictures may have been cut close or wide. A deployment takes the more familiar."""
TRUNCATED_WEIGHT = 0.5
"""What a crop is worth if the frame's edge cuts its fish."""


def classify_tracks(
    analysis: Analysis, classifier: Classifier, listener: Listener
) -> dict[int, SpeciesPrediction]:
    """For each counted track. Raises `InputError` if the footage cannot be read again."""
    rows = best_detections(analysis)
    if not len(rows):
        return {}
    chosen, parts = analysis.tracked[rows], analysis.deployment.parts

    def crops() -> Iterator[np.ndarray]:
        samples = np.unique(chosen.samples).tolist()
        for sample, frame in reread_frames(parts, analysis.samples, samples, FOR_CROPS):
            for box in scaled(chosen.at(sample).detections.boxes, frame.size, frame.scaled_size):
                yield from framed_crops(frame.image, box, classifier)

    with closing(prefetch(crops(), 64)) as images:
        outputs = infer_images(
            classifier.network,
            images,
            report=lambda done: listener.advance("Naming", done, len(rows) * len(FRAMINGS)),
        )
    return vote(classifier, outputs, chosen.tracks)


def framed_crops(image: np.ndarray, box: np.ndarray, classifier: Classifier) -> list[np.ndarray]:
    return [downscale(crop(image, box, framing), 2 * classifier.card.multiple) for framing in FRAMINGS]


def vote(
    classifier: Classifier, outputs: ClassifierOutputs, box_tracks: np.ndarray
) -> dict[int, SpeciesPrediction]:
    """Each track's name. `outputs` has a row for each framing of each box in turn."""
    by_framing = (
        ClassifierOutputs(*(column[first :: len(FRAMINGS)] for column in outputs))
        for first in range(len(FRAMINGS))
    )
    by_box = max(map(classifier.decisions, by_framing), key=lambda each: each.familiarity.mean())
    tracks, track_rows, counts = np.unique(box_tracks, return_inverse=True, return_counts=True)
    probabilities = np.zeros((len(tracks), len(classifier.labels)))
    np.add.at(probabilities, track_rows, by_box.probabilities / counts[track_rows, None])
    familiarity = np.bincount(track_rows, by_box.familiarity) / counts
    taxa = classifier.names(decide_classes(probabilities, familiarity, classifier.card.threshold))
    return {
        track: SpeciesPrediction(taxon, float(scores.max().round(4)), classifier.labels[scores.argmax()])
        for track, taxon, scores in zip(tracks.tolist(), taxa, probabilities, strict=True)
    }


def crop_quality(detections: Detections, size: Size) -> np.ndarray:
    """High for those boxes of one frame that are confident, large, whole and not occluded."""
    boxes = detections.boxes
    whole = (boxes[:, :2] > 2).all(1) & (boxes[:, 2:] < np.subtract(size, 2)).all(1)
    quality = detections.scores * areas(boxes) ** 0.25 * np.where(whole, 1, TRUNCATED_WEIGHT)
    return quality / intersection_over_area(boxes, boxes).sum(1) if len(boxes) > 1 else quality


def best_detections(analysis: Analysis, crops: int = CROPS_PER_TRACK) -> np.ndarray:
    """The row of the best box in each of `crops` equal parts of each counted track."""
    rows = np.flatnonzero(analysis.tracked.counted)
    if not len(rows):
        return rows
    fish, sizes = analysis.tracked[rows], analysis.samples[["width", "height"]].tolist()
    quality = np.concatenate(
        [crop_quality(fish.at(sample).detections, sizes[sample]) for sample in np.unique(fish.samples)]
    )
    order = np.argsort(fish.tracks, kind="stable")
    tracks = fish.tracks[order]
    position = (np.arange(len(order)) - np.searchsorted(tracks, tracks)) / np.bincount(tracks)[tracks]
    parts = tracks * crops + (position * crops).astype(int)
    ranked = np.lexsort((-quality[order], parts))
    return np.sort(rows[order[ranked[np.unique(parts[ranked], return_index=True)[1]]]])
