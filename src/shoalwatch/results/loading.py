"""A deployment from the record, with its species' names, its review and any suggestions laid over it."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.analysis import Analysis, Problem
from shoalwatch.results.checks import left_outside
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.lengths import fish_lengths
from shoalwatch.results.origins import reviewed_at_another_interval
from shoalwatch.results.record import Record
from shoalwatch.results.species import apply_species
from shoalwatch.results.suggestions import load_suggestions

SETTINGS = {"line": "counting line", "ignore": "ignored regions", "window": "window", "scale": "scale"}


def open_corrections(record: Record, name: str, thumbnails: bool = False) -> Corrections:
    with record.transaction():
        analysis = _under_todays_names(record, apply_species(record.load(name, thumbnails), record.settings))
        actions, suggestions = record.reviews.actions(name), load_suggestions(record, name)
    corrections = Corrections(analysis, actions)
    corrections.set_suggestions(suggestions)
    return corrections


def load_reviewed(record: Record, name: str, thumbnails: bool = True) -> Analysis:
    """Whatever part of its review does not reach the tables is among its problems."""
    corrections, notes = open_corrections(record, name, thumbnails), []
    if corrections.base.status == "unreadable":
        return corrections.base
    if count := corrections.unmatched:
        notes.append(f"{count} action(s) of its review are kept, but match nothing in this analysis")
    with record.transaction():
        if reviewed_at_another_interval(record, name):
            notes.append("its review is kept but not used, as it was made with another time-lapse interval")
    if kinds := record.reviews.settings_left_behind(name):
        what = " and ".join(SETTINGS[kind] for kind in kinds)
        notes.append(f"its files were grouped otherwise when they were reviewed, so set the {what} again")
    if window := corrections.annotations.window:
        notes += [note[0].lower() + note[1:-1] for note in left_outside(corrections, *window)]
    analysis = corrections.analysis() if corrections.is_edited else corrections.base
    problems = [*analysis.problems, *(Problem(name, "", note) for note in notes)]
    return replace(analysis, problems=problems, lengths=fish_lengths(record, corrections))


def _under_todays_names(record: Record, analysis: Analysis) -> Analysis:
    """A model's classes may have been renamed, and two of them merged."""
    vocabulary = record.reviews.vocabulary
    names = [vocabulary.taxon(taxon) for taxon in analysis.taxa] if vocabulary.renamings else analysis.taxa
    if names == analysis.taxa:
        return analysis
    taxa, found = list(dict.fromkeys(names)), analysis.tracked.detections
    found = replace(found, classes=np.array([taxa.index(name) for name in names])[found.classes])
    return replace(analysis, taxa=taxa, tracked=replace(analysis.tracked, detections=found))
