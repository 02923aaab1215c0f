import csv
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import DATA, ROOT, cli, needs_data, squares_clip

import shoalwatch
from shoalwatch import InputError, UsageError
from shoalwatch.formats.eventmeasure_tables import EventMeasureExport
from shoalwatch.simulation.board import board_picture, render_board, write_board_stills
from shoalwatch.simulation.stereo_scene import StereoScene, simulated_rig
from shoalwatch.stereo.board import Board
from shoalwatch.stereo.board_fit import BoardFit
from shoalwatch.stereo.board_footage import BoardFootage
from shoalwatch.stereo.recovery import recover_rig
from shoalwatch.video.writer import write_video

BOARD = {"board": "9x6", "square": "80mm"}
REAL_BOARDS = Path(os.environ.get("SHOALWATCH_BOARDS", ROOT / ".boards"))


def worst_error(rig, true):
    """On simulated fish, which swim beyond where the board was held."""
    views = zip(*StereoScene(true, 5).pixels(1), strict=True)
    return max(abs(rig.measure(*view).length_mm / true.measure(*view).length_mm - 1) for view in views)


def write_table(path, header, rows):
    with path.open("w", newline="") as file:
        csv.writer(file, "excel-tab").writerows([header.split(), *rows])


def write_measurements(folder, drops):
    """EventMeasure's tables for so many simulated fish in each drop. Returns the rig."""
    rig, rng, lengths, pixels = simulated_rig((1920, 1080), 650), np.random.default_rng(0), [], []
    for opcode, count in drops.items():
        for pair in range(count):
            middle = np.array([rng.uniform(-0.3, 0.3), rng.uniform(-0.2, 0.2), -1]) * rng.uniform(1500, 4000)
            ends = middle + np.outer((1, -1), rng.normal((100, 0, 0), 30))
            lengths.append([opcode, pair, np.linalg.norm(ends[0] - ends[1]), *middle])
            pixels += [[opcode, pair, end, *row] for end, row in enumerate(np.hstack(rig.project(ends)))]
    lengths[0][2] *= 3  # a slip
    write_table(folder / "C_Lengths.txt", "OpCode ImagePtPair Length MidX MidY MidZ", lengths)
    write_table(folder / "C_ImagePtPair.txt", "OpCode ImagePtPair Index Lx Ly Rx Ry", pixels)
    return rig


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    return write_board_stills(tmp_path_factory.mktemp("board"), pairs=8, size=(512, 288))


@pytest.fixture(scope="module")
def pairs(stills):
    footage = BoardFootage(Board(9, 6, 80), shoalwatch.Listener())
    return footage.pairings(*(sorted(side.iterdir()) for side in stills[:2]))[0]


def test_stills_calibrate_with_a_picture_missing_and_the_board_counted_in_squares(stills, tmp_path):
    left, right, true = stills
    right = shutil.copytree(right, tmp_path / "right", ignore=shutil.ignore_patterns("*02.jpg"))
    made = shoalwatch.calibrate(left, right, tmp_path / "rig.json", board="10 x 7", square="8 cm")
    assert "7 views of a chessboard with 9x6 inner corners" in made.summary
    assert worst_error(shoalwatch.load_rig(tmp_path / "rig.json"), true) < 0.01


def test_a_charuco_board_is_recognised(tmp_path):
    left, right, true = write_board_stills(tmp_path, pairs=6, size=(800, 450), charuco=True)
    (rig,) = shoalwatch.calibrate(left, right, tmp_path / "rig.json", **BOARD).rigs.values()
    assert "ChArUco" in rig.source
    assert worst_error(rig, true) < 0.01


def test_videos_that_were_started_apart_calibrate(tmp_path, monkeypatch):
    monkeypatch.setattr("shoalwatch.stereo.board_footage.VIDEO_MOMENTS", 12)
    true, picture = simulated_rig((448, 252)), board_picture()
    for name, camera, start_s in ("L.mp4", true.left, 0), ("R.mp4", true.right, 0.64):
        frames = ((n / 10, render_board(picture, camera, start_s + n / 10)) for n in range(100))
        write_video(tmp_path / name, frames, 10)
    made = shoalwatch.calibrate(tmp_path / "L.mp4", tmp_path / "R.mp4", tmp_path / "rig.json", **BOARD)
    assert worst_error(*made.rigs.values(), true) < 0.02


