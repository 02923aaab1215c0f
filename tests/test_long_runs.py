"""A run that is stopped, by whatever means, goes on to the tables of one that was not."""

import re
import resource
import struct
import subprocess
import time
import zlib

import pytest
from PIL import Image
from support import (
    Hook,
    checkpoints,
    cli,
    ffmpeg,
    shoalwatch_command,
    simulated_clip,
    squares,
    squares_clip,
    tables,
)

import shoalwatch
from shoalwatch import InputError, ShoalwatchError
from shoalwatch.analysis.sources import stills, video
from shoalwatch.core import limits
from shoalwatch.results.record import open_record

COUNTS = [0, 1, 3, 2, 2, 0, 4, 1, 1, 5, 2, 0, 1, 3]


@pytest.fixture(autouse=True)
def short_segments(monkeypatch):
    for module, name in (video, "SEGMENT_S"), (video, "SEGMENT_FRAMES"), (stills, "SEGMENT_STILLS"):
        monkeypatch.setattr(module, name, 3)


def check_resumes(card, out, **options):
    whole = out.with_name("whole")
    shoalwatch.analyse(card, whole, **options)
    for share in 0.4, 0.7:
        with pytest.raises(KeyboardInterrupt):
            shoalwatch.analyse(card, out, listener=Hook(share), **options)
        assert checkpoints(out)
    shoalwatch.analyse(card, out, **options)
    assert tables(out) == tables(whole)
    assert (out / "report.html").read_bytes() == (whole / "report.html").read_bytes()
    assert not checkpoints(out)


@pytest.mark.parametrize(
    ("name", "coding"),
    [
        ("a.mp4", "-c:v libx264 -g 23 -x264-params open-gop=1"),
        ("a.mkv", "-c:v libx265 -g 17 -x265-params log-level=none"),
        ("a.mts", "-c:v libx264 -g 13 -f mpegts"),
        ("a.avi", "-c:v mpeg4 -bf 2 -q:v 2"),
    ],
)
def test_each_kind_of_file_resumes(finder, card, out, tmp_path, name, coding):
    ffmpeg("-i", squares_clip(tmp_path / "plain.mp4", COUNTS), *coding.split(), card / name)
    check_resumes(card, out, start=0.5)


def test_chapters_with_a_pause_and_a_lost_one_resume(finder, card, out, tmp_path):
    plain = squares_clip(tmp_path / "plain.mp4", COUNTS)
    ffmpeg("-i", plain, "-vf", "select='not(between(t,2,5))'", "-fps_mode", "vfr", card / "GX020001.MP4")
    squares_clip(card / "GX040001.MP4", [1, 2])
    squares_clip(card / "GX050001.MP4", COUNTS[:7])
    check_resumes(card, out, duration=60)


def test_grouped_stills_resume(finder, card, out, tmp_path):
    for number, count in enumerate(COUNTS):
        Image.fromarray(squares(count, number)).save(card / f"{number:02}.png")
    (card / "01.png").write_text("broken")
    (tmp_path / "sheet.csv").write_text("deployment,files\nlapse,*.png\n")
    check_resumes(card, out, deployments=tmp_path / "sheet.csv")


@pytest.mark.parametrize("mode", ["cascade", "skim", "behaviour"])
def test_real_models_resume(card, out, tmp_path, mode, request):
    simulated_clip(tmp_path / "a.mp4", shoalwatch.simulate(4, 9, size=(320, 180), fps=10), 10)
    ffmpeg("-i", tmp_path / "a.mp4", "-g", 10, card / "a.mp4")
    options = {} if mode == "cascade" else {"detector": "fast", "skim": mode == "skim"}
    if mode == "behaviour":
        options["behaviour"] = request.getfixturevalue("behaviour_model")
    check_resumes(card, out, **options)


