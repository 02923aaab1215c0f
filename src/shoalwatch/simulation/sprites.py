"""Fish as RGBA pictures: drawn from random numbers, posed, and laid over a scene."""

import cv2
import numpy as np

SIDE = 160


def smooth_noise(rng: np.random.Generator, size: tuple[int, int], grain: float) -> np.ndarray:
    """Noise of about unit spread whose blotches are `grain` pixels wide."""
    coarse = rng.standard_normal((int(size[1] / grain) + 2, int(size[0] / grain) + 2), np.float32)
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def draw_fish(rng: np.random.Generator, from_above: bool = False) -> np.ndarray:
    """A fish of a made-up species, facing right."""
    y, x = np.mgrid[-0.5 : 0.5 : SIDE * 1j, 0 : 1 : SIDE * 1j].astype(np.float32)
    depth = rng.uniform(0.06, 0.11) if from_above else rng.uniform(0.09, 0.25)
    root = rng.uniform(0.14, 0.22)
    along = ((x - root) / (1 - root)).clip(0, 1)
    stalk = rng.uniform(0.02, 0.04)
    profile = np.sin(np.pi * along ** rng.uniform(1.1, 1.6)).clip(0) ** rng.uniform(0.6, 0.9)
    half = np.maximum(depth * profile, stalk * (along < 0.5))
    body = (np.abs(y) < half) & (x >= root)

    spread = rng.uniform(0.03, 0.07) if from_above else rng.uniform(0.08, 0.17)
    fork = rng.uniform(-0.02, 0.65) * root * (1 - np.abs(y) / spread)
    fins = (x < root) & (x > fork) & (np.abs(y) < stalk + (spread - stalk) * (1 - x / root).clip(0) ** 0.8)
    plans = [(side, 0.6, 0.78, 0.07) for side in (-1, 1)] if from_above else [
        (-1, rng.uniform(0.1, 0.45), rng.uniform(0.6, 0.75), rng.uniform(0.02, 0.09)),
        (1, 0.12, rng.uniform(0.3, 0.45), rng.uniform(0.02, 0.07)),
        (1, 0.55, 0.68, rng.uniform(0, 0.07)),
    ]  # fmt: skip
    for side, start, end, height in plans:
        sweep = np.sin(np.pi * ((along - start) / (end - start)).clip(0, 1) ** 0.6).clip(0) ** 0.7
        fins |= (side * y > 0) & (side * y < half + height * sweep - 0.003) & (x >= root)

    across = (y / np.maximum(half, 1e-3)).clip(-1, 1)
    roundness = np.sqrt(1 - across**2)
    belly = 0 if from_above else rng.uniform(0, 0.4) * across
    light = 0.55 + 0.45 * roundness + belly + 0.07 * smooth_noise(rng, (SIDE, SIDE), rng.uniform(1.5, 4))
    light += 0.1 * smooth_noise(rng, (SIDE, SIDE), 25) + rng.uniform(-0.6, 0.4) * _markings(rng, x, across)
    light -= 0.25 * (np.abs(along - 0.76 - 0.05 * across**2) < 0.008)  # the gill cover
    rays = np.sin(np.where(x < root, y / (root + 0.1 - x).clip(0.05) * 30, (x + np.abs(y)) * 220))
    light = np.where(body, light, rng.uniform(0.45, 0.9) + 0.1 * rays)
    for eye_y in (-0.5 * depth, 0.5 * depth) if from_above else (-0.15 * depth,):
        distance = np.hypot(x - 0.915, y - eye_y)
        light = np.where(distance < 0.014, 0.15, np.where(distance < 0.021, light + 0.2, light))

    colour = rng.uniform(50, 190) * (1 + rng.uniform(0, 0.3) * rng.standard_normal(3))
    alpha = np.where(body, 255, fins * rng.uniform(170, 255))
    sprite = np.dstack([light[..., None] * colour, alpha]).clip(0, 255).astype(np.uint8)
    return cv2.GaussianBlur(sprite, (0, 0), 0.6)


def _markings(rng: np.random.Generator, x: np.ndarray, across: np.ndarray) -> np.ndarray:
    """None, bars, stripes or spots."""
    bars = np.sin(x * rng.uniform(25, 80) + across) > 0.4
    stripes = np.sin(across * rng.uniform(3, 12) + 1) > 0.5
    spots = smooth_noise(rng, (SIDE, SIDE), rng.uniform(3, 9)) > 0.8
    return [np.zeros_like(bars), bars, stripes, spots][rng.integers(4)]


def bent(sprite: np.ndarray, beat: float) -> np.ndarray:
    """The fish with its tail swung to one side, by `beat` of its length."""
    grid = np.indices(sprite.shape[:2], np.float32)
    y, x = grid[0], grid[1]
    length = sprite.shape[1]
    return cv2.remap(sprite, x, y + np.float32(beat * length) * (1 - x / length) ** 2, cv2.INTER_LINEAR)


def posed(sprite: np.ndarray, length: float, degrees: float, squeeze: float = 1.0) -> np.ndarray:
    """The sprite scaled, turned and cropped. `squeeze` foreshortens it; below zero it faces the other way."""
    scale = length / max(sprite.shape[:2])
    width = max(round(sprite.shape[1] * scale * abs(squeeze)), 3)
    sized = cv2.resize(sprite, (width, max(round(sprite.shape[0] * scale), 3)), interpolation=cv2.INTER_AREA)
    side = int(np.hypot(*sized.shape[:2])) + 2
    middle = np.array(sized.shape[1::-1]) / 2
    matrix = cv2.getRotationMatrix2D(tuple(middle), degrees, 1)
    matrix[:, 2] += side / 2 - middle
    padded = cv2.copyMakeBorder(
        cv2.flip(sized, 1) if squeeze < 0 else sized, 1, 1, 1, 1, cv2.BORDER_REPLICATE
    )
    padded[[0, -1], :, 3] = padded[:, [0, -1], 3] = 0  # the edge fades out in its own colour, not in black
    return cropped(cv2.warpAffine(padded, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE))


def cropped(sprite: np.ndarray) -> np.ndarray:
    left, top, width, height = cv2.boundingRect((sprite[..., 3] > 40).view(np.uint8))
    return sprite[top : top + max(height, 1), left : left + max(width, 1)]


def overlapping_regions(
    scene: np.ndarray, sprite: np.ndarray, corner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The parts of a scene and of a sprite that meet when the sprite's top left is at `corner`."""
    left, top = int(corner[0]), int(corner[1])
    under = scene[max(top, 0) : max(top + sprite.shape[0], 0), max(left, 0) : max(left + sprite.shape[1], 0)]
    return under, sprite[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]


def paste(scene: np.ndarray, sprite: np.ndarray, corner: np.ndarray) -> None:
    """Blend a sprite into an RGB scene, in place."""
    under, over = overlapping_regions(scene, sprite, corner)
    if under.size:
        alpha = over[..., 3] * np.float32(1 / 255)
        under[:] = cv2.blendLinear(cv2.cvtColor(over, cv2.COLOR_RGBA2RGB), under, alpha, 1 - alpha)
