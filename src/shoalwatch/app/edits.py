"""What the page may ask for. Each edit is checked, and becomes an action that needs no track numbers."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from shoalwatch.app.session import DeploymentReview
from shoalwatch.core import actions
from shoalwatch.core.actions import Action
from shoalwatch.core.errors import UsageError
from shoalwatch.formats.dataset_builder import clean_name
from shoalwatch.results.window import samples_within

Number = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e9)]
Four = Annotated[list[Number], Field(min_length=4, max_length=4)]
Text = Annotated[str, Field(max_length=200), AfterValidator(clean_name)]
Whole = Annotated[int, Field(ge=0, le=2**31)]


class TrackEdit(BaseModel):
    kind: Literal["accept", "reject", "rename", "merge", "split", "length"]
    tracks: Annotated[list[Whole], Field(min_length=1, max_length=5000)]
    taxon: Text = ""
    sample: Whole | None = None
    points: Four | None = None

    def action(self, deployment_review: DeploymentReview) -> Action:
        _require(self.kind != "rename" or bool(self.taxon), "Type a name.")
        _require(self.kind != "merge" or len(set(self.tracks)) > 1, "Select two or more tracks to merge.")
        _require(self.kind != "split" or self.sample is not None, "A track is split at a frame.")
        _require(self.kind != "length" or _has_length(self.points), "Click the snout, and then the tail.")
        fish = deployment_review.anchors(self.tracks, self.sample)
        match self.kind:
            case "accept":
                return actions.Accept(fish=fish)
            case "reject":
                return actions.Reject(fish=fish)
            case "rename":
                return actions.Rename(fish=fish, taxon=self.taxon)
            case "merge":
                return actions.Merge(fish=fish)
            case "split":
                return actions.Split(fish=fish)
        return actions.MeasureLength(fish=fish, points=self.points or [])


class Fish(BaseModel):
    box: Four
    taxon: Text


class FrameEdit(BaseModel):
    kind: Literal["frame"]
    sample: Whole
    fish: Annotated[list[Fish], Field(max_length=5000)]
    confirmed: bool = False

    def action(self, deployment_review: DeploymentReview) -> Action:
        _require(self.sample < len(deployment_review.analysis.samples), "There is no such frame.")
        own = deployment_review.analysis.samples[self.sample]
        size = [int(own["width"]), int(own["height"])] * 2
        boxes = [
            [round(min(edge, side), 2) for edge, side in zip(each.box, size, strict=True)]
            for each in self.fish
        ]
        _require(
            all(map(_has_area, boxes)) and all(each.taxon for each in self.fish),
            "Each fish needs a name and a box.",
        )
        taxa = [each.taxon for each in self.fish]
        return actions.SetFrame(time_s=float(own["time_s"]), boxes=boxes, taxa=taxa, confirmed=self.confirmed)


class IntervalEdit(BaseModel):
    kind: Literal["interval"]
    start_s: Number
    end_s: Number
    behaviour: Text

    def action(self, deployment_review: DeploymentReview) -> Action:
        _require(self.end_s > self.start_s, "An interval must end after it starts.")
        return actions.MarkInterval(start_s=self.start_s, end_s=self.end_s, behaviour=self.behaviour)


class LineEdit(BaseModel):
    kind: Literal["line"]
    value: Four | None

    def action(self, deployment_review: DeploymentReview) -> Action:
        _require(self.value is None or _has_length(self.value), "Drag to draw the line.")
        return actions.SetLine(value=self.value)


class IgnoreEdit(BaseModel):
    kind: Literal["ignore"]
    value: Annotated[list[Four], Field(max_length=100)]

    def action(self, deployment_review: DeploymentReview) -> Action:
        _require(all(map(_has_area, self.value)), "Drag to draw the region.")
        return actions.SetIgnoredRegions(value=self.value)


class WindowEdit(BaseModel):
    kind: Literal["window"]
    value: tuple[Number, Number] | None

    def action(self, deployment_review: DeploymentReview) -> Action:
        kept = samples_within(deployment_review.state.times, *(self.value or (0, math.inf)))
        _require(
            kept.start < kept.stop and deployment_review.analysis.analysed_s > 0,
            "The window must hold some of the video.",
        )
        return actions.SetWindow(value=self.value)


class ScaleEdit(BaseModel):
    kind: Literal["scale"]
    value: Annotated[float, Field(ge=1e-3, le=1e5)] | None
    """Pixels to the centimetre."""

    def action(self, deployment_review: DeploymentReview) -> Action:
        return actions.SetScale(value=self.value)


Edit = Annotated[
    TrackEdit | FrameEdit | IntervalEdit | LineEdit | IgnoreEdit | WindowEdit | ScaleEdit,
    Field(discriminator="kind"),
]


def _has_length(points: list[float] | None) -> bool:
    return points is not None and math.dist(points[:2], points[2:]) >= 2


def _has_area(box: list[float]) -> bool:
    return box[2] > box[0] and box[3] > box[1]


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise UsageError(otherwise)
