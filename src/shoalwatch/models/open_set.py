"""What a classifier remembers of its training, so that it can tell how sure to be and what is new to it."""

import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy


class ClassDecisions(NamedTuple):
    probabilities: np.ndarray
    familiarity: np.ndarray
    """Below zero, a picture is less like its best class than nearly all held-out pictures were."""
    named: np.ndarray
    """False where the name is `unknown`."""


@dataclass(frozen=True, eq=False)
class OpenSetCalibration:
    centre: np.ndarray
    scale: np.ndarray
    prototypes: np.ndarray
    """Typical embeddings, standardised by the two fields above, of unit length."""
    owners: np.ndarray
    """Each prototype's class."""
    temperature: float = 1.0
    logit_weight: float = 0.0
    floor: float = -math.inf
    spread: float = 1.0
    measure_weights: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """For behaviour: what each measure adds to each class's logit."""
    outlier_weights: np.ndarray = field(default_factory=lambda: np.empty(0))
    """Of a linear score of the normalised embedding, which is higher for fish of none of the classes."""

    def normalise(self, embeddings: np.ndarray) -> np.ndarray:
        return l2_normalise((embeddings - self.centre) / self.scale)

    def similarity(self, embeddings: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """The cosine to the nearest prototype of each image's best class, less its outlier score."""
        points, best = self.normalise(embeddings), logits.argmax(1)
        similarity = np.zeros(len(points))
        for label in np.unique(best):
            cosines = points[best == label] @ self.prototypes[self.owners == label].T
            similarity[best == label] = cosines.max(1, initial=-1)
        return similarity - points @ self.outlier_weights if self.outlier_weights.size else similarity

    def open_set_score(self, logits: np.ndarray, similarity: np.ndarray) -> np.ndarray:
        """An image of another class can be near a prototype or score a high logit, but seldom both."""
        return similarity + self.logit_weight * logits.max(1)

    def decisions(self, logits: np.ndarray, similarity: np.ndarray, min_score: float) -> ClassDecisions:
        familiarity = (self.open_set_score(logits, similarity) - self.floor) / self.spread
        return decide_classes(
            scipy.special.softmax(logits / self.temperature, axis=1), familiarity, min_score
        )

    def save(self, path: Path) -> None:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["prototypes"] = self.prototypes.astype(np.float16)
        np.savez(path, **values)

    @classmethod
    def load(cls, path: Path) -> "OpenSetCalibration":
        with np.load(path) as file:
            values = {name: file[name][()] for name in file}
        return cls(**values | {"prototypes": values["prototypes"].astype(np.float32)})


def decide_classes(probabilities: np.ndarray, familiarity: np.ndarray, min_score: float) -> ClassDecisions:
    return ClassDecisions(
        probabilities, familiarity, (probabilities.max(1) >= min_score) & (familiarity >= 0)
    )


def l2_normalise(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
