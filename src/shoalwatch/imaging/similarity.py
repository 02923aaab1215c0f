"""Put small pictures of fish in an order in which neighbours look alike."""

from collections.abc import Iterable

import cv2
import numpy as np

from shoalwatch.imaging.drawing import from_jpeg


def similarity_order(jpegs: list[bytes]) -> np.ndarray:
    """Positions in the list. The set is cut in two along its main axis, and so on for each part."""
    if len(jpegs) < 3:
        return np.arange(len(jpegs))
    marks = _marks(map(from_jpeg, jpegs))
    order, parts = [], [np.arange(len(jpegs))]
    while parts:
        rows = parts.pop()
        points = marks[rows] - marks[rows].mean(0)
        along = points @ np.linalg.eigh(points.T @ points)[1][:, -1]
        if len(rows) <= 24 or not along.min() < 0 < along.max():
            order.append(rows[np.argsort(along)])
        else:
            parts += [rows[along > 0], rows[along <= 0]]
    return np.concatenate(order)


def _marks(images: Iterable[np.ndarray]) -> np.ndarray:
    """Colour from back to belly, contrast and shape. None depends on which way the fish faces."""
    bodies, shapes = zip(
        *((cv2.resize(image, (12, 10))[2:8, 2:10], image.shape[1] / image.shape[0]) for image in images),
        strict=True,
    )
    colours = cv2.cvtColor(np.concatenate(bodies), cv2.COLOR_RGB2LAB).reshape(len(bodies), 3, -1, 3)
    bands = (colours.mean(2) * (0.4, 1, 1)).reshape(len(bodies), -1)
    return np.c_[bands, colours[..., 0].std((1, 2)), 20 * np.log(shapes)]
