"""Time in which no fish could be seen is a gap, and the status follows from what was observed."""

import numpy as np
import pytest
from PIL import Image
from reviewer import Reviewer
from support import Hook, ffmpeg, squares, squares_clip, table, tables

import shoalwatch
from shoalwatch.analysis.sources import video
from shoalwatch.core.actions import SetWindow
from shoalwatch.core.coverage import Coverage
from shoalwatch.video.writer import write_video

pytestmark = pytest.mark.usefixtures("finder")
BLACK, WHITE = (np.full((180, 320, 3), level, np.uint8) for level in (0, 255))


def clip(path, seconds, hidden=(), picture=BLACK):
    """Two squares, but for the `hidden` stretches. With no `picture`, those repeat the frame before them."""

    def frame(number):
        for start_s, end_s in hidden:
            if 10 * start_s <= number < 10 * end_s:
                return squares(2, int(10 * start_s) - 2) if picture is None else picture
        return squares(2, number)

    write_video(path, ((number / 10, frame(number)) for number in range(10 * seconds)), 10)
    return path


def gaps(results):
    return [(each.cause, each.start_s, each.end_s) for each in results.problems]


@pytest.mark.parametrize(("picture", "cause"), [(BLACK, "dark"), (WHITE, "burnt out"), (None, "frozen")])
def test_a_stretch_that_shows_nothing_is_a_gap_and_not_zero_fish(card, out, picture, cause):
    results = shoalwatch.analyse(clip(card / "a.mp4", 10, [(3, 7)], picture), out)
    (row,) = results.summary
    assert gaps(results) == [(f"the picture is {cause}", 3, 7)]
    assert (row.status, row.analysed_s, row.observed_share) == ("partial", pytest.approx(6), 0.6)
    assert (row.max_n, row.mean_count, row.tracks, results.incomplete) == (2, 2, 4, ["a"])


@pytest.mark.parametrize("options", [{}, {"skim": True}, {"rate": "all"}, {"start": 1, "duration": 60}])
def test_black_footage_is_unreadable(card, out, finder, options):
    results = shoalwatch.analyse(clip(card / "a.mp4", 4, [(0, 4)]), out, **options)
    assert [(row.status, row.max_n) for row in results.summary] == [("unreadable", None)]
    assert gaps(results) == [("the picture is dark", options.get("start", 0), 4)]
    assert not finder.calls


def test_a_gap_is_listed_under_its_files_present_name(card, out):
    shoalwatch.analyse(clip(card / "a.mp4", 2, [(1, 2)]), out)
    (card / "a.mp4").rename(card / "b.mp4")
    assert [(each.deployment, each.file) for each in shoalwatch.analyse(card, out).problems] == [
        ("b", "b.mp4")
    ]


def test_a_blink_costs_its_time_but_neither_the_tracks_nor_the_status(card, out):
    results = shoalwatch.analyse(clip(card / "a.mp4", 10, [(5, 5.4)]), out)
    assert [(row.status, row.tracks, row.observed_share) for row in results.summary] == [
        ("complete", 2, 0.96)
    ]


def test_a_short_repeat_is_no_gap(card, out):
    results = shoalwatch.analyse(clip(card / "a.mp4", 6, [(2, 3.5)], None), out)
    assert (gaps(results), len(table(out / "detections.csv"))) == ([], 60)


def test_seconds_of_footage_are_no_sample_of_an_hours_soak(card, out):
    results = shoalwatch.analyse(squares_clip(card / "a.mp4", [1] * 7), out, duration="60m")
    assert ([row.status for row in results.summary], results.incomplete) == (["partial"], ["a"])


def test_gaps_at_the_ends_are_blank_seconds_of_activity_and_mark_the_passage(card, out):
    shoalwatch.analyse(clip(card / "a.mp4", 6, [(0, 2), (4, 6)]), out, line="0.5,0,0.5,1")
    assert [row["fish"] for row in table(out / "activity.csv")] == ["", "", "2.0", "2.0", "", ""]
    assert {(row["status"], row["observed_share"]) for row in table(out / "passage.csv")} == {
        ("partial", "0.333")
    }


