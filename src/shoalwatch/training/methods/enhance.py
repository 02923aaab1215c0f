"""The first paper's picture enhancement. It is part of the graph, so inference cannot drift from training."""

import torch
from torch import Tensor
from torch.nn import functional


def unsharp_kernel(shape: float = 0.5) -> Tensor:
    """A shape of 0 sharpens along the axes, and 1 along the diagonals."""
    edge = [-shape, shape - 1, -shape]
    return torch.tensor([edge, [shape - 1, shape + 5, shape - 1], edge]) / (shape + 1)


def unsharp(images: Tensor, shape: float = 0.5) -> Tensor:
    """Of planes that run from 0 to 1."""
    channels = images.shape[1]
    kernels = unsharp_kernel(shape).to(images).expand(channels, 1, 3, 3)
    return functional.conv2d(_pad(images), kernels, groups=channels).clamp(0, 1)


def median_filter(images: Tensor) -> Tensor:
    """The median of each 3x3 window. With its columns in order, it is the middle of three candidates."""
    padded = _pad(images)
    columns = _sort3(padded[:, :, :-2], padded[:, :, 1:-1], padded[:, :, 2:])
    lows, middles, highs = (_sort3(each[..., :-2], each[..., 1:-1], each[..., 2:]) for each in columns)
    return _sort3(lows[2], middles[1], highs[0])[1]


def _sort3(first: Tensor, second: Tensor, third: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    low, high = torch.minimum(first, second), torch.maximum(first, second)
    return (
        torch.minimum(low, third),
        torch.maximum(low, torch.minimum(high, third)),
        torch.maximum(high, third),
    )


def _pad(images: Tensor) -> Tensor:
    return functional.pad(images, (1, 1, 1, 1), "replicate")
