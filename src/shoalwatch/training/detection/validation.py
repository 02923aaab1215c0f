"""Run a detector's network on stored examples, in PyTorch, before it is saved."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from shoalwatch.core.frame import CHANNELS, size_with_area
from shoalwatch.core.labels import LabelledFrame
from shoalwatch.metrics.detection import Matches, match
from shoalwatch.models.native import decode_outputs, graph_inputs
from shoalwatch.training.detection.examples import Example
from shoalwatch.training.methods.detector import DetectorNetwork
from shoalwatch.training.trainer import best_device


def as_inputs(network: DetectorNetwork, example: Example) -> tuple[list[np.ndarray], LabelledFrame]:
    """The graph's inputs, and the labels in their pixels."""
    size = size_with_area(example.labels.size, network.pixels, network.multiple)
    return graph_inputs(example.views.resized(size), network.channels > CHANNELS), example.labels.stretched(
        size
    )


def on_device(arrays: list[np.ndarray]) -> list[Tensor]:
    return [torch.from_numpy(array).to(best_device()) for array in arrays]


def spread_over(examples: list[Example], most: int) -> list[Example]:
    return examples[:: max(-(-len(examples) // max(most, 1)), 1)]


@torch.no_grad()
def average_precision(network: DetectorNetwork, examples: list[Example]) -> float:
    """AP50 with every class as one, without tracking."""
    matches = []
    for example in examples:
        inputs, truth = as_inputs(network, example)
        found = decode_outputs([output.cpu().numpy() for output in network.eval()(*on_device(inputs))], 0.02)
        matches.append(match(found, truth.fish.boxes, truth.ignore))
    return float(np.nan_to_num(Matches.joined(matches).average_precision()))


def with_truth(
    network: DetectorNetwork, examples: list[Example], deadline: float
) -> Iterator[tuple[list[Tensor], Tensor]]:
    for example in examples:
        inputs, truth = as_inputs(network, example)
        yield on_device(inputs), on_device([truth.fish.boxes.astype(np.float32)])[0]
        if time.monotonic() > deadline:
            return
