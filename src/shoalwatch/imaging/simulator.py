"""Made-up underwater footage whose boxes and tracks are known. One seed always gives one clip."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from shoalwatch.core.detections import areas
from shoalwatch.core.frame import Size
from shoalwatch.imaging.sprites import bent, draw_fish, lay, posed, smooth_noise


@dataclass(frozen=True, eq=False)
class SimulatedFrame:
    time_s: float
    image: np.ndarray
    boxes: np.ndarray
    """Of each fish that is at least a third in view, cut to the frame."""
    tracks: np.ndarray


def simulate(
    fish: int = 6,
    seconds: float = 12,
    *,
    seed: int = 0,
    size: Size = (960, 540),
    fps: float = 25,
    resting: int = 0,
    arriving: bool = True,
    pan: float = 0,
) -> Iterator[SimulatedFrame]:
    """Fish swimming over a seabed.

    Args:
        fish: How many swim.
        resting: How many more hold quite still.
        arriving: The swimmers enter one by one during the first half. Otherwise they start in view.
        pan: How far the camera sways, as a share of the frame's width.
    """
    rng = np.random.default_rng(seed)
    width, height = size
    reach = round(pan * width)
    water = _seascape(rng, (width + 2 * reach, height))
    school = _School(rng, fish, resting, np.array(size, float), seconds / 2 if arriving else 0)
    grain = rng.normal(128, 2, (height + 32, width, 3)).astype(np.uint8)
    for index in range(round(seconds * fps)):
        time_s = index / fps
        sway = round(reach * np.sin(time_s))
        image = water[:, reach + sway : reach + sway + width].copy()
        boxes = np.empty((fish + resting, 4))
        for number, (sprite, centre) in enumerate(school.poses(time_s)):
            corner = (centre - (sway, 0) - np.divide(sprite.shape[1::-1], 2)).round()
            lay(image, sprite, corner)
            boxes[number] = *corner, *corner + sprite.shape[1::-1]
        cut = boxes.clip(0, np.tile(size, 2))
        in_view = areas(cut) >= areas(boxes) / 3
        image = cv2.addWeighted(image, 1, grain[rng.integers(32) :][:height], 1, -128)
        yield SimulatedFrame(time_s, image, cut[in_view], np.flatnonzero(in_view) + 1)
        school.swim(time_s, 1 / fps)


class _School:
    """Each fish makes for a goal, picks another on arrival, and keeps clear of the rest."""

    def __init__(
        self, rng: np.random.Generator, fish: int, resting: int, size: np.ndarray, arrival_s: float
    ) -> None:
        count = fish + resting
        self.rng, self.size = rng, size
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

    def _places(self, count: int) -> np.ndarray:
        return self.rng.uniform((0.12, 0.12), (0.88, 0.75), (count, 2)) * self.size

    def swim(self, time_s: float, step_s: float) -> None:
        to_goal = self.goals - self.positions
        distance = np.linalg.norm(to_goal, axis=1, keepdims=True)
        lengths = self.lengths[:, None]
        apart = (self.positions[:, None] - self.positions) / lengths[:, None]
        shyness = 3 * (apart * np.exp(-(apart**2).sum(2, keepdims=True))).sum(1)
        wanted = (1.3 * to_goal / distance * (1, 0.5) + shyness) * lengths
        moving = self.swims & (time_s >= self.starts_s)
        self.velocities[moving] += (wanted - self.velocities)[moving] * min(1.5 * step_s, 1)
        self.positions[moving] += self.velocities[moving] * step_s
        self.goals = np.where(distance < lengths, self._places(len(lengths)), self.goals)

    def poses(self, time_s: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for number, (sprite, length) in enumerate(zip(self.sprites, self.lengths, strict=True)):
            forward, down = self.velocities[number] / length
            facing = np.copysign(np.clip(0.5 + abs(forward), 0, 1), forward)  # foreshortened in a turn
            pitch = -np.degrees(np.arctan2(down, abs(forward) + 0.7)) * np.sign(facing)
            beat = 0.04 * np.sin(9 * time_s + number) * self.swims[number]
            yield posed(bent(sprite, beat), length, pitch, facing), self.positions[number]


_WATER_LIGHT = np.c_[np.diag([0.7, 0.85, 0.85, 1]), [8, 24, 28, 0]]


def _seascape(rng: np.random.Generator, size: Size) -> np.ndarray:
    """Water that darkens with depth, over sand that fades into it."""
    width, height = size
    depth = np.linspace(0, 1, height)[:, None]
    surface = np.array([50, rng.uniform(140, 175), rng.uniform(150, 200)])
    water = surface * (1 - 0.5 * depth + 0.025 * smooth_noise(rng, size, width / 5))[..., None]
    ripples = sum(
        smooth_noise(rng, size, height / grain) * share
        for grain, share in ((9, 0.07), (45, 0.05), (200, 0.05))
    )
    sand = np.array([128, 148, 124]) * (1 + np.asarray(ripples))[..., None]
    horizon = 0.62 + 0.03 * smooth_noise(rng, (width, 1), width / 4)
    nearness = ((depth - horizon) * 3.2).clip(0, 1)[..., None]
    return (water * (1 - nearness) + sand * nearness).clip(0, 255).astype(np.uint8)
