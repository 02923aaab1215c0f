"""Run a stored study over a method's settings, inside a budget of time."""

import copy
import math
import sqlite3
import time
from collections.abc import Callable, Iterator
from functools import partial

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from shoalwatch.core.errors import UsageError
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.options import Hyperparameters, Option
from shoalwatch.training.trainer import DivergenceError
from shoalwatch.training.tuning.samplers import Space, can_ask, make_sampler
from shoalwatch.training.workspace import Workspace

Objective = Callable[[Hyperparameters, float], float]
"""From settings, and the seconds that it may take, to a cost."""


def search_space(options: dict[str, Option], fixed: Hyperparameters) -> Space:
    """Ranges that span a factor of ten are searched by their logarithm."""

    def distribution(option: Option) -> BaseDistribution:
        if isinstance(option.tuned, bool):
            return CategoricalDistribution(option.choices)
        low, high = option.tuned
        if isinstance(option.default, int):
            return IntDistribution(int(low), int(high), log=high >= 10 * low > 0)
        return FloatDistribution(low, high, log=high >= 10 * low > 0)

    space = {
        name: distribution(option) for name, option in options.items() if option.tuned and name not in fixed
    }
    if not space:
        raise UsageError("--set has fixed every setting that --tune could search.")
    return space


def tune(
    job: TrainingJob,
    space: Space,
    start: Hyperparameters,
    objective: Objective,
    seconds: float,
    workspace: Workspace,
    seed: int = 0,
) -> Hyperparameters:
    """The best settings that were tried. `start` is tried first, and wins a tie."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    deadline = time.monotonic() + seconds
    storage = optuna.storages.RDBStorage(
        "sqlite:///study", {"creator": lambda: sqlite3.connect(workspace.study)}
    )
    study = optuna.create_study(storage=storage, study_name="shoalwatch", load_if_exists=True)
    done = study.get_trials(states=[TrialState.COMPLETE])
    if done:
        job.listener.say(f"Resuming the search after {len(done)} of {job.trials} trials.")
    study.sampler = make_sampler(str(job.tune), space, job.trials - 1, seed, len(done))
    costs = {_key(each.params): each.value for each in done}
    number, planned = len(done), len(done) if done and workspace.checkpoint.exists() else job.trials
    work = partial(_costs, objective, start)
    with job.executor.start(job.listener):
        while number < planned:
            if (left_s := deadline - time.monotonic()) <= 0 and number:
                job.listener.say(f"The budget had time for {number} of {job.trials} trials.")
                break
            size, batch = min(job.executor.size, planned - number), []
            if not number:
                study.enqueue_trial({name: start[name] for name in space})
                batch.append(study.ask(_including_defaults(space, start)))
            while len(batch) < size and can_ask(study):
                batch.append(study.ask(space))
            seconds = left_s / math.ceil((planned - number) / len(batch))
            untried = {_key(asked.params) for asked in batch} - costs.keys()
            costs |= dict(job.executor.run(work, [(key, seconds) for key in untried]))
            for asked in batch:
                study.tell(asked, costs[_key(asked.params)])
            job.listener.advance("Tuning", number := number + len(batch), job.trials)
    best, first = study.best_trial, study.get_trials(states=[TrialState.COMPLETE])[0]
    storage.engine.dispose()
    chosen = ", ".join(
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in best.params.items()
    )
    job.listener.say(
        f"{job.tune} chose {chosen}: an error of {best.value:.3f}, against {first.value:.3f} untuned."
    )
    return start | best.params


def _costs(
    objective: Objective, start: Hyperparameters, tasks: list[tuple[tuple, float]]
) -> Iterator[tuple[tuple, float]]:
    for key, seconds in tasks:
        try:
            yield key, objective(start | dict(key), seconds)
        except DivergenceError:
            yield key, math.inf


def _including_defaults(space: Space, start: Hyperparameters) -> Space:
    """A default may lie outside the range that is searched."""
    widened = copy.deepcopy(space)
    for name, each in widened.items():
        if isinstance(each, FloatDistribution | IntDistribution):
            each.low, each.high = min(each.low, start[name]), max(each.high, start[name])
    return widened


def _key(params: Hyperparameters) -> tuple:
    return tuple(sorted(params.items()))
