"""Load the models that a config names."""

from dataclasses import dataclass

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.strategies.cascade import STRIDE_S
from shoalwatch.core.analysis import ModelInfo, RunSettings
from shoalwatch.core.version import VERSION
from shoalwatch.models.card import locate
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.detector import Detector
from shoalwatch.models.loading import fast_detector, load_detector
from shoalwatch.models.native import NativeDetector


@dataclass(frozen=True, kw_only=True)
class Models:
    detector: Detector
    min_score: float
    fast_detector: Detector | None
    """The first stage of the cascade, if the run has one."""
    species: Classifier | None
    behaviour: Classifier | None

    @property
    def has_backbone(self) -> bool:
        """Whether the detector has loaded DINOv2, so that using it again downloads nothing."""
        return isinstance(self.detector, NativeDetector) and bool(self.detector.card.backbone)


def load_models(config: AnalysisConfig) -> Models:
    species = Classifier(locate(config.species), config.backbone, "species") if config.species else None
    behaviour = (
        Classifier(locate(config.behaviour), config.backbone, "behaviour") if config.behaviour else None
    )
    detector = load_detector(config.detector, config.backbone)
    return Models(
        detector=detector,
        min_score=detector.min_score(config.min_score),
        fast_detector=fast_detector() if _suits_cascade(config, detector) else None,
        species=species,
        behaviour=behaviour,
    )


def run_settings(config: AnalysisConfig, models: Models, live: bool = False) -> RunSettings:
    """What the record keeps of a run."""
    return RunSettings(
        detector=models.detector.name,
        detector_checksum=models.detector.checksum,
        taxa=models.detector.labels,
        rate=config.rate,
        min_score=models.min_score,
        version=VERSION,
        device=models.detector.description,
        species=_model_info(models.species),
        behaviour=_model_info(models.behaviour),
        live=live,
        line=list(config.line) if config.line else None,
        pixels_per_cm=config.pixels_per_cm,
        relations=list(config.relations),
        fast_detector=_model_info(models.fast_detector),
        skim=config.skim,
        timezone=config.timezone,
        upstream=config.upstream,
    )


def _suits_cascade(config: AnalysisConfig, detector: Detector) -> bool:
    """`fast` learned from the shipped `general`, and knows nothing of what another model has learned."""
    dense_enough = config.rate is not None and 2 / config.rate < STRIDE_S
    shipped = detector.name == config.detector == "general"
    return shipped and dense_enough and not config.thorough and not config.skim


def _model_info(model: Detector | Classifier | None) -> ModelInfo | None:
    return ModelInfo(model.name, model.checksum, model.labels) if model else None
