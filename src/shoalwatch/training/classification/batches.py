"""Training batches in which rare classes are not drowned out."""

from collections.abc import Iterator

import numpy as np
import torch

from shoalwatch.core.image_set import ImageSet
from shoalwatch.training.classification.augmentation import augment, stack_squares
from shoalwatch.training.methods.classifier import Batch
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.trainer import best_device


def sampling_weights(labels: np.ndarray, groups: np.ndarray, evenness: float = 0.5) -> np.ndarray:
    """Each image's weight, summing to 1. An evenness of 0 weighs classes by their size, and 1 all alike.

    A long track is worth more than one image, but far less than as many different fish.
    """
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    weights = sizes[group] ** -0.5
    weights /= np.bincount(labels, weights)[labels] ** evenness
    return weights / weights.sum()


def batches(
    images: ImageSet,
    side: int,
    settings: Hyperparameters,
    seed: int,
    teacher_logits: np.ndarray | None = None,
) -> Iterator[Batch]:
    """Endless batches on the best device."""
    rng, device, labels = np.random.default_rng(seed), best_device(), images.labels
    weights = sampling_weights(labels, images.groups)
    chances = weights if settings["balance"] == "resample" else np.full(len(labels), 1 / len(labels))
    cumulative, class_weights = chances.cumsum()[:-1], None
    if settings["balance"] == "loss":
        wanted, counts = (np.bincount(labels, each, len(images.names)) for each in (weights, None))
        class_weights = torch.tensor(
            wanted * len(labels) / counts.clip(1), dtype=torch.float32, device=device
        )
    # A GPU would wait for the pictures, so it holds them all. A laptop's memory may not.
    stored = stack_squares(images.images, side).to(device) if device.type == "cuda" else None
    while True:
        rows = np.searchsorted(cumulative, rng.random(int(settings["batch"])))
        chosen = stack_squares([images.images[row] for row in rows], side) if stored is None else stored[rows]
        yield Batch(
            images=augment(chosen, rng, settings["augmentation"]),
            labels=torch.from_numpy(labels[rows]).to(device),
            class_weights=class_weights,
            teacher_logits=None
            if teacher_logits is None
            else torch.from_numpy(teacher_logits[rows]).to(device),
        )
