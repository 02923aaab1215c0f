"""Which fish of a deployment have a length: the proposals, with a person's measurements laid over them.

Only the points are saved. Lengths are worked out here, so that they follow a better calibration.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from shoalwatch.core.actions import MeasureStereo, RejectLength, SetScale
from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.lengths import FishLength, LengthState, Proposal
from shoalwatch.measures.lengths import measure_views, measurement_doubts, sized_rig
from shoalwatch.results.corrections import Corrections, Peak
from shoalwatch.results.proposals import load_proposals, load_saved_sync
from shoalwatch.results.record import Record
from shoalwatch.stereo.sync import Sync
from shoalwatch.stereo.sync_correction import corrected_sync

NEARBY_S = 2.0
"""A fish is measured within this time of its MaxN frame."""


def load_sync(record: Record, corrections: Corrections) -> Sync:
    """With the person's corrections."""
    saved = load_saved_sync(record, corrections.base.deployment)
    moments = [(each.time_s, each.right_time_s) for each in corrections.annotations.syncs]
    return corrected_sync(saved.sync if saved else Sync(note="it has not been tried yet"), moments)


def may_have_lengths(record: Record, name: str) -> bool:
    """Whether it has a calibration or a scale. This loads no detections."""
    if record.deployment(name).rig or record.settings.pixels_per_cm:
        return True
    return any(isinstance(action, SetScale) for action in record.reviews.actions(name))


def fish_lengths(record: Record, corrections: Corrections) -> list[FishLength]:
    """Those that should be measured, and then any others of which a person has said something.

    With two cameras these are the fish of each MaxN frame, since only they are sure to be different fish.
    With one camera and a scale, they are all the counted tracks.
    """
    deployment, sync = corrections.base.deployment, load_sync(record, corrections)
    edits = {
        int(corrections["track"][row]): (row, edit) for row, edit in corrections.annotations.length_edits
    }
    wanted = _wanted_rows(record, corrections)
    counted = set(corrections["track"][corrections.counted_in_window()].tolist()) if edits else set()
    rows = wanted | {
        track: row for track, (row, _) in edits.items() if track in counted and track not in wanted
    }
    proposals = dict(_current_proposals(record, corrections, wanted, sync)) if wanted else {}
    stereo = _is_stereo(record, corrections)
    obstacle = _stereo_obstacle(record, corrections, sync) if stereo and wanted else ""
    lengths, labels = [], corrections.labels(chosen := np.array([*rows.values()], int))
    for track, anchor, label in zip(rows, corrections.anchors(chosen), labels, strict=True):
        fish = FishLength(
            track=track,
            taxon=corrections.taxa[label],
            fish=anchor,
            at_max_n=stereo and track in wanted,
            state="pending",
        )
        if track in edits:
            fish = _as_edited(fish, edits[track][1], deployment, sync)
        elif track in proposals:
            fish = _as_proposed(fish, proposals[track], sync)
        elif obstacle:
            fish = replace(fish, state="failed", doubts=(obstacle,))
        lengths.append(_measured(fish, deployment))
    return lengths


def _scale(record: Record, corrections: Corrections) -> float | None:
    return corrections.annotations.pixels_per_cm or record.settings.pixels_per_cm


def _is_stereo(record: Record, corrections: Corrections) -> bool:
    """A pair with a scale and no calibration is measured as one camera."""
    deployment = corrections.base.deployment
    return bool(deployment.right_parts and (deployment.rig or not _scale(record, corrections)))


def _stereo_obstacle(record: Record, corrections: Corrections, sync: Sync) -> str:
    """Why no fish can be proposed, if none can."""
    analysis = corrections.base
    try:
        sized_rig(analysis.deployment, analysis.samples[["width", "height"]][0].item())
    except (InputError, UsageError) as error:
        return str(error)
    if not sync.anchors and load_saved_sync(record, analysis.deployment):
        return "the cameras could not be synchronised. If they are of one drop, align them in the app"
    return ""


def _wanted_rows(record: Record, corrections: Corrections) -> dict[int, int]:
    """By track, a row of each fish that should be measured."""
    has_masks = corrections.base.tracked.detections.outlines is not None
    if _is_stereo(record, corrections):
        by_taxon = (_rows_of_peak(corrections, peak) for peak in corrections.peaks())
        rows = np.concatenate([np.empty(0, int), *by_taxon])
    elif _scale(record, corrections) and not has_masks and not record.settings.live:
        rows = corrections.counted_in_window()
        rows = rows[np.unique(corrections["track"][rows], return_index=True)[1]]
    else:
        return {}
    return dict(zip(corrections["track"][rows].tolist(), rows.tolist(), strict=True))


def _rows_of_peak(corrections: Corrections, peak: Peak) -> np.ndarray:
    rows = corrections.rows_at(peak.sample)
    return rows[corrections.counted(rows) & (corrections.labels(rows) == corrections.taxa.index(peak.taxon))]


def _current_proposals(
    record: Record, corrections: Corrections, wanted: dict[int, int], sync: Sync
) -> Iterator[tuple[int, Proposal]]:
    """By track. One is outdated once the cameras are synchronised otherwise, or its box counts no more."""
    for proposal in load_proposals(record, corrections.base.deployment):
        time_s, rows = proposal.fish[0], corrections.find([proposal.fish])
        if not corrections.counted(rows).any() or (track := int(corrections["track"][rows[0]])) not in wanted:
            continue
        if proposal.offset_s is not None:
            moved = abs(corrections.times[corrections["sample"][wanted[track]]] - time_s) > NEARBY_S
            resynchronised = abs(sync.offset_at(time_s) - proposal.offset_s) > sync.frame_s / 4
            if resynchronised or (moved and not proposal.left):
                continue
        yield track, proposal


def _as_proposed(fish: FishLength, proposal: Proposal, sync: Sync) -> FishLength:
    doubts = proposal.notes
    if proposal.right and not sync.is_sure(proposal.fish[0]):
        doubts += ("the cameras may be out of step by more than a frame",)
    state: LengthState = "proposal" if proposal.left else "failed"
    return replace(fish, state=state, left=proposal.left, right=proposal.right, doubts=doubts)


def _as_edited(
    fish: FishLength, edit: MeasureStereo | RejectLength, deployment: Deployment, sync: Sync
) -> FishLength:
    if isinstance(edit, RejectLength):
        return replace(fish, state="rejected")
    doubts: tuple[str, ...] = ()
    apart_s = abs(sync.right_time(edit.left.time_s) - edit.right.time_s)
    if edit.right.footage not in (part.fingerprint for part in deployment.right_parts):
        doubts = ("it was measured in footage that is no longer the right camera's",)
    elif sync.cue == "a person" and sync.is_sure(edit.left.time_s) and apart_s > 1.5 * sync.frame_s:
        doubts = ("its two frames are not one moment, now that the synchronisation is corrected",)
    state: LengthState = "accepted" if edit.accepted else "clicks"
    return replace(fish, state=state, left=edit.left, right=edit.right, doubts=doubts)


def _measured(fish: FishLength, deployment: Deployment) -> FishLength:
    if not (fish.left and fish.right):
        return fish
    try:
        measurement = measure_views(deployment, fish.left, fish.right)
    except (InputError, UsageError) as error:
        return replace(fish, doubts=(str(error).rstrip("."),))
    return replace(
        fish,
        length_mm=measurement.length_mm,
        range_mm=measurement.range_mm,
        rms_mm=measurement.rms_mm,
        precision_mm=measurement.precision_mm,
        doubts=(*fish.doubts, *measurement_doubts(measurement)),
    )
