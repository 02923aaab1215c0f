"""The cascade and --skim."""

import numpy as np
import pytest
from reviewer import Reviewer
from support import SquareFinder, ffmpeg, square, squares, squares_clip, table, tables

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.analysis import models
from shoalwatch.core.actions import SetWindow
from shoalwatch.core.detections import Detections
from shoalwatch.results.record import open_record
from shoalwatch.tracking.propagation import propagate
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.writer import write_video

BRIEF_PEAK = [2] * 101 + [5] * 3 + [2] * 46


def fish(*lefts, score=0.8):
    boxes = np.array([[left, 0, left + 40, 20] for left in lefts], float).reshape(-1, 4)
    return Detections(boxes, np.full(len(boxes), score), np.zeros(len(boxes), int))


def test_a_fish_keeps_the_quick_box_or_else_moves_evenly():
    frames = [fish(0, score=0.9), fish(12, score=0.3), fish(), fish(), fish(40, score=0.5)]
    between = propagate([0, 0.2, 0.4, 0.6, 0.8], frames, 0.4)
    assert [each.boxes[:, 0].tolist() for each in between] == [[12], [20], [pytest.approx(30)]]
    assert [each.scores[0] for each in between] == pytest.approx([0.8, 0.7, 0.6])


def test_a_fish_that_left_is_not_carried_on_and_a_new_one_is_doubted():
    (between,) = propagate([0, 0.2, 0.4], [fish(0), fish(900, score=0.5), fish()], 0.4)
    assert (between.boxes[:, 0].tolist(), between.scores.tolist()) == ([900], [0.4])


class FlawedFinder(SquareFinder):
    """It never sees the first square, and may see one that is not there."""

    name, false_positive = "fast", False

    def detect(self, views, floor):
        found = super().detect(views, floor)
        found = found[found.boxes[:, 0] > square(0)[0]]
        return (
            Detections.joined(
                [found, Detections(np.array([[10.0, 60, 30, 80]]), np.ones(1), np.zeros(1, int))]
            )
            if self.false_positive
            else found
        )


@pytest.fixture
def fast(finder, monkeypatch):
    finder.name, fast = "general", FlawedFinder()
    monkeypatch.setattr(models, "fast_detector", lambda: fast)
    return fast


