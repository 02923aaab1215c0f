"""How the simulator's fish move, in each of the published papers' states."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.simulation.sprites import bent, draw_fish, posed

ROAMING = (0.12, 0.12), (0.88, 0.75)
BOLT_EVERY_S = 2.5


class Habit(NamedTuple):
    speed: float = 1.3
    """Body lengths a second."""
    agility: float = 1.5
    shyness: float = 1.0
    region: tuple[tuple[float, float], tuple[float, float]] | None = None
    """The corners of the part of the frame that the fish keep to."""
    tilt: float = 0.0
    """Degrees, head up."""
    bolts: bool = False


HABITS = {
    "normal": Habit(),
    "feeding": Habit(3.0, 5, 0.4, ((0.25, 0.08), (0.75, 0.4))),
    "hypoxia": Habit(0.35, 1, 0.3, ((0.1, 0.06), (0.9, 0.14)), tilt=25),
    "hypothermia": Habit(0.15, 1, 0.1, ((0.3, 0.78), (0.7, 0.88))),
    "frightened": Habit(6.0, 12, bolts=True),
    "starved": Habit(2.2, 2, 2.0, ((0.03, 0.1), (0.97, 0.88))),
}


class School:
    """Each fish makes for a goal, picks another on arrival, and keeps clear of the rest."""

    def __init__(
        self, rng: np.random.Generator, fish: int, resting: int, size: np.ndarray, arrival_s: float
    ) -> None:
        count = fish + resting
        self.rng, self.size, self.habit, self.beats, self.bolt = rng, size, Habit(), 0.0, -1
        self.swims = np.arange(count) < fish
        self.lengths = np.sort(rng.uniform(0.10, 0.17, count)) * np.sqrt(size.prod())
        species = [draw_fish(rng) for _ in range(3)]
        self.sprites = [cv2.transform(species[rng.integers(3)], _WATER_LIGHT) for _ in range(count)]
        self.goals = self._places(count)
        self.positions = self._places(count)
        self.positions[:, 0] = (rng.permutation(count) + 1) / (count + 1) * size[0]
        self.starts_s = rng.permutation(np.linspace(0.1, 1, count)) * arrival_s
        if arrival_s:
            outside = np.where(rng.random(count) < 0.5, -self.lengths, size[0] + self.lengths)
            self.positions[self.swims, 0] = outside[self.swims]
        self.velocities = np.sign(self.goals - self.positions) * (1, 0) * self.lengths[:, None]

    def settle(self, habit: Habit) -> None:
        """Start as if the school had long had this habit."""
        for step in range(300 if habit.region else 0):
            self.swim(np.inf, 0.1, habit._replace(speed=max(habit.speed, 1)) if step < 200 else habit, 0)

    def _places(self, count: int) -> np.ndarray:
        return self.rng.uniform(*ROAMING, (count, 2)) * self.size

    def swim(self, time_s: float, step_s: float, habit: Habit, since_s: float) -> None:
        """`since_s` is how long the school has had this habit."""
        self.habit, self.beats = habit, self.beats + 9 * step_s * (0.3 + 0.7 * habit.speed / 1.3) ** 0.7
        if habit.bolts and (bolt := int(since_s / BOLT_EVERY_S)) != self.bolt:  # all flee to the far side
            far_side = 0.1 if self.positions[:, 0].mean() > self.size[0] / 2 else 0.9
            self.bolt, self.goals = (
                bolt,
                self._places(len(self.lengths)) * (0.1, 1) + (far_side * self.size[0], 0),
            )
        bolting = habit.bolts and since_s % BOLT_EVERY_S < 0.7
        speed, agility = (habit.speed, habit.agility) if bolting or not habit.bolts else (0.4, 4)
        goals = self.goals
        if habit.region:
            share = (self.goals / self.size - ROAMING[0]) / np.subtract(*ROAMING[::-1])
            goals = (habit.region[0] + share * np.subtract(*habit.region[::-1])) * self.size
        to_goal = goals - self.positions
        distance = np.linalg.norm(to_goal, axis=1, keepdims=True)
        lengths = self.lengths[:, None]
        apart = (self.positions[:, None] - self.positions) / lengths[:, None]
        shyness = 3 * (apart * np.exp(-(apart**2).sum(2, keepdims=True))).sum(1)
        wanted = (speed * to_goal / distance * (1, 0.5) + shyness * habit.shyness) * lengths
        moving = self.swims & (time_s >= self.starts_s)
        self.velocities[moving] += (wanted - self.velocities)[moving] * min(agility * step_s, 1)
        self.positions[moving] += self.velocities[moving] * step_s
        self.goals = np.where(distance < lengths, self._places(len(lengths)), self.goals)

    def poses(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for number, (sprite, length) in enumerate(zip(self.sprites, self.lengths, strict=True)):
            forward, down = self.velocities[number] / length
            facing = np.copysign(np.clip(0.5 + abs(forward), 0, 1), forward)  # foreshortened in a turn
            pitch = (self.habit.tilt - np.degrees(np.arctan2(down, abs(forward) + 0.7))) * np.sign(facing)
            beat = 0.04 * np.sin(self.beats + number) * self.swims[number]
            yield posed(bent(sprite, beat), length, pitch, facing), self.positions[number]


_WATER_LIGHT = np.c_[np.diag([0.7, 0.85, 0.85, 1]), [8, 24, 28, 0]]
