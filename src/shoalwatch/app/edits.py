"""What the page may ask to change in one deployment. Each edit becomes actions that need no track numbers."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from shoalwatch.app.fields import Four, Name, Number, Text, Tracks, Whole
from shoalwatch.app.session import DeploymentReview, ReviewSession, StaleEdit
from shoalwatch.app.stereo_edits import NoLengthEdit, StereoEdit, SyncEdit
from shoalwatch.app.tracks import track_anchors
from shoalwatch.app.views import shown_rows
from shoalwatch.core import actions
from shoalwatch.core.actions import Action, Side
from shoalwatch.core.errors import UsageError
from shoalwatch.core.taxa import FISH, is_unnamed
from shoalwatch.results.checks import check_action, side_effects
from shoalwatch.results.crossing_review import crossing_actions
from shoalwatch.results.reviews import Step


class TracksEdit(BaseModel):
    kind: Literal["accept", "reject", "merge"]
    tracks: Tracks

    def actions(self, review: DeploymentReview) -> list[Action]:
        fish = track_anchors(review.corrections, self.tracks)
        if self.kind == "merge":
            return [actions.Merge(fish=fish)]
        return [actions.Accept(fish=fish) if self.kind == "accept" else actions.Reject(fish=fish)]


class RenameEdit(BaseModel):
    kind: Literal["rename"]
    tracks: Tracks
    taxon: Name

    def actions(self, review: DeploymentReview) -> list[Action]:
        return [actions.Rename(fish=track_anchors(review.corrections, self.tracks), taxon=self.taxon)]


class AcceptNamesEdit(BaseModel):
    """The person agrees with the names that were shown, which makes them their own."""

    kind: Literal["accept-names"]
    names: Annotated[dict[Whole, Name], Field(min_length=1, max_length=5000)]

    def actions(self, review: DeploymentReview) -> list[Action]:
        made: list[Action] = []
        for taxon in dict.fromkeys(self.names.values()):
            tracks = [track for track, name in self.names.items() if name == taxon]
            fish = track_anchors(review.corrections, tracks)
            made.append(
                actions.Accept(fish=fish) if is_unnamed(taxon) else actions.Rename(fish=fish, taxon=taxon)
            )
        return made


class FishEdit(BaseModel):
    """Of one fish in one frame."""

    kind: Literal["split", "length"]
    sample: Whole
    track: Whole
    points: Four | None = None

    def actions(self, review: DeploymentReview) -> list[Action]:
        rows = shown_rows(review.corrections, review.checked_sample(self.sample))
        fish = review.corrections.anchors(rows[[_place_of(review, rows, self.track)]])
        if self.kind == "split":
            return [actions.Split(fish=fish)]
        if not (self.points and _has_length(self.points)):
            raise UsageError("Click the snout, and then the tail.")
        return [actions.MeasureLength(fish=fish, points=self.points)]


class BoxEdit(BaseModel):
    """With no track it adds a box, with no box it removes one, and with both it moves one."""

    kind: Literal["box"]
    sample: Whole
    track: Whole | None = None
    box: Four | None = None
    taxon: Text = ""

    def actions(self, review: DeploymentReview) -> list[Action]:
        corrections, own = review.corrections, review.analysis.samples[review.checked_sample(self.sample)]
        rows = shown_rows(corrections, self.sample)
        _require(self.track is not None or self.box is not None, "Give a box, or the fish to remove.")
        kept = rows if self.track is None else np.delete(rows, _place_of(review, rows, self.track))
        boxes, taxa = corrections["box"][kept].tolist(), [""] * len(kept)
        if self.box:
            box = np.minimum(self.box, [own["width"], own["height"]] * 2).round(2).tolist()
            _require(_has_area(box), "Drag to draw a box inside the picture.")
            boxes, taxa = [*boxes, box], [*taxa, self.taxon]
        moved = np.setdiff1d(rows, kept)
        if self.box and len(moved) and len(kept) not in corrections.match_boxes(np.array(boxes), self.sample):
            taxa[-1] = corrections.taxa[corrections.labels(moved)[0]]  # so far that it is a new track
        time_s, hidden = float(corrections.times[self.sample]), corrections.hidden_boxes(self.sample)
        return [actions.SetFrame(time_s=time_s, boxes=boxes, taxa=taxa, hidden=hidden)]


class ConfirmEdit(BaseModel):
    """One taxon's count in a frame; or with none, that every fish in the frame has a box."""

    kind: Literal["confirm"]
    sample: Whole
    names: Annotated[dict[Whole, Text], Field(max_length=5000)]
    """Every track that was shown, with the name that the person vouches for, or with none."""
    taxon: Text = ""

    def actions(self, review: DeploymentReview) -> list[Action]:
        corrections = review.corrections
        rows = shown_rows(corrections, review.checked_sample(self.sample))
        tracks = corrections["track"][rows].tolist()
        if set(tracks) != self.names.keys():  # a suggestion can change them, and that is no new version
            raise StaleEdit
        return [
            actions.SetFrame(
                time_s=float(corrections.times[self.sample]),
                boxes=corrections["box"][rows].tolist(),
                taxa=[_vouched(self.names[track]) for track in tracks],
                confirmed=not self.taxon,
                confirmed_taxon=_vouched(self.taxon),
                hidden=corrections.hidden_boxes(self.sample),
            )
        ]