def test_resuming_skips_what_is_done_but_only_for_the_same_footage(finder, card, out):
    for counts, calls in (COUNTS, 25), (COUNTS[::-1], 70):
        squares_clip(card / "a.mp4", COUNTS)
        with pytest.raises(KeyboardInterrupt):
            shoalwatch.analyse(card, out / str(calls), listener=Hook(0.7))
        squares_clip(card / "a.mp4", counts)
        finder.calls = 0
        (row,) = shoalwatch.analyse(card, out / str(calls)).summary
        assert (finder.calls, row.max_n_time_s) == (calls, counts.index(5))


def test_a_killed_command_resumes(card, out, tmp_path):
    simulated_clip(tmp_path / "a.mp4", shoalwatch.simulate(4, 10, size=(320, 180), fps=3), 3)
    ffmpeg("-stream_loop", 11, "-i", tmp_path / "a.mp4", "-c", "copy", card / "a.mp4")
    command, record = ("analyse", card, "--detector", "fast", "-o"), out / "shoalwatch.sqlite"
    cli(*command, tmp_path / "whole")
    with open_record(out):
        empty = record.stat().st_size
    with subprocess.Popen(shoalwatch_command(*command, out)) as run:
        while run.poll() is None and (record.stat().st_size == empty or journal_is_open(out)):
            time.sleep(0.005)
        run.kill()
    assert "Resuming 1 unfinished" in cli(*command, out).stderr
    assert tables(out) == tables(tmp_path / "whole")


def journal_is_open(folder):
    """SQLite blanks its journal's header as it commits."""
    return any((folder / "shoalwatch.sqlite-journal").read_bytes()[:8])


def test_a_vanished_drive_is_not_taken_for_broken_footage(finder, card, out, tmp_path):
    for name in "abc":
        squares_clip(card / f"{name}.mp4", COUNTS)
    shoalwatch.analyse(card, tmp_path / "whole")
    with pytest.raises(ShoalwatchError, match="drive was unplugged"):
        shoalwatch.analyse(card, out, listener=Hook(0, lambda: card.rename(tmp_path / "away")))
    with open_record(out) as record:
        assert set(record.statuses().values()) <= {"complete"}
    shoalwatch.analyse(tmp_path / "away", out)
    assert tables(out) == tables(tmp_path / "whole")


def test_a_full_disk_loses_nothing(finder, card, out, tmp_path):
    squares_clip(card / "a.mp4", [1, 2])
    shoalwatch.analyse(card, out)
    before, usual = tables(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    squares_clip(card / "b.mp4", COUNTS)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((out / "shoalwatch.sqlite").stat().st_size, usual[1]))
    try:
        with pytest.raises(ShoalwatchError, match=r"full.*the work so far is kept"):
            shoalwatch.analyse(card, out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert tables(out) == before
    shoalwatch.analyse(card, out)
    shoalwatch.analyse(card, tmp_path / "whole")
    assert tables(out) == tables(tmp_path / "whole")


def png_header(width, height):
    chunks = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"
    framed = (
        struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_pictures_past_the_limits_are_named_and_the_rest_counted(finder, card, out, monkeypatch):
    for side in 20_000, 90_000:
        (card / f"{side}.png").write_bytes(png_header(side, side))
    Image.fromarray(squares(2)).save(card / "fine.png")
    squares_clip(card / "wide.mp4", [1])
    monkeypatch.setattr(limits, "FRAME_MEGAPIXELS", 0.05)
    results = shoalwatch.analyse(card, out)
    assert [row.max_n for row in results.summary] == [None, None, 2, None]
    assert [re.search(r"limit of (\S+) mega", each.cause)[1] for each in results.problems] == [
        "250",
        "250",
        "0.05",
    ]


@pytest.mark.parametrize("name", ["labels.json", "labels.csv", "gt.txt", "data.yaml", "a.xml"])
def test_a_label_file_past_the_limit_is_refused(tmp_path, name):
    with (tmp_path / name).open("w") as file:
        file.truncate(1_100_000_000)
    with pytest.raises(InputError, match="over the limit of 1,000 MB"):
        shoalwatch.evaluate(tmp_path / name, tmp_path / "out", model="fast")
