"""A weighted extreme learning machine with a Morlet wavelet kernel, which rescores a detector's boxes."""

from itertools import product

import numpy as np
import torch
from sklearn.metrics import average_precision_score
from torch import Tensor, nn

MAX_EXAMPLES, DIMENSIONS = 1200, 32
"""The fit is cubic in the first. Every detection is compared with each example, in each dimension."""
MIN_PER_CLASS, FOLDS = 20, 4
WIDTHS = 1, 2, 4
"""Times the root of the features' total variance."""
REGULARISATION_C = 1e1, 1e2, 1e3, 1e4
GAINS = 0.5, 1, 2, 4
"""From the machine's output, which is about 1 for a fish and -1 otherwise, to a change of log odds."""


def morlet_kernel(first: Tensor, second: Tensor) -> Tensor:
    """Of points that are already divided by the wavelet's width."""
    difference = first[:, None] - second
    return (1.75 * difference).cos().prod(2) * (-difference.square().sum(2) / 2).exp()


def solve_output_weights(kernel: Tensor, is_fish: Tensor, c: float) -> Tensor:
    """Each example's weight in the score, which is above 0 for a fish. The classes weigh the same."""
    class_sizes = torch.where(is_fish, is_fish.sum(), (~is_fish).sum()).double()
    factor = torch.linalg.cholesky(kernel.double() + torch.diag(class_sizes / c))
    return torch.cholesky_solve(is_fish.double()[:, None] * 2 - 1, factor)[:, 0]


def rescore(scores: Tensor, log_odds: Tensor) -> Tensor:
    """Add to each score's log odds. A score of 0 stays 0."""
    raised = scores * log_odds.exp()
    return raised / (raised + 1 - scores)


class KernelElm(nn.Module):
    """Gives each detection a change of its log odds, which is 0 until it is fitted."""

    centre: Tensor
    axes: Tensor
    examples: Tensor
    weights: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("axes", torch.zeros(features, DIMENSIONS))
        self.register_buffer("examples", torch.zeros(MAX_EXAMPLES, DIMENSIONS))
        self.register_buffer("weights", torch.zeros(MAX_EXAMPLES))

    def forward(self, features: Tensor) -> Tensor:
        return (morlet_kernel((features - self.centre) @ self.axes, self.examples) * self.weights).sum(1)

    def fit(self, features: Tensor, scores: Tensor, is_fish: Tensor) -> bool:
        """Rows come in order of video, so that each fold of consecutive rows holds videos of its own.

        Returns False, and learns nothing, unless rescoring raises the AP of every fold.
        """
        if min(is_fish.sum(), (~is_fish).sum()) < MIN_PER_CLASS:
            return False
        rows = torch.linspace(0, len(scores) - 1, min(len(scores), MAX_EXAMPLES)).long()
        features, scores, is_fish = (each[rows].cpu() for each in (features, scores, is_fish))
        centre = features.mean(0)
        axes = torch.linalg.svd(features - centre, full_matrices=False).Vh[:DIMENSIONS].T
        axes = axes / ((features - centre) @ axes).var(0).sum().sqrt()
        folds = torch.arange(len(rows)) * FOLDS // len(rows)

        # Matrices are saved in half precision, so the machine is fitted to what will be saved.
        axes_at = {width: (axes / width).half().float() for width in WIDTHS}
        points = {width: ((features - centre) @ own).half().float() for width, own in axes_at.items()}
        kernels = {width: _kernel_matrix(own) for width, own in points.items()}
        unchanged, rises = _average_precisions(scores, is_fish, folds), {}
        for width, c in product(WIDTHS, REGULARISATION_C):
            outputs = _out_of_fold(kernels[width], is_fish, folds, c)
            for gain in GAINS:
                rescored = rescore(scores, gain * outputs)
                rises[width, c, gain] = _average_precisions(rescored, is_fish, folds) - unchanged
        helpful = [choice for choice, rise in rises.items() if rise.min() >= 0 and rise.sum() > 0]
        if not helpful:
            return False
        width, c, gain = max(helpful, key=lambda choice: rises[choice].sum())
        self.centre[:], self.axes[:], self.examples[: len(rows)] = centre, axes_at[width], points[width]
        self.weights.zero_()[: len(rows)] = gain * solve_output_weights(kernels[width], is_fish, c)
        return True


def _kernel_matrix(points: Tensor) -> Tensor:
    return torch.cat([morlet_kernel(chunk, points.double()) for chunk in points.double().split(50)])


def _out_of_fold(kernel: Tensor, is_fish: Tensor, folds: Tensor, c: float) -> Tensor:
    outputs = []
    for held in (folds == fold for fold in range(FOLDS)):
        weights = solve_output_weights(kernel[~held][:, ~held], is_fish[~held], c)
        outputs.append(kernel[held][:, ~held] @ weights)
    return torch.cat(outputs)


def _average_precisions(scores: Tensor, is_fish: Tensor, folds: Tensor) -> np.ndarray:
    """Of each fold that has a fish."""
    with_fish = (folds == fold for fold in folds[is_fish].unique())
    return np.array([average_precision_score(is_fish[held], scores[held]) for held in with_fish])
