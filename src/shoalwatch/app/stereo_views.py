"""A stereo deployment's fish and frames, as the page shows them. `page/stereo/types.js` has the shapes."""

from base64 import b64encode
from statistics import fmean

import numpy as np

from shoalwatch.app.session import DeploymentReview
from shoalwatch.app.stereo_frames import Picture
from shoalwatch.app.tracks import track_rows
from shoalwatch.app.views import Json
from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import UsageError
from shoalwatch.core.frame import Size
from shoalwatch.core.lengths import FishLength, Point
from shoalwatch.measures.lengths import measurement_doubts
from shoalwatch.report.lengths import TaxonLengths
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.lengths import fish_lengths, load_sync
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.rig import Measurement, Rig
from shoalwatch.stereo.sync import Sync

BOX_HOLDS_S = 0.5
Ends = tuple[Point | None, Point | None]


def calibration_of(deployment: Deployment) -> str:
    return Rig.model_validate(deployment.rig).summary if deployment.rig else ""


def stereo_view(review: DeploymentReview, track: int | None, time_s: float | None) -> Json:
    """The fish that should be measured; and any other track that is asked for, at that time."""
    corrections, deployment = review.corrections, review.analysis.deployment
    fish, sync = fish_lengths(review.record, corrections), load_sync(review.record, corrections)
    if track is not None and time_s is not None and all(each.track != track for each in fish):
        row = nearest_row(corrections, track, time_s)
        taxon, (anchor,) = corrections.taxa[corrections.labels(row)[0]], corrections.anchors(row)
        fish.append(FishLength(track=track, taxon=taxon, fish=anchor, at_max_n=False, state="failed"))
    return {
        "name": review.name,
        "version": review.version,
        "paired": bool(deployment.right_parts),
        "calibration": calibration_of(deployment),
        "fish": [_fish_view(each, sync) for each in fish],
    }


def nearest_row(corrections: Corrections, track: int, time_s: float) -> np.ndarray:
    """The track's box that is nearest in time, as an array of one row."""
    rows = track_rows(corrections, track)
    return rows[[np.abs(corrections.times[corrections["sample"][rows]] - time_s).argmin()]]


def box_at(corrections: Corrections, track: int, time_s: float) -> list[float] | None:
    rows = track_rows(corrections, track)
    seen_s = corrections.times[corrections["sample"][rows]]
    if np.abs(seen_s - time_s).min() > BOX_HOLDS_S:
        return None
    return [max(float(np.interp(time_s, seen_s, edge)), 0) for edge in corrections["box"][rows].T]


def camera_view(recording: Recording, time_s: float, picture: Picture | None, size: Size) -> Json:
    place = picture and recording.locate(picture.time_s)
    return {
        "time": picture.time_s if picture else time_s,
        "frame_s": 1 / recording.fps,
        "size": size,
        "caption": f"Frame {place[1]} of {place[0].name}" if place else "",
        "jpeg": b64encode(picture.jpeg).decode() if picture else "",
    }


def preview(rig: Rig, left: Ends, right: Ends) -> Json:
    """What follows from points that are not saved yet."""
    curves = {
        "left": [rig.epipolar_curve(point, "right").round(1).tolist() if point else [] for point in right],
        "right": [rig.epipolar_curve(point, "left").round(1).tolist() if point else [] for point in left],
    }
    measurement, doubts = None, []
    if all(left + right):
        try:
            measurement = rig.measure(np.array(left), np.array(right))
            doubts = measurement_doubts(measurement)
        except UsageError as error:
            doubts = [str(error).rstrip(".")]
    return {"curves": curves, "measurement": measurement and _numbers(measurement), "doubts": doubts}


def lengths_view(lengths: TaxonLengths) -> Json:
    """One taxon's, for the results."""
    edges = lengths.edges_cm if lengths.used else np.zeros(1)
    return {
        "taxon": lengths.taxon,
        "used": len(lengths.used),
        "unchecked": sum(not row.by_person for row in lengths.used),
        "doubtful": lengths.doubtful,
        "mean_cm": fmean(lengths.lengths_cm) if lengths.used else None,
        "edges_cm": np.round(edges, 2).tolist(),
        "frequencies": np.histogram(lengths.lengths_cm, edges)[0].tolist(),
        "biomass_g": fmean(lengths.biomass_g) if lengths.biomass_g else None,
    }


def _fish_view(fish: FishLength, sync: Sync) -> Json:
    left, right = fish.left, fish.right
    return {
        "track": fish.track,
        "taxon": fish.taxon,
        "state": fish.state,
        "time": left.time_s if left else fish.fish[0],
        "shift_s": right.time_s - sync.right_time(left.time_s) if left and right else 0,
        "ends": {"left": left.ends if left else [None] * 2, "right": right.ends if right else [None] * 2},
        "measurement": None if fish.length_mm is None else _numbers(fish),
        "doubts": fish.doubts,
    }


def _numbers(measured: Measurement | FishLength) -> Json:
    return {name: getattr(measured, name) for name in ("length_mm", "range_mm", "rms_mm", "precision_mm")}
