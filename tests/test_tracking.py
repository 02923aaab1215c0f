import numpy as np
import pytest

from shoalwatch.core.detections import Detections, boxes_from_centres
from shoalwatch.tracking.track_filter import TrackFilter


def fish(x, y=100, score=0.8, length=40, label=0):
    return [*boxes_from_centres(np.array([x, y]), np.array([length, 16])), score, label]


def follow(frames, rate=5, continuous=True):
    track_filter = TrackFilter(0.4, 0.4)
    for index, frame in enumerate(frames):
        rows = np.array(frame, float).reshape(-1, 6)
        track_filter.add(
            index / rate, Detections(rows[:, :4], rows[:, 4], rows[:, 5].astype(int)), continuous
        )
    return track_filter.finish()


def counts(tracked, frames):
    return np.bincount(tracked.samples[tracked.counted], minlength=frames).tolist()


def test_a_fish_that_never_overlaps_itself_keeps_its_track():
    assert set(follow([[fish(50 * step)] for step in range(20)]).tracks) == {1}


def test_crossing_fish_keep_their_tracks():
    tracked = follow([[fish(15 * step), fish(290 - 15 * step, 106)] for step in range(20)])
    assert tracked.tracks.reshape(-1, 2).tolist() == [[1, 2]] * 20


def test_a_resting_fish_counts_throughout():
    tracked = follow([[fish(100, score=0.5)]] * 600)
    assert counts(tracked, 600) == [1] * 600
    assert set(tracked.tracks) == {1}


def test_a_weak_frame_does_not_drop_a_fish():
    assert (
        counts(follow([[fish(100, score=0.25 if step == 5 else 0.75)] for step in range(10)]), 10) == [1] * 10
    )


def test_a_hidden_fish_returns_to_its_track():
    assert set(follow([[] if 5 <= step < 10 else [fish(5 * step)] for step in range(15)]).tracks) == {1}


def test_flicker_is_not_counted_but_a_clear_dart_is():
    assert counts(follow([[], [], [], [fish(9, score=0.6)], [], [], []]), 7) == [0] * 7
    assert max(counts(follow([[], [], [], [fish(9, score=0.85)], [], [], []]), 7)) == 1


def test_chance_boxes_set_no_max_n_in_long_footage_but_a_fish_that_passes_once_does():
    rng, frames = np.random.default_rng(0), [[] for _ in range(1500)]
    for start in rng.integers(1490, size=60):
        x = rng.uniform(0, 9000)
        for frame in frames[start : start + rng.integers(1, 5)]:
            frame.append(fish(x, score=rng.uniform(0.4, 0.55)))
    for step, frame in enumerate(frames[700:705]):
        frame.append(fish(20 * step, y=500, score=0.55))
    assert counts(follow(frames), 1500) == [0] * 700 + [1] * 5 + [0] * 795


@pytest.mark.parametrize("sampling", [{"rate": 1}, {"continuous": False}])
def test_one_sighting_counts_where_there_could_be_no_other(sampling):
    assert counts(follow([[], [fish(9, score=0.45)], [], []], **sampling), 4) == [0, 1, 0, 0]


def test_a_box_on_half_a_fish_is_a_duplicate_but_a_small_fish_in_front_is_not():
    assert counts(follow([[fish(100), fish(110, score=0.6, length=20)]] * 3), 3) == [1] * 3
    assert counts(follow([[fish(100, length=200), fish(110, score=0.6, length=20)]] * 3), 3) == [2] * 3


def test_a_duplicate_box_starts_no_track_that_could_take_over_the_fish():
    frames = [[fish(100)], *[[fish(100), fish(110, score=0.5, length=24)]] * 3, [fish(110, length=24)]]
    tracked = follow(frames)
    assert set(tracked.tracks[tracked.counted]) == {1}


def test_a_track_has_one_class():
    assert set(follow([[fish(100, label=label)] for label in (2, 2, 1, 2, 0)]).detections.classes) == {2}


@pytest.mark.parametrize("seed", range(5))
def test_no_track_has_two_boxes_in_a_frame(seed):
    rng = np.random.default_rng(seed)
    frames = [
        [fish(*rng.uniform(0, 200, 2), rng.random()) for _ in range(rng.integers(12))] for _ in range(40)
    ]
    tracked = follow(frames)
    assert len(set(zip(tracked.samples, tracked.tracks, strict=True))) == sum(map(len, frames))
    assert (tracked.detections.scores[tracked.counted] >= 0.4).all()
