"""A campaign's tracks, groups and progress, as the naming gallery shows them."""

from typing import Any

import numpy as np

from shoalwatch.naming.campaign import (
    FIRST_TAXON,
    RECENT_DECISIONS,
    UNKNOWN_LABEL,
    UNNAMED,
    Campaign,
    Progress,
)
from shoalwatch.naming.groups import Group
from shoalwatch.naming.store import CampaignStore

TRACKS_A_PAGE = 120
ALTERNATIVES = 4
WHY = {
    "new": "Nothing that you have named so far looks like this.",
    "unsure": "The model is unsure of this, and the name could change the table.",
    "maxn": "The model suggests this name, and a MaxN rests on it.",
    "check": "The model suggests this name. Checking it helps to tell rare fish from common ones.",
}

Json = dict[str, Any]


def group(store: CampaignStore, asked: Group) -> Json:
    campaign = store.campaign
    scores = campaign.features[asked.rows].mean(0) @ campaign.learner.weights
    ranked = campaign.learner.labels[np.argsort(-scores)]
    others = ranked[(ranked >= FIRST_TAXON) & (ranked != asked.guess)][:ALTERNATIVES]
    return {
        "cards": cards(store, asked.rows),
        "reason": asked.reason,
        "why": WHY[asked.reason],
        "guess": campaign.taxa[asked.guess] if asked.guess > UNKNOWN_LABEL else None,
        "alternatives": [campaign.taxa[label] for label in others],
    }


def cards(store: CampaignStore, rows: np.ndarray) -> list[Json]:
    """`name` is a person's word alone, and `suggestion` the model's."""
    campaign = store.campaign
    return [
        {
            "id": track.key,
            "deployment": track.deployment,
            "track": track.number,
            "sample": track.sample,
            "time_s": track.anchor[0],
            "sets_maxn": bool(campaign.sets_maxn[row]),
            "name": campaign.taxa[campaign.labels[row]] if campaign.labels[row] >= 0 else None,
            "suggestion": campaign.taxa[suggested] if suggested != UNKNOWN_LABEL else None,
        }
        for row, track, suggested in zip(
            rows, map(store.track, rows), campaign.suggestions(rows), strict=True
        )
    ]


def tracks(store: CampaignStore, taxon: str, by_person: bool, page: int, deployment: int | None) -> Json:
    """The least typical first, so that slips show."""
    campaign = store.campaign
    rows = np.empty(0, int)
    if taxon in campaign.taxa:
        label = campaign.taxa.index(taxon)
        suggested = (campaign.labels == UNNAMED) & (campaign.suggestions() == label)
        wanted = (campaign.labels == label) if by_person else suggested
        rows = np.flatnonzero(wanted & campaign.within(deployment))
        risk = np.where(campaign.predictions.best == label, campaign.predictions.risk, 1)
        rows = rows[np.argsort(-risk[rows], kind="stable")]
    return {
        "cards": cards(store, rows[page * TRACKS_A_PAGE :][:TRACKS_A_PAGE]),
        "count": len(rows),
        "pages": max(-(-len(rows) // TRACKS_A_PAGE), 1),
    }


def taxa(campaign: Campaign) -> list[Json]:
    named, suggested = (
        np.bincount(labels, minlength=len(campaign.taxa)).tolist()
        for labels in (
            campaign.labels[campaign.labels >= 0],
            campaign.suggestions()[campaign.labels == UNNAMED],
        )
    )
    rows = zip(campaign.taxa, named, suggested, strict=True)
    return [{"taxon": taxon, "named": own, "suggested": more} for taxon, own, more in rows if own or more]


def not_loaded(failure: str) -> Json:
    nothing = Progress(0, 0, 0, 0, 0, 0, 0, 0, recent_changes=None, settled=False)._asdict()
    state = "unavailable" if failure else "loading"
    return nothing | {"state": state, "message": failure or "Reading the tracks.", "advice": ""}


def progress(store: CampaignStore, embedding: bool, failure: str) -> Json:
    """Tracks that still lack an embedding count as unsure."""
    done, waiting = store.campaign.progress(), store.unembedded
    state, message = "ready", ""
    if waiting:
        message = failure or f"Preparing the fish for naming: {waiting:,} track(s) to go."
        if not done.suggested + done.unsure:
            state = "unavailable" if failure else "loading" if embedding else "ready"
        done = done._replace(tracks=done.tracks + waiting, unsure=done.unsure + waiting, settled=False)
    return done._asdict() | {"state": state, "message": message, "advice": _advice(done)}


def _advice(done: Progress) -> str:
    if not done.suggested + done.unsure:
        return "You have named every track." if done.tracks else "There are no tracks to name yet."
    if done.settled:
        return "More naming is unlikely to change the table. Go on to confirm each MaxN."
    if not done.taxa:
        return "Name a few groups, and the model will begin to suggest the rest."
    if done.recent_changes is None:
        return "Keep naming: the table could still change."
    return f"Keep naming: your last {RECENT_DECISIONS} answers changed {done.recent_changes:,} MaxN(s)."
