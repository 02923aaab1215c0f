"""The naming gallery's routes."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from shoalwatch.app.fields import Text
from shoalwatch.app.naming_session import NamingSession
from shoalwatch.app.naming_views import TRACKS_A_PAGE, Json
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.errors import UsageError
from shoalwatch.core.taxa import NOT_FISH

Keys = Annotated[
    list[Annotated[str, Field(pattern=r"^[0-9]{1,18}-[0-9]{1,10}$")]], Field(max_length=TRACKS_A_PAGE)
]


class Skip(BaseModel):
    tracks: Keys
    deployment: str | None = None
    """If given, the next group is of this deployment alone."""


class Decision(Skip):
    odd: Keys = []
    taxon: Text = ""
    not_fish: bool = False


def naming_router(session: ReviewSession, backbone: str | Path | None = None) -> APIRouter:
    router, naming = APIRouter(), NamingSession(session, backbone)

    @router.get("/progress")
    def progress() -> Json:
        return naming.progress()

    @router.get("/next")
    def next_group(deployment: str | None = None) -> Json:
        return naming.next_group(deployment)

    @router.post("/decisions")
    def decide(decision: Decision) -> Json:
        if not decision.tracks:
            raise UsageError("Every track was taken out, so there is nothing to name.")
        if bool(decision.taxon) == decision.not_fish:
            raise UsageError("Type a name, or say that these are not fish.")
        return naming.answer(decision.tracks, decision.odd, decision.taxon or NOT_FISH, decision.deployment)

    @router.post("/skips")
    def skip(skipped: Skip) -> Json:
        naming.skip(skipped.tracks)
        return naming.next_group(skipped.deployment)

    @router.get("/tracks")
    def tracks(
        taxon: str,
        by: Literal["person", "model"] = "person",
        page: Annotated[int, Query(ge=0, le=2**31)] = 0,
        deployment: str | None = None,
    ) -> Json:
        return naming.tracks(taxon, by == "person", page, deployment)

    @router.get("/taxa")
    def taxa() -> list[Json]:
        return naming.taxa()

    @router.post("/model")
    def save_model() -> Json:
        return naming.save_model()

    return router
