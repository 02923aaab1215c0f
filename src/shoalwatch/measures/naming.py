"""Put each track under the name that the species model gave it."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Problem, Settings
from shoalwatch.core.pictures import UNKNOWN


def with_names(analysis: Analysis, settings: Settings) -> Analysis:
    if not settings.species:
        return analysis
    taxa, sightings = [*settings.species.labels, UNKNOWN], analysis.sightings
    if sightings.counted.any() and not analysis.names:  # zeros for every species would be false
        problem = Problem(
            analysis.deployment.name, "", "its fish are not named yet: run again with its footage at hand"
        )
        return replace(analysis, status="partial", problems=[*analysis.problems, problem])
    labels = np.full(sightings.tracks.max(initial=0) + 1, len(taxa) - 1)
    labels[list(analysis.names)] = [taxa.index(name.taxon) for name in analysis.names.values()]
    found = replace(sightings.found, classes=labels[sightings.tracks])
    return replace(analysis, taxa=taxa, sightings=replace(sightings, found=found))
