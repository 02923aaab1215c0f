"""The models and the rate that a run was asked for, loaded and checked."""

import math
from pathlib import Path

from shoalwatch.core.analysis import Model, Settings
from shoalwatch.core.errors import UsageError
from shoalwatch.core.version import VERSION
from shoalwatch.models.card import locate
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.loading import load_detector
from shoalwatch.pipeline.observing import RATE
from shoalwatch.pipeline.tally import Tally

Asked = str | Path | None


class Equipment:
    def __init__(
        self,
        rate: float | None,
        detector: str | Path,
        min_score: float | None,
        backbone: Asked,
        species: Asked = None,
        behaviour: Asked = None,
    ) -> None:
        self.species = None if species is None else Classifier(locate(species), backbone, "species")
        self.behaviour = None if behaviour is None else Classifier(locate(behaviour), backbone, "behaviour")
        if self.behaviour and (rate or RATE) < RATE:
            raise UsageError(f"--behaviour needs a --rate of {RATE} or more, at which its model learned.")
        self.rate, self.detector = rate, load_detector(detector, backbone)
        self.min_score = self.detector.min_score(min_score)

    def settings(self, live: bool = False) -> Settings:
        species, behaviour = (
            Model(each.name, each.checksum, each.labels) if each else None
            for each in (self.species, self.behaviour)
        )
        detector = self.detector
        facts = (
            detector.name,
            detector.checksum,
            detector.labels,
            self.rate,
            self.min_score,
            VERSION,
            detector.description,
        )
        return Settings(*facts, species, behaviour, live)

    def tally(self, video: bool = True) -> Tally:
        return Tally(self.detector, self.min_score, self.behaviour, video)


def hertz_of(rate: float | str) -> float | None:
    text = str(rate).strip().lower()
    if text == "all":
        return None
    try:
        hertz = float(text.removesuffix("hz").replace(",", "."))
    except ValueError:
        hertz = math.nan
    if not 0 < hertz < math.inf:
        raise UsageError(f"--rate is {rate}; give a number of frames a second above 0, or all.")
    return hertz
