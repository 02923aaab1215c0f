"""What the page may ask to change on the measuring screen."""

from typing import Literal

import numpy as np
from pydantic import BaseModel

from shoalwatch.app.fields import Number, Point, Whole
from shoalwatch.app.session import DeploymentReview
from shoalwatch.app.stereo_views import nearest_row
from shoalwatch.app.tracks import track_anchors
from shoalwatch.core.actions import Action, MeasureStereo, RejectLength, SetSync
from shoalwatch.core.lengths import View
from shoalwatch.results.lengths import fish_lengths

SAME_PX, SAME_S = 0.02, 2e-3


class Times(BaseModel):
    """Of two frames, each on its own camera's clock."""

    left: Number
    right: Number


class BothEnds(BaseModel):
    left: tuple[Point, Point]
    right: tuple[Point, Point]


class SyncEdit(BaseModel):
    """These two frames show one moment."""

    kind: Literal["sync"]
    times: Times

    def actions(self, review: DeploymentReview) -> list[Action]:
        return [SetSync(time_s=self.times.left, right_time_s=self.times.right)]


class StereoEdit(BaseModel):
    """A fish's snout and tail in both views. If they are the proposal's own, the person accepts that."""

    kind: Literal["stereo"]
    track: Whole
    times: Times
    ends: BothEnds
    resync: bool = False
    """The person stepped one view to get these frames, and so corrects the sync too."""

    def actions(self, review: DeploymentReview) -> list[Action]:
        corrections, pair = review.corrections, review.stereo_pair
        left = pair.view("left", self.times.left, self.ends.left)
        right = pair.view("right", self.times.right, self.ends.right)
        accepted = any(
            each.state == "proposal" and _alike(each.left, left) and _alike(each.right, right)
            for each in fish_lengths(review.record, corrections)
        )
        fish = corrections.anchors(nearest_row(corrections, self.track, self.times.left))
        sync = SyncEdit(kind="sync", times=self.times).actions(review) if self.resync else []
        return [MeasureStereo(fish=fish, left=left, right=right, accepted=accepted), *sync]


class NoLengthEdit(BaseModel):
    kind: Literal["no-length"]
    track: Whole

    def actions(self, review: DeploymentReview) -> list[Action]:
        return [RejectLength(fish=track_anchors(review.corrections, [self.track]))]


def _alike(proposed: View | None, given: View) -> bool:
    return (
        proposed is not None
        and abs(proposed.time_s - given.time_s) < SAME_S
        and np.allclose(proposed.ends, given.ends, 0, SAME_PX)
    )
