"""Two published searches for the least cost on the unit cube.

Each is a generator: it yields points, one a row, and is sent their costs. It never ends, but it has
settled by the time that it has spent the evaluations which it was told to plan for.
"""

import math
from collections.abc import Generator
from itertools import count

import numpy as np

Search = Generator[np.ndarray, np.ndarray, None]
FIRST_SPREAD, LAST_SPREAD = 0.2, 0.001


def engo(rng: np.random.Generator, dimensions: int, evaluations: int, hawks: int | None = None) -> Search:
    """Enhanced Northern Goshawk Optimization, after Siri et al. A round costs four evaluations a hawk."""
    hawks = hawks or int(np.clip(math.sqrt(evaluations) * 0.6, 3, 12))
    rounds = max(math.ceil((evaluations - hawks) / (4 * hawks)), 1)
    positions = rng.random((hawks, dimensions))
    costs = yield positions.copy()

    def attempt(moves: np.ndarray) -> Search:
        moves = moves.clip(0, 1)
        new = yield moves
        better = new < costs
        positions[better], costs[better] = moves[better], new[better]

    for turn in count(1):
        prey = (np.arange(hawks) + rng.integers(1, hawks, hawks)) % hawks
        towards = positions[prey] - rng.integers(1, 3, positions.shape) * positions
        strides = np.where((costs[prey] < costs)[:, None], towards, positions - positions[prey])
        yield from attempt(positions + rng.random(positions.shape) * strides)

        opposed = opposition(positions, rng)
        pooled = np.append(costs, (yield opposed))
        best = np.argsort(pooled, kind="stable")[:hawks]
        positions, costs = np.vstack([positions, opposed])[best], pooled[best]

        radius = 0.02 * max(1 - turn / rounds, 0)
        yield from attempt(positions + radius * (2 * rng.random(positions.shape) - 1) * positions)

        neighbours = (np.arange(hawks) + np.arange(3)[:, None]) % hawks
        yield from attempt(vertex(positions[neighbours], costs[neighbours][..., None]))


def opposition(positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """At random, a third each become opposite, quasi-opposite and quasi-reflected."""
    kinds, part = rng.permutation(len(positions))[:, None] % 3, rng.random(positions.shape)
    return 0.5 + (positions - 0.5) * np.choose(kinds, [-1, -part, part])


def vertex(points: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Where the parabola through three points turns, in each coordinate; or the first, if there is none."""
    (a, b, c), (fa, fb, fc) = points, costs
    with np.errstate(all="ignore"):
        bend = (b - c) * fa + (c - a) * fb + (a - b) * fc
        turn = 0.5 * ((b**2 - c**2) * fa + (c**2 - a**2) * fb + (a**2 - b**2) * fc) / bend
        return np.where((np.abs(bend) >= 1e-12) & np.isfinite(turn), turn, a)


def miwo(rng: np.random.Generator, dimensions: int, evaluations: int) -> Search:
    """Invasive Weed Optimization with an opposition start, after Samhitha and Subhashini.

    A generation's size is not known beforehand, so its age is the share of the evaluations spent.
    """
    founders = int(np.clip(evaluations // 16, 2, 10))
    max_plants, max_seeds = int(2.5 * founders), int(np.clip(founders, 2, 5))
    drawn = rng.random((founders, dimensions))
    pairs = np.stack([drawn, 1 - drawn])
    paired_costs = (yield pairs.reshape(-1, dimensions)).reshape(2, founders)
    plants, costs = pairs[paired_costs.argmin(0), np.arange(founders)], paired_costs.min(0)
    spent = 2 * founders
    while True:
        parents = plants.repeat(seed_counts(costs, max_seeds), 0)
        seeds = (parents + spread(spent / evaluations) * rng.standard_normal(parents.shape)).clip(0, 1)
        pooled = np.append(costs, (yield seeds))
        best = np.argsort(pooled, kind="stable")[:max_plants]
        plants, costs, spent = np.vstack([plants, seeds])[best], pooled[best], spent + len(seeds)


def spread(age: float) -> float:
    return max(1 - age, 0) ** 2 * (FIRST_SPREAD - LAST_SPREAD) + LAST_SPREAD


def seed_counts(costs: np.ndarray, max_seeds: int) -> np.ndarray:
    """From `max_seeds` for the best plant to none for the worst. Where all are equal, each has one."""
    finite = costs[np.isfinite(costs)]
    if not len(finite) or finite.min() == finite.max():
        return np.ones(len(costs), int)
    return np.floor(max_seeds * ((finite.max() - costs) / np.ptp(finite)).clip(0)).astype(int)
