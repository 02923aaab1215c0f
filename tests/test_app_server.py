"""The app's server: who is admitted, what may be listed, and the work behind the page."""

import json
import threading
from base64 import b64decode
from urllib.parse import quote

import numpy as np
import pytest
from browsing import ask, running
from servers import until
from support import ffmpeg, square, squares_clip, table

import shoalwatch
from shoalwatch.app import publisher, verifier
from shoalwatch.app.background import Worker
from shoalwatch.app.choices import Choices, Correction
from shoalwatch.core.actions import SetWindow
from shoalwatch.core.listener import SILENT
from shoalwatch.imaging.drawing import from_jpeg
from shoalwatch.report import incremental
from shoalwatch.report.publishing import publish
from shoalwatch.results.record import open_record
from shoalwatch.simulation.stereo_scene import simulated_rig
from shoalwatch.stereo.rig_file import save_rig


@pytest.fixture
def results(finder, card, out):
    squares_clip(card / "a.mp4", [1, 3, 2])
    shoalwatch.analyse(card, out)
    return out


def status(address):
    return ask(f"{address}api/status")[1]


def edit(address, version=None, **change):
    version = ask(f"{address}api/deployment?name=a")[1]["version"] if version is None else version
    return ask(f"{address}api/edit", {"deployment": "a", "version": version, "edit": change})


def test_only_the_holder_of_the_token_is_answered(results, monkeypatch):
    with running(results) as address:
        root = address.rsplit("/", 2)[0]
        assert root.startswith("http://127.0.0.1:")
        for base in f"{root}/", f"{root}/{'0' * 32}/", f"{address[:-2]}/":
            for path in "", "page/main.js", "api/status", "api/folders", "api/files/summary.csv":
                assert ask(base + path)[0] == 403
            assert ask(f"{base}api/retry", {})[0] == 403
        assert (
            ask(f"{address}api/retry", {}, Origin=root)[0] == ask(f"{address}api/files/summary.csv")[0] == 200
        )
        assert ask(f"{address}api/status", Host="fish.example")[0] == 403
        assert ask(f"{address}api/retry", {}, Origin="http://fish.example")[0] == 403
        assert ask(f"{address}api/retry", {}, Content_Type="text/plain")[0] == 403
        for path in "page/../serve.py", "api/files/shoalwatch.sqlite", "api/files/maxn/../../card/a.mp4":
            assert ask(address + path)[0] == 404
        assert (
            ask(f"{address}api/deployment?name=z")[0]
            == ask(f"{address}api/picture?name=a&sample=99")[0]
            == 400
        )
        assert edit(address, kind="scale", value=-1)[0] == 422
        assert edit(address, version=1, kind="scale", value=2)[0] == 409


def test_the_address_given_to_the_browser_works_once(results, monkeypatch):
    answers, stop = [], threading.Event()
    monkeypatch.setattr(
        "webbrowser.open", lambda address: (answers.extend(ask(address)[0] for _ in "12"), stop.set())
    )
    assert shoalwatch.review(results, stop=stop).summary[0].max_n == 3
    assert answers == [200, 403]


def test_only_allowed_folders_are_listed_or_read(tmp_path, monkeypatch):
    for name in "home/.secret", "home/videos", "survey", "private", "drive":
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "home" / "link").symlink_to(tmp_path / "private")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "survey")
    with running("out", allow=[tmp_path / "drive"]) as address:

        def listed(path):
            code, answer = ask(f"{address}api/folders?path={quote(str(path))}")
            return [entry["name"] for entry in answer["entries"]] if code == 200 else None

        assert listed("")[:3] == [str(tmp_path / name) for name in ("drive", "survey", "home")]
        assert listed(tmp_path / "home") == ["videos"]
        seen = ask(f"{address}api/choices")[1]["choices"]
        for name in ".", "private", "home/link", "home/.secret", "home/../private":
            path = str(tmp_path / name)
            assert listed(path) is None
            for wanted in {"inputs": [path]}, {"sheet": path}, {"detector": path}:
                assert "outside" in ask(f"{address}api/choices", {"seen": seen, "wanted": wanted})[1]["error"]
            assert "outside" in ask(f"{address}api/taxa/list", {"path": path})[1]["error"]


def test_a_correction_holds_for_its_own_footage_alone(card, out):
    squares_clip(card / "GX010001.mp4", [1, 1])
    corrections = {"GX010001": Correction(name="reef", start="1s", duration="")}
    choices = Choices(inputs=[str(card)], corrections=corrections).checked()
    assert [(each.name, each.start_s) for each in choices.plan(out).deployments] == [("reef", 1)]
    squares_clip(card / "GX010001.mp4", [2, 2], seed=1)
    assert [(each.name, each.start_s) for each in choices.plan(out).deployments] == [("GX010001", None)]


def test_a_correction_keeps_the_pair_its_rig_its_clock_and_an_automatic_start(card, out, tmp_path):
    for side in "Left", "Right":
        squares_clip(card / f"{side}_03-04-2025_101500.mp4", [1])
    save_rig(simulated_rig((320, 180)), tmp_path / "rig.json")
    given = {"calibration": str(tmp_path / "rig.json"), "date_order": "mdy", "timezone": "America/Halifax"}
    (before,) = (choices := Choices(inputs=[str(card)], **given)).plan(out).deployments
    choices.corrections = {before.name: Correction(name="reef", start="", duration="1s")}
    (after,) = choices.checked().plan(out).deployments
    assert (after.name, after.start_s, after.start_time) == ("reef", None, "2025-03-04T10:15:00-04:00")
    assert (len(after.right_files), after.calibration) == (1, given["calibration"])


