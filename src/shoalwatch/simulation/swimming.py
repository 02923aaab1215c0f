"""How the simulator's fish move, in each of the published papers' states."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from shoalwatch.simulation.sprites import bent, draw_fish, posed

DEFAULT_REGION = (0.12, 0.12), (0.88, 0.75)
BURST_EVERY_S = 2.5


class SwimmingStyle(NamedTuple):
    speed: float = 1.3
    """Body lengths a second."""
    turn_rate: float = 1.5
    repulsion: float = 1.0
    region: tuple[tuple[float, float], tuple[float, float]] | None = None
    """The corners of the part of the frame that the fish keep to."""
    tilt: float = 0.0
    """Degrees, head up."""
    bursts: bool = False


STATES = {
    "normal": SwimmingStyle(),
    "feeding": SwimmingStyle(3.0, 5, 0.4, ((0.25, 0.08), (0.75, 0.4))),
    "hypoxia": SwimmingStyle(0.35, 1, 0.3, ((0.1, 0.06), (0.9, 0.14)), tilt=25),
    "hypothermia": SwimmingStyle(0.15, 1, 0.1, ((0.3, 0.78), (0.7, 0.88))),
    "frightened": SwimmingStyle(6.0, 12, bursts=True),
    "starved": SwimmingStyle(2.2, 2, 2.0, ((0.03, 0.1), (0.97, 0.88))),
}


class School:
    """Each fish makes for a goal, picks another on arrival, and keeps clear of the rest."""

    def __init__(
        self, rng: np.random.Generator, fish: int, resting: int, size: np.ndarray, arrival_s: float
    ) -> None:
        count = fish + resting
        self.rng, self.size, self.style, self.tail_phase, self.burst = rng, size, SwimmingStyle(), 0.0, -1
        self.swims = np.arange(count) < fish
        self.lengths = np.sort(rng.uniform(0.10, 0.17, count)) * np.sqrt(size.prod())
        species = [draw_fish(rng) for _ in range(3)]
        self.sprites = [cv2.transform(species[rng.integers(3)], WATER_LIGHT) for _ in range(count)]
        self.goals = self._random_positions(count)
        self.positions = self._random_positions(count)
        self.positions[:, 0] = (rng.permutation(count) + 1) / (count + 1) * size[0]
        self.starts_s = rng.permutation(np.linspace(0.1, 1, count)) * arrival_s
        if arrival_s:
            outside = np.where(rng.random(count) < 0.5, -self.lengths, size[0] + self.lengths)
            self.positions[self.swims, 0] = outside[self.swims]
        self.velocities = np.sign(self.goals - self.positions) * (1, 0) * self.lengths[:, None]

    def settle(self, style: SwimmingStyle) -> None:
        """Start as if the school had long had this style."""
        for step in range(300 if style.region else 0):
            self.swim(np.inf, 0.1, style._replace(speed=max(style.speed, 1)) if step < 200 else style, 0)

    def _random_positions(self, count: int) -> np.ndarray:
        return self.rng.uniform(*DEFAULT_REGION, (count, 2)) * self.size

    def swim(self, time_s: float, step_s: float, style: SwimmingStyle, since_s: float) -> None:
        """`since_s` is how long the school has had this style."""
        self.style, self.tail_phase = (
            style,
            self.tail_phase + 9 * step_s * (0.3 + 0.7 * style.speed / 1.3) ** 0.7,
        )
        if style.bursts and (burst := int(since_s / BURST_EVERY_S)) != self.burst:  # all flee to the far side
            far_side = 0.1 if self.positions[:, 0].mean() > self.size[0] / 2 else 0.9
            self.burst, self.goals = (
                burst,
                self._random_positions(len(self.lengths)) * (0.1, 1) + (far_side * self.size[0], 0),
            )
        bursting = style.bursts and since_s % BURST_EVERY_S < 0.7
        speed, turn_rate = (style.speed, style.turn_rate) if bursting or not style.bursts else (0.4, 4)
        goals = self.goals
        if style.region:
            share = (self.goals / self.size - DEFAULT_REGION[0]) / np.subtract(*DEFAULT_REGION[::-1])
            goals = (style.region[0] + share * np.subtract(*style.region[::-1])) * self.size
        to_goal = goals - self.positions
        distance = np.linalg.norm(to_goal, axis=1, keepdims=True)
        lengths = self.lengths[:, None]
        apart = (self.positions[:, None] - self.positions) / lengths[:, None]
        repulsion = 3 * (apart * np.exp(-(apart**2).sum(2, keepdims=True))).sum(1)
        wanted = (speed * to_goal / distance * (1, 0.5) + repulsion * style.repulsion) * lengths
        moving = self.swims & (time_s >= self.starts_s)
        self.velocities[moving] += (wanted - self.velocities)[moving] * min(turn_rate * step_s, 1)
        self.positions[moving] += self.velocities[moving] * step_s
        self.goals = np.where(distance < lengths, self._random_positions(len(lengths)), self.goals)

    def poses(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for number, (sprite, length) in enumerate(zip(self.sprites, self.lengths, strict=True)):
            forward, down = self.velocities[number] / length
            facing = np.copysign(np.clip(0.5 + abs(forward), 0, 1), forward)  # foreshortened in a turn
            pitch = (self.style.tilt - np.degrees(np.arctan2(down, abs(forward) + 0.7))) * np.sign(facing)
            beat = 0.04 * np.sin(self.tail_phase + number) * self.swims[number]
            yield posed(bent(sprite, beat), length, pitch, facing), self.positions[number]


WATER_LIGHT = np.c_[np.diag([0.7, 0.85, 0.85, 1]), [8, 24, 28, 0]]
