"""A farm's settings file, and the farm itself in a real browser."""

import json
import os
import shutil
import signal
import subprocess
import time

import cv2
import numpy as np
import pytest
from browsing import User, ask
from farms import record, running_farm, usual_minutes
from playwright.sync_api import expect
from servers import PASSWORD, free_port, http_camera, lively, until, webhook
from support import program

import shoalwatch
from shoalwatch import ShoalwatchError
from shoalwatch.dashboard import camera_process, teaching
from shoalwatch.dashboard.settings import read_settings
from shoalwatch.live.history import History

CAMERA = f'[[camera]]\nname = "Tank 1"\nsource = "rtsp://me:{PASSWORD}@127.0.0.1:1/"\n'


def settings_file(folder, text, encoding="utf-8"):
    (folder / "farm.toml").write_text(text, encoding)
    return folder / "farm.toml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_shared_and_paths_start_from_their_file(tmp_path, encoding):
    (tmp_path / "a.mp4").touch()
    text = f'rate = 2\nquota = "1,5 GB"\nmeals = "8:00"\n{CAMERA}'
    text += '[[camera]]\nname\xa0= “Kar/Ø”\nsource = "a.mp4"\nrate = 3'
    farm = read_settings(settings_file(tmp_path, text, encoding))
    assert (farm.host, farm.quota, farm.folder) == ("127.0.0.1", 15 * 10**8, tmp_path / "farm-data")
    assert [(each.rate, each.meals, each.folder_name) for each in farm.camera] == [
        ("2", ["8:00"], "Tank-1"),
        ("3", ["8:00"], "Kar-Ø"),
    ]
    assert farm.camera[1].source == str(tmp_path / "a.mp4")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "names no camera"),
        (CAMERA.replace("[[camera]]", "[camera]"), "double brackets"),
        (CAMERA.replace('"rtsp', "rtsp"), "line 3"),
        (CAMERA.replace("source", "sorce"), "Did you mean source"),
        (CAMERA.replace("rtsp://", ""), "camera Tank 1: source is not"),
        (CAMERA + CAMERA.replace("Tank 1", "tank-1"), "Two cameras are called"),
        (CAMERA + f'mqtt = "mqtt://me:{PASSWORD}@h"', "mqtt belongs at the top"),
        (CAMERA + "rate = 0", "Tank 1: rate is 0"),
        (CAMERA + 'meals = ["noonish"]', "not a time of day"),
        (CAMERA + 'upstream = "left"', "upstream needs a line"),
        (CAMERA + 'detector = "mine"', "There is no model"),
        (f"quota = 20\n{CAMERA}", "give its unit"),
        (f'port = "{PASSWORD}"\n{CAMERA}', "The port is wrong"),
        (f'mqtt = "me:{PASSWORD}@h"\n{CAMERA}', "mqtt takes"),
        (f'timezone = "Mars"\n{CAMERA}', "timezone is Mars"),
        (f'port = 0\n[alerts]\nsend_to = "nfty://{PASSWORD}"\n{CAMERA}', "Alert address 1"),
        (f'port = 0\n[alerts]\nkinds = ["normal"]\n{CAMERA}', "no kind of alert"),
    ],
)
def test_a_fault_in_the_settings_is_named_and_shows_no_password(tmp_path, text, cause):
    with pytest.raises(ShoalwatchError, match=cause) as refusal:
        shoalwatch.run_farm(settings_file(tmp_path, text), browser=False)
    assert PASSWORD not in str(refusal.value)


def test_systemd_accepts_the_unit(tmp_path):
    (folder := tmp_path / "my 100% farm").mkdir()
    (unit := tmp_path / "farm.service").write_text(shoalwatch.farm_service(settings_file(folder, CAMERA)))
    checked = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, "farm.service" in checked.stderr) == (0, False), checked.stderr


def test_the_token_is_always_needed_and_lasts_and_only_a_host_admits_other_names(tmp_path, monkeypatch):
    monkeypatch.setattr(camera_process.CameraProcess, "start", lambda _: None)
    tokens = set()
    for host, status in ("", 403), ('host = "127.0.0.2"', 200):
        path = settings_file(tmp_path, f"port = 0\n{host}\n{CAMERA}")
        with running_farm(path) as (address, _):
            root, token, _ = address.rsplit("/", 2)
            tokens.add(token)
            assert [ask(f"{root}/{each}api/now")[0] for each in ("", "0" * 32 + "/", f"{token}/")] == [
                403,
                403,
                200,
            ]
            assert ask(f"{address}api/now", Host="farm.local:8750")[0] == status
            assert ask(f"{address}api/video?camera=Tank+1&folder=clips&file=../history.sqlite")[0] == 400
            with pytest.raises(ShoalwatchError, match="already running"):
                shoalwatch.run_farm(path, browser=False)
            code = ask(f"{address}api/phone.png")[1]
    picture = cv2.resize(cv2.imdecode(np.frombuffer(code, np.uint8), 0), None, None, 8, 8, cv2.INTER_NEAREST)
    assert cv2.QRCodeDetector().detectAndDecode(picture)[0] == address
    assert len(tokens) == 1
    assert (tmp_path / "farm-data" / "address.txt").stat().st_mode & 0o077 == 0


