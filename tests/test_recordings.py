"""Numbered files become recordings and stereo pairs with no sheet."""

import csv
import os
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import pytest
from support import DATA, needs_data, squares, squares_clip
from test_identity import sheet

import shoalwatch
from shoalwatch.results.record import open_record
from shoalwatch.simulation.stereo_scene import simulated_rig
from shoalwatch.stereo.rig_file import save_rig

NOON = datetime(2025, 6, 1, 12, tzinfo=UTC)


def piece(path, length_s, at_s=None, scene=None, first_pts_s=0, frames=2):
    """A video of any length, in a few frames. It is stamped `at_s` after noon."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = squares(0, seed=scene or 0)[::5, ::5].copy()
    image[:18] = 60 * (scene or 0)
    with av.open(str(path), "w") as file:
        file.metadata["title"] = str(path)
        if at_s is not None:
            file.metadata["creation_time"] = (NOON + timedelta(seconds=int(at_s))).isoformat()
        stream = file.add_stream("h264", 25, {"preset": "ultrafast"}, width=64, height=36)
        for pts in np.linspace(0, round(25 * length_s) - 1, frames).round().astype(int).tolist():
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = pts + 25 * first_pts_s, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def planned(card, **options):
    return {
        each.name: [[Path(file.path).name for file in files] for files in (each.files, each.right_files)]
        for each in shoalwatch.plan(card, **options).deployments
    }


def sizes(card):
    return [len(left) for left, _ in planned(card).values()]


@pytest.mark.parametrize(
    "name",
    ["MAH0035{}.MP4", "C000{}.MP4", "DJI_000{}.MP4", "DJI_2025060112{0}000_000{0}_D.MP4", "reef {}.mov"],
)
@pytest.mark.parametrize("stamps_s", [(0, 600, 1201, 4000), (600, 1200, 1300, 4600)], ids=["start", "end"])
def test_pieces_join_where_their_times_follow_on(card, name, stamps_s):
    for number, (length_s, at_s) in enumerate(zip([600, 600, 100, 600], stamps_s, strict=True), 1):
        piece(card / name.format(number), length_s, at_s)
    assert sizes(card) == [3, 1]


def test_a_restarted_camera_and_a_name_that_is_a_time_join_nothing(card):
    for name, at_s in ("C0001", 0), ("C0002", 610), ("2025-06-01_12-30", 1800), ("2025-06-01_12-31", 1860):
        piece(card / f"{name}.mp4", 600 if "C" in name else 60, at_s)
    assert sizes(card) == [1] * 4


def test_avchd_pieces_join_where_their_clock_runs_on(card):
    for number, first_pts_s in enumerate([1, 5, 1]):
        piece(card / f"0000{number}.MTS", 4, scene=number, first_pts_s=first_pts_s, frames=100)
    assert sizes(card) == [2, 1]


@pytest.mark.parametrize(
    ("name", "lengths_s", "scenes", "expected"),
    [
        ("MAH0000{}.MP4", [4, 4, 2, 4], [0, 0, 0, 0], [3, 1]),
        ("MAH0000{}.MP4", [4, 4, 4], [0, 0, 2], [2, 1]),
        ("IMG_000{}.MP4", [4, 4], [0, 0], [1, 1]),
    ],
)
def test_with_no_times_a_piece_must_be_full_and_its_picture_run_on(card, name, lengths_s, scenes, expected):
    for number, (length_s, scene) in enumerate(zip(lengths_s, scenes, strict=True), 1):
        piece(card / name.format(number), length_s, scene=scene, frames=10)
    assert sizes(card) == expected


def test_a_file_of_four_gigabytes_takes_the_next_even_if_that_is_broken(card):
    os.truncate(piece(card / "clip1.mp4", 1350), 4_230_000_000)
    (card / "clip2.mp4").write_bytes(b"the battery went flat")
    piece(card / "clip3.mp4", 1350)
    assert sizes(card) == [2, 1]


def test_a_piece_that_was_not_copied_keeps_its_place(card):
    piece(card / "MAH00001.MP4", 600, 0), piece(card / "MAH00003.MP4", 100, 1200)
    (drop,) = shoalwatch.plan(card).deployments
    assert drop.warnings == ["MAH00002.MP4 was not found"]


@pytest.mark.parametrize(
    ("left", "right", "name"),
    [
        ("10/Left_MAH00354.MP4", "10/Right_MAH00343.MP4", "10"),
        ("L031_14_MAH01389.MP4", "R032_14_MAH00375.MP4", "14"),
        ("S01/Left/DCIM/100GOPRO/GX010007.MP4", "S01/Right/DCIM/101GOPRO/GX010442.MP4", "S01"),
        ("left cam/S01/C0004.MP4", "right cam/S01/C0009.MP4", "S01"),
        ("R1_L.mp4", "R1_R.mp4", "R1"),
        ("Left_001.MP4", "Right_001.MP4", "card"),
        ("L01.mp4", "R01.mp4", None),
        ("Left bank/a.mp4", "Right bank/a.mp4", None),
        ("S01_left.mp4", "S02_right.mp4", None),
    ],
)
def test_left_and_right_are_paired_and_named_after_their_drop(card, left, right, name):
    files = [[piece(card / each, 60).name] for each in (left, right)]
    assert planned(card) == {name: files} if name else sizes(card) == [1, 1]


@pytest.mark.parametrize(("right_at_s", "partners"), [([3620, 7190], "12"), ([3590], ".1")])
def test_whole_cards_are_paired_in_order_or_else_by_time(card, right_at_s, partners):
    """In the first, the right camera's clock is an hour fast. In the second, it missed a drop."""
    for side, times_s in ("Left", [0, 3600]), ("Right", right_at_s):
        for number, at_s in enumerate(times_s, 1):
            piece(card / side / f"C000{number}.MP4", 1800, at_s)
    assert "".join(right[0][4] if right else "." for _, right in planned(card).values()) == partners


