import os
import shutil
import sqlite3
from contextlib import closing

import av
import pytest
from PIL import Image
from support import ffmpeg, square, squares, squares_clip, table

import shoalwatch
from shoalwatch import InputError, ShoalwatchError, UsageError
from shoalwatch.results.record import open_record

pytestmark = pytest.mark.usefixtures("finder")


def measures(row):
    return row.max_n, row.max_n_time_s, row.mean_count, row.first_arrival_s, row.tracks, row.analysed_s


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_measures_follow_their_definitions(card, out):
    squares_clip(card / "drop.mp4", [0, 2, 3, 3, 0])
    before = contents(card)
    (row,) = shoalwatch.analyse(card, out).summary
    assert measures(row) == (3, 2.0, 1.6, 1.0, 3, 5.0)
    assert (row.max_n_file, row.max_n_frame) == ("drop.mp4", 20)
    assert (out / "summary.csv").read_text().splitlines() == [
        "deployment,taxon,max_n,max_n_time_s,mean_count,first_arrival_s,tracks,analysed_s,"
        "status,window_start_s,max_n_file,max_n_frame,observed_share,crowded,counted_by,named_by",
        "drop,fish,3,2.0,1.6,1.0,3,5.0,complete,0.0,drop.mp4,20,1.0,false,squares,",
    ]
    detections = table(out / "detections.csv")
    assert len(detections) == 40
    assert (
        ",".join(detections[0])
        == "deployment,file,frame,time_s,track,left,top,right,bottom,score,taxon,counted"
    )
    assert [float(detections[0][edge]) for edge in ("left", "top", "right", "bottom")] == square(0)
    assert [detections[0][key] for key in ("frame", "time_s", "track", "counted")] == [
        "10",
        "1.0",
        "1",
        "true",
    ]
    assert contents(card) == before


def test_only_the_soak_window_counts(card, out):
    squares_clip(card / "drop.mp4", [5, 5, 0, 1, 2, 4])
    (row,) = shoalwatch.analyse(card, out, start="2s", duration="0:03").summary
    assert measures(row) == (2, 2.0, 1.0, 1.0, 2, 3.0)
    assert table(out / "detections.csv")[0]["frame"] == "30"


@pytest.mark.parametrize(("rate", "frames"), [("all", 20), (1, 2), ("2.5", 5), (100, 20)])
def test_rate(card, out, finder, rate, frames):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1, 1]), out, rate=rate)
    assert finder.calls == len(table(out / "detections.csv")) == frames


def test_no_fish_is_zero_and_unseen_is_blank(card, out):
    squares_clip(card / "empty.mp4", [0, 0])
    (card / "broken.mp4").write_bytes(b"\0" * 5000)
    results = shoalwatch.analyse(card, out)
    assert [measures(row) for row in results.summary] == [(None,) * 6, (0, None, 0, None, 0, 2)]
    assert results.incomplete == ["broken"]
    assert "broken.mp4: it is not a video" in str(results.problems[0])


def test_a_window_past_the_footage(card, tmp_path):
    squares_clip(card / "a.mp4", [1, 1])
    late = shoalwatch.analyse(card, tmp_path / "late", start=10)
    assert late.summary[0].max_n is None
    assert "no frame lies in its window" in late.problems[0].cause
    long = shoalwatch.analyse(card, tmp_path / "long", duration=60)
    assert long.summary[0].analysed_s == 2
    assert (long.problems[0].start_s, long.problems[0].end_s) == (2, 60)


