"""Which files each row of a sheet takes in."""

import pytest
from support import ffmpeg, squares_clip
from test_identity import sheet

import shoalwatch
from shoalwatch import UsageError

WINDOWS = "deployment,file,start_s,duration_s"


def planned(card, *rows, **header):
    """Each deployment's files. One that was not found is None."""
    plan = shoalwatch.plan(card, deployments=sheet(card.parent, *rows, **header))
    return {
        each.name: [file.name if file.found else None for file in each.files] for each in plan.deployments
    }


def touch(card, *names):
    for name in names:
        (card / name).parent.mkdir(parents=True, exist_ok=True)
        (card / name).write_text(name)


def test_a_chapter_goes_with_the_named_one_before_it(card):
    touch(card, *(chapters := [f"GX0{number}0007.MP4" for number in range(1, 6)]))
    assert planned(card, "S01,GX020007.MP4", "S02,GX040007.MP4") == {"S01": chapters[:3], "S02": chapters[3:]}


def test_a_window_beside_a_later_chapter_is_asked_about(card):
    touch(card, "GX010007.MP4", "GX020007.MP4")
    with pytest.raises(UsageError, match=r"from the start of GX020007.MP4, or of GX010007.MP4"):
        planned(card, "S01,GX020007.MP4,150,3600", header=WINDOWS)


def test_a_row_never_takes_the_namesake_on_another_rows_card(card):
    touch(card, "card2/DCIM/a.mp4", "card2/DCIM/b.mp4")
    assert planned(card, r"S01,D:\card1\DCIM\a.mp4", r"S02,D:\card2\DCIM\b.mp4") == {
        "S01": [None],
        "S02": ["card2/DCIM/b.mp4"],
        "card2/DCIM/a": ["card2/DCIM/a.mp4"],
    }


def test_a_row_never_takes_the_namesake_in_another_rows_folder(card):
    touch(card, "S02/a.mp4")
    assert planned(card, "S01,a.mp4", "S02,a.mp4") == {"S01": [None], "S02": ["S02/a.mp4"]}
    two_drops = planned(card, "S01,a.mp4,0,300", "S02,a.mp4,300,300", header=WINDOWS)
    assert two_drops == {"S01": ["S02/a.mp4"], "S02": ["S02/a.mp4"]}


@pytest.mark.parametrize(
    ("first", "second", "counted"),
    [
        ("Cam1/a.mp4", "Cam2/a.mp4", 1),
        ("camera_A_0001.mp4", "camera_B_0001.mp4", 1),
        ("gauche/a.mp4", "droite/a.mp4", 1),
        ("port/a.mp4", "starboard/a.mp4", 1),
        ("cam1.mp4", "cam2.mp4", 2),
        ("CAM0001_a.mp4", "CAM0002_a.mp4", 2),
        ("card1/a.mp4", "card2/a.mp4", 2),
    ],
)
def test_cameras_are_told_apart_by_their_names(card, first, second, counted):
    touch(card / "S01", first, second)
    assert planned(card, "S01,S01") == {"S01": [f"S01/{first}", f"S01/{second}"][:counted]}


@pytest.mark.parametrize(("second_at", "counted"), [("08:00:01", 1), ("08:00:04", 2)])
def test_folders_that_were_filmed_at_once_are_two_cameras(card, tmp_path, second_at, counted):
    for name, time in ("A", "08:00:00"), ("B", second_at):
        (card / "S01" / name).mkdir(parents=True)
        clip, stamp = squares_clip(tmp_path / f"{name}.mp4", [1] * 4), f"creation_time=2025-06-01T{time}Z"
        ffmpeg("-i", clip, "-c", "copy", "-metadata", stamp, card / "S01" / name / "a.mp4")
    both = ["S01/A/a.mp4", "S01/B/a.mp4"]
    assert planned(card, "S01,S01") == {"S01": both[:counted]}
    assert planned(card, "S01,A/a.mp4;B/a.mp4") == {"S01": both}


def test_a_file_may_end_one_drop_and_begin_the_next_but_not_be_in_both_windows(card):
    squares_clip(card / "a.mp4", [1] * 2), squares_clip(card / "b.mp4", [1] * 2)
    assert len(planned(card, "S01,a;b,0,3", "S02,b,1,1", header=WINDOWS)) == 2
    with pytest.raises(UsageError, match=r"would both count b.mp4"):
        planned(card, "S01,a;b,0,4", "S02,b,1,1", header=WINDOWS)


@pytest.mark.parametrize(
    ("title", "cell", "asked"),
    [
        ("Start", "1430", True),
        ("Start time", "14.30", True),
        ("Start", "1200", False),
        ("Start (s)", "1430", False),
        ("In point", "2:30", True),
        ("Skip first (s)", "30", True),
        ("Period", "2:30-62:30", True),
        ("Period", "09:30-10:30", False),
        ("Sunrise", "04:30", False),
    ],
)
def test_what_may_be_a_window_or_a_time_of_day_is_asked_about(card, title, cell, asked):
    touch(card, "a.mp4")
    drops = sheet(card.parent, f"S01,a.mp4,{cell}", header=f"deployment,file,{title}")
    assert bool(shoalwatch.plan(card, deployments=drops).questions) == asked
