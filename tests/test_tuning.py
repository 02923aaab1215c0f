import math

import numpy as np
import optuna
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from shoalwatch import UsageError
from shoalwatch.training.job import TUNERS, TrainingJob
from shoalwatch.training.options import Option, parse_settings
from shoalwatch.training.trainer import DivergenceError
from shoalwatch.training.tuning.samplers import SEARCHES, decode, make_sampler
from shoalwatch.training.tuning.searches import engo, miwo, opposition, seed_counts, spread, vertex
from shoalwatch.training.tuning.study import search_space, tune
from shoalwatch.training.workspace import Workspace

CENTRE = np.array([0.13, 0.82, 0.31, 0.67, 0.9])
OPTIONS = {
    "rate": Option(0.5, tuned=(1e-4, 1e-1)),
    "batch": Option(2, tuned=(2, 9)),
    "kind": Option("a", ("a", "b"), tuned=True),
    "se": Option(True),
}


def history(search, evaluations, cost):
    costs, points = [], next(search)
    while len(costs) < evaluations:
        assert ((points >= 0) & (points <= 1)).all()
        costs += [*map(cost, points)]
        points = search.send(np.array(costs[-len(points) :], float))
    return costs


def sphere(point):
    return ((point - CENTRE) ** 2).sum()


@pytest.mark.parametrize("seed", range(5))
def test_both_searches_find_an_optimum_away_from_the_centre(seed):
    evaluations = 12 + 4 * 12 * 40
    costs = history(engo(np.random.default_rng(seed), 5, evaluations), evaluations, sphere)
    assert len(costs) == evaluations
    assert min(costs) < 1e-4
    assert min(history(miwo(np.random.default_rng(seed), 5, evaluations), evaluations, sphere)) < 1e-3


@pytest.mark.parametrize("search", [engo, miwo])
@pytest.mark.parametrize("cost", [1.0, math.inf])
def test_a_constant_cost_does_not_stall_a_search(search, cost):
    assert len(history(search(np.random.default_rng(0), 3, 40), 100, lambda _: cost)) >= 100


def test_the_steps_follow_their_formulas():
    points = np.array([0.1, 0.5, 0.9])
    assert vertex(points, 2 - 3 * points + 5 * points**2) == pytest.approx(0.3)
    assert vertex(points, np.ones(3)) == 0.1
    assert [spread(0), spread(1)] == pytest.approx([0.2, 0.001])
    assert seed_counts(np.array([1, 2, 3, math.inf]), 5).tolist() == [5, 2, 0, 0]
    opposed = np.sort(opposition(np.full((3, 1), 0.9), np.random.default_rng(0))[:, 0])
    assert opposed[0] == pytest.approx(0.1)
    assert 0.1 < opposed[1] < 0.5 < opposed[2] < 0.9


def test_places_decode_to_each_kind_of_setting():
    assert decode(FloatDistribution(1e-4, 1e-2, log=True), 0.5) == pytest.approx(1e-3)
    assert [decode(IntDistribution(5, 40), place) for place in (0, 1)] == [5, 40]
    assert [decode(CategoricalDistribution("abc"), place) for place in (0, 0.5, 1)] == [*"abc"]


@pytest.mark.parametrize("name", ["engo", "miwo"])
def test_a_sampler_serves_a_plain_optuna_study(name):
    space = {f"x{axis}": FloatDistribution(0, 1) for axis in range(5)}
    study = optuna.create_study(sampler=make_sampler(name, space, 40, 0))
    study.optimize(lambda trial: sphere(np.array([trial.suggest_float(key, 0, 1) for key in space])), 40)
    alone = history(SEARCHES[name](np.random.default_rng(0), 5, 40), 40, sphere)
    assert [trial.value for trial in study.trials] == pytest.approx(alone[:40])


def run_search(folder, name, trial, seconds=60, **options):
    job = TrainingJob(task="species", output=folder, method="any", budget=60, tune=name, trials=20, **options)
    start = {key: option.default for key, option in OPTIONS.items()}
    return tune(job, search_space(OPTIONS, {}), start, trial, seconds, Workspace(job, []))


@pytest.mark.parametrize("name", TUNERS)
def test_a_killed_study_resumes_and_repeats_no_trial(tmp_path, name):
    tried, kill_at = [], None

    def trial(settings, seconds):
        if len(tried) == kill_at:
            raise KeyboardInterrupt
        tried.append(settings)
        if settings["batch"] == 9:
            raise DivergenceError
        return abs(math.log(settings["rate"] / 0.01))

    best = run_search(tmp_path / "whole", name, trial)
    whole, tried, kill_at = tried, [], 7
    with pytest.raises(KeyboardInterrupt):
        run_search(tmp_path / "a folder?", name, trial)
    kill_at = None
    run_search(tmp_path / "a folder?", name, trial)
    assert best["rate"] < 0.1 < whole[0]["rate"]
    assert best["batch"] != 9
    assert 10 < len({str(settings) for settings in tried}) == len(tried) <= 20
    assert tried[:7] == whole[:7]
    if name in SEARCHES:
        assert tried == whole
    else:  # Optuna's samplers are reseeded, or they would draw their first points again
        assert not any(settings in whole[:7] for settings in tried[7:])


def test_a_study_with_no_time_keeps_the_defaults(tmp_path):
    assert run_search(tmp_path, "engo", lambda *_: 1.0, seconds=0)["rate"] == 0.5


def test_settings_are_read_as_people_type_them():
    assert parse_settings(OPTIONS, {"Rate": "0,01", "SE": "Off", "kind": "B"}) == {
        "rate": 0.01,
        "se": False,
        "kind": "b",
    }
    for bad in {"rate": "nan"}, {"batch": "1.5"}, {"kind": "c"}, {"se": "maybe"}, {"speed": 1}:
        with pytest.raises(UsageError, match=next(iter(bad))):
            parse_settings(OPTIONS, bad)