def test_a_cut_file_is_partial_and_its_lost_time_is_not_zero_fish(card, out, tmp_path):
    path = card / "cut.avi"
    ffmpeg("-i", squares_clip(tmp_path / "whole.mp4", [2] * 20), "-c:v", "mjpeg", path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    results = shoalwatch.analyse(card, out)
    (row,) = results.summary
    assert (row.status, row.max_n, row.mean_count) == ("partial", 2, 2)
    assert 8 < row.analysed_s < 11
    assert (results.problems[-1].start_s, results.problems[-1].end_s) == (row.analysed_s, 20)


@pytest.mark.parametrize(
    "names",
    [
        ("GX010007", "GX020007"),
        ("GOPR0007", "GP010007"),
        ("Left_GH010007", "Left_GH020007"),
        ("GHAA0009", "GHAA0010"),
    ],
)
def test_chapters_share_a_clock(card, out, names):
    folder = card / "DCIM" / "100GOPRO"
    squares_clip(folder / f"{names[0]}.MP4", [0, 1])
    squares_clip(folder / f"{names[1]}.MP4", [1, 3])
    squares_clip(folder / "GX010008.MP4", [2])
    for side_file in "GL010007.LRV", "GX010007.THM", "._GX010007.MP4", "notes.txt":
        (folder / side_file).write_text("not footage")
    results = shoalwatch.analyse(card, out)
    rows = {row.deployment: row for row in results.summary}
    assert set(rows) == {f"DCIM/100GOPRO/{names[0]}", "DCIM/100GOPRO/GX010008"}
    joined = rows[f"DCIM/100GOPRO/{names[0]}"]
    assert measures(joined) == (3, 3.0, 1.25, 1.0, 3, 4.0)
    assert (joined.max_n_file, joined.max_n_frame) == (f"DCIM/100GOPRO/{names[1]}.MP4", 10)
    assert not results.problems


@pytest.mark.parametrize("broken", [False, True])
def test_a_lost_chapter_is_a_gap(card, out, broken):
    squares_clip(card / "GX010001.MP4", [1, 1])
    squares_clip(card / "GX030001.MP4", [3])
    if broken:
        (card / "GX020001.MP4").write_text("broken")
    results = shoalwatch.analyse(card, out)
    (row,) = results.summary
    assert (row.status, row.max_n_time_s, row.analysed_s) == ("partial", 4, 3)
    assert [(problem.file, problem.start_s, problem.end_s) for problem in results.problems][1] == (
        "GX020001.MP4",
        2,
        4,
    )
    squares_clip(card / "GX020001.MP4", [4, 4])
    assert [(row.status, row.max_n) for row in shoalwatch.analyse(card, out).summary] == [("complete", 4)]


def test_namesakes_stay_apart(tmp_path, out):
    for count, folder in enumerate(["north", "south"], 1):
        squares_clip(tmp_path / folder / "GX010001.MP4", [count])
    Image.fromarray(squares(4)).save(tmp_path / "north" / "GX010001.jpg")
    inputs = [tmp_path / "north", tmp_path / "south", tmp_path / "south" / "GX010001.MP4"]
    summary = shoalwatch.analyse(inputs, out).summary
    assert {row.deployment: row.max_n for row in summary} == {
        "GX010001": 4,
        "north/GX010001": 1,
        "south/GX010001": 2,
    }


def test_a_file_name_that_is_not_text(card, out):
    squares_clip(card / "a.mp4", [1]).rename(card / os.fsdecode(b"caf\xe9.mp4"))
    assert [row.max_n for row in shoalwatch.analyse(card, out).summary] == [1]


def test_the_sheet_groups_files_and_sets_windows(card, out, tmp_path):
    for name, counts in (
        ("MAH00355", [4, 1]),
        ("MAH00356", [2, 5]),
        ("GX010002", [1]),
        ("GX020002", [3]),
        ("other", [1]),
    ):
        squares_clip(card / f"{name}.MP4", counts)
    sheet = tmp_path / "drops.csv"
    sheet.write_text(
        "deployment,file,start,duration,site,latitude\n"
        "S01,mah00355.mp4,1,2,=1+1,-19.25\nS01,MAH00356,,,,\nS02,GX010002.MP4,,,Reef,\nS03,lost.mp4,,,,\n"
    )
    results = shoalwatch.analyse(card, out, deployments=sheet)
    assert [(row.deployment, row.max_n, row.analysed_s) for row in results.summary] == [
        ("S01", 2, 2),
        ("S02", 3, 2),
        ("S03", None, None),
        ("other", 1, 1),
    ]
    assert results.incomplete == ["S03"]
    assert [table(out / "summary.csv")[0][key] for key in ("site", "latitude")] == ["'=1+1", "-19.25"]


def test_grouped_stills_are_timed_by_their_exif(card, out, tmp_path):
    for number, (count, stamp) in enumerate([(0, "10:00:00"), (3, "10:01:00"), (2, "10:00:30")]):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2025:06:01 {stamp}"
        Image.fromarray(squares(count)).save(card / f"{number}.jpg", exif=exif)
    (tmp_path / "sheet.csv").write_text("deployment,files\nlapse,*.jpg\n")
    (row,) = shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv", render=True).summary
    assert measures(row) == (3, 60, pytest.approx(5 / 3), 30, 5, 0)
    assert len(list(out.glob("annotated/*.jpg"))) == 3


def test_a_second_run_reuses_work_even_after_the_card_moves(card, out, finder):
    squares_clip(card / "a.mp4", [1, 2])
    first = shoalwatch.analyse(card, out)
    calls, tables = finder.calls, (out / "detections.csv").read_bytes()
    moved = card.rename(card.with_name("moved"))
    assert shoalwatch.analyse(moved, out, render=True).summary == first.summary
    assert (finder.calls, (out / "detections.csv").read_bytes()) == (calls, tables)
    with av.open(out / "annotated" / "a.mp4") as video:
        assert [frame.time for frame in video.decode()] == pytest.approx([number / 5 for number in range(10)])
    added = shoalwatch.analyse(squares_clip(card / "b.mp4", [3]), out)
    assert [row.max_n for row in added.summary] == [2, 3]
    assert finder.calls == calls + 5


@pytest.mark.parametrize("change", [{"rate": 2}, {"min_score": 0.95}, {"start": 1}, "detector"])
def test_a_second_run_never_mixes_or_overwrites_unasked(card, out, finder, change):
    squares_clip(card / "a.mp4", [2, 1])
    shoalwatch.analyse(card, out, render=True)
    before = contents(out)
    if change == "detector":
        finder.checksum = "1" * 64
    options = change if isinstance(change, dict) else {}
    with pytest.raises(UsageError, match="--overwrite"):
        shoalwatch.analyse(card, out, **options)
    assert contents(out) == before
    replaced = shoalwatch.analyse(card, out, overwrite=True, **options)
    assert replaced.summary == shoalwatch.analyse(card, out.with_name("fresh"), **options).summary
    assert not list(out.glob("annotated/*"))
    assert len(list(out.glob("maxn/*"))) == 1


def test_an_interrupted_run_keeps_what_it_finished(card, out, finder):
    for name in "ab":
        squares_clip(card / f"{name}.mp4", [1, 2])

    class Impatient(shoalwatch.Listener):
        def advance(self, task, done, total):
            if done > 0.7 * total:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shoalwatch.analyse(card, out, listener=Impatient())
    finder.calls = 0
    assert [row.max_n for row in shoalwatch.analyse(card, out).summary] == [2, 2]
    assert finder.calls == 10


def test_an_edited_table_is_kept(card, out):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out)
    (out / "summary.csv").write_text("my notes")
    shoalwatch.analyse(card, out)
    assert (out / "summary-edited-1.csv").read_text() == "my notes"
    assert table(out / "summary.csv")[0]["max_n"] == "1"


