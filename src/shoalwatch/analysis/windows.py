"""Set each deployment's window: from touchdown to the haul, unless the person said otherwise."""

from dataclasses import replace

from shoalwatch.analysis.soak import find_soak
from shoalwatch.analysis.sources.stills import is_stills
from shoalwatch.core.analysis import Analysis, Deployment, Problem, Soak, WindowPicture
from shoalwatch.core.coverage import MIN_SHORTFALL_S, status_of
from shoalwatch.core.frame import max_area
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.video.seeking import SparseReader

LIFTED = "the camera was lifted before the window closed"
PICTURE_SIZE = max_area(480 * 270)
PICTURE_MARGIN_S = 3.0


def with_soak(deployment: Deployment) -> Deployment:
    """With the window in which there is footage to count. A start of 0 asks for all of it."""
    start_s, duration_s = deployment.requested
    is_given = start_s == 0 or (start_s and duration_s) or deployment.window_moved
    if is_given or is_stills(deployment) or deployment.parts[0].frame_interval_s:
        return deployment
    with _reader(deployment) as video:
        touchdown_s, haul_s = find_soak(video)
    if start_s:
        touchdown_s, haul_s = None, haul_s if haul_s and haul_s > start_s else None
    start_s = start_s or touchdown_s or 0
    if haul_s and not (duration_s and start_s + duration_s < haul_s + MIN_SHORTFALL_S):
        duration_s = round(haul_s - start_s, 3)
    return replace(deployment, start_s=start_s, duration_s=duration_s, soak=Soak(touchdown_s, haul_s))


def with_window_evidence(analysis: Analysis) -> Analysis:
    """Adds pictures of touchdown and the haul. Soak time that the haul cut off becomes a gap."""
    deployment = analysis.deployment
    if deployment.soak == Soak():
        return analysis
    analysis = replace(analysis, window_pictures=_pictures(deployment))
    asked_s = deployment.requested.duration_s
    if deployment.window_moved or not asked_s or asked_s == deployment.duration_s:
        return analysis
    whole = replace(deployment, duration_s=asked_s)
    gap = Problem(deployment.name, "", LIFTED, round(deployment.end_s, 3), round(whole.end_s, 3))
    analysis = replace(analysis, deployment=whole, problems=[*analysis.problems, gap])
    return replace(analysis, status=status_of(analysis.observed_share, analysis.damaged))


def _pictures(deployment: Deployment) -> list[WindowPicture]:
    touchdown_s, haul_s = deployment.soak
    moments = []
    if touchdown_s:
        moments += [(touchdown_s - PICTURE_MARGIN_S, "Before touchdown"), (touchdown_s, "At rest")]
    if haul_s:
        moments += [(haul_s - 0.5, "Last at rest"), (haul_s + PICTURE_MARGIN_S, "The haul")]
    with _reader(deployment) as video:
        return [
            WindowPicture(round(frame.time_s, 3), caption, to_jpeg(frame.image))
            for time_s, caption in moments
            if (
                frame := next(
                    video.frames(min(max(time_s, 0), video.duration_s - 0.5), 0, PICTURE_SIZE), None
                )
            )
        ]


def _reader(deployment: Deployment) -> SparseReader:
    return SparseReader([part.path for part in deployment.parts])
