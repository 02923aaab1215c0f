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
from shoalwatch.core.pictures import UNKNOWN
from shoalwatch.core.threads import in_parallel
from shoalwatch.models.card import KNOWN, checked_score, read_card
from shoalwatch.models.known import Known, Verdicts
from shoalwatch.models.runtime import Network, network_of, published_for


class Looks(NamedTuple):
    """A row for each picture."""

    logits: np.ndarray
    embeddings: np.ndarray
    heat: np.ndarray

    @classmethod
    def joined(cls, parts: list["Looks"]) -> "Looks":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def look(network: Network, image: np.ndarray) -> Looks:
    """One picture a call: a batch shares its INT8 scales, and a name must not depend on its company."""
    return Looks(*network.run(resized(image, tuple(network.input.shape[1:3]))[None]))


def look_at(
    network: Network,
    images: Iterable[np.ndarray],
    seconds: float = math.inf,
    least: int = 1,
    report: Callable[[int], None] = lambda _: None,
) -> Looks:
    """The first pictures: as many as there is time for, and at least `least`."""
    looks, deadline = [], time.monotonic() + seconds
    with closing(in_parallel(lambda image: look(network, image), images, network.lanes)) as results:
        for _, one in results:
            looks.append(one)
            report(len(looks))
            if len(looks) >= least and time.monotonic() > deadline:
                break
    return Looks.joined(looks)


class Classifier:
    def __init__(self, folder: Path, backbone: str | Path | None = None, task: str = "species") -> None:
        if not folder.is_dir():
            raise ModelError(f"{folder} is not a model folder. Give the folder that `train {task}` wrote.")
        self.card = card = read_card(folder, task)
        self.name, self.labels, self.checksum = card.name, card.labels, card.checksum
        self.network, self.known = (
            network_of(folder, published_for(card, backbone)),
            Known.load(folder / KNOWN),
        )

    def verdicts(
        self, looks: Looks, min_score: float | None = None, measures: np.ndarray | None = None
    ) -> Verdicts:
        if measures is not None and self.known.measure_weights.size:
            looks = looks._replace(logits=looks.logits + measures @ self.known.measure_weights.T)
        likeness = self.known.likeness(looks.embeddings, looks.logits)
        return self.known.verdicts(looks.logits, likeness, checked_score(min_score, self.card.threshold))

    def names(self, verdicts: Verdicts) -> list[str]:
        pairs = zip(verdicts.probabilities.argmax(1), verdicts.named, strict=True)
        return [self.labels[best] if named else UNKNOWN for best, named in pairs]
