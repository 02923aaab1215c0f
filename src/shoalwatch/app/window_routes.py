"""Routes for the window that is counted, with pictures from anywhere in the footage."""

from functools import lru_cache

from fastapi import APIRouter, Response

from shoalwatch.app.fields import Number
from shoalwatch.app.views import Json
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.analysis import Deployment, Part
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import max_area
from shoalwatch.formats.times import clock
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.stereo.recording import Recording
from shoalwatch.video.reread import FOR_VIEWING, checked_path
from shoalwatch.video.stills import is_still

SMALL = max_area(320 * 180)
PICTURES_KEPT = 100


def window_router(workspace: Workspace) -> APIRouter:
    router, session = APIRouter(), workspace.session

    @lru_cache(2)
    def recording(parts: tuple[Part, ...]) -> Recording:
        if is_still(parts[0].path) or parts[0].frame_interval_s:
            raise InputError("these are stills or a time-lapse, whose window can be narrowed under Set-up")
        return Recording([checked_path(part) if part.fingerprint else part.path for part in parts])

    @lru_cache(PICTURES_KEPT)
    def jpeg(parts: tuple[Part, ...], time_s: float, small: bool) -> bytes:
        video = recording(parts)
        time_s = min(time_s, video.duration_s - 1 / video.fps)
        if not (frame := video.frame_at(time_s, SMALL if small else FOR_VIEWING)):
            raise InputError(f"There is no picture at {clock(time_s)}.")
        return to_jpeg(frame.image)

    @router.get("/window")
    def window(name: str) -> Json:
        with session.lock:
            review = session.deployment(name)
            version, moved = review.version, review.corrections.annotations.window
        deployment, length_s, fault = review.analysis.deployment, 0.0, ""
        try:
            length_s = recording(tuple(deployment.parts)).duration_s
        except InputError as error:
            fault = f"The footage cannot be shown, because {error}."
        counted = deployment.start_s, deployment.end_s if deployment.duration_s else length_s
        return {
            "version": version,
            "length_s": length_s,
            "fault": fault,
            "window": moved or counted,
            "moved": bool(moved),
            "fixed_length": deployment.requested.duration_s is not None,
            "origin": _origin(deployment, bool(moved)),
            "uncounted": name in workspace.to_recount(),
        }

    @router.get("/window/picture")
    def picture(name: str, time: Number, small: bool = False) -> Response:
        parts = tuple(session.record.deployment(name).parts)
        return Response(jpeg(parts, time, small), media_type="image/jpeg")

    return router


def _origin(deployment: Deployment, moved: bool) -> str:
    (touchdown_s, haul_s), asked = deployment.soak, deployment.requested
    found = [
        *([] if touchdown_s is None else [f"came to rest at {clock(touchdown_s)}"]),
        *([] if haul_s is None else [f"was lifted at {clock(haul_s)}"]),
    ]
    seen = f"The camera {' and '.join(found)}." if found else ""
    if moved:
        return f"You set this window. {seen}"
    if asked.start_s is not None:
        return f"The sheet or the settings gave its start. {seen}"
    return seen or "No descent or haul was found, so counting starts with the footage."
