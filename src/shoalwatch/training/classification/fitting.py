"""What the two ways of fitting a classifier share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.open_set import OpenSetCalibration
from shoalwatch.models.runtime import OnnxNetwork, load_network
from shoalwatch.training.classification.calibration import HeldOut
from shoalwatch.training.export import export_graph
from shoalwatch.training.job import Job
from shoalwatch.training.methods import method_named, settings_for
from shoalwatch.training.methods.classifier import ClassifierNetwork
from shoalwatch.training.methods.method import Method
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.tuning.study import TUNING_SHARE, Trial, space_of, tune
from shoalwatch.training.workspace import Workspace


@dataclass
class Plan:
    job: Job
    method: Method[ClassifierNetwork]
    settings: Hyperparameters
    given: Hyperparameters
    space: Workspace
    later_pictures: int = 0
    """How many the saved model must still have time to name."""
    testable: bool = True
    """Whether the folds are of whole groups."""

    @classmethod
    def of(cls, job: Job, methods: dict[str, Method[ClassifierNetwork]], labels: Iterable[object]) -> "Plan":
        method = method_named(methods, job.method)
        return cls(job, method, *settings_for(job, method), Workspace(job, labels))

    @property
    def published(self) -> Path | None:
        return backbone_file(self.job.backbone) if self.method.backbone else None

    def export(self, network: ClassifierNetwork) -> None:
        export_graph(network, self.space.staged, self.published)

    def load(self) -> OnnxNetwork:
        return load_network(self.space.staged, self.published)

    def tune(self, trial: Trial, share: float = TUNING_SHARE) -> None:
        space = space_of(self.method.options, self.given)
        self.settings = tune(self.job, space, self.settings, trial, share * self.job.left_s, self.space)


@dataclass(frozen=True)
class Fitted:
    """The graph and its weights are in the workspace."""

    side: int
    known: OpenSetCalibration
    held: HeldOut
    learned: int
    """How many pictures it was fitted to."""
    about: str
    curves: list[dict[str, float]] = field(default_factory=list)
