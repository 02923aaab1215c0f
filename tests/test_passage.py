"""Fish that cross a line, from one track to a season's tables."""

from collections import Counter

import numpy as np
import pytest
from support import squares, table

import shoalwatch
from shoalwatch import InputError, UsageError
from shoalwatch.core.actions import SetLine
from shoalwatch.core.listener import SILENT
from shoalwatch.measures.crossings import passes
from shoalwatch.measures.line import CountingLine, parse_line
from shoalwatch.report import incremental
from shoalwatch.report.publishing import publish
from shoalwatch.results.checks import check_action
from shoalwatch.results.crossing_review import crossing_actions
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import open_record
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.writer import write_video

MIDDLE = "0.5,0,0.5,1"


@pytest.fixture(autouse=True)
def no_section_for_each_clip(monkeypatch):
    """As in a season's report, which is also much quicker to write."""
    monkeypatch.setattr(incremental, "MAX_DETAILED", 0)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([0.1, 0.4, 0.9], [1]),
        ([0.9, 0.5, 0.1], [-1]),
        ([0.1, 0.51, 0.49, 0.52, 0.48, 0.9], [1]),
        ([0.1, 0.8, 0.2], []),
        ([0.49, 0.52, 0.48, 0.51], []),
        ([0.7], []),
    ],
    ids=["right", "left", "lingers and passes", "turns back", "only lingers", "seen once"],
)
def test_a_track_counts_once_at_most(path, expected):
    points, tracks = np.c_[path, np.full(len(path), 0.5)], np.ones(len(path), int)
    assert passes(tracks, points, np.array([[0.5, 1], [0.5, 0]])).ways.tolist() == expected
    assert not len(passes(tracks, points, np.array([[0.5, 0.3], [0.5, 0]])).ways)  # it goes round the end


def moving_squares(path, steps=range(28), seed=0):
    """At 5 steps a second: one crosses the middle rightwards at 2.8 s, and two leftwards at 2.7 and 3 s.

    In the whole clip, a fourth crosses and turns back.
    """

    def picture(step):
        image = squares(0, step, seed)
        turning = [(140, 200 - abs(12 * step - 170))] * (len(steps) == 28)
        for top, left in (4, 18 + 9 * step), (48, 279 - 9 * step), (92, 252 - 8 * step), *turning:
            image[top : top + 24, left : left + 32] = 255
        return image

    write_video(path, (((step - steps[0]) / 5, picture(step)) for step in steps), 5)
    return path


def rows(path, *columns):
    return [tuple(row[column] for column in columns) for row in table(path)]


@pytest.mark.parametrize("typed", ["160,0,160,180", "(0.5; 1; 0.5; 0)", [160, 180, 160, 0]])
def test_a_line_is_the_same_in_pixels_or_shares_and_from_either_end(typed):
    line = CountingLine(list(parse_line(typed)), upstream="left")
    assert line.pixels((320, 180)).tolist() == [[160, 180], [160, 0]]
    assert line.names((320, 180)) == {1: "downstream", -1: "upstream"}


def test_passage_is_added_to_results_and_kept(finder, card, out):
    line = [165, 180, 150, 0]
    shoalwatch.analyse(moving_squares(card / "pass.mp4"), out)
    (card / "broken.mp4").touch()
    calls = finder.calls
    shoalwatch.analyse(card, out, line=line)
    report = shoalwatch.analyse(card, out).report.read_text()
    assert rows(out / "passage.csv", "deployment", "taxon", "direction", "count") == [
        ("pass", "fish", "left", "2"),
        ("pass", "fish", "right", "1"),
        ("broken", "fish", "left", ""),
        ("broken", "fish", "right", ""),
    ]
    assert Counter(rows(out / "crossings.csv", "date_time", "direction")) == {
        ("", "left"): 2,
        ("", "right"): 1,
    }
    assert finder.calls == calls
    assert "Going left" in report
    assert "no clock time" in report
    with pytest.raises(UsageError, match="two different points"):
        shoalwatch.analyse(card, out, line="1,2,3")
    with pytest.raises(UsageError, match="runs along the line"):
        shoalwatch.analyse(card, out, line=line, upstream="up")


