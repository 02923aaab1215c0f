"""Augmentations of colour and picture quality, which leave every box where it is."""

from functools import cache

import cv2
import numpy as np

from shoalwatch.simulation.sprites import smooth_noise
from shoalwatch.training.detection.canvas import IMAGE, log_uniform

MONOCHROME = 0.19
"""The share of recoloured pictures."""


def recolour(views: np.ndarray, rng: np.random.Generator) -> None:
    """Other water and another camera: colour cast, turbidity, exposure, lamps, and flicker between views."""
    monochrome = rng.random() < MONOCHROME
    saturation = 0 if monochrome else rng.uniform(0.3, 1.4)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    if not monochrome:
        order = rng.permutation(3) if rng.random() < 0.25 else np.arange(3)
        mix = mix[order] * np.exp(rng.normal(0, 0.15, (3, 1)))
    mean = mix @ views[IMAGE][::16, ::16].mean((0, 1))
    contrast, exposure = np.exp(rng.uniform(-0.7, 0.65)), np.exp(rng.uniform(-0.55, 0.35))
    matrix = np.c_[mix * contrast, mean * (1 - contrast)] * exposure
    flicker = rng.choice([0, 0, 0.03])
    for view in views:
        cv2.transform(view, matrix * np.exp(rng.normal(0, flicker)), view)
    if rng.random() < 0.15:
        gain = (100 * np.exp(0.4 * smooth_noise(rng, (16, 16), 8))).clip(0, 255).astype(np.uint8)
        lighting = cv2.cvtColor(cv2.resize(gain, views.shape[2:0:-1]), cv2.COLOR_GRAY2RGB)
        for view in views:
            cv2.multiply(view, lighting, view, 1 / 110)


def degrade(views: np.ndarray, rng: np.random.Generator) -> None:
    """Sensor noise, blur, sharpening, a coarse sensor or hard compression."""
    kind, strength, shrink = rng.integers(5), rng.uniform(0.5, 1.5), log_uniform(rng, 0.45, 0.8)
    for view in views:
        if kind == 0:
            view[:] = with_noise(view, 4 * strength, rng)
        elif kind == 1:
            cv2.GaussianBlur(view, (5, 5), strength, view)
        elif kind == 2:
            cv2.addWeighted(view, 2, cv2.GaussianBlur(view, (5, 5), strength), -1, 0, view)
        elif kind == 3:
            cv2.resize(cv2.resize(view, None, fx=shrink, fy=shrink), view.shape[1::-1], view)
        else:
            encoded = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, int(40 * strength)])[1]
            view[:] = cv2.imdecode(encoded, cv2.IMREAD_COLOR)


def with_noise(image: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    top, left = rng.integers(256, size=2)
    noise = _noise()[top : top + image.shape[0], left : left + image.shape[1]]
    return cv2.addWeighted(image, 1, noise, spread / 32, -spread * 4)


@cache
def _noise() -> np.ndarray:
    noise = np.random.default_rng(0).standard_normal((1280, 1280, 3), np.float32)
    return (128.5 + 32 * noise).clip(0, 255).astype(np.uint8)


def submerged(
    sprite: np.ndarray, water: np.ndarray, gain: float, haze: float, tint: float, contrast: float
) -> np.ndarray:
    """An RGBA sprite in this water's light, and partly hidden by it.

    `haze` and `tint` run from 0 to 1. A sprite that varies by less than `contrast` grey levels is
    stretched towards it, which undoes the turbidity that it came from.
    """
    mean, spread = cv2.meanStdDev(sprite, mask=(sprite[..., 3] > 128).view(np.uint8))
    own, ambient = mean[:3, 0] + 10, water + 10.0
    stretch = min(max(contrast / (spread[:3].mean() + 1), 1), 3)
    light = (ambient / ambient.mean() / (own / own.mean())) ** tint * gain * (1 - haze)
    matrix = np.eye(4, 5)
    matrix[:3, :3] *= light * stretch
    matrix[:3, 4] = light * (1 - stretch) * mean[:3, 0] + water * haze
    return cv2.transform(sprite, matrix)