def test_results_among_the_footage_are_not_footage(card):
    squares_clip(card / "a.mp4", [1])
    for _ in range(2):
        assert len(shoalwatch.analyse(card, card, render=True).summary) == 1


def test_folders_that_are_not_ours_are_left_alone(card, out):
    squares_clip(card / "a.mp4", [1])
    out.mkdir()
    (out / "summary.csv").write_text("another tool's")
    with pytest.raises(UsageError, match="no shoalwatch record"):
        shoalwatch.analyse(card, out, overwrite=True)
    (out / "shoalwatch.sqlite").write_text("not a database, but long enough to have a header")
    with pytest.raises(ShoalwatchError, match="not a database"):
        shoalwatch.analyse(card, out)
    assert (out / "summary.csv").read_text() == "another tool's"


def test_a_busy_or_newer_record_is_refused(card, out):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out)
    with open_record(out), pytest.raises(ShoalwatchError, match="another program"):
        shoalwatch.analyse(card, out)
    with closing(sqlite3.connect(out / "shoalwatch.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (5,)
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(ShoalwatchError, match="newer"):
        shoalwatch.analyse(card, out)


@pytest.mark.parametrize(
    "options",
    [
        {"rate": 0},
        {"rate": "fast"},
        {"rate": "nan"},
        {"min_score": 2},
        {"start": -1},
        {"duration": "soon"},
        {"duration": 0},
    ],
)
def test_wrong_options_are_refused_before_anything_is_written(card, out, options):
    with pytest.raises(UsageError, match="--"):
        shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out, **options)
    assert not out.exists()


def test_no_footage(card, out):
    with pytest.raises(InputError, match="no videos or images"):
        shoalwatch.analyse(card, out)
    shutil.rmtree(card)
    with pytest.raises(UsageError, match="does not exist"):
        shoalwatch.analyse(card, out)