def at_5_hz(path, counts, coding=""):
    """A 10 fps clip that shows counts[n] squares in its nth fifth of a second."""
    write_video(
        path.parent.parent / "plain.mp4",
        ((i / 10, squares(counts[i // 2], i)) for i in range(2 * len(counts))),
        10,
    )
    ffmpeg("-i", path.parent.parent / "plain.mp4", *coding.split(), path)
    return path


def test_the_cascade_finds_a_brief_peak_in_under_half_the_frames(finder, fast, card, out):
    (row,) = shoalwatch.analyse(at_5_hz(card / "a.mp4", BRIEF_PEAK), out).summary
    assert (row.max_n, row.max_n_time_s, row.mean_count) == (5, 20.2, pytest.approx(2 + 9 / 150))
    assert finder.calls < 75 < fast.calls == 150


def test_an_unchanged_scene_is_detected_once_a_background_and_a_visitor_is_found(finder, fast, card, out):
    rng = np.random.default_rng(0)
    noisy = (squares(2 + (60 <= i < 65)) + rng.integers(8, size=(180, 320, 1)) for i in range(120))
    write_video(
        card / "a.mp4", ((i / 5, each.clip(0, 255).astype(np.uint8)) for i, each in enumerate(noisy)), 5
    )
    (row,) = shoalwatch.analyse(card, out).summary
    assert (row.max_n, row.max_n_time_s, row.status) == (3, 12, "complete")
    assert row.mean_count == pytest.approx(2 + 5 / 120, abs=0.01)
    assert finder.calls + fast.calls < 25


def test_the_fast_detector_alone_never_sets_a_max_n(finder, fast, card, out):
    fast.false_positive = True
    assert shoalwatch.analyse(squares_clip(card / "a.mp4", [2] * 8), out).summary[0].max_n == 2


def test_a_max_n_that_a_review_moves_is_checked_by_the_main_detector(finder, fast, card, out):
    fast.false_positive = True
    shoalwatch.analyse(squares_clip(card / "a.mp4", [3, 3, 2, 2, 2, 2, 2, 2]), out)
    reviewer = Reviewer(out, "a")
    reviewer.do(SetWindow(value=(2.5, 8.0)))
    assert [(row.max_n, row.counted_by) for row in reviewer.publish().summary] == [(3, "fast")]
    assert [(row.max_n, row.counted_by) for row in shoalwatch.analyse(card, out).summary] == [(2, "general")]


@pytest.mark.parametrize(
    ("options", "frames"), [({"thorough": True}, 20), ({"rate": "all"}, 40), ({"rate": 2}, 8)]
)
def test_the_detector_can_see_every_frame(finder, fast, card, out, options, frames):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1] * 4), out, **options)
    assert (finder.calls, fast.calls) == (frames, 0)


@pytest.mark.parametrize(
    ("first", "second"),
    [({}, {"thorough": True}), ({"thorough": True}, {}), ({}, {"skim": True}), ({"skim": True}, {})],
)
def test_modes_are_not_mixed(fast, card, out, first, second):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out, **first)
    with pytest.raises(UsageError, match="--overwrite"):
        shoalwatch.analyse(card, out, **second)


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("a.mp4", "-c:v libx264 -bf 0 -g 10 -sc_threshold 0"),
        ("a.mov", "-c:v libx264 -bf 3 -b_strategy 0 -g 10 -sc_threshold 0"),
        ("a.mkv", "-c:v libx265 -g 10 -x265-params log-level=none:scenecut=0"),
    ],
)
def test_a_skim_finds_the_peak_between_key_frames_and_guesses_nothing(finder, card, out, name, coding):
    counts = [1] * 98 + [3] * 3 + [5] * 3 + [3] * 3 + [1] * 243
    at_5_hz(card / name, counts, coding)
    results = shoalwatch.analyse(card, out, skim=True, line="0.5,0,0.5,1")
    (row,) = results.summary
    assert (row.max_n, row.max_n_time_s, row.max_n_frame, row.status) == (5, 20.2, 202, "skimmed")
    assert row.analysed_s == pytest.approx(70, abs=0.11)
    assert (row.mean_count, row.first_arrival_s, row.tracks) == (None, None, None)
    assert (results.problems, results.incomplete) == ([], [])
    assert finder.calls < 140
    assert {each["count"] for each in table(out / "passage.csv")} == {""}
    assert table(out / "activity.csv") == table(out / "events.csv") == []
    assert "not known from a skim" in results.report.read_text("utf-8")
    with open_record(out) as record, VideoReader(card / name) as video:
        samples = record.load("a").samples
        assert video.stream.frame_times()[samples["frame"]] == pytest.approx(samples["time_s"])


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("a.mp4", "-g 100"),
        ("a.mts", "-g 10"),
        ("a.mp4", "-g 10 -bf 0 -x264-params intra-refresh=1"),
    ],
)
def test_what_cannot_be_skimmed_is_read_in_full(finder, card, out, tmp_path, name, coding):
    at_5_hz(card / name, BRIEF_PEAK, f"-c:v libx264 -sc_threshold 0 {coding}")
    for folder, skim in (out, True), (tmp_path / "full", False):
        assert shoalwatch.analyse(card, folder, skim=skim).summary[0].max_n == 5
    assert tables(out)["detections.csv"] == tables(tmp_path / "full")["detections.csv"]


def test_a_skim_cannot_read_behaviour(card, out):
    with pytest.raises(UsageError, match="--skim"):
        shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out, skim=True, behaviour="any")


@pytest.mark.parametrize(
    ("name", "coding", "skips"),
    [
        ("a.mp4", "libx264 -bf 0 -g 30 -sc_threshold 0", True),
        ("a.mp4", "libx265 -g 15 -x265-params log-level=none:bframes=0", True),
        ("a.mp4", "libx264 -bf 0 -g 30 -x264-params intra-refresh=1", False),
        ("a.mp4", "libx264 -g 30", True),
        ("a.mkv", "libx264 -g 28 -x264-params open-gop=1:bframes=2:b-adapt=0:b-pyramid=none", True),
        ("a.mp4", "libx265 -g 25 -x265-params log-level=none", True),
        ("a.MTS", "libx264 -g 30", True),
        ("a.MTS", "libx264 -g 30 -flags +ildct", False),
        ("a.ts", "mpeg2video -bf 2", True),
    ],
)
@pytest.mark.parametrize(("rate", "start_s"), [(5, 0), (0.3, 2.45)])
def test_skipping_packets_changes_no_sampled_frame(tmp_path, name, coding, skips, rate, start_s):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=96x64:r=30000/1001:d=8", "-c:v", *coding.split(), tmp_path / name)
    runs = []
    for skipping in False, True:
        sampler, asked = FrameSampler(rate, start_s), []

        def wanted(index, time_s, sampler=sampler, asked=asked):
            asked.append(index)
            return sampler(index, time_s)

        with VideoReader(tmp_path / name) as video:
            if skipping:
                video.decode_only(FrameSampler(rate, start_s))
            frames = [
                (each.index, each.time_s, each.image.tobytes())
                for each in video.frames(tuple, wanted, start_s)
            ]
            runs.append((len(asked), frames, video.gaps, video.damage, video.read_to_s))
    assert runs[0][1:] == runs[1][1:]
    assert (runs[1][0] < runs[0][0]) == skips
