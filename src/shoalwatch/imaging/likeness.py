"""Put small pictures of fish in an order in which neighbours look alike."""

import cv2
import numpy as np

from shoalwatch.imaging.drawing import from_jpeg


def alike_together(jpegs: list[bytes]) -> np.ndarray:
    """Positions in the list. The set is cut in two along its main axis, and so on for each part."""
    if len(jpegs) < 3:
        return np.arange(len(jpegs))
    marks = np.array([_marks(from_jpeg(jpeg)) for jpeg in jpegs], np.float32)
    order, parts = [], [np.arange(len(jpegs))]
    while parts:
        rows = parts.pop()
        points = marks[rows] - marks[rows].mean(0)
        along = points @ np.linalg.eigh(points.T @ points)[1][:, -1]
        if len(rows) <= 8 or not along.min() < 0 < along.max():
            order.append(rows[np.argsort(along)])
        else:
            parts += [rows[along > 0], rows[along <= 0]]
    return np.concatenate(order)


def _marks(image: np.ndarray) -> np.ndarray:
    """Colour from back to belly, contrast and shape. None depends on which way the fish faces."""
    body = cv2.cvtColor(
        cv2.resize(image, (12, 10), interpolation=cv2.INTER_AREA)[2:8, 2:10], cv2.COLOR_RGB2LAB
    )
    bands = body.reshape(3, -1, 3).mean(1) * (0.4, 1, 1)
    return np.append(bands, [body[..., 0].std(), 20 * np.log(image.shape[1] / image.shape[0])])