class EmptyEdit(BaseModel):
    kind: Literal["empty"]

    def actions(self, review: DeploymentReview) -> list[Action]:
        start_s, end_s = review.corrections.span_s
        return [actions.ConfirmEmpty(start_s=start_s, end_s=end_s)]


class IntervalEdit(BaseModel):
    kind: Literal["interval"]
    start_s: Number
    end_s: Number
    behaviour: Text

    def actions(self, review: DeploymentReview) -> list[Action]:
        return [actions.MarkInterval(start_s=self.start_s, end_s=self.end_s, behaviour=self.behaviour)]


class LineEdit(BaseModel):
    kind: Literal["line"]
    value: Four | None
    upstream: Side | None = None
    whole_camera: bool = False

    def actions(self, review: DeploymentReview) -> list[Action]:
        _require(self.value is None or _has_length(self.value), "Drag to draw the line.")
        return [actions.SetLine(value=self.value, upstream=self.upstream, whole_camera=self.whole_camera)]


class CrossingEdit(BaseModel):
    kind: Literal["crossing"]
    track: Whole
    verdict: Literal["accept", "reverse", "reject"]
    taxon: Text = ""

    def actions(self, review: DeploymentReview) -> list[Action]:
        if not (crossing := review.crossings().get(self.track)):
            raise StaleEdit
        return crossing_actions(review.corrections, crossing, self.verdict, self.taxon)


class IgnoreEdit(BaseModel):
    kind: Literal["ignore"]
    value: Annotated[list[Four], Field(max_length=100)]

    def actions(self, review: DeploymentReview) -> list[Action]:
        _require(all(map(_has_area, self.value)), "Drag to draw the region.")
        return [actions.SetIgnoredRegions(value=self.value)]


class WindowEdit(BaseModel):
    kind: Literal["window"]
    value: tuple[Number, Number] | None

    def actions(self, review: DeploymentReview) -> list[Action]:
        return [actions.SetWindow(value=self.value)]


class ScaleEdit(BaseModel):
    kind: Literal["scale"]
    value: Annotated[float, Field(ge=1e-3, le=1e5)] | None
    """Pixels to the centimetre."""

    def actions(self, review: DeploymentReview) -> list[Action]:
        return [actions.SetScale(value=self.value)]


Edit = Annotated[
    TracksEdit | RenameEdit | AcceptNamesEdit | FishEdit | BoxEdit | ConfirmEdit | EmptyEdit
    | IntervalEdit | LineEdit | CrossingEdit | IgnoreEdit | WindowEdit | ScaleEdit
    | StereoEdit | NoLengthEdit | SyncEdit,
    Field(discriminator="kind"),
]  # fmt: skip


def save_edit(session: ReviewSession, name: str, version: int, edit: Edit) -> tuple[Step, list[str]]:
    """Check an edit against the version that it was made on, and save it. Also gives its side effects."""
    with session.lock:
        review = session.deployment(name)
        session.require_versions({name: version})
        made, effects = edit.actions(review), []
        for action in made:
            check_action(review.corrections, action)
            effects += side_effects(review.corrections, action)
        return session.save({name: made}), effects


def _place_of(review: DeploymentReview, rows: np.ndarray, track: int) -> int:
    if not len(places := np.flatnonzero(review.corrections["track"][rows] == track)):
        raise StaleEdit
    return int(places[0])


def _vouched(taxon: str) -> str:
    """To confirm a fish that a model left `unknown` is not to say that it cannot be named."""
    return FISH if is_unnamed(taxon) else taxon


def _has_length(points: list[float]) -> bool:
    return math.dist(points[:2], points[2:]) >= 2


def _has_area(box: list[float]) -> bool:
    return box[2] > box[0] and box[3] > box[1]


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UsageError(otherwise)
