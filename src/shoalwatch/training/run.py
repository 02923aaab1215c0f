"""The steps that every training run takes, whether of a detector or of a classifier."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Generic, TypeVar

from shoalwatch.models.card import Card, locate, read_card
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.methods import method_for, settings_for
from shoalwatch.training.methods.method import Method
from shoalwatch.training.tuning.study import Objective, search_space, tune
from shoalwatch.training.workspace import Workspace

TUNING_SHARE = 0.6
"""Of the time that is left for training. The rest trains the model that is saved."""
MIN_TRAINED_SHARE = 0.5

Data = TypeVar("Data")


class TrainingRun(ABC, Generic[Data]):
    domain_limit: str
    """The last of the card's limits: what a model of this kind depends on."""

    def __init__(
        self, job: TrainingJob, data_name: str, data_identity: Iterable[object], scratch: bool = False
    ) -> None:
        """An unfinished run is resumed only if every item of `data_identity` is what it was."""
        self.job, self.data_name = job, data_name
        self.settings, self.user_settings = settings_for(job, scratch)
        models = [
            read_card(locate(self.settings[key])) for key in ("teacher", "start") if self.settings.get(key)
        ]
        self.workspace = Workspace(job, [*data_identity, *(card.checksum for card in models)])
        self.warnings: list[str] = []

    @property
    def method(self) -> Method[Any]:
        return method_for(self.job)

    def warn(self, message: str) -> None:
        """Tell the user now, and keep it among the card's limits."""
        self.warnings.append(message)
        self.job.listener.say(message)

    def warn_if_cut_short(self, share: float) -> None:
        """`share` is of the training that the method needs to reach its published figures."""
        if 0 < share < MIN_TRAINED_SHARE:
            minutes = math.ceil(self.job.budget_s / share / 60)
            enough = f"{minutes}m" if minutes < 120 else f"{round(minutes / 60)}h"
            self.warn(
                f"The budget had time for {100 * share:.2g}% of the training that {self.job.method} needs to "
                f"do its best. On this computer, give it about --budget {enough}."
            )

    def train(self, train: Data, val: Data) -> Card:
        """Prepare, tune, fit, validate, and move the finished model into the output folder."""
        try:
            self.prepare(train, val)
            if self.job.tune:
                space, seconds = search_space(self.method.options, self.user_settings), self.tuning_seconds()
                objective = self.objective(seconds)
                self.settings = tune(self.job, space, self.settings, objective, seconds, self.workspace)
            card = self.fit()
        finally:
            self.clean_up()
        card.write(self.workspace.staged)
        card = replace(self.validate(card), limits=[*self.warnings, self.domain_limit])
        self.workspace.publish(card)
        return card

    @abstractmethod
    def prepare(self, train: Data, val: Data) -> None:
        """Do what tuning and fitting both need, such as reading and splitting the data."""

    def tuning_seconds(self) -> float:
        return TUNING_SHARE * self.job.left_s

    @abstractmethod
    def objective(self, seconds: float) -> Objective:
        """What a search of this length minimises. It must be picklable, and leave validation unseen."""

    @abstractmethod
    def fit(self) -> Card:
        """Train with `settings`, and write the model's files into the workspace."""

    def clean_up(self) -> None:
        """Release what `prepare` took, even after an error."""

    @abstractmethod
    def validate(self, card: Card) -> Card:
        """Score the saved model, and return its card with the scores."""
