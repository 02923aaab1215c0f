"""A weighted extreme learning machine with a Morlet wavelet kernel, for two classes."""

from itertools import product

import torch
from torch import Tensor, nn

MAX_EXAMPLES = 500
"""The fit is cubic in this, and every detection is compared with each of them."""
MIN_PER_CLASS = 6
WIDTHS = 0.5, 1, 2, 4
"""Times the root of the number of features."""
REGULARISATION_C = 1, 1e2, 1e4, 1e6


def morlet_kernel(first: Tensor, second: Tensor) -> Tensor:
    """Of points that are already divided by the wavelet's width."""
    difference = first[:, None] - second
    return (1.75 * difference).cos().prod(2) * (-difference.square().sum(2) / 2).exp()


def solve_output_weights(kernel: Tensor, is_fish: Tensor, c: float) -> Tensor:
    """Each example's weight in the score, which is above 0 for a fish. The classes weigh the same."""
    class_sizes = torch.where(is_fish, is_fish.sum(), (~is_fish).sum()).double()
    factor = torch.linalg.cholesky(kernel.double() + torch.diag(class_sizes / c))
    return torch.cholesky_solve(is_fish.double()[:, None] * 2 - 1, factor)[:, 0]


class KernelElm(nn.Module):
    """Until it is fitted, it accepts everything."""

    centre: Tensor
    scale: Tensor
    examples: Tensor
    weights: Tensor

    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.register_buffer("examples", torch.zeros(MAX_EXAMPLES, features))
        self.register_buffer("weights", torch.zeros(MAX_EXAMPLES))

    def forward(self, features: Tensor) -> Tensor:
        """Whether each is accepted."""
        return (morlet_kernel((features - self.centre) / self.scale, self.examples) * self.weights).sum(
            1
        ) >= 0

    def fit(self, features: Tensor, is_fish: Tensor) -> bool:
        """Rows come in order of video. Each class's first half fits, and its second chooses the width and C.

        Returns False, and learns nothing, if there are too few of either class.
        """
        right, wrong = (_subsample(each.nonzero()[:, 0]) for each in (is_fish, ~is_fish))
        if min(len(right), len(wrong)) < MIN_PER_CLASS:
            return False
        earlier, later = (torch.cat(halves) for halves in zip(right.chunk(2), wrong.chunk(2), strict=True))
        rows, half = torch.cat([earlier, later]), len(earlier)
        features, is_fish = features[rows], is_fish[rows]
        centre, spread = features.mean(0), features.std(0).clamp(min=1e-3) * features.shape[1] ** 0.5
        points = {width: ((features - centre) / (spread * width)).half().double() for width in WIDTHS}
        kernels = {
            width: torch.cat([morlet_kernel(chunk, each) for chunk in each.split(50)])
            for width, each in points.items()
        }

        def recall(choice: tuple[float, float]) -> float:
            kernel, later = kernels[choice[0]], is_fish[half:]
            accepted = (
                kernel[half:, :half] @ solve_output_weights(kernel[:half, :half], is_fish[:half], choice[1])
                >= 0
            )
            return float(accepted[later].double().mean() + (~accepted[~later]).double().mean())

        width, c = max(product(WIDTHS, REGULARISATION_C), key=recall)
        self.centre[:], self.scale[:], self.examples[: len(rows)] = centre, spread * width, points[width]
        self.weights.zero_()[: len(rows)] = solve_output_weights(kernels[width], is_fish, c)
        return True


def _subsample(rows: Tensor) -> Tensor:
    return rows[torch.linspace(0, len(rows) - 1, min(len(rows), MAX_EXAMPLES // 2)).long()]
