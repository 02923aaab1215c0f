"""Who stands behind a count or a name: a person, a suggestion, or which model."""

import numpy as np

from shoalwatch.core.analysis import Analysis, RunSettings
from shoalwatch.core.review import NameSource
from shoalwatch.core.taxa import is_unnamed

PERSON, SUGGESTION = "person", "suggestion"


def model_name_sources(taxa: list[str], labels: np.ndarray) -> np.ndarray:
    """For labels that neither a person nor a suggestion gave."""
    return np.array([NameSource.NOBODY if is_unnamed(each) else NameSource.MODEL for each in taxa])[labels]


def name_sources(analysis: Analysis) -> np.ndarray:
    """A `NameSource` for each detection."""
    if analysis.review:
        return analysis.review.marks["name_source"]
    return model_name_sources(analysis.taxa, analysis.tracked.detections.classes)


def all_examined(analysis: Analysis) -> bool:
    """Whether a taxon that is not among a deployment's fish was looked for, even if no model knows it.

    Suggestions that could name none of its fish show nothing of what they are not.
    """
    counted, review = analysis.tracked.counted, analysis.review
    if not review or not counted.any():
        return not counted.any()
    marks = review.marks[counted]
    sources = marks["name_source"]
    any_named = model_name_sources(analysis.taxa, analysis.tracked.detections.classes[counted]).any()
    return bool(marks["examined"].all() and (any_named or (sources == NameSource.PERSON).all()))


def counter(settings: RunSettings, confirmed: bool, verified: bool) -> str:
    if confirmed:
        return PERSON
    return _model(
        settings.fast_detector.name if settings.fast_detector and not verified else settings.detector
    )


def namer(settings: RunSettings, source: NameSource) -> str | None:
    model = _model(settings.species.name if settings.species else settings.detector)
    return {NameSource.PERSON: PERSON, NameSource.SUGGESTION: SUGGESTION, NameSource.MODEL: model}.get(source)


def _model(name: str) -> str:
    """A model cannot pass for a person by its name."""
    return f"model {name}" if name in (PERSON, SUGGESTION) else name
