"""Put each track under the name that the species model gave it."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Problem, RunSettings
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN


def species_taxa(labels: list[str]) -> list[str]:
    """What a species model with these labels can make of a fish."""
    return [*(label for label in labels if label not in (NOT_FISH, UNKNOWN)), UNKNOWN]


def apply_species(analysis: Analysis, settings: RunSettings) -> Analysis:
    if not settings.species:
        return analysis
    taxa = species_taxa(settings.species.labels)
    tracked = analysis.tracked
    if tracked.counted.any() and not analysis.names:  # zeros for every species would be false
        problem = Problem(
            analysis.deployment.name, "", "its fish are not named yet: run again with its footage at hand"
        )
        return replace(analysis, status="partial", damaged=True, problems=[*analysis.problems, problem])
    labels = np.full(tracked.tracks.max(initial=0) + 1, len(taxa) - 1)
    labels[list(analysis.names)] = [
        taxa.index(UNKNOWN if name.taxon == NOT_FISH else name.taxon) for name in analysis.names.values()
    ]
    found = replace(tracked.detections, classes=labels[tracked.tracks])
    return replace(analysis, taxa=taxa, tracked=replace(tracked, detections=found))