def test_a_row_that_names_one_piece_gets_the_rest_and_the_right_camera(card, tmp_path):
    for side in "Left", "Right":
        piece(card / f"{side}_C0001.MP4", 600, 0), piece(card / f"{side}_C0002.MP4", 60, 600)
    assert planned(card, deployments=sheet(tmp_path, "S01,Left_C0001")) == {
        "S01": [["Left_C0001.MP4", "Left_C0002.MP4"], ["Right_C0001.MP4", "Right_C0002.MP4"]]
    }


def survey_recordings():
    """By drop and camera, the names and lengths in a real survey's movie sequences.

    A recording ends with its first short piece. A few sequences go on with other recordings.
    """
    with next((DATA / "stereo").glob("*_MovieSeq.txt")).open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for key, own in groupby(rows, lambda row: (row["OpCode"], row["Camera"])):
        pieces = [(row["Filename"], int(row["Frames"]) / float(row["Rate"])) for row in own]
        yield key, pieces[: next((row + 1 for row, each in enumerate(pieces) if each[1] < 1352), len(pieces))]


@needs_data
def test_a_real_surveys_names_all_group_rightly(card):
    expected = defaultdict(list)
    for (drop, camera), pieces in survey_recordings():
        at_s = 20 * int(camera)
        for name, length_s in pieces:
            piece(card / drop / name, length_s, at_s)
            at_s += length_s
        expected[drop].append([name for name, _ in pieces])
    assert len(expected) == 32
    assert planned(card) == expected


def test_a_rig_comes_from_the_sheet_or_the_option_and_is_remembered(finder, card, out, tmp_path):
    for drop, side in ("S01", "L"), ("S01", "R"), ("S02", "L"), ("S02", "R"):
        squares_clip(card / f"{drop}_{side}.mp4", [0])
    save_rig(simulated_rig((320, 180)), tmp_path / "rigs" / "S01.json")
    first, second = shoalwatch.plan(card, calibration=tmp_path / "rigs").deployments
    assert first.calibration and "holds no rig for it" in second.warnings[0]
    with pytest.raises(shoalwatch.UsageError, match="no right camera"):
        shoalwatch.plan(card / "S01_L.mp4", calibration=tmp_path / "rigs")
    header = "deployment,file,Calibration"
    with pytest.raises(shoalwatch.InputError, match=r"lost.json as the calibration of S02"):
        shoalwatch.plan(card, deployments=sheet(tmp_path, "S02,,lost.json", header=header))
    shoalwatch.analyse(card, out, deployments=sheet(tmp_path, r"S02,S02_L,rigs\S01.json", header=header))
    assert finder.calls == 10
    assert not shoalwatch.analyse(card, out).problems
    with open_record(out) as record:
        assert {name: bool(record.deployment(name).rig) for name in record.paired()} == {"S01": 0, "S02": 1}
