"""Routes for looking at a deployment and correcting it. No request can name a file."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import StreamingResponse

from shoalwatch.app.edits import Edit, save_edit
from shoalwatch.app.fields import Name, Whole
from shoalwatch.app.frames import FrameCache
from shoalwatch.app.history import describe, travel
from shoalwatch.app.session import StaleEdit
from shoalwatch.app.tracks import Selection, track_rows, tracks_view
from shoalwatch.app.video import as_lines, deployment_video, track_video
from shoalwatch.app.views import Json, deployment_view, frame_view
from shoalwatch.app.workspace import Workspace
from shoalwatch.core.detections import box_sizes
from shoalwatch.core.errors import UsageError
from shoalwatch.core.taxa import TaxonList
from shoalwatch.formats.dataset_builder import clean_name
from shoalwatch.formats.species_list import read_species_list

JPEG, JSON_LINES = "image/jpeg", "application/jsonl"


def review_router(workspace: Workspace) -> APIRouter:
    router, session, frames = APIRouter(), workspace.session, FrameCache()
    reviews = session.record.reviews

    def listed() -> TaxonList:
        return reviews.taxa() if session.record.has_run else TaxonList([])

    @router.get("/deployment")
    def deployment(name: str, taxon: str | None = None) -> Json:
        with session.lock:
            return deployment_view(session.deployment(name), taxon)

    @router.get("/frame")
    def frame(name: str, sample: Whole) -> Json:
        with session.lock:
            return frame_view(session.deployment(name), sample)

    @router.get("/picture")
    def picture(name: str, sample: Whole) -> Response:
        review = session.deployment(name)
        return Response(frames.jpeg(review.analysis, review.checked_sample(sample)), media_type=JPEG)

    @router.get("/video")
    def video(
        name: str,
        sample: Whole,
        seconds: Annotated[float | None, Query(gt=0, le=60)] = None,
        speed: Annotated[float, Query(ge=0.1, le=16)] = 1,
    ) -> Response:
        review = session.deployment(name)
        made = deployment_video(session, review, review.checked_sample(sample), seconds, speed)
        return StreamingResponse(as_lines(session, made), media_type=JSON_LINES)

    @router.get("/tracks")
    def tracks(
        name: str, selection: Selection = "counted", taxon: str | None = None, page: Whole = 0
    ) -> Json:
        _ = session.deployment(name).similarity_ranks  # slow the first time, and so outside the lock
        with session.lock:
            return tracks_view(session.deployment(name), selection, taxon, page)

    @router.get("/thumbnail")
    def thumbnail(name: str, track: Whole, stored: bool = True) -> Response:
        """The one that analysis stored; or, for a track that a person made, one cut from the footage."""
        if stored and name in session.record.statuses() and (jpeg := session.record.thumbnail(name, track)):
            return Response(jpeg, media_type=JPEG)
        with session.lock:
            corrections = (review := session.deployment(name)).corrections
            rows = track_rows(corrections, track)
            row = rows[box_sizes(corrections["box"][rows]).prod(1).argmax()]
            sample, box = int(corrections["sample"][row]), corrections["box"][row].copy()
        return Response(frames.crop_jpeg(review.analysis, sample, box), media_type=JPEG)

    @router.get("/track-video")
    def video_of_track(name: str, track: Whole) -> Response:
        made = track_video(session, session.deployment(name), track)
        return StreamingResponse(as_lines(session, made), media_type=JSON_LINES)

    @router.post("/edit")
    def save(
        deployment: Annotated[str, Body()], version: Annotated[int, Body()], edit: Annotated[Edit, Body()]
    ) -> Json:
        step, effects = save_edit(session, deployment, version, edit)
        return {"id": step.id, "description": describe(step), "effects": effects}

    @router.post("/undo")
    def undo(step: Annotated[int, Body(embed=True)]) -> Json:
        return travel(session, step, backwards=True)

    @router.post("/redo")
    def redo(step: Annotated[int, Body(embed=True)]) -> Json:
        return travel(session, step, backwards=False)

    @router.get("/taxa")
    def taxa() -> list[Json]:
        max_ns = [each for counts in workspace.counts.by_deployment().values() for each in counts.max_ns]
        deployments, totals = Counter(each.taxon for each in max_ns), Counter[str]()
        for each in max_ns:
            totals[each.taxon] += each.count
        with session.lock:
            return [
                taxon._asdict() | {"deployments": deployments[taxon.name], "total": totals[taxon.name]}
                for taxon in listed()
            ]

    @router.get("/taxa/complete")
    def complete(typed: Annotated[str, Query(max_length=200)]) -> Json:
        with session.lock:
            known, typed, meant = listed(), clean_name(typed), None
        with suppress(UsageError):  # several match
            meant = known.resolve(typed) if typed else None
        matches = [each._asdict() for each in known.complete(typed)]
        return {"matches": matches, "spelling": known.spelling(typed), "meant": meant}

    @router.post("/taxa/rename")
    def rename(old: Annotated[Name, Body()], new: Annotated[Name, Body()]) -> Json:
        with session.lock:
            if old not in listed():
                raise StaleEdit
            step = session.rename_taxon(old, new)
        return {"id": step.id, "description": describe(step), "effects": []}

    @router.post("/taxa/list")
    def add_species_list(path: Annotated[str, Body(embed=True)]) -> Json:
        if not (species := read_species_list(workspace.allowed.checked(path))):
            raise UsageError(f"{path} holds no names.")
        with session.lock:
            reviews.add_species_list(species.values())
            session.notify(session.record.statuses())
        return {"names": len(species)}

    @router.get("/behaviours")
    def behaviours() -> list[str]:
        return reviews.behaviours()

    return router
