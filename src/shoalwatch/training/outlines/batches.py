"""Augmented crops from the patches. They are made with PyTorch, so that a GPU does not wait for the CPU."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from shoalwatch.models.outliner import CONTEXT, SIDE
from shoalwatch.training.outlines.patches import BOX, DRAWN, PATCH_SIDE, POLYGON, Patch
from shoalwatch.training.trainer import best_device

SHARES = {POLYGON: 0.5, DRAWN: 0.18, BOX: 0.32}
"""How often each kind of mask is drawn. Within a kind, a source counts by the root of its size."""
BOX_NOISE = 0.09
"""The largest spread of a box's edges, as a share of its side. Detectors' boxes are this loose."""


def batches(patches: list[Patch], size: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Crops from 0 to 255, and their masks from 0 to 1."""
    store = torch.empty((len(patches), PATCH_SIDE, PATCH_SIDE, 4), dtype=torch.uint8, device=best_device())
    for start in range(0, len(patches), 256):
        store[start : start + 256] = torch.from_numpy(np.stack([p.pixels for p in patches[start:][:256]]))
    weights = torch.tensor(_sampling_weights(patches), device=store.device)
    while True:
        with store.device:
            drawn = store[torch.multinomial(weights, size, replacement=True)].permute(0, 3, 1, 2) / 255
            crops = _with_neighbours(_cropped(drawn))
            batch = 255 * _degraded(_recoloured(crops[:, :3])), crops[:, 3:]
        yield batch


def _sampling_weights(patches: list[Patch]) -> np.ndarray:
    sizes = Counter((patch.label, patch.source) for patch in patches)
    weights = np.array([sizes[patch.label, patch.source] ** -0.5 for patch in patches])
    labels = np.array([patch.label for patch in patches])
    for label in set(labels):
        weights[labels == label] *= SHARES[label] / weights[labels == label].sum()
    return weights


def _chance(count: int, probability: float) -> Tensor:
    return (torch.rand(count, 1, 1, 1) < probability).float()


def _with_neighbours(patches: Tensor) -> Tensor:
    """Put another patch's fish behind some of them, as in a school."""
    count = len(patches)
    placing = torch.eye(2, 3) * (0.8 + 0.8 * torch.rand(count, 1, 1))
    placing[:, :, 2] = 0.5 * torch.randn(count, 2)
    other, own = _warped(patches.roll(1, 0), placing, SIDE, "zeros"), patches[:, :3]
    tinted = other[:, :3] + own.mean((2, 3), keepdim=True) - own.roll(1, 0).mean((2, 3), keepdim=True)
    shown = other[:, 3:] * (1 - patches[:, 3:]) * _chance(count, 0.2)
    return torch.cat([own.lerp(tinted, shown), patches[:, 3:]], 1)


def _cropped(patches: Tensor) -> Tensor:
    """Turn and mirror each fish, and cut it out by a loose box around its mask."""
    count = len(patches)
    any_way = 2 * math.pi * torch.rand(count) * _chance(count, 0.2).flatten()
    angle, mirror = 0.2 * torch.randn(count) + any_way, torch.randn(count).sign()
    axes = torch.stack([mirror * angle.cos(), mirror * angle.sin(), -angle.sin(), angle.cos()], 1)
    axes = axes.view(count, 2, 2)
    steps = (torch.arange(0, PATCH_SIDE, 2) + 0.5) * 2 / PATCH_SIDE - 1
    places = axes @ torch.stack(torch.meshgrid(steps, steps, indexing="xy")).flatten(1)
    outside = patches[:, 3:, ::2, ::2].flatten(2) < 0.5
    low = places.masked_fill(outside, 1).amin(2).clamp(max=-0.05)
    high = places.masked_fill(outside, -1).amax(2).clamp(min=0.05)
    noise = BOX_NOISE * torch.rand(count, 1) * (0.8 * (high - low) + 0.2 * (high - low).amax(1, keepdim=True))
    low, high = low + noise * (torch.randn(count, 2) - 0.2), high + noise * (torch.randn(count, 2) + 0.2)
    window = torch.cat([torch.diag_embed(CONTEXT * (high - low) / 2), (high + low)[..., None] / 2], 2)
    return _warped(patches, axes.mT @ window, SIDE, "border")


def _warped(images: Tensor, matrices: Tensor, side: int, padding: str) -> Tensor:
    steps = (torch.arange(side) + 0.5) * 2 / side - 1
    x, y, shift = matrices[:, None, None].unbind(-1)
    grid = x * steps[:, None] + y * steps[:, None, None] + shift
    return functional.grid_sample(images, grid, padding_mode=padding, align_corners=False)


def _recoloured(images: Tensor) -> Tensor:
    count = len(images)
    images = images.lerp(images.flip(1), _chance(count, 0.2))
    saturation = (0.4 + torch.rand(count, 1, 1, 1)) * _chance(count, 0.88)
    images = images.mean(1, keepdim=True).lerp(images, saturation)
    images = images.clamp(1e-3, 1) ** (0.25 * torch.randn(count, 1, 1, 1)).exp()
    mean, contrast = images.mean((2, 3), keepdim=True), (0.35 * torch.randn(count, 1, 1, 1) - 0.1).exp()
    return (mean + contrast * (images - mean)) * (0.12 * torch.randn(count, 3, 1, 1)).exp()


def _degraded(images: Tensor) -> Tensor:
    """Fewer pixels on the fish, and sensor noise."""
    count = len(images)
    for side, probability in (SIDE // 2, 0.15), (SIDE // 3, 0.08):
        coarse = functional.interpolate(images, side, mode="area")
        coarse = coarse + 0.015 * torch.rand(count, 1, 1, 1) * torch.randn_like(coarse)
        images = images.lerp(
            functional.interpolate(coarse, SIDE, mode="bilinear"), _chance(count, probability)
        )
    noise = 0.025 * torch.rand(count, 1, 1, 1) * _chance(count, 0.3)
    return (images + noise * torch.randn_like(images)).clamp(0, 1)
