"""MaxN, MeanCount and first arrival."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.review import NameSource
from shoalwatch.core.taxa import FISH, name_key
from shoalwatch.measures.provenance import name_sources


@dataclass(frozen=True, eq=False)
class Abundance:
    """One taxon in one deployment. Times run from the start of the window; an absent taxon has none."""

    label: int
    counts: np.ndarray
    """Fish in each sampled frame."""
    max_n: int
    max_n_sample: int
    """The earliest of the fullest frames, or of those of them that a person confirmed."""
    max_n_time_s: float | None
    mean_count: float
    first_arrival_s: float | None
    confirmed: bool
    """Whether a person has confirmed the count in the frame of the MaxN."""
    named_by: NameSource
    """The least sure source among the fish of that frame."""


def abundance_by_taxon(
    taxa: list[str],
    times_s: np.ndarray,
    *,
    samples: np.ndarray,
    labels: np.ndarray,
    name_sources: np.ndarray,
    confirmed: Collection[tuple[int, int]],
) -> dict[str, Abundance]:
    """From the counted fish, and the samples and labels that are confirmed. Nothing if no frame was seen."""
    if not (frames := len(times_s)):
        return {}
    found = {}
    for label, taxon in enumerate(taxa):
        own = np.flatnonzero(labels == label)
        counts = np.bincount(samples[own], minlength=frames)
        most, first = int(counts.max()), int((counts > 0).argmax())
        proofs = [row for row, of in confirmed if of == label and 0 <= row < frames and counts[row] == most]
        peak = min(proofs, default=int(counts.argmax()))
        found[taxon] = Abundance(
            label=label,
            counts=counts,
            max_n=most,
            max_n_sample=peak,
            max_n_time_s=float(times_s[peak]) if most else None,
            mean_count=float(counts.mean()),
            first_arrival_s=float(times_s[first]) if most else None,
            confirmed=bool(proofs),
            named_by=NameSource(name_sources[own[samples[own] == peak]].min() if most else 0),
        )
    return found


def by_taxon(analysis: Analysis) -> dict[str, Abundance]:
    """The taxa that were seen, and those that a model looked for; but no `fish` of 0 beside named fish."""
    tracked, review = analysis.tracked, analysis.review
    found = abundance_by_taxon(
        analysis.taxa,
        (analysis.samples["time_s"] - analysis.deployment.start_s).clip(0),
        samples=tracked.samples[tracked.counted],
        labels=tracked.detections.classes[tracked.counted],
        name_sources=name_sources(analysis)[tracked.counted],
        confirmed=review.confirmed_counts if review else (),
    )
    looked_for = analysis.taxa[: review.model_taxa] if review else analysis.taxa
    if tracked.counted.any():
        looked_for = [taxon for taxon in looked_for if name_key(taxon) != FISH]
    return {taxon: seen for taxon, seen in found.items() if seen.max_n or taxon in looked_for}