@pytest.mark.skipif(not REAL_BOARDS.exists(), reason="see docs/development.md")
def test_real_chessboards_that_were_held_out_measure_within_a_percent(tmp_path):
    options = {"board": "9x6", "square": "25mm"}
    made = shoalwatch.calibrate(
        REAL_BOARDS / "left0*", REAL_BOARDS / "right0*", tmp_path / "r.json", **options
    )
    board, (rig,) = Board.parse(**options), made.rigs.values()
    for number in range(11, 15):
        greys = (Image.open(REAL_BOARDS / f"{side}{number}.jpg").convert("L") for side in ("left", "right"))
        left, right = board.shared(*(board.find(np.array(grey)) for grey in greys))
        ends = [[n, n + 1] for n in range(54) if n % 9 < 8]
        sides = [rig.measure(left.pixels[each], right.pixels[each]).length_mm for each in ends]
        assert np.median(np.abs(np.array(sides) - 25)) < 0.25


def test_a_poor_or_impossible_board_fit_is_refused_with_its_cause(pairs):
    fit, rng = BoardFit(Board(9, 6, 80), (512, 288), (512, 288)), np.random.default_rng(0)
    lefts, rights = zip(*pairs, strict=True)
    blurred = [each._replace(pixels=each.pixels + rng.normal(0, 1.3, (54, 2))) for each in rights]
    flat = [
        lefts[0]._replace(pixels=np.mgrid[:6, :9][::-1].reshape(2, -1).T * 20 + 12.0 * n) for n in range(8)
    ]
    for left, right, cause in [
        (lefts[:3] * 3, rights[:3] * 3, "only 3 different position"),
        (rights, lefts, "Swap LEFT and RIGHT"),
        (lefts, lefts, "the same pictures"),
        (lefts, rights[1:] + rights[:1], "do not show the same moments"),
        (lefts, blurred, "The fit is poor"),
        (flat, flat, "Tilt it"),
    ]:
        with pytest.raises(InputError, match=cause):
            fit.rig(list(zip(left, right, strict=True)))
    assert "1 view(s) disagreed" in fit.rig([*pairs[:-1], (lefts[-1], rights[0])]).source


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"board": "9x6"}, "both --board and --square"),
        ({"board": "9", "square": "25mm"}, "two whole numbers"),
        ({"board": "9x6", "square": "25"}, "with its unit"),
        ({"eventmeasure": "tables"}, "takes no LEFT"),
    ],
)
def test_wrong_options_are_named(stills, tmp_path, options, cause):
    with pytest.raises(UsageError, match=cause):
        shoalwatch.calibrate(*stills[:2], tmp_path / "rig.json", **options)


def test_an_input_is_never_overwritten(stills):
    with pytest.raises(UsageError, match="is not a rig"):
        shoalwatch.calibrate(*stills[:2], stills[0] / "left01.jpg", overwrite=True, **BOARD)


def test_eventmeasure_tables_give_a_rig_for_each_drop_with_enough_lengths(tmp_path):
    true, rigs = write_measurements(tmp_path, {"A/1": 30, "few": 3}), tmp_path / "rigs"
    done = cli("calibrate", "--eventmeasure", tmp_path, "--size", "1920x1080", "-o", rigs)
    assert done.returncode == 3
    assert "OpCode few gave no rig: it has 3 length(s)" in done.stdout
    assert [file.name for file in rigs.iterdir()] == ["A_1.json"]
    assert worst_error(shoalwatch.load_rig(rigs / "A_1.json"), true) < 0.002
    for size, cause in ("1280x720", "beyond --size 1280x720"), ("3840x2160", "not the middle of"):
        with pytest.raises(InputError, match=cause):
            shoalwatch.calibrate(output=rigs, eventmeasure=tmp_path, size=size)


