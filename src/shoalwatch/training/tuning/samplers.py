"""The four tuners, as Optuna samplers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial

from shoalwatch.training.tuning.searches import Search, engo, miwo

Space = dict[str, BaseDistribution]
SEARCHES: dict[str, Callable[[np.random.Generator, int, int], Search]] = {"engo": engo, "miwo": miwo}
_SEARCH_MARK = "of the search"


def make_sampler(name: str, space: Space, trials: int, seed: int, done: int = 0) -> BaseSampler:
    """`done` trials are in the study already. Optuna's own samplers would draw those points again."""
    if name in SEARCHES:
        return SearchSampler(lambda: SEARCHES[name](np.random.default_rng(seed), len(space), trials), space)
    if name == "tpe":
        return TPESampler(seed=seed + 1000 * done, n_startup_trials=min(max(trials // 3, 3), 10))
    return RandomSampler(seed + 1000 * done)


def can_ask(study: Study) -> bool:
    """Whether another trial can be drawn before those that are running have ended."""
    return not isinstance(study.sampler, SearchSampler) or len(study.sampler.untried(study)) > 0


class SearchSampler(BaseSampler):
    """It replays a seeded search on the study's costs, and so resumes exactly."""

    def __init__(self, start: Callable[[], Search], space: Space) -> None:
        self._start, self._space = start, space
        self._drawn: set[int] = set()

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Space:
        return self._space

    def untried(self, study: Study) -> np.ndarray:
        """The points of this generation that are neither ended nor running."""
        searched = [each for each in study.get_trials(deepcopy=False) if _SEARCH_MARK in each.system_attrs]
        costs = [
            math.inf if each.value is None else each.value for each in searched if each.state.is_finished()
        ]
        running = sum(each.number in self._drawn and not each.state.is_finished() for each in searched)
        search = self._start()
        points = next(search)
        while len(costs) >= len(points):
            points, costs = search.send(np.array(costs[: len(points)])), costs[len(points) :]
        return points[len(costs) + running :]

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Space) -> dict[str, Any]:
        pairs = zip(search_space.items(), self.untried(study)[0].tolist(), strict=True)
        study._storage.set_trial_system_attr(trial._trial_id, _SEARCH_MARK, True)
        self._drawn.add(trial.number)
        return {name: decode(distribution, position) for (name, distribution), position in pairs}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        raise KeyError(f"{param_name} is not in the space that this sampler was made for")


def decode(distribution: BaseDistribution, position: float) -> Any:
    """The value at a place from 0 to 1."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[
            min(int(position * len(distribution.choices)), len(distribution.choices) - 1)
        ]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = distribution.low, distribution.high
    value = low * (high / low) ** position if distribution.log else low + (high - low) * position
    return round(value) if isinstance(distribution, IntDistribution) else min(max(value, low), high)
