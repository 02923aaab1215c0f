"""MaxN, MeanCount and first arrival."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from shoalwatch.core.analysis import Analysis


@dataclass(frozen=True, eq=False)
class Abundance:
    """One taxon in one deployment. Times run from the start of the window; an absent taxon has none."""

    counts: np.ndarray
    """Fish in each sampled frame."""
    max_n: int
    max_n_sample: int
    """The earliest of the fullest frames, or of those of them that a person confirmed."""
    max_n_time_s: float | None
    mean_count: float
    first_arrival_s: float | None
    confirmed: bool
    """Whether a person has checked every fish in the frame of the MaxN."""


def abundance(counts: np.ndarray, times_s: np.ndarray, confirmed: Iterable[int] = ()) -> Abundance:
    most, first = int(counts.max()), int((counts > 0).argmax())
    proofs = [row for row in confirmed if most and 0 <= row < len(counts) and counts[row] == most]
    peak = min(proofs, default=int(counts.argmax()))
    peak_s, first_s = (float(times_s[row]) if most else None for row in (peak, first))
    return Abundance(counts, most, peak, peak_s, float(counts.mean()), first_s, bool(proofs))


def abundance_by_taxon(
    taxa: list[str], samples: np.ndarray, labels: np.ndarray, times_s: np.ndarray, confirmed: Iterable[int]
) -> dict[str, Abundance]:
    """From each counted fish's sample and label. Nothing at all if no frame was seen."""
    if not (frames := len(times_s)):
        return {}
    counts = np.bincount(labels * frames + samples, minlength=len(taxa) * frames).reshape(-1, frames)
    return {taxon: abundance(own, times_s, confirmed) for taxon, own in zip(taxa, counts, strict=True)}


def by_taxon(analysis: Analysis) -> dict[str, Abundance]:
    """Every taxon that the models or a person named."""
    tracked, times_s = analysis.tracked, (analysis.samples["time_s"] - analysis.deployment.start_s).clip(0)
    return abundance_by_taxon(
        analysis.taxa,
        tracked.samples[tracked.counted],
        tracked.detections.classes[tracked.counted],
        times_s,
        analysis.review.confirmed if analysis.review else (),
    )