def test_hours_and_days_over_a_change_of_the_clocks(finder, card, out):
    moving_squares(card / "25-10-2025_23-59-57.mp4", range(12, 28))
    moving_squares(card / "26-10-2025_03-59-58.mp4", seed=1)
    report = shoalwatch.analyse(card, out, line=MIDDLE, upstream="left", timezone="Europe/Oslo").report
    assert [*table(out / "crossings.csv")[0]] == [
        "deployment", "track", "time_s", "date_time", "direction", "taxon"
    ]  # fmt: skip
    assert [(time[:21], way) for time, way in rows(out / "crossings.csv", "date_time", "direction")[3:]] == [
        ("2025-10-26T04:00:00.7", "upstream"),
        ("2025-10-26T04:00:00.8", "downstream"),
        ("2025-10-26T04:00:01.0", "upstream"),
    ]
    assert rows(out / "passage_hourly.csv", "date_time", "count", "observed_s", "net")[::2] == [
        ("2025-10-25T23:00:00+02:00", "2", "3.0", "1"),
        ("2025-10-26T00:00:00+02:00", "0", "0.2", "0"),
        ("2025-10-26T01:00:00+02:00", "", "0.0", ""),
        ("2025-10-26T02:00:00+02:00", "", "0.0", ""),
        ("2025-10-26T02:00:00+01:00", "", "0.0", ""),
        ("2025-10-26T03:00:00+01:00", "0", "2.0", "0"),
        ("2025-10-26T04:00:00+01:00", "2", "3.6", "1"),
    ]
    assert [[*row.values()] for row in table(out / "passage_daily.csv")] == [
        ["2025-10-25", "fish", "upstream", "2", "3.0", "1"],
        ["2025-10-25", "fish", "downstream", "1", "3.0", ""],
        ["2025-10-26", "fish", "upstream", "2", "5.8", "1"],
        ["2025-10-26", "fish", "downstream", "1", "5.8", ""],
    ]
    assert 'class="deployment"' not in report.read_text()


def test_an_ambiguous_date_stops_a_count_of_passage_before_it_starts(finder, card, out):
    moving_squares(card / "03-04-2025_10-00-00.mp4", range(3))
    with pytest.raises(InputError, match="--date-order dmy"):
        shoalwatch.analyse(card, out, line=MIDDLE)
    assert not finder.calls


@pytest.mark.parametrize(
    ("cameras", "fish", "observed_s"), [(("cam1", "cam1"), 3, 5.6), (("cam1", "cam2"), 6, 8.6)]
)
def test_overlapping_clips_count_once_unless_two_cameras_filmed_them(
    finder, card, out, cameras, fish, observed_s
):
    moving_squares(card / f"{cameras[0]}_20250614_090000.mp4", range(20))
    moving_squares(card / f"{cameras[1]}_20250614_090001.mp4", range(5, 28))
    shoalwatch.analyse(card, out, line=MIDDLE)
    hourly = table(out / "passage_hourly.csv")
    assert len(table(out / "crossings.csv")) == sum(int(row["count"]) for row in hourly) == fish
    assert sum(float(row["observed_s"]) for row in hourly[::2]) == pytest.approx(observed_s)
    assert {row.get("camera") for row in hourly} == ({None} if fish == 3 else {*cameras})


@pytest.mark.parametrize(("second", "fish"), [("03", 3), ("07", 2)])
def test_a_fish_that_crosses_between_two_clips_counts_if_they_follow_on(finder, card, out, second, fish):
    moving_squares(card / "20250614_090000.mp4", range(1, 16))
    moving_squares(card / f"20250614_0900{second}.mp4", range(16, 28))
    assert len(shoalwatch.analyse(card, out, line=[156, 0, 156, 180]).passage.crossings) == fish