@pytest.mark.parametrize(
    ("options", "cause", "seconds"),
    [
        ({"line": "960,0,960,1080"}, "outside", 1),
        ({"line": "0.5,0,0.5,1", "time_lapse": 30}, "30 s apart", 10),
    ],
)
def test_passage_that_could_not_be_seen_is_blank(card, out, options, cause, seconds):
    (problem,) = shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out, **options).problems
    assert cause in problem.cause
    assert [row["count"] for row in table(out / "passage.csv")] == ["", ""]
    assert len(table(out / "activity.csv")) == seconds


def test_a_soak_that_is_set_in_the_review_is_not_cut_to_the_footage(card, out):
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [1] * 3), out)
    (person := Reviewer(out)).do(SetWindow(value=(1, 21)))
    assert [(row.status, row.observed_share) for row in person.publish().summary] == [("partial", 0.1)]


def test_a_dark_still_is_not_zero_fish(card, out, tmp_path):
    for name, image in ("a", squares(2)), ("b", BLACK):
        Image.fromarray(image).save(card / f"{name}.png")
    assert [row.max_n for row in shoalwatch.analyse(card, out).summary] == [2, None]
    (tmp_path / "sheet.csv").write_text("deployment,files\nlapse,*.png\n")
    (row,) = shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv").summary
    assert (row.status, row.mean_count, row.observed_share) == ("partial", 2, 0.5)


@pytest.mark.parametrize("picture", [BLACK, None])
@pytest.mark.parametrize("share", [0.3, 0.55, 0.8])
def test_a_run_can_be_stopped_in_a_gap_and_resumes_to_the_same_tables(card, out, monkeypatch, picture, share):
    monkeypatch.setattr(video, "SEGMENT_S", 2), monkeypatch.setattr(video, "SEGMENT_FRAMES", 3)
    clip(card / "a.mp4", 20, [(1.8, 3), (6, 13), (15, 15.4)], picture)
    shoalwatch.analyse(card, out / "whole")
    with pytest.raises(KeyboardInterrupt):
        shoalwatch.analyse(card, out / "resumed", listener=Hook(share))
    shoalwatch.analyse(card, out / "resumed")
    assert tables(out / "resumed") == tables(out / "whole")


def test_a_time_lapse_takes_its_interval_from_the_option_or_the_sheet(card, out, tmp_path):
    squares_clip(card / "a.mp4", [0, 0, 3, 1])
    (tmp_path / "sheet.csv").write_text("deployment,file,interval_s\nS01,a.mp4,30\n")
    for options, step_s in ({"time_lapse": "2s"}, 2), ({"deployments": tmp_path / "sheet.csv"}, 30):
        results = shoalwatch.analyse(card, out, render=True, **options)
        assert [(row.max_n, row.max_n_time_s, row.analysed_s) for row in results.summary] == [
            (3, 20 * step_s, 40 * step_s)
        ]
        assert not results.problems


def test_joined_recordings_share_a_clock_but_no_tracks(card, out, tmp_path):
    for name, count in ("a", 2), ("b", 3):
        ffmpeg(
            "-i", squares_clip(tmp_path / f"{name}.mp4", [count] * 3), "-c", "copy", tmp_path / f"{name}.ts"
        )
    (card / "both.ts").write_bytes((tmp_path / "a.ts").read_bytes() + (tmp_path / "b.ts").read_bytes())
    (row,) = shoalwatch.analyse(card, out).summary
    assert (row.status, row.max_n_time_s, row.analysed_s, row.tracks) == ("complete", 3, pytest.approx(6), 5)


def test_a_frame_at_the_detectors_limit_is_marked_as_crowded(card, out, finder):
    finder.max_boxes = 3
    squares_clip(card / "few.mp4", [2]), squares_clip(card / "many.mp4", [1, 3])
    assert [row.crowded for row in shoalwatch.analyse(card, out).summary] == [False, True]


@pytest.mark.parametrize("seed", range(20))
def test_overlapping_gaps_are_lost_once(seed):
    rng, coverage, lost = np.random.default_rng(seed), Coverage("a", 10, 90), np.zeros(100, bool)
    lost_s = 0
    for start in np.sort(rng.integers(0, 90, 8)).tolist():
        end = start + int(rng.integers(1, 11))
        lost_s += coverage.add_gap("a.mp4", "dark", start, end)
        coverage.add_note("a.mp4", "a note between gaps")
        lost[start:end] = True
    assert (
        lost_s
        == lost[10:90].sum()
        == sum(each.end_s - each.start_s for each in coverage.problems if each.end_s)
    )
