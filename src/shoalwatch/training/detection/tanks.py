"""Drawn backgrounds of tanks, pools and fish passes, which the training footage mostly lacks."""

import cv2
import numpy as np

from shoalwatch.simulation.sprites import smooth_noise
from shoalwatch.training.detection.canvas import Canvas, log_uniform
from shoalwatch.training.detection.photometric import with_noise

WALL_COLOURS = np.array(
    [
        (80, 130, 200),
        (60, 150, 140),
        (200, 205, 205),
        (120, 125, 125),
        (110, 120, 60),
        (40, 50, 55),
        (150, 130, 90),
    ]
)


def draw_tank(canvas: Canvas, rng: np.random.Generator) -> None:
    """Fill the canvas with an unevenly lit wall or floor, with its rims, joints, stains and glare."""
    size = width, height = tuple(canvas.size.tolist())
    colour = rng.choice(WALL_COLOURS) * np.exp(rng.normal(0, 0.15, 3) + rng.normal(0, 0.2))
    coarse = width // 4, height // 4
    light = 1 + rng.uniform(0.03, 0.25) * smooth_noise(rng, coarse, rng.uniform(30, 120))
    light += log_uniform(rng, 0.003, 0.08) * smooth_noise(rng, coarse, log_uniform(rng, 1, 12))
    image = cv2.resize((light[..., None] * colour).clip(0, 255).astype(np.uint8), size)

    def shade() -> list[float]:
        return [250.0] * 3 if rng.random() < 0.25 else (colour * log_uniform(rng, 0.3, 1.6)).tolist()

    centre, radii = rng.normal(0.5, 0.12, 2) * size, rng.uniform(0.35, 0.7, 2) * size
    for _ in range(rng.integers(6)):
        axes, start = (radii * rng.uniform(0.9, 1.3)).astype(int).tolist(), rng.uniform(0, 360)
        arc, thickness = (start, start + rng.uniform(20, 500)), int(log_uniform(rng, 1, 30))
        cv2.ellipse(image, centre.astype(int).tolist(), axes, 0, *arc, shade(), thickness)
    for _ in range(rng.integers(3)):
        angle = rng.integers(2) * np.pi / 2 + rng.normal(0, 0.15)
        along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        origin, pitch = rng.uniform(0, size), log_uniform(rng, 8, 90)
        joint, thickness = shade(), int(log_uniform(rng, 1, pitch / 3))
        for number in range(rng.choice([1, 2, 15])):
            ends = origin + number * pitch * across + np.outer([-width, width], along)
            cv2.polylines(image, [ends.astype(np.int32)], False, joint, thickness)
    for _ in range(rng.integers(4)):
        steps = rng.standard_normal((rng.integers(2, 20), 2)) * rng.uniform(1, 7, 2)
        stain = (rng.uniform(0, size) + steps.cumsum(0)).astype(np.int32)
        cv2.polylines(image, [stain], False, shade(), int(rng.integers(1, 10)))
    image, spread = cv2.blur(image, (int(rng.integers(2, 7)),) * 2), log_uniform(rng, 0.3, 2.5)
    for view in canvas.views:
        view[:] = with_noise(image, spread, rng)
