"""Find the shift at which two signals agree."""

from typing import NamedTuple

import numpy as np
from scipy import fft


class Peak(NamedTuple):
    lag: float
    """In samples."""
    score: float
    rival: float
    """The score of the next best peak."""
    shoulder: float
    """The higher of the scores two samples to either side. It is low if the peak is sharp."""


def correlate(template: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The normalised correlation at each place where the template fits. Both are samples x channels."""
    length = fft.next_fast_len(len(signal), real=True)
    spectrum = (fft.rfft(signal, length, axis=0) * fft.rfft(template, length, axis=0).conj()).sum(1)
    products = fft.irfft(spectrum, length)[: len(signal) - len(template) + 1]
    running = np.r_[0, np.cumsum((signal**2).sum(1, dtype=float))]
    energies = running[len(template) :] - running[: -len(template)]
    energies = np.maximum(energies, 0.01 * energies.max())  # or rounding errors in silence would score
    return products / np.sqrt(energies * (template**2).sum() + 1e-18)


def best_peak(scores: np.ndarray, width: int) -> Peak:
    """Other peaks count as rivals if they are more than `width` samples away."""
    top = int(scores.argmax())
    rises = np.diff(scores, prepend=-np.inf, append=-np.inf) > 0
    others = rises[:-1] & ~rises[1:] & (np.abs(np.arange(len(scores)) - top) > width)
    score = scores[top] if 0 < top < len(scores) - 1 else 0  # at the edge, the true peak may lie beyond
    return Peak(
        lag=top + peak_shift(scores, top),
        score=float(score),
        rival=float(scores[others].max(initial=0)),
        shoulder=float(scores.take([top - 2, top + 2], mode="clip").max()),
    )


def peak_shift(scores: np.ndarray, peak: int) -> float:
    """How far between samples a peak truly lies, by a parabola through it and its neighbours."""
    if not 0 < peak < len(scores) - 1:
        return 0.0
    before, top, after = scores[peak - 1 : peak + 2]
    return float((after - before) / (2 * max(2 * top - before - after, 1e-12)))
