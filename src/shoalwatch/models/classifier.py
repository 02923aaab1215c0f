"""Run a saved model that gives one name to a picture."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shoalwatch.core.errors import ModelError
from shoalwatch.core.frame import resized
from shoalwatch.core.taxa import UNKNOWN
from shoalwatch.core.threads import parallel_map
from shoalwatch.models.card import KNOWN, checked_score, read_card
from shoalwatch.models.open_set import ClassDecisions, OpenSetCalibration
from shoalwatch.models.runtime import OnnxNetwork, backbone_for, load_network


class ClassifierOutputs(NamedTuple):
    """A row for each picture."""

    logits: np.ndarray
    embeddings: np.ndarray
    heatmap: np.ndarray

    @classmethod
    def joined(cls, parts: list["ClassifierOutputs"]) -> "ClassifierOutputs":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def infer_image(network: OnnxNetwork, image: np.ndarray) -> ClassifierOutputs:
    """One picture a call: a batch shares its INT8 scales, and a name must not depend on its company."""
    return ClassifierOutputs(*network.run(resized(image, tuple(network.input.shape[1:3]))[None]))


def infer_images(
    network: OnnxNetwork,
    images: Iterable[np.ndarray],
    seconds: float = math.inf,
    at_least: int = 1,
    report: Callable[[int], None] = lambda _: None,
) -> ClassifierOutputs:
    """The first pictures: as many as there is time for, and at least `at_least`."""
    outputs, deadline = [], time.monotonic() + seconds
    with closing(
        parallel_map(lambda image: infer_image(network, image), images, network.concurrency)
    ) as results:
        for _, one in results:
            outputs.append(one)
            report(len(outputs))
            if len(outputs) >= at_least and time.monotonic() > deadline:
                break
    return ClassifierOutputs.joined(outputs)


class Classifier:
    def __init__(self, folder: Path, backbone: str | Path | None = None, task: str = "species") -> None:
        if not folder.is_dir():
            raise ModelError(f"{folder} is not a model folder. Give the folder that `train {task}` wrote.")
        self.card = card = read_card(folder, task)
        self.name, self.labels, self.checksum = card.name, card.labels, card.checksum
        self.network = load_network(folder, backbone_for(card, backbone))
        self.calibration = OpenSetCalibration.load(folder / KNOWN)

    def decisions(
        self, outputs: ClassifierOutputs, min_score: float | None = None, measures: np.ndarray | None = None
    ) -> ClassDecisions:
        if measures is not None and self.calibration.measure_weights.size:
            outputs = outputs._replace(logits=outputs.logits + measures @ self.calibration.measure_weights.T)
        similarity = self.calibration.similarity(outputs.embeddings, outputs.logits)
        return self.calibration.decisions(
            outputs.logits, similarity, checked_score(min_score, self.card.threshold)
        )

    def names(self, decisions: ClassDecisions) -> list[str]:
        pairs = zip(decisions.probabilities.argmax(1), decisions.named, strict=True)
        return [self.labels[best] if named else UNKNOWN for best, named in pairs]
