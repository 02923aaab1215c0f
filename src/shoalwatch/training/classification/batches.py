"""Augmentation, and training batches in which rare classes are not drowned out."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from shoalwatch.core.image_set import ImageSet
from shoalwatch.training.methods.classifier import Batch
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.trainer import best_device

MAX_ROTATION_DEGREES, MAX_LOG_ZOOM, MAX_SHIFT = 20, 0.16, 0.08


def augment(image: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """A square with a random flip, affine warp, colour jitter and blur. Channels past RGB are only warped."""
    height, width = image.shape[:2]
    angle = rng.uniform(-MAX_ROTATION_DEGREES, MAX_ROTATION_DEGREES)
    matrix = cv2.getRotationMatrix2D((0, 0), angle, np.exp(rng.uniform(-MAX_LOG_ZOOM, MAX_LOG_ZOOM)))
    matrix[:, :2] *= (
        np.array([rng.choice([-1, 1]) / width, 1 / height]) * side * np.exp(rng.normal(0, 0.05, 2))
    )
    matrix[:, 2] = side * (0.5 + rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2)) - matrix[:, :2] @ (
        width / 2,
        height / 2,
    )
    warped = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    rgb = np.ascontiguousarray(warped[..., :3])
    contrast = np.exp(rng.uniform(-0.3, 0.3))
    gains = np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.05, (3, 1)))
    rgb = cv2.transform(
        rgb, np.c_[np.eye(3) * contrast, np.multiply(cv2.mean(rgb)[:3], 1 - contrast)] * gains
    )
    if rng.random() < 0.2:
        rgb = cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.5) * side / 96)
    warped[..., :3] = rgb
    return warped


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
    while True:
        rows = np.searchsorted(cumulative, rng.random(int(settings["batch"])))
        chosen = [images.images[row] for row in rows]
        yield Batch(
            images=torch.from_numpy(np.stack([augment(image, side, rng) for image in chosen])).to(device),
            labels=torch.from_numpy(labels[rows]).to(device),
            class_weights=class_weights,
            teacher_logits=None
            if teacher_logits is None
            else torch.from_numpy(teacher_logits[rows]).to(device),
        )
