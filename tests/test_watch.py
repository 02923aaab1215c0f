"""A live camera, against a real broker and a real RTSP server."""

import json
import sys
import time
from collections import deque
from contextlib import ExitStack
from datetime import date, datetime, timedelta
from itertools import islice
from types import SimpleNamespace

import av
import numpy as np
import pytest
from farms import watched
from hypothesis import given, settings
from hypothesis import strategies as st
from servers import (
    FFMPEG,
    MEDIAMTX,
    MOSQUITTO,
    PASSWORD,
    broker,
    camera_address,
    free_port,
    http_camera,
    lively,
    rtsp_server,
    running,
    streaming,
    until,
    with_key_frames,
)
from support import SquareFinder, shoalwatch_command, simulated_clip, squares, squares_clip, table

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.analysis.sources.camera import CameraSource
from shoalwatch.core.frame import Frame
from shoalwatch.live import period, session
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.feeder import Feeder, FeedLog
from shoalwatch.results.record import open_record
from shoalwatch.video.camera import CameraAddress

needs_servers = pytest.mark.skipif(not (MOSQUITTO and MEDIAMTX and FFMPEG), reason="see docs/development.md")
TODAY = date(2030, 5, 1)


def stream_of(folder, name, **scene):
    frames = shoalwatch.simulate(**{"seconds": 8, "size": (320, 180), "fps": 10, "arriving": False} | scene)
    simulated_clip(folder / f"{name}.mp4", frames, 10)
    return with_key_frames(folder / f"{name}.mp4")


@needs_servers
def test_a_camera_that_goes_and_comes_back_at_another_size(tmp_path, out):
    port, log = free_port(), tmp_path / "log.txt"
    first, second = (
        stream_of(tmp_path, "a", state="frightened", onset_s=5),
        stream_of(tmp_path, "b", fish=3, size=(320, 240)),
    )
    with broker() as (url, inbox), log.open("w") as said:
        command = shoalwatch_command(
            "watch", camera_address(port), "-o", out, "--detector", "fast", "--mqtt", url
        )
        with running(*command, stdout=said, stderr=said) as process:
            with rtsp_server(tmp_path, port), streaming(first, camera_address(port)):
                alert = until(
                    lambda: [each for each in inbox.on("alerts") if each["behaviour"] == "startle"]
                )[0]
            until(lambda: inbox.on("status")[-1] == "no picture" and inbox.on("counts")[-1]["counts"] is None)
            with rtsp_server(tmp_path, port), streaming(second, camera_address(port)):
                until(lambda: inbox.on("counts")[-1]["counts"] == {"fish": 3})
                process.terminate()
                assert process.wait() == 0
        until(lambda: inbox.on("status")[-1] == "offline")
    assert {topic for topic, _, _ in inbox if not topic.startswith("homeassistant/")} - {
        "shoalwatch/out/all-clear"
    } == {f"shoalwatch/out/{name}" for name in ("status", "counts", "alerts", "summary")}
    assert "startle" in [row["behaviour"] for row in table(out / "events.csv")]
    with av.open(out / alert["clip"]) as clip:
        assert clip.streams.video[0].frames > 5
    gap = table(out / "problems.csv")[-1]
    lost = float(gap["start_s"]), float(gap["end_s"])
    assert lost[1] - lost[0] > 2
    assert not any(
        lost[0] + 0.01 < float(row["time_s"]) < lost[1] - 0.01 for row in table(out / "detections.csv")
    )
    assert table(out / "summary.csv")[0]["status"] == "partial"
    written = [path.read_bytes() for path in [log, *out.rglob("*")] if path.is_file()]
    assert not any(PASSWORD.encode() in each for each in [*written, json.dumps(inbox).encode()])


@needs_servers
def test_feeder_advice_stops_at_its_cap_and_a_kill_leaves_it_on_hold(behaviour_model, finder, out):
    scene = {"state": "hypoxia", "seconds": 8, "size": (320, 180), "fps": 5, "arriving": False}
    frames = [frame.image for frame in shoalwatch.simulate(**scene)]
    frames += frames[-2:0:-1]
    impatient = (
        "import shoalwatch.cli, shoalwatch.live.feeder as f; f.HUNGRY_FOR_S = 1; shoalwatch.cli.main()"
    )
    with broker() as (url, inbox), http_camera(lambda number: frames[number % len(frames)], 5) as address:
        options = {"mqtt": url, "behaviour": behaviour_model, "feed_when": "Hypoxia", "daily_cap": "3.5s"}
        typed = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
        with running(
            sys.executable, "-c", impatient, "watch", address, "-o", out, "--detector", "fast", *typed
        ):
            until(lambda: "stop" in [each["advice"] for each in inbox.on("feeder")])
        until(
            lambda: inbox.on("status")[-1] == "offline" and "not running" in inbox.on("feeder")[-1]["reason"]
        )
        assert [*dict.fromkeys(each["advice"] for each in inbox.on("feeder"))] == ["hold", "feed", "stop"]
        assert "hypoxia" in [each["behaviour"] for each in inbox.on("state")]
        inbox.clear()
        watched(address, out, lambda _: "stop" in [each["advice"] for each in inbox.on("feeder")], **options)
        assert "the daily cap is reached" in [each["reason"] for each in inbox.on("feeder")]
        assert "feed" not in [each["advice"] for each in inbox.on("feeder")]


