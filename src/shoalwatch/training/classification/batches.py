"""Varied copies of pictures, and batches in which rare classes get their due."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch

from shoalwatch.core.image_set import ImageSet
from shoalwatch.training.methods.classifier import Batch
from shoalwatch.training.options import Hyperparameters
from shoalwatch.training.trainer import best_device

TURN_DEGREES, ZOOM, SHIFT = 20, 0.16, 0.08


def augment(image: np.ndarray, side: int, rng: np.random.Generator) -> np.ndarray:
    """Mirrored, turned, zoomed, shifted and relit, as a square. Channels past RGB are only moved."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(
        (0, 0), rng.uniform(-TURN_DEGREES, TURN_DEGREES), np.exp(rng.uniform(-ZOOM, ZOOM))
    )
    matrix[:, :2] *= (
        np.array([rng.choice([-1, 1]) / width, 1 / height]) * side * np.exp(rng.normal(0, 0.05, 2))
    )
    matrix[:, 2] = side * (0.5 + rng.uniform(-SHIFT, SHIFT, 2)) - matrix[:, :2] @ (width / 2, height / 2)
    moved = cv2.warpAffine(image, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE)
    rgb = np.ascontiguousarray(moved[..., :3])
    contrast, gains = (
        np.exp(rng.uniform(-0.3, 0.3)),
        np.exp(rng.normal(0, 0.12) + rng.normal(0, 0.05, (3, 1))),
    )
    rgb = cv2.transform(
        rgb, np.c_[np.eye(3) * contrast, np.multiply(cv2.mean(rgb)[:3], 1 - contrast)] * gains
    )
    moved[..., :3] = (
        cv2.GaussianBlur(rgb, (0, 0), rng.uniform(0.5, 1.5) * side / 96) if rng.random() < 0.2 else rgb
    )
    return moved


def sampling_weights(labels: np.ndarray, groups: np.ndarray, evenness: float = 0.5) -> np.ndarray:
    """What each picture should weigh. An evenness of 0 weighs classes by their size, and 1 all alike.

    A long track is worth more than one picture, but far less than as many different fish.
    """
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    novelty = sizes[group] ** -0.5
    shares = novelty / np.bincount(labels, novelty)[labels] ** evenness
    return shares / shares.sum()


def batches(
    pictures: ImageSet,
    side: int,
    settings: Hyperparameters,
    seed: int,
    teacher_logits: np.ndarray | None = None,
) -> Iterator[Batch]:
    rng, device, labels = np.random.default_rng(seed), best_device(), pictures.labels
    shares = sampling_weights(labels, pictures.groups)
    cumulative = (
        shares if settings["balance"] == "resample" else np.full(len(labels), 1 / len(labels))
    ).cumsum()
    costs = None
    if settings["balance"] == "loss":
        due, had = (np.bincount(labels, weights, len(pictures.names)) for weights in (shares, None))
        costs = torch.tensor(due * len(labels) / had.clip(1), dtype=torch.float32, device=device)
    while True:
        rows = np.searchsorted(cumulative[:-1], rng.random(int(settings["batch"])))
        stack = torch.from_numpy(np.stack([augment(pictures.images[row], side, rng) for row in rows]))
        lesson = None if teacher_logits is None else torch.from_numpy(teacher_logits[rows]).to(device)
        yield Batch(stack.to(device), torch.from_numpy(labels[rows]).to(device), costs, lesson)
