"""What fools a detector in real water, drawn into a training picture: light, specks, pipes and text."""

import cv2
import numpy as np

from shoalwatch.core.detections import intersection_over_area
from shoalwatch.simulation.sprites import smooth_noise
from shoalwatch.training.detection.canvas import IMAGE, Canvas, log_uniform


def add_clutter(canvas: Canvas, rng: np.random.Generator) -> None:
    for draw in _pipes, _ripples, _caustics, _specks, _bubbles, _text:
        if rng.random() < 0.33:
            draw(canvas, rng)


def _waves(
    canvas: Canvas, height: int, grain: float, stretch: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Level blotches for each of the canvas's frames, which are partly alike."""
    width, kept = int(canvas.size[0]), rng.uniform(0, 0.9)
    coarse = max(int(width / stretch / 2), 1), max(height // 2, 1)
    now, *others = (smooth_noise(rng, coarse, grain / 2) for _ in canvas.frames)
    mixed = [now, *(kept * now + (1 - kept**2) ** 0.5 * other for other in others)]
    return [cv2.resize(wave, (width, height)) for wave in mixed]


def _ripples(canvas: Canvas, rng: np.random.Generator) -> None:
    """The surface from below: a band of streaks, often of a fish's size and shape."""
    height = canvas.size[1]
    depth = int(rng.uniform(0.15, 0.5) * height)
    top = rng.integers(height - depth) * (rng.random() < 0.4)
    fading = np.linspace(rng.uniform(0.2, 1.2), 2.2, depth, dtype=np.float32)[:, None]
    light, edge = rng.uniform(20, 90) * (1 if rng.random() < 0.7 else -0.6), np.exp(rng.uniform(0, 2.2))
    waves = _waves(canvas, depth, rng.uniform(5, 20), rng.uniform(1.5, 7), rng)
    for frame, wave in zip(canvas.frames, waves, strict=True):
        streaks = cv2.convertScaleAbs(((wave - fading) * np.float32(edge)).clip(0, 1), alpha=abs(light))
        band = frame[top : top + depth]
        cv2.addWeighted(band, 1, cv2.cvtColor(streaks, cv2.COLOR_GRAY2RGB), np.sign(light), 0, band)


def _caustics(canvas: Canvas, rng: np.random.Generator) -> None:
    """Rippling sunlight over the whole scene."""
    strength, grain = rng.uniform(0.02, 0.12), rng.uniform(6, 40)
    waves = _waves(canvas, int(canvas.size[1]), grain, rng.uniform(1, 4), rng)
    for frame, wave in zip(canvas.frames, waves, strict=True):
        gain = cv2.convertScaleAbs(wave, alpha=128 * strength, beta=128)
        cv2.multiply(frame, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), frame, 1 / 128)


def _bubbles(canvas: Canvas, rng: np.random.Generator) -> None:
    """A rising plume, from a diver or an aerator."""
    height, largest = int(log_uniform(rng, 50, 260)), log_uniform(rng, 2, 9)
    sprite = np.full((height, height // 2, 4), (*rng.uniform(190, 255, 3), 0), np.uint8)
    alpha = np.zeros(sprite.shape[:2], np.uint8)
    for rise, across, size, opacity in rng.random((int(log_uniform(rng, 10, 150)), 4)).tolist():
        centre = int(height * (0.25 + (across - 0.5) * 0.4 * rise)), int(height * (1 - 0.9 * rise))
        radius = 1 + largest * size**3
        cv2.ellipse(alpha, centre, (int(1.3 * radius), int(radius)), 0, 0, 360, 40 + 180 * opacity, -1)
    sprite[..., 3] = cv2.blur(alpha, (2, 2))
    canvas.paste_moving(sprite, rng.uniform(0, canvas.size) - height / 2, rng.normal((0, -15), 5))


def _text(canvas: Canvas, rng: np.random.Generator) -> None:
    """A camera's burnt-in name and clock, whose last character changes."""
    characters = list("0123456789" * 4 + "::--//    ABCDEFGHJKLMNPRSTUVWXYZacemnorst")
    text, font = "".join(rng.choice(characters, rng.integers(1, 26))), int(rng.integers(5))
    origin = (rng.uniform((0, 0.03), (0.8, 1)) * canvas.size).astype(int).tolist()
    scale, thickness = log_uniform(rng, 0.35, 1.2), int(rng.integers(1, 3))
    colour = [(255, 255, 255), (255, 255, 255), (0, 0, 0), (255, 230, 0)][rng.integers(4)]
    for view in canvas.views:
        cv2.putText(view, f"{text}{rng.integers(3)}", origin, font, scale, colour, thickness, cv2.LINE_AA)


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
        canvas.paste_moving(sprite, corner, step)


def _pipes(canvas: Canvas, rng: np.random.Generator) -> None:
    """Pipes, straps, floats and nets: shaded, patterned shapes that never move."""
    for _ in range(rng.integers(1, 4)):
        length = log_uniform(rng, 40, 300)
        size = int(length), int(length * np.exp(rng.uniform(-2.3, -0.3))) + 3
        y, x = np.indices(size[::-1], np.float32)
        along, across = 2 * x / size[0] - 1, 2 * y / size[1] - 1
        sag, mesh = rng.uniform(-0.5, 0.5) * (rng.random() < 0.5), rng.uniform(0.4, 1.5)
        across = (across + sag * (along**2 - 0.5)) * (1 + abs(sag) / 2)
        inside = np.abs(across) ** (corners := int(rng.choice([3, 8, 20]))) + np.abs(along) ** corners < 1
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
            canvas.paste_fixed(sprite, corner)