def test_a_frozen_picture_is_a_gap(finder, out):
    with http_camera(lambda number: lively(min(number, 40))) as address:
        results = watched(address, out, lambda said: "No picture: the picture is frozen." in said)
    assert results.problems[-1].cause == "the picture is frozen"
    assert [(row.max_n, row.mean_count) for row in results.summary] == [(2, 2)]
    assert len(list(out.glob("maxn/*.jpg"))) == 1
    assert PASSWORD not in results.report.read_text()


def test_a_dark_camera_is_a_gap_and_never_zero_fish(finder, out):
    with http_camera(lambda _: np.zeros((180, 320, 3), np.uint8)) as address:
        results = watched(address, out, lambda said: "No picture: the picture is dark." in said)
    assert [(row.status, row.max_n) for row in results.summary] == [("unreadable", None)]
    assert not finder.calls


def test_a_still_scene_that_is_repeated_for_some_seconds_is_no_gap():
    """As an empty fish pass is sent at a low bitrate: fresh noise comes only with each key frame."""
    start_s, rng = time.monotonic(), np.random.default_rng(0)
    keys = [squares(0) + rng.integers(0, 12, (180, 320, 1), np.uint8) for _ in range(3)]
    frames = deque(
        Frame(keys[number // 25], number, start_s + number / 5, (320, 180)) for number in range(75)
    )
    camera = SimpleNamespace(take=lambda _: frames.popleft(), ended=False, problem=None)
    items = CameraSource(camera, 5).frames(SquareFinder(), lambda: bool(frames), lambda: None)
    assert [each.frame.index for each in islice(items, 75)] == list(range(75))


def test_a_computer_that_slept_starts_a_new_period(finder, out, monkeypatch):
    def clock():
        return time.time() + 3600 * (finder.calls > 3)

    monkeypatch.setattr(period, "time", SimpleNamespace(time=clock, monotonic=time.monotonic))
    with http_camera(lively) as address:
        results = watched(address, out, lambda _: finder.calls > 6)
    assert datetime.fromisoformat(results.summary[-1].metadata["date_time"]).timestamp() > time.time()


def test_a_live_camera_counts_passage_and_names_species_as_a_file_does(finder, card, out, tmp_path):
    """The fish stay on their side of the line, so the frames that a busy machine drops change nothing."""
    clip, options = squares_clip(card / "a.mp4", [2] * 2), {"species": "reef23", "line": "0.5,0,0.5,1"}
    live, filed = shoalwatch.watch(clip, out, **options), shoalwatch.analyse(clip, tmp_path / "f", **options)
    assert [row.taxon for row in live.summary] == [row.taxon for row in filed.summary]
    counted = {row["track"] for row in table(out / "detections.csv") if row["counted"] == "true"}
    assert {row["track"] for row in table(out / "names.csv")} == counted != set()
    live_passage, filed_passage = (
        [(row["taxon"], row["direction"], row["count"]) for row in table(folder / "passage.csv")]
        for folder in (out, tmp_path / "f")
    )
    assert live_passage == filed_passage


def test_no_period_is_lost_to_a_review_and_other_settings_start_afresh(finder, out, monkeypatch):
    monkeypatch.setattr(session, "PERIOD_S", 1.1)
    with http_camera(lively) as address, ExitStack() as review:
        holding = []

        def done(said):
            if not holding and finder.calls:
                holding.append(review.enter_context(open_record(out)))
            waited = any("results wait in" in line for line in said) and finder.calls > 25
            if waited:
                review.close()
            return waited

        results = watched(address, out, done, rate=10)
        assert len(results.summary) >= 3
        assert len(table(out / "detections.csv")) == 2 * finder.calls
        assert not (out / "backlog").exists()
        assert len(shoalwatch.watch(address, out, duration=0.5, min_score=0.6).summary) == 1
    (archive,) = out.glob("*/summary.csv")
    assert len(table(archive)) == len(results.summary)


def test_a_failure_of_the_writer_stops_the_watch(finder, out, monkeypatch):
    monkeypatch.setattr(session, "SAVE_EVERY_S", 1)
    monkeypatch.setattr(session.LiveSession, "_save", lambda *_: 1 / 0)
    with http_camera(lively) as address, pytest.raises(ZeroDivisionError):
        watched(address, out, lambda _: False)
    assert table(out / "summary.csv")[0]["max_n"] == "2"


def test_a_slow_detector_drops_frames_and_sees_the_present(finder, out, monkeypatch):
    shown, detect = [1], finder.detect
    monkeypatch.setattr(finder, "detect", lambda *arguments: time.sleep(0.4) or detect(*arguments))

    def done(_):
        shown[0] = 3 if finder.calls >= 2 else 1
        return finder.calls >= 7

    with http_camera(lambda number: lively(number, shown[0])) as address:
        assert watched(address, out, done).summary[0].max_n == 3


def test_wrong_usage_is_refused_without_repeating_a_password(finder, card, out):
    clip = squares_clip(card / "a.mp4", [1])
    for source, options in (
        (f"rtps://farm:{PASSWORD}@127.0.0.1/", {}),
        (f"farm:{PASSWORD}@127.0.0.1", {}),
        (clip, {"mqtt": f"mqtt://farm:{PASSWORD}/x@127.0.0.1"}),
        (clip, {"feed_when": "starved"}),
    ):
        with pytest.raises(UsageError) as refusal:
            shoalwatch.watch(source, out, **options)
        assert PASSWORD not in str(refusal.value)
    shoalwatch.analyse(clip, out)
    with pytest.raises(UsageError, match="a folder of its own"):
        shoalwatch.watch(clip, out)


@pytest.mark.parametrize(
    "form", ["u:{}@h/x", "u:a@{}@h", "u:{}/b@h/x", "u:{}#b@h", "h/user=a_password={}", "h?token={}"]
)
def test_no_form_of_address_shows_its_password(form):
    assert PASSWORD not in str(CameraAddress("rtsp://" + form.format(PASSWORD)))


def test_the_oldest_clips_make_room_and_other_files_stay(out):
    clips, rng = ClipRecorder(out, 60_000), np.random.default_rng(0)
    clips.folder.mkdir(parents=True)
    (clips.folder / "0 mine.mp4").write_bytes(bytes(100_000))
    for second in range(0, 200, 20):
        clips.add(second, rng.integers(256, size=(90, 160, 3), dtype=np.uint8))
        newest = clips.begin("../startle", second, second)
        clips.write(*clips.ready(second + 10)[0])
    ours = list(clips.folder.glob("1970*"))
    assert 1 < len(ours) < 10
    assert sum(clip.stat().st_size for clip in ours) <= 60_000
    assert (out / newest).exists()
    assert (clips.folder / "0 mine.mp4").exists()


def advised(feeder, states, start=0, day=TODAY):
    return "".join(
        feeder.advise(start + second, day, state, "doubt").advice[0] for second, state in enumerate(states)
    )


def test_advice_has_hysteresis_and_holds_in_doubt(tmp_path):
    feeder = Feeder(["h"], 600, FeedLog(tmp_path / "fed.json"))
    assert (
        advised(feeder, "h" * 5 + "n" + "h" * 12 + "nnn" + "h" + "n" * 7 + "h" * 15)
        == "h" * 16 + "f" * 11 + "s" * 17
    )
    assert advised(feeder, ["h", None, *"h" * 11], 100) == "f" + "h" * 11 + "f"


@given(st.lists(st.lists(st.sampled_from(["h"] * 30 + ["n", None]), max_size=60), max_size=6))
@settings(derandomize=True, deadline=None, max_examples=30)
def test_no_run_of_restarts_passes_the_cap(tmp_path_factory, runs):
    path = tmp_path_factory.mktemp("feeder") / "fed.json"
    assert sum(advised(Feeder(["h"], 20, FeedLog(path)), ["h"] * 11 + run).count("f") for run in runs) <= 20


def test_only_a_new_day_lifts_the_cap(tmp_path):
    path = tmp_path / "fed.json"

    def feeds(day):
        return "f" in advised(Feeder(["h"], 8, FeedLog(path)), "h" * 30, day=day)

    assert [feeds(TODAY + timedelta(days)) for days in (0, 0, -1, 1)] == [True, False, False, True]
    path.write_text("damaged")
    assert not feeds(date.today())
