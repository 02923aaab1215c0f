"""What fools a detector in real water, drawn into a training picture: ripples, sunlight, specks and gear."""

import cv2
import numpy as np

from shoalwatch.core.detections import intersection_over_area
from shoalwatch.simulation.sprites import paste, smooth_noise
from shoalwatch.training.detection.canvas import AFTER, BEFORE, IMAGE, Canvas


def add_clutter(canvas: Canvas, rng: np.random.Generator) -> None:
    for draw in _gear, _ripples, _caustics, _specks:
        if rng.random() < 0.45:
            draw(canvas, rng)


def _shimmer(
    size: tuple[int, int], grain: float, stretch: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Level blotches for the image and its two neighbours, which are partly alike."""
    squeezed, kept = (max(int(size[0] / stretch), 1), size[1]), rng.uniform(0, 0.9)
    now, *others = (cv2.resize(smooth_noise(rng, squeezed, grain), size) for _ in range(3))
    return [now, *(kept * now + (1 - kept**2) ** 0.5 * other for other in others)]


def _ripples(canvas: Canvas, rng: np.random.Generator) -> None:
    """The surface from below: a band of streaks, often of a fish's size and shape."""
    width, height = canvas.size.tolist()
    depth = int(rng.uniform(0.15, 0.5) * height)
    top = rng.integers(height - depth) * (rng.random() < 0.4)
    fading = np.linspace(rng.uniform(0.2, 1.2), 2.2, depth, dtype=np.float32)[:, None]
    light, edge = rng.uniform(20, 90) * (1 if rng.random() < 0.7 else -0.6), np.exp(rng.uniform(0, 2.2))
    waves = _shimmer((width, depth), rng.uniform(5, 20), rng.uniform(1.5, 7), rng)
    for view, wave in zip((IMAGE, BEFORE, AFTER), waves, strict=True):
        band, streaks = canvas.views[view, top : top + depth], ((wave - fading) * edge).clip(0, 1)
        band[:] = (band + np.float32(light) * streaks[..., None]).clip(0, 255)


def _caustics(canvas: Canvas, rng: np.random.Generator) -> None:
    """Sunlight that dances over everything."""
    strength, grain = rng.uniform(0.02, 0.12), rng.uniform(6, 40)
    waves = _shimmer(tuple(canvas.size.tolist()), grain, rng.uniform(1, 4), rng)
    for view, wave in zip((IMAGE, BEFORE, AFTER), waves, strict=True):
        gain = cv2.merge([1 + strength * wave] * 3)
        canvas.views[view] = cv2.multiply(canvas.views[view], gain, dtype=cv2.CV_8U)


def _specks(canvas: Canvas, rng: np.random.Generator) -> None:
    """Bubbles, feed and silt: mostly bright, out of focus, and drawn out by their speed."""
    largest, current = rng.uniform(4, 22), rng.normal(0, 25, 2)
    shade = rng.uniform(190, 255) if rng.random() < 0.8 else rng.uniform(10, 70)
    for _ in range(rng.integers(2, 16)):
        radius = int(2 + largest * rng.random() ** 2)
        alpha, axes = np.zeros((6 * radius,) * 2, np.uint8), (int(radius * rng.uniform(1, 2)), radius)
        cv2.ellipse(alpha, (3 * radius,) * 2, axes, rng.uniform(0, 180), 0, 360, rng.uniform(25, 220), -1)
        soft = cv2.blur(alpha, (int(1 + radius * rng.uniform(0.2, 1)),) * 2)
        sprite = np.dstack([np.full((*alpha.shape, 3), shade, np.uint8), soft])
        corner, step = rng.uniform(0, canvas.size) - 3 * radius, current + rng.normal(0, 10, 2)
        canvas.lay_moving(sprite, corner, step)


def _gear(canvas: Canvas, rng: np.random.Generator) -> None:
    """Pipes, straps, floats and nets: shaded, patterned shapes that never move."""
    for _ in range(rng.integers(1, 4)):
        length = np.exp(rng.uniform(np.log(40), np.log(300)))
        size = int(length), int(length * np.exp(rng.uniform(-2.3, -0.3))) + 3
        y, x = np.indices(size[::-1], np.float32)
        along, across = 2 * x / size[0] - 1, 2 * y / size[1] - 1
        sag, mesh = rng.uniform(-0.5, 0.5) * (rng.random() < 0.5), rng.uniform(0.4, 1.5)
        across = (across + sag * (along**2 - 0.5)) * (1 + abs(sag) / 2)
        inside = np.abs(across) ** (corners := rng.choice([3, 8, 20])) + np.abs(along) ** corners < 1
        weave = np.maximum(np.sin(x * mesh), np.sin(y * mesh)) > 0.7
        light = 1 - rng.uniform(0, 0.5) * across**2 + 0.08 * smooth_noise(rng, size, rng.uniform(2, 20))
        light += rng.uniform(-0.4, 0.4) * weave * (rng.random() < 0.4)
        water = canvas.views[IMAGE][::16, ::16].mean((0, 1)) + 10
        colour = water * np.exp(rng.uniform(-1.8, 0.5) + rng.normal(0, 0.1, 3))
        alpha = 255 * inside * (weave if rng.random() < 0.15 else 1)
        level = np.dstack([light[..., None] * colour, alpha]).clip(0, 255).astype(np.uint8)
        sprite = cv2.GaussianBlur(cv2.transpose(level) if rng.random() < 0.35 else level, (3, 3), 0)
        extent = np.array(sprite.shape[1::-1])
        corner = rng.uniform(0, canvas.size) - extent / 2
        if (intersection_over_area(canvas.boxes, np.array([[*corner, *corner + extent]])) < 0.3).all():
            for view in canvas.views:
                paste(view, sprite, corner)
