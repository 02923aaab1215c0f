"""Routes for measuring fish in a stereo pair."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body, Query

from shoalwatch.analysis.stereo_pair import StereoPair
from shoalwatch.app.fields import Number, Point, Whole
from shoalwatch.app.stereo_edits import Times
from shoalwatch.app.stereo_frames import StereoFrames
from shoalwatch.app.stereo_views import box_at, calibration_of, camera_view, preview, stereo_view
from shoalwatch.app.views import Json
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.errors import UsageError
from shoalwatch.imaging.drawing import from_jpeg
from shoalwatch.results.lengths import load_sync
from shoalwatch.stereo.matching import match_box, propose_match
from shoalwatch.stereo.rig import Rig, Side

Deployment = Annotated[str, Body()]
Ends = Annotated[tuple[Point | None, Point | None], Body()]


def stereo_router(workspace: Workspace) -> APIRouter:
    router, session, frames = APIRouter(), workspace.session, StereoFrames()

    def calibrated(name: str) -> tuple[StereoPair, Rig]:
        pair = session.deployment(name).stereo_pair
        if not pair.rig:
            raise UsageError(f"{name} has no calibration.")
        return pair, pair.rig

    @router.get("/pairs")
    def pairs() -> list[Json]:
        return [
            {
                "name": name,
                "calibration": calibration_of(session.record.deployment(name)),
                "counts": counts and asdict(counts),
            }
            for name, counts in workspace.proposer.by_deployment().items()
        ]

    @router.get("/fish")
    def fish(name: str, track: Whole | None = None, time: Number | None = None) -> Json:
        with session.lock:
            view = stereo_view(session.deployment(name), track, time)
        workspace.proposer.hurry(name)
        return view

    @router.get("/frames")
    def frame_pair(
        name: str, track: Whole, time: Number, shift: Annotated[float, Query(allow_inf_nan=False)] = 0
    ) -> Json:
        """The left frame at a time, and the right one that lies `shift` seconds from its partner."""
        pair, rig = calibrated(name)
        left = frames.at(pair.left, time)
        time = left.time_s if left else time
        with session.lock:
            corrections = session.deployment(name).corrections
            sync, box = load_sync(session.record, corrections), box_at(corrections, track, time)
        right = frames.at(pair.right, right_s := sync.right_time(time) + shift)
        return {
            "left": camera_view(pair.left, time, left, rig.left.size),
            "right": camera_view(pair.right, right_s, right, rig.right.size),
            "box": box,
            "sync": sync.summary(time),
            "sure": sync.is_sure(time),
        }

    @router.post("/match")
    def match(
        name: Deployment,
        times: Times,
        side: Annotated[Side, Body()],
        where: Annotated[Point | tuple[Point, Point], Body()],
    ) -> Json:
        """Where the other view shows a point of this side, or the middle of a box."""
        pair, rig = calibrated(name)
        left, right = frames.at(pair.left, times.left), frames.at(pair.right, times.right)
        if not (left and right):
            return {"match": None}
        own, other = (from_jpeg(each.jpeg) for each in ((left, right) if side == "left" else (right, left)))
        find = match_box if isinstance(where[0], tuple) else propose_match
        found = find(rig, own, other, where, side)
        return {"match": found and found.pixel}

    @router.post("/preview")
    def measure(name: Deployment, left: Ends, right: Ends) -> Json:
        return preview(calibrated(name)[1], left, right)

    return router