def judge(out, tracked_side, verdict, taxon=""):
    with open_record(out) as record:
        timed = next(
            each
            for each in publish(record, out, SILENT).passage.crossings
            if each.crossing.tracked_side == tracked_side
        )
        corrections = open_corrections(record, timed.deployment)
        actions = crossing_actions(corrections, timed.crossing, verdict, taxon)
        for action in actions:
            check_action(corrections, action)
        record.reviews.add({timed.deployment: actions})
        publish(record, out, SILENT)


def test_what_a_person_says_of_a_crossing_outlasts_new_tracks_and_a_new_upstream(finder, card, out):
    moving_squares(card / "20250614_090000.mp4", range(20))
    moving_squares(card / "20250614_090001.mp4", range(5, 28))
    shoalwatch.analyse(card, out, line=MIDDLE, upstream="left")
    judge(out, "right", "reverse")
    judge(out, "right", "accept", "Salmo salar")
    judge(out, "left", "reject")
    columns = "direction", "taxon", "confirmed"
    assert Counter(rows(out / "crossings.csv", *columns)) == {
        ("upstream", "Salmo salar", "true"): 1,
        ("upstream", "fish", "false"): 1,
    }
    calls = finder.calls
    report = shoalwatch.analyse(card, out, upstream="right", min_score=0.6, overwrite=True).report
    assert finder.calls > calls
    assert rows(out / "passage_daily.csv", "taxon", "count", "net") == [
        ("Salmo salar", "0", "-1"),
        ("Salmo salar", "1", ""),
        ("fish", "0", "-1"),
        ("fish", "1", ""),
    ]
    assert "checked 2 of the 3 automatic crossings, and reversed 1 and rejected 1" in report.read_text()


def test_a_cameras_line_serves_its_later_clips_and_the_doubtful_come_first(finder, card, out):
    moving_squares(card / "cam1_20250614_090000.mp4", range(8, 22))
    shoalwatch.analyse(card, out)
    with open_record(out) as record:
        line = SetLine(value=[160, 0, 160, 180], upstream="right", whole_camera=True)
        record.reviews.add({"cam1_20250614_090000": [line]})
    moving_squares(card / "cam1_20250614_100000.mp4", range(12, 16))
    moving_squares(card / "cam2_20250614_100000.mp4", range(10, 20))
    results = shoalwatch.analyse(card, out)
    queue = sorted(results.passage.crossings, key=lambda each: -each.crossing.doubt)
    assert [each.date_time.hour for each in queue] == [10] * (len(queue) - 3) + [9] * 3
    assert {each.camera for each in queue} == {"cam1"}
    assert "it was seen in few frames" in queue[0].crossing.reasons


def test_a_sheet_gives_each_row_its_time_line_and_upstream(finder, card, out, tmp_path):
    moving_squares(card / "a.mp4", range(8, 22))
    moving_squares(card / "b.mp4", range(8, 22), seed=1)
    (tmp_path / "sheet.csv").write_text(
        "File;Site;Date;Time;Line;Upstream\n"
        "a.mp4;weir;14.06.2025;09:30;0.5,0,0.5,1;Left\n"
        "b.mp4;dam;14.06.2025;09:30;160 0 160 180;right\n"
    )
    shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv")
    assert rows(out / "passage_hourly.csv", "camera", "date_time", "net")[::2] == [
        ("dam", "2025-06-14T09:00:00", "-1"),
        ("weir", "2025-06-14T09:00:00", "1"),
    ]


def test_a_rendered_video_has_the_line_and_the_tally(finder, card, out):
    shoalwatch.analyse(moving_squares(card / "a.mp4"), out, render=True)
    shoalwatch.analyse(card, out, line=MIDDLE, render=True)
    with VideoReader(out / "annotated" / "a.mp4") as video:
        frames = [each.image.astype(int) for each in video.frames(lambda size: size, FrameSampler(None))]
    red, green, blue = frames[0][80, 159:162].max(0)
    assert min(red, green) > blue + 40
    tallies = [frame[:3, :100].mean((0, 1)) for frame in frames]
    assert [step for step, (red, green, _) in enumerate(tallies) if green > red + 40] == [14, 15, 16, 17]