def test_a_farmer_s_day_on_a_phone(browser, behaviour_model, tmp_path, monkeypatch):
    """The camera's process is real. Training is not repeated here: the model is the tests' shared one."""
    name, trained, started = "<i>Tank 1", [], []
    popen = subprocess.Popen

    def start(command, **options):
        process = popen(command, **options)
        started.extend([process] * ("shoalwatch.dashboard.worker" in command))
        return process

    def train(arguments, *_):
        trained.append(arguments[1].read_text())
        shutil.copytree(behaviour_model, arguments[3])

    monkeypatch.setattr(subprocess, "Popen", start)
    monkeypatch.setattr(teaching, "run_training", train)
    monkeypatch.setattr(camera_process, "RESTART_S", [1000])
    with http_camera(lively, fps=5) as source, webhook() as (hook, posts):
        addresses = json.dumps([hook, f"json://127.0.0.1:{free_port()}/"])
        text = f'port = 0\n[alerts]\nsend_to = {addresses}\nkinds = "no picture"\n'
        text += f'[[camera]]\nname = "{name}"\nsource = "{source}"'
        path = settings_file(tmp_path, text)
        history = History(tmp_path / "farm-data" / read_settings(path).camera[0].folder_name, name)
        history.add_minutes(usual_minutes(time.time() - 86_400, time.time() - 60))
        record(history, (time.time() - 600, 25))
        with running_farm(path) as (address, said):
            user = User(browser, address, width=390)
            page = user.page

            def press(label):
                expect(page.locator("body")).to_have_attribute("aria-busy", "false")
                page.get_by_role("button", name=label, exact=True).click()

            expect(page.locator(".title .badge")).to_have_text("Learning")
            page.wait_for_function("() => document.querySelector('.picture img').naturalWidth > 0")
            page.get_by_role("link", name="Alerts and phone").click()
            press("Send a test alert")
            expect(page.locator(".badge")).to_have_text(["Sent", "Failed"])
            assert posts[0]["attachments"]

            page.get_by_role("link", name="Cameras").click()
            page.get_by_role("link", name=name, exact=True).click()
            press("Week")
            expect(page.locator(".hour-grid button")).to_have_count(7)
            assert page.evaluate("() => document.documentElement.scrollWidth") == 390
            page.get_by_label("The time that is shown").fill("2020-01-01T00:00")
            page.wait_for_function("() => document.querySelector('video').readyState > 1")
            seek = "(video, time) => { video.pause(); video.currentTime = time; }"
            for state, start_s in ("normal", 0), ("feeding", 12):
                page.locator("video").evaluate(seek, start_s)
                press("Start an interval here")
                page.locator("video").evaluate(seek, start_s + 10)
                press("End the interval here")
                page.get_by_label("What were the fish doing?").fill(state)
                page.get_by_role("button", name="Save").click()
                expect(page.get_by_text(f"{state}: 10 seconds on 1 day")).to_be_visible()
            press("Train a model")
            expect(page.get_by_text("The newest model knows")).to_be_visible()
            assert [row.split(",")[1:4] for row in trained[0].splitlines()[1:]] == [
                ["0.00", "10.00", "normal"],
                ["12.00", "22.00", "feeding"],
            ]

            os.kill(started[0].pid, signal.SIGKILL)
            expect(page.locator(".title .badge")).to_have_text("Not watched")
            press("Use this model")
            expect(page.get_by_text("State", exact=True)).to_be_visible()
            until(lambda: posts[2:])
            shown = page.content()
        expect(page.get_by_text("What you see here is out of date")).to_be_visible()
        assert not user.faults
        page.close()
    assert [post["title"] for post in posts[1:3]] == [f"{name}: no picture", f"{name}: no picture, all clear"]
    assert started[1].returncode == 0
    assert (history.folder / "summary.csv").exists()
    assert len(list(history.folder.glob("recordings/*.mp4"))) > 1
    written = [each.read_bytes() for each in history.folder.rglob("*") if each.is_file()]
    assert not any(PASSWORD.encode() in each for each in [*written, shown.encode(), "".join(said).encode()])