def test_a_bad_calibration_is_refused_in_the_words_of_the_page(finder, card, out, tmp_path):
    left, right = (str(squares_clip(card / f"{side}_1.mp4", [1])) for side in ("Left", "Right"))
    shoalwatch.analyse(card, out)
    save_rig(simulated_rig((320, 240)), tmp_path / "other.json")
    (tmp_path / "notes.json").write_text("{}")
    with running(out) as address:

        def refusal(route, **body):
            if error := ask(f"{address}api/calibration/{route}", body)[1].get("error"):
                return error
            return until(lambda: status(address)["calibration"]["outcome"])

        assert refusal("use", path=str(tmp_path / "notes.json")).endswith("Make a rig under Calibrate.")
        assert "another shape" in refusal("use", path=str(tmp_path / "other.json"))
        assert "name can have" in refusal("start", name="../rig", left=left, right=right)
        assert "outside the folders" in refusal("start", left="/etc", right=right)
        assert refusal("start", left=left, right=right, board="9x6", square="25").startswith("The square")
        assert until(lambda: status(address)["lengths"]["uncalibrated"]) == 1


def test_a_wake_during_the_work_leads_to_more_work():
    calls = []
    worker = Worker("Work", lambda: calls.append(len(calls) or worker.wake()), SILENT)
    worker.wake()
    worker.wait()
    worker.close()
    assert len(calls) == 2


def test_a_failure_to_write_the_tables_is_shown_and_can_be_retried(results, monkeypatch):
    with running(results) as address:
        with monkeypatch.context() as patch:
            patch.setattr(publisher, "publish", lambda *_: 1 / 0)
            assert edit(address, kind="reject", tracks=[3])[0] == 200
            assert "ZeroDivisionError" in until(lambda: status(address)["failures"])[0]
            assert not status(address)["tables_up_to_date"]
        ask(f"{address}api/retry", {})
        until(lambda: status(address)["tables_up_to_date"])
        assert table(results / "summary.csv")[0]["max_n"] == "2"


def test_a_max_n_that_an_edit_moves_is_verified(results, finder, monkeypatch):
    monkeypatch.setattr(verifier, "load_run_detector", lambda *_: finder)
    with open_record(results) as record:
        analysis = record.load("a")
        analysis.samples["verified"] = np.arange(15) == 5
        record.save(analysis)
    with running(results) as address:
        edit(address, kind="window", value=[2, 3])
        until(lambda: ask(f"{address}api/deployment?name=a")[1]["peaks"][0]["verified"])
    with open_record(results) as record:
        assert np.flatnonzero(record.load("a").samples["verified"]).tolist() == [5, 10]


def test_video_that_no_browser_plays_comes_as_frames_with_their_boxes(finder, card, out, tmp_path):
    ffmpeg("-i", squares_clip(tmp_path / "a.mp4", [1, 3, 2]), "-c:v", "mpeg4", "-q:v", 2, card / "a.avi")
    shoalwatch.analyse(card, out)
    with running(out) as address:
        frames = [json.loads(line) for line in ask(f"{address}api/video?name=a&sample=5")[1].splitlines()]
        assert [frame["time"] for frame in frames] == pytest.approx(np.arange(10, 29) / 10)
        assert [len(frames[place]["fish"]) for place in (0, 1, -1)] == [3, 3, 2]
        assert frames[1]["fish"][2]["box"] == pytest.approx(square(2), abs=2)
        assert from_jpeg(b64decode(frames[1]["jpeg"]))[42, 148].min() > 200
        (card / "a.avi").unlink()
        assert "no longer at" in json.loads(ask(f"{address}api/video?name=a&sample=0")[1])["error"]


def test_refusals_speak_of_the_page_and_not_of_options(results, card, tmp_path):
    def analyse(**wanted):
        seen = ask(f"{address}api/choices")[1]["choices"]
        if refusal := ask(f"{address}api/choices", {"seen": seen, "wanted": seen | wanted})[1].get("error"):
            return refusal, False
        ask(f"{address}api/analysis/start", {"overwrite": wanted["inputs"] != [str(card)]})
        until(lambda: status(address)["analysis"]["state"] == "failed")
        return status(address)["analysis"]["outcome"], status(address)["analysis"]["needs_overwrite"]

    other = squares_clip(tmp_path / "b.mp4", [1])
    with running(results) as address:
        assert analyse(rate="quick")[0].startswith("The rate is quick")
        cause, needs_overwrite = analyse(inputs=[str(card)], rate="2", detector="general")
        assert cause.endswith("were made with 5 frames a second.")
        assert needs_overwrite
        cause, needs_overwrite = analyse(inputs=[str(other)])
        assert cause.endswith("Add that footage in the Footage step, or go back to the earlier settings.")
        assert not needs_overwrite


def test_tables_are_not_made_again_for_footage_that_is_still_away(results, card, monkeypatch):
    with open_record(results) as record:
        record.reviews.add({"a": [SetWindow(value=(2.4, 3))]})
        card.rename(away := card.with_name("away"))
        assert "not shown" in str(publish(record, results, SILENT).problems[0])
        with monkeypatch.context() as patch:
            patch.delattr(incremental, "measure_deployment")
            assert publish(record, results, SILENT).summary[0].max_n == 2
        away.rename(card)
        assert publish(record, results, SILENT).problems == []


def test_a_failed_training_says_why_and_leaves_no_copy(results):
    with running(results) as address:
        ask(f"{address}api/training/start", {"minutes": 1})
        until(lambda: status(address)["training"]["state"] == "failed")
        assert "confirmed frames" in status(address)["training"]["outcome"]
    assert not (results / ".training").exists()
