"""Small fish are looked for at a higher resolution, and what never moves is not counted."""

import numpy as np
import pytest
from support import SquareFinder, squares, table

import shoalwatch
from shoalwatch.analysis import models
from shoalwatch.core.analysis import SAMPLE, Analysis, Deployment, TrackedDetections
from shoalwatch.core.detections import Detections, box_sizes, iou
from shoalwatch.core.frame import Frame, MotionViews, resized
from shoalwatch.models.loading import load_detector
from shoalwatch.models.tiling import MAX_SIDE_PX, small_and_whole, split_into_tiles, tiled_size
from shoalwatch.tracking.static_objects import without_static_objects
from shoalwatch.video.writer import write_video


class ShortSightedFinder(SquareFinder):
    """Doubts a square of under six pixels, as it sees it."""

    def still_input_size(self, size):
        return size

    def detect(self, views, floor):
        found = super().detect(views, floor)
        return Detections(found.boxes, np.where(box_sizes(found.boxes).max(1) < 6, 0.2, 0.9), found.classes)


def school_clip(path, small_in):
    def frame(number):
        image = squares(2, number)
        for left in range(20, 300, 20) if number in small_in else []:
            image[70:78, left : left + 8] = 255
        return image

    write_video(path, ((number / 5, frame(number)) for number in range(20)), 5)
    return path


@pytest.mark.parametrize(("small_in", "max_n"), [(range(5, 15), 16), ([], 2), ([10], 2)])
def test_small_fish_raise_the_max_n_but_one_bad_frame_does_not(card, out, monkeypatch, small_in, max_n):
    finder = ShortSightedFinder()
    finder.threshold = 0.7
    monkeypatch.setattr(models, "load_detector", lambda *_: finder)
    results = shoalwatch.analyse(school_clip(card / "a.mp4", small_in), out)
    assert (results.summary[0].max_n, results.summary[0].tracks) == (max_n, max_n)
    assert bool(results.problems) == (max_n > 2)
    assert len({row["track"] for row in table(out / "detections.csv")}) >= max_n
    assert finder.calls <= 20 + 3


def test_a_fin_that_is_boxed_only_in_the_tiles_is_no_further_fish(card, out, monkeypatch):
    class FinFinder(ShortSightedFinder):
        def detect(self, views, floor):
            found = super().detect(views, floor)
            fin = Detections(np.array([[47.0, 36, 57, 44]]), np.array([0.9]), np.zeros(1, int))
            return Detections.joined([found, fin]) if views.image.shape[1] == 320 else found

    finder = FinFinder()
    finder.threshold = 0.7
    monkeypatch.setattr(models, "load_detector", lambda *_: finder)
    assert shoalwatch.analyse(school_clip(card / "a.mp4", range(5, 15)), out).summary[0].max_n == 16


@pytest.mark.parametrize("seed", range(5))
def test_every_small_box_lies_whole_in_some_tile(seed):
    rng, size = np.random.default_rng(seed), tiled_size((672, 384))
    sides = rng.uniform(4, (MAX_SIDE_PX - 6, 50), (200, 2))
    corners = rng.uniform(0, size - sides)
    boxes = np.c_[corners, corners + sides]
    views = MotionViews.still(np.zeros((*size[::-1], 3), np.uint8))
    kept = [small_and_whole(boxes, tile, size) for tile, _ in split_into_tiles(views, (672, 384))]
    assert np.any(kept, 0).all() and not np.all(kept, 0).all()


def test_tiles_find_simulated_fish_that_are_too_small_for_the_whole_frame():
    scenes = [next(shoalwatch.simulate(4, seed=seed, size=(240, 135), arriving=False)) for seed in range(36)]
    image = np.vstack([np.hstack([each.image for each in scenes[row : row + 6]]) for row in range(0, 36, 6)])
    shifts = (np.tile([240 * (number % 6), 135 * (number // 6)], 2) for number in range(36))
    truth = np.vstack([each.boxes + shift for each, shift in zip(scenes, shifts, strict=True)])
    detector, size, recalls = load_detector("fast"), (1440, 810), []
    for rule in detector.input_size, detector.still_input_size:
        found = detector.predict(Frame(resized(image, rule(size)), 0, 0, size), detector.threshold)
        recalls.append((iou(truth, found.boxes).max(1, initial=0) > 0.5).mean())
    assert recalls[1] > recalls[0] + 0.1


def one_object(minutes, score=0.5, arrives=False, leaves=False):
    """At one frame a second, with a fish that swims to and fro across it."""
    count = 60 * minutes
    lefts = np.full(count, 100.0)
    lefts[:5] -= arrives * np.arange(100, 0, -20)
    lefts[-5:] += leaves * np.arange(20, 101, 20)
    lefts = np.c_[lefts, np.abs(np.arange(count) * 37 % 1200 - 600.0)].ravel()
    boxes = np.c_[lefts, np.zeros(2 * count), lefts + 40, np.full(2 * count, 20)]
    found = Detections(boxes, np.tile([score, 0.6], count), np.zeros(2 * count, int))
    tracked = TrackedDetections(
        found, np.arange(2 * count) // 2, np.tile([1, 2], count), np.ones(2 * count, bool)
    )
    samples = np.array([(0, row, row, row, 640, 360, True, False) for row in range(count)], SAMPLE)
    return Analysis(Deployment("a", []), "complete", count, ["fish"], samples, tracked, [])


def test_what_never_moves_in_an_hour_is_gear_and_is_named():
    after = without_static_objects(one_object(60))
    assert not after.tracked.counted[after.tracked.tracks == 1].any()
    assert after.tracked.counted[after.tracked.tracks == 2].all()
    assert "x 120, y 10 did not move for 60 minutes" in after.problems[0].cause


@pytest.mark.parametrize(
    "fish",
    [{"minutes": 15}, {"score": 0.8}, {"arrives": True}, {"leaves": True}],
    ids=str,
)
def test_a_resting_fish_still_counts(fish):
    after = without_static_objects(one_object(**{"minutes": 60} | fish))
    assert after.tracked.counted.all() and not after.problems
