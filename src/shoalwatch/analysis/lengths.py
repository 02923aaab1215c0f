"""Make the length proposals that a deployment lacks. What a person measured is never touched."""

from functools import partial

import numpy as np

from shoalwatch.analysis.scale_lengths import propose_one_camera
from shoalwatch.analysis.stereo_lengths import propose_stereo
from shoalwatch.analysis.stereo_pair import StereoPair
from shoalwatch.core.errors import InputError
from shoalwatch.core.lengths import Proposal
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.lengths import fish_lengths, load_sync, may_have_lengths
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.proposals import SavedSync, load_proposals, load_saved_sync, save_proposals, save_sync
from shoalwatch.results.record import Record
from shoalwatch.stereo.synchronise import synchronise

SEARCHED_WITHIN_S = 5.0
"""The synchronisation is not sought again this near to where it was sought before."""


def propose_lengths(record: Record, name: str, listener: Listener = SILENT) -> bool:
    """Whether anything was saved. Footage that cannot be read is left for a later call."""
    if not may_have_lengths(record, name):
        return False
    corrections = open_corrections(record, name)
    if not len(rows := _pending_rows(record, corrections)):
        return False
    deployment = corrections.base.deployment
    try:
        if deployment.right_parts and deployment.rig:
            made = _stereo_proposals(record, corrections, rows, listener)
        else:
            made = propose_one_camera(corrections, rows, partial(listener.advance, "Measuring"))
    except InputError as error:
        listener.say(f"The fish of {name} cannot be measured now: {error}.")
        return False
    with record.transaction():
        tracks = {track for each in made for track in _tracks(corrections, each)}
        kept = [
            each
            for each in load_proposals(record, deployment)
            if tracks.isdisjoint(_tracks(corrections, each))
        ]
        save_proposals(record, deployment, kept + made)
    return True


def _pending_rows(record: Record, corrections: Corrections) -> np.ndarray:
    pending = (fish for fish in fish_lengths(record, corrections) if fish.state == "pending")
    return np.array([row for fish in pending for row in corrections.find([fish.fish])], int)


def _tracks(corrections: Corrections, proposal: Proposal) -> list[int]:
    return corrections["track"][corrections.find([proposal.fish])].tolist()


def _stereo_proposals(
    record: Record, corrections: Corrections, rows: np.ndarray, listener: Listener
) -> list[Proposal]:
    pair = StereoPair(record, corrections.base.deployment.name)
    samples = [*dict.fromkeys(corrections["sample"][rows].tolist())]  # the fullest MaxN first
    _synchronise_at(record, corrections, pair, corrections.times[samples], listener)
    sync, rows = load_sync(record, corrections), _pending_rows(record, corrections)
    return propose_stereo(corrections, rows, pair, sync, partial(listener.advance, "Measuring"))


def _synchronise_at(
    record: Record, corrections: Corrections, pair: StereoPair, times_s: np.ndarray, listener: Listener
) -> None:
    """Seek the synchronisation, unless it is sure at these times or was already sought there."""
    deployment, known = corrections.base.deployment, load_sync(record, corrections)
    saved = load_saved_sync(record, deployment)
    searched_s = saved.searched_s if saved else ()
    new_s = [
        time_s
        for time_s in times_s.tolist()
        if not known.is_sure(time_s) and all(abs(time_s - each) > SEARCHED_WITHIN_S for each in searched_s)
    ]
    if new_s or not saved:
        searched_s = (*(new_s or times_s.tolist()), *searched_s)
        sync = synchronise(pair.left, pair.right, pair.rig, searched_s, listener)
        save_sync(record, deployment, SavedSync(sync, searched_s))
