"""Find pictures that are copies of one another, though turned by any angle, mirrored or resized.

A picture is sampled on rings about its centre, where a turn is a shift and a mirror a reversal. The
rings' spectra find likely pairs, and circular correlation decides.
"""

import cv2
import numpy as np

from shoalwatch.core.frame import resized

SIDE, SPOKES = 64, 96
RADII = np.linspace(4, 28, 12, dtype=np.float32)[:, None]
SQUASHED_FROM = 4 / 3, 3 / 2, 16 / 9
"""A square picture may have had any of these shapes when it was turned."""
CANDIDATES = 6
MIN_CORRELATION = 0.9
BATCH_ROWS = 512

_ANGLES = np.linspace(0, 2 * np.pi, SPOKES, endpoint=False, dtype=np.float32)


def find_near_duplicates(images: list[np.ndarray]) -> np.ndarray:
    """Pairs of positions in the list, a row each."""
    squares = sum(image.shape[0] == image.shape[1] for image in images)
    pairs = [_pairs([_spectrum(image, image.shape[1] / image.shape[0]) for image in images])]
    if squares > 0.9 * len(images):
        pairs += [_pairs([_spectrum(image, aspect) for image in images]) for aspect in SQUASHED_FROM]
    return np.concatenate(pairs)


def _spectrum(image: np.ndarray, aspect: float) -> np.ndarray:
    aspect = float(np.clip(aspect, 1 / 8, 8))
    size = round(SIDE * max(aspect, 1)), round(SIDE / min(aspect, 1))
    grey = resized(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), size).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (5, 5), 0.9) - cv2.GaussianBlur(grey, (15, 15), 3)
    x, y = (size[0] - 1) / 2 + RADII * np.cos(_ANGLES), (size[1] - 1) / 2 + RADII * np.sin(_ANGLES)
    rings = cv2.remap(detail, x, y, cv2.INTER_LINEAR)
    rings = np.sign(rings) * np.sqrt(np.abs(rings) * RADII)  # one strong edge must not decide alone
    rings -= rings.mean(1, keepdims=True)
    return np.fft.rfft(rings / max(float(np.linalg.norm(rings)), 1.0))


def _pairs(spectra: list[np.ndarray]) -> np.ndarray:
    if len(spectra) < 2:
        return np.empty((0, 2), int)
    stack, count = np.array(spectra), min(CANDIDATES + 1, len(spectra))
    marks = np.sqrt(np.abs(stack[..., :24])).reshape(len(stack), -1)
    marks -= marks.mean(0)
    marks /= np.linalg.norm(marks, axis=1, keepdims=True) + 1e-9
    pairs = []
    for start in range(0, len(stack), BATCH_ROWS):
        some = slice(start, start + BATCH_ROWS)
        near = np.argpartition(-marks[some] @ marks.T, count - 1, axis=1)[:, :count]
        ours, theirs = stack[some, None], stack[near]
        turned, mirrored = (np.fft.irfft((ours * other).sum(2)).max(2) for other in (theirs.conj(), theirs))
        rows, columns = np.nonzero(np.maximum(turned, mirrored) > MIN_CORRELATION)
        pairs.append(np.c_[rows + start, near[rows, columns]])
    found = np.concatenate(pairs)
    return found[found[:, 0] != found[:, 1]]
