"""The four tuners, as Optuna samplers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import FrozenTrial, TrialState

from shoalwatch.training.tuning.searches import Search, engo, miwo

Space = dict[str, BaseDistribution]
SEARCHES: dict[str, Callable[[np.random.Generator, int, int], Search]] = {"engo": engo, "miwo": miwo}
_PLACE = "place in the search"


def sampler_named(name: str, space: Space, trials: int, seed: int, done: int = 0) -> BaseSampler:
    """`done` trials are in the study already. Optuna's own samplers would draw those points again."""
    if name in SEARCHES:
        return SearchSampler(lambda: SEARCHES[name](np.random.default_rng(seed), len(space), trials), space)
    if name == "tpe":
        return TPESampler(seed=seed + 1000 * done, n_startup_trials=min(max(trials // 3, 3), 10))
    return RandomSampler(seed + 1000 * done)


class SearchSampler(BaseSampler):
    """Keeps no state: it replays a seeded search on the study's costs, and so resumes exactly."""

    def __init__(self, start: Callable[[], Search], space: Space) -> None:
        self._start, self._space = start, space

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> Space:
        return self._space

    def sample_relative(self, study: Study, trial: FrozenTrial, search_space: Space) -> dict[str, Any]:
        ended = study.get_trials(deepcopy=False, states=(TrialState.COMPLETE, TrialState.FAIL))
        costs = [
            math.inf if each.value is None else each.value for each in ended if _PLACE in each.system_attrs
        ]
        study._storage.set_trial_system_attr(trial._trial_id, _PLACE, len(costs))
        search = self._start()
        points = next(search)
        while len(costs) >= len(points):
            points, costs = search.send(np.array(costs[: len(points)])), costs[len(points) :]
        pairs = zip(search_space.items(), points[len(costs)].tolist(), strict=True)
        return {name: decoded(distribution, place) for (name, distribution), place in pairs}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        raise KeyError(f"{param_name} is not in the space that this sampler was made for")


def decoded(distribution: BaseDistribution, place: float) -> Any:
    """The value at a place from 0 to 1."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[
            min(int(place * len(distribution.choices)), len(distribution.choices) - 1)
        ]
    assert isinstance(distribution, FloatDistribution | IntDistribution)
    low, high = distribution.low, distribution.high
    value = low * (high / low) ** place if distribution.log else low + (high - low) * place
    return round(value) if isinstance(distribution, IntDistribution) else min(max(value, low), high)
