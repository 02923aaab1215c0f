"""Undo and redo, with words for each step and the place where it shows."""

import numpy as np

from shoalwatch.app.session import DeploymentReview, ReviewSession, StaleEdit
from shoalwatch.app.views import Json, frame_view
from shoalwatch.core import actions
from shoalwatch.core.actions import Action
from shoalwatch.results.reviews import Step

SCREENS = {
    "crossing": "crossings",
    "line": "setup",
    "window": "window",
    **dict.fromkeys([actions.MeasureStereo.kind, actions.RejectLength.kind, actions.SetSync.kind], "measure"),
}
"""Where each kind of action shows, unless it is on the frame."""


def step_view(step: Step | None) -> Json | None:
    return None if step is None else {"id": step.id, "description": describe(step)}


def describe(step: Step) -> str:
    """Words that can follow "Undo" or "Saved:"."""
    if step.renamed:
        return "renaming {} to {}".format(*step.renamed)
    names = list(dict.fromkeys(name for name, _ in step.actions))
    kinds = list(dict.fromkeys(_describe_action(action) for _, action in step.actions))
    place = names[0] if len(names) == 1 else f"{len(names)} deployments"
    return f"{' and '.join(kinds) if len(kinds) < 3 else 'naming fish'} in {place}"


def travel(session: ReviewSession, step_id: int, backwards: bool) -> Json:
    """Undo or redo the step that the page offered, if it is still the next, and say what that changed."""
    reviews = session.record.reviews
    with session.lock:
        step = reviews.next_undo() if backwards else reviews.next_redo()
        if not step or step.id != step_id:
            raise StaleEdit
        names = {name for name, _ in step.actions}
        name = names.pop() if len(names) == 1 and names <= session.record.statuses().keys() else None
        sample = _sample_of(session.deployment(name), step.actions[0][1]) if name else None

        def fish() -> list[Json]:
            return frame_view(session.deployment(name), sample)["fish"] if name and sample is not None else []

        before = fish()
        session.undo() if backwards else session.redo()
        after = fish()
        changed = [each for each in before + after if (each in before) != (each in after)]
        action = step.actions[0][1] if name else None
        return {
            "id": step.id,
            "description": describe(step),
            "screen": SCREENS.get(action.kind, "confirm") if action else "confirm",
            "deployment": name,
            "sample": sample,
            "track": _track_of(session.deployment(name), action) if name else None,
            "taxon": getattr(action, "confirmed_taxon", "") or None,
            "boxes": [each["box"] for each in changed],
        }


def _track_of(review: DeploymentReview, action: Action | None) -> int | None:
    if not isinstance(action, actions.TrackAction):
        return None
    rows = review.corrections.find(action.fish)
    return int(review.corrections["track"][rows[0]]) if len(rows) else None


def _sample_of(review: DeploymentReview, action: Action) -> int | None:
    """The frame in which an action can be seen, if it has one of its own."""
    match action:
        case actions.TrackAction():
            time_s = action.fish[len(action.fish) // 2][0]
        case actions.SetFrame():
            time_s = action.time_s
        case actions.MarkInterval():
            time_s = action.start_s
        case _:
            return None
    times = review.corrections.times
    return int(np.abs(times - time_s).argmin()) if len(times) else None


def _describe_action(action: Action) -> str:
    match action:
        case actions.Rename():
            return f"naming fish {action.taxon}"
        case actions.SetFrame(confirmed=True):
            return "confirming a frame"
        case actions.SetFrame() if action.confirmed_taxon:
            return f"confirming {action.taxa.count(action.confirmed_taxon)} × {action.confirmed_taxon}"  # noqa: RUF001
        case actions.JudgeCrossing():
            return f"counting a crossing as going {action.side}" if action.side else "rejecting a crossing"
        case actions.MeasureStereo():
            return "accepting a length" if action.accepted else "measuring a fish"
        case actions.RejectLength():
            return "leaving out a length"
        case actions.SetSync():
            return "correcting the sync"
        case actions.MarkInterval():
            return f"marking {action.behaviour}" if action.behaviour else "removing an interval"
    return {
        "accept": "accepting fish",
        "reject": "marking as not a fish",
        "merge": "merging tracks",
        "split": "splitting a track",
        "length": "measuring a fish",
        "frame": "changing a box",
        "empty": "confirming no fish",
        "line": "changing the counting line",
        "ignore": "changing the ignored regions",
        "window": "changing the soak window",
        "scale": "changing the scale",
    }[action.kind]
