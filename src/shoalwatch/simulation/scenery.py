"""Backgrounds for the simulator."""

import numpy as np

from shoalwatch.core.frame import Size
from shoalwatch.simulation.sprites import smooth_noise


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


def _tank(rng: np.random.Generator, size: Size) -> np.ndarray:
    """A stained wall of any colour, with seams, lit from one side."""
    width, height = size
    light = 1 + rng.uniform(-0.3, 0.3) * np.linspace(-1, 1, width) - 0.3 * np.linspace(0, 1, height)[:, None]
    light = light + 0.05 * smooth_noise(rng, size, height / 6) + 0.03 * smooth_noise(rng, size, height / 60)
    for seam in rng.integers(width, size=3):
        light[:, seam : seam + 3] *= 0.75
    return (light[..., None] * rng.uniform((40, 90, 80), (130, 170, 190))).clip(0, 255).astype(np.uint8)


def _net(rng: np.random.Generator, size: Size) -> np.ndarray:
    """A sea cage's mesh against green water."""
    width, height = size
    y, x = np.mgrid[:height, :width] + height / 60 * smooth_noise(rng, size, height / 3)
    mesh = height / rng.uniform(12, 25)
    twine = ((x + y) % mesh < 2) | ((x - y) % mesh < 2)
    light = (1.1 - 0.5 * y / height) * np.where(twine, rng.uniform(0.7, 0.9), 1)
    return (light[..., None] * rng.uniform((30, 110, 100), (80, 170, 150))).clip(0, 255).astype(np.uint8)


SCENERIES = {"sea": _seascape, "tank": _tank, "net": _net}
