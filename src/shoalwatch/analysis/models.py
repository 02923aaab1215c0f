"""The models and the rate that a run was asked for, loaded and checked."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from shoalwatch.analysis.behaviour import RATE
from shoalwatch.analysis.processor import DeploymentProcessor
from shoalwatch.analysis.source import FileSource
from shoalwatch.analysis.strategies.cascade import STRIDE_S, CascadeStrategy
from shoalwatch.analysis.strategies.full import DetectionStrategy
from shoalwatch.analysis.strategies.skim import SkimStrategy
from shoalwatch.core.analysis import ModelInfo, RunSettings
from shoalwatch.core.errors import ModelError, UsageError
from shoalwatch.core.version import VERSION
from shoalwatch.models.card import locate, shipped_names
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.loading import fast_detector, load_detector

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
        thorough: bool = True,
        skim: bool = False,
    ) -> None:
        if behaviour and skim:
            raise UsageError("--behaviour needs every second of footage, so it cannot go with --skim.")
        self.species = None if species is None else Classifier(locate(species), backbone, "species")
        self.behaviour = None if behaviour is None else Classifier(locate(behaviour), backbone, "behaviour")
        if self.behaviour and (rate or RATE) < RATE:
            raise UsageError(f"--behaviour needs a --rate of {RATE} or more, at which its model learned.")
        self.rate, self.skim, self.detector = rate, skim, load_detector(detector, backbone)
        self.min_score = self.detector.min_score(min_score)
        # `fast` learned from the shipped `general`, and knows nothing of what another model has learned.
        suited = self.detector.name == detector == "general" and rate is not None and 2 / rate < STRIDE_S
        self.scout = fast_detector() if suited and not thorough and not skim else None
        self._paths = _portable(detector), _portable(backbone), _portable(behaviour)

    def __reduce__(self) -> tuple[Callable[..., "Equipment"], tuple]:
        """A worker loads its own copy, once."""
        return _on_a_worker, (self._paths, self.rate, self.min_score, not self.scout, self.skim, self.basis)

    @property
    def basis(self) -> str:
        """All that the counting depends on, besides the footage."""
        return repr(replace(self.settings(), species=None, device=""))

    def settings(self, live: bool = False) -> RunSettings:
        species, behaviour, scout = (
            ModelInfo(each.name, each.checksum, each.labels) if each else None
            for each in (self.species, self.behaviour, self.scout)
        )
        detector = self.detector
        facts = detector.name, detector.checksum, detector.labels, self.rate, self.min_score
        return RunSettings(
            *facts, VERSION, detector.description, species, behaviour, live, scout=scout, skim=self.skim
        )

    def strategy(self, footage: FileSource) -> DetectionStrategy:
        if self.scout and not footage.stills:
            return CascadeStrategy(self.detector, self.min_score, footage, self.scout)
        return (SkimStrategy if footage.skim else DetectionStrategy)(self.detector, self.min_score, footage)

    def processor(self, moving: bool = True) -> DeploymentProcessor:
        return DeploymentProcessor(self.detector, self.min_score, self.behaviour, moving)


def _portable(asked: Asked) -> Asked:
    """Workers have other working folders."""
    return asked if asked is None or asked in shipped_names() else Path(asked).absolute()


@lru_cache(1)
def _on_a_worker(
    paths: tuple, rate: float | None, min_score: float, thorough: bool, skim: bool, basis: str
) -> Equipment:
    detector, backbone, behaviour = paths
    equipment = Equipment(rate, detector, min_score, backbone, None, behaviour, thorough, skim)
    if equipment.basis != basis:
        raise ModelError("A worker has another version of shoalwatch, or of a model. Give all the same.")
    return equipment


def parse_rate(rate: float | str) -> float | None:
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
