"""Images of none of a model's species, from which it learns when to say `unknown`."""

import math

import cv2
import numpy as np

from shoalwatch.core.frame import resized
from shoalwatch.imaging.drawing import from_jpeg, to_jpeg
from shoalwatch.simulation.sprites import draw_fish, paste, posed, smooth_noise

SIDE = 96
MATCHED_SHARE, MAX_GAIN = 0.7, 3
MIN_IMAGES, MAX_IMAGES, IMAGES_PER_SPECIES = 200, 1000, 8


def simulated_outliers(known: list[np.ndarray]) -> list[np.ndarray]:
    """About as many as there are known images. No real pictures of other fish ship with the package."""
    return match_appearance(simulated_fish(int(np.clip(len(known), MIN_IMAGES, MAX_IMAGES))), known)


def simulated_fish(count: int) -> list[np.ndarray]:
    """Crops of made-up species, at any framing, in water from clear to murky."""
    rng, images = np.random.default_rng(0), []
    sprites = [draw_fish(rng) for _ in range(math.ceil(count / IMAGES_PER_SPECIES))]
    for number in range(count):
        squeeze = rng.uniform(0.4, 1)
        fish = posed(sprites[number % len(sprites)], rng.uniform(50, 100), rng.normal(0, 25), squeeze)
        size = np.multiply(fish.shape[1::-1], rng.uniform(1.1, 2.4)).astype(int)
        water = rng.uniform((0, 60, 50), (150, 220, 220)).astype(np.float32)
        texture = sum(
            smooth_noise(rng, tuple(size), grain) * rng.uniform(0, 0.4) ** 2 for grain in (3, 9, 40)
        )
        image = (water * (1 + np.asarray(texture)[..., None])).clip(0, 255).astype(np.uint8)
        paste(image, fish, (size - fish.shape[1::-1]) / 2)
        hazy = cv2.GaussianBlur(water + rng.uniform(0.15, 1) * (image - water), (0, 0), rng.uniform(0.3, 3))
        images.append(resized(hazy.astype(np.uint8), (SIDE, SIDE)))
    return images


def match_appearance(outliers: list[np.ndarray], known: list[np.ndarray]) -> list[np.ndarray]:
    """Most outliers take on the appearance of a known image, so that the camera does not give them away."""
    rng = np.random.default_rng(0)
    return [
        _matched(image, known[rng.integers(len(known))], rng) if rng.random() < MATCHED_SHARE else image
        for image in outliers
    ]


def _matched(image: np.ndarray, reference: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With the reference's size, colour cast and contrast, and compressed."""
    scale = max(reference.shape[:2]) / max(image.shape[:2])
    image = resized(image, (math.ceil(image.shape[1] * scale), math.ceil(image.shape[0] * scale)))
    (mean, spread), (wanted_mean, wanted_spread) = cv2.meanStdDev(image), cv2.meanStdDev(reference)
    gain = min(np.mean(wanted_spread) / (np.mean(spread) + 1), MAX_GAIN)
    image = cv2.transform(image, np.c_[gain * np.eye(3), wanted_mean - gain * mean])
    return from_jpeg(to_jpeg(image, int(rng.integers(60, 95))))
