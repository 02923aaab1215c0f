"""MaxN, MeanCount and first arrival."""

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
    """The earliest of the fullest frames."""
    max_n_time_s: float | None
    mean_count: float
    first_arrival_s: float | None


def abundance(counts: np.ndarray, times_s: np.ndarray) -> Abundance:
    peak, first = int(counts.argmax()), int((counts > 0).argmax())
    peak_s, first_s = (float(times_s[row]) if counts.any() else None for row in (peak, first))
    return Abundance(counts, int(counts[peak]), peak, peak_s, float(counts.mean()), first_s)


def by_taxon(analysis: Analysis) -> dict[str, Abundance]:
    """Every taxon that the detector knows; nothing at all if no frame was seen."""
    if not len(analysis.samples):
        return {}
    fish = analysis.sightings[analysis.sightings.counted]
    times = (analysis.samples["time_s"] - analysis.deployment.start_s).clip(0)
    return {
        taxon: abundance(np.bincount(fish.samples[fish.found.classes == label], minlength=len(times)), times)
        for label, taxon in enumerate(analysis.taxa)
    }