def test_lengths_that_do_not_belong_to_their_pixels_are_refused(tmp_path):
    write_measurements(tmp_path, {"1": 12})
    rows = np.array(EventMeasureExport(tmp_path).measurements()["1"])
    rows[:, 8] = np.roll(rows[:, 8], 1)
    with pytest.raises(InputError, match="no one rig gives its 12 lengths"):
        recover_rig(rows, (1920, 1080))


@needs_data
def test_a_recovered_rig_gives_eventmeasures_own_figures():
    rows = EventMeasureExport(DATA / "stereo").measurements()["10"]
    rig, table = recover_rig(rows[::2], (1920, 1080)), next((DATA / "stereo").glob("*_Lengths.txt"))
    theirs = np.loadtxt(table, delimiter="\t", skiprows=1, usecols=(9, 12, 10, 11), max_rows=len(rows))[1::2]
    found = [rig.measure(*np.reshape(row[:8], (2, 2, 2)).swapaxes(0, 1)) for row in rows[1::2]]
    ours = [(each.length_mm, each.range_mm, each.precision_mm, each.rms_mm) for each in found]
    assert np.median(np.abs(ours / theirs - 1), axis=0)[:3].max() < 0.001
    assert np.median(np.abs(ours - theirs)[:, 3]) < 0.5


def test_results_are_compared_with_a_labs_tables(finder, card, out, tmp_path):
    for name, counts in ("Drop 07", [1, 3]), ("Left_MAH001", [2, 1]), ("other", [1]):
        squares_clip(card / f"{name}.mp4", counts)
    finder.labels = ["Gadus_morhua"]
    shoalwatch.analyse(card, out, pixels_per_cm=1)
    points = [
        ["7", "a.MP4", 10, 1, 0, "Gadus", "morhua", 2],
        ["7", "a.MP4", 10, 1, 0, "Zeus", "faber", 1],
        ["7", "b.MP4", 10, 1, 0, "Gadus", "morhua", 1],
        ["7", "a.MP4", 5, "", 0, "Gadus", "morhua", 9],  # before the period
        ["8", "Left_MAH001.MP4", 4, 1, 0, "Zeus", "faber", 5],
        ["9", "c.MP4", 4, 1, 0, "Zeus", "faber", 1],
    ]
    write_table(
        tmp_path / "C_Points.txt", "OpCode Filename Frame Period ImageCol Genus Species Number", points
    )
    lengths = [["7", 0, 300, "Gadus", "morhua", 3], ["7", 1, 400, "Gadus", "morhua", 1]]
    write_table(tmp_path / "C_Lengths.txt", "OpCode ImagePtPair Length Genus Species Number", lengths)
    agreement = shoalwatch.evaluate(tmp_path, tmp_path / "scores", results=out)
    assert [(pair.opcode, pair.lab, pair.ours) for pair in agreement.all_fish] == [("7", 3, 3), ("8", 5, 2)]
    assert [pair[1:] for pair in agreement.by_taxon] == [
        ("7", "Gadus morhua", 2, 3),
        ("7", "Zeus faber", 1, None),
        ("8", "Zeus faber", 5, None),
        ("8", "Gadus_morhua", 0, 2),
    ]
    (pair,) = agreement.lengths
    assert (pair.lab_fish, pair.our_fish, pair.lab_mean_mm) == (4, 3, 325)
    assert pair.our_mean_mm == pytest.approx(350, abs=70)  # a square is 32 by 24 pixels
    assert agreement.notes == [
        "1 deployment(s) match no one OpCode: other.",
        "1 of the lab's drops were not compared: 9.",
    ]
    scores = json.loads((tmp_path / "scores" / "scores.json").read_text())["all_fish"]
    assert (scores["exact"], scores["bias"]) == (0.5, -1.5)
    assert "Left_MAH001" in (tmp_path / "scores" / "evaluation.html").read_text("utf-8")
