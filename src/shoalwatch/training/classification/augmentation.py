"""Random changes to a batch of pictures, made on the device that holds it."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shoalwatch.core.frame import resized

MAX_ROTATION_DEGREES, MAX_LOG_ZOOM, MAX_SHIFT = 20, 0.16, 0.08
BLURRED_SHARE = 0.2


def stack_squares(images: Iterable[np.ndarray], side: int) -> Tensor:
    return torch.from_numpy(np.stack([resized(image, (side, side)) for image in images]))


def augment(images: Tensor, rng: np.random.Generator, strength: float = 1) -> Tensor:
    """Flip, warp, recolour and blur batch x side x side x channels of uint8. Channels past RGB only warp."""
    if not strength:
        return images
    warped = _warp(images.permute(0, 3, 1, 2).float(), rng, strength)
    warped[:, :3] = _blur(_recolour(warped[:, :3], rng, strength), rng)
    return warped.round().clamp(0, 255).byte().permute(0, 2, 3, 1).contiguous()


def _warp(planes: Tensor, rng: np.random.Generator, strength: float) -> Tensor:
    count = len(planes)
    angle = np.radians(rng.uniform(-1, 1, count) * MAX_ROTATION_DEGREES * strength)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]).transpose(2, 0, 1)
    log_zoom = rng.uniform(-MAX_LOG_ZOOM, MAX_LOG_ZOOM, (count, 1)) + rng.normal(0, 0.05, (count, 2))
    scales = np.exp(log_zoom * strength)
    scales[:, 0] *= rng.choice([-1, 1], count)
    shift = 2 * rng.uniform(-MAX_SHIFT, MAX_SHIFT, (count, 2, 1))  # the grid runs from -1 to 1
    matrices = planes.new_tensor(np.concatenate([scales[..., None] * rotation, shift], 2))
    grid = functional.affine_grid(matrices, list(planes.shape), align_corners=False)
    return functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)


def _recolour(rgb: Tensor, rng: np.random.Generator, strength: float) -> Tensor:
    count, mean = len(rgb), rgb.mean((2, 3), keepdim=True)
    log_contrast = rng.uniform(-0.3, 0.3, (count, 1, 1, 1))
    log_gains = rng.normal(0, 0.12, (count, 1, 1, 1)) + rng.normal(0, 0.05, (count, 3, 1, 1))
    contrast, gains = (rgb.new_tensor(np.exp(each * strength)) for each in (log_contrast, log_gains))
    return (mean + (rgb - mean) * contrast) * gains


def _blur(rgb: Tensor, rng: np.random.Generator) -> Tensor:
    """Some of the pictures are shrunk and enlarged again, as a distant fish would be."""
    rows, side = np.flatnonzero(rng.random(len(rgb)) < BLURRED_SHARE).tolist(), rgb.shape[-1]
    if rows:
        small = functional.interpolate(rgb[rows], min(int(rng.integers(32, 64)), side), mode="area")
        rgb[rows] = functional.interpolate(small, side, mode="bilinear")
    return rgb
