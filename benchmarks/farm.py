"""`farm` on simulated cameras and made-up history, all on loopback. Linux only."""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from common import HERE, print_header, print_row
from playwright.sync_api import sync_playwright

import shoalwatch
from shoalwatch.live.history import History
from shoalwatch.live.observer import LiveEvent

sys.path.append(str(HERE.parent / "tests"))
from browsing import ask
from farms import usual_minutes
from servers import free_port, http_camera, running, until, webhook
from support import shoalwatch_command

FPS, CLIP_S, ONSET_S, STARTLES, DAY_S = 10, 12, 9, 6, 86_400


def startled_fish():
    """The frames of a clip with one startle, which a camera shows over and over."""
    scene = {"size": (640, 360), "fps": FPS, "arriving": False, "state": "frightened", "onset_s": ONSET_S}
    return [frame.image for frame in shoalwatch.simulate(8, CLIP_S, **scene)]


@contextmanager
def farm(folder, sources, hook=None):
    """The command's process, and the dashboard's address."""
    lines = ["port = 0", f"[alerts]\nsend_to = {json.dumps([hook] if hook else [])}"]
    lines += ['kinds = ["startle", "no picture"]', "quiet_period = 0"]
    lines += [f'[[camera]]\nname = "{number}"\nsource = "{each}"' for number, each in enumerate(sources)]
    (folder / "farm.toml").write_text("\n".join(lines))
    address = folder / "farm-data" / "address.txt"
    with running(*shoalwatch_command("farm", folder / "farm.toml", "--no-browser")) as process:
        yield process, until(lambda: address.exists() and address.read_text().strip())
        process.terminate()
        process.wait()


def alerts(folder, _):
    """A delay runs from when the camera sent the startle's first frame until the webhook has its alert."""
    frames, onsets = startled_fish(), []

    def picture(number):
        if number % len(frames) == ONSET_S * FPS:
            onsets.append(time.time())
        return frames[number % len(frames)]

    with http_camera(picture, FPS) as source, webhook() as (hook, posts), farm(folder, [source], hook):
        until(lambda: len(onsets) >= STARTLES, 50 * CLIP_S)
        time.sleep(CLIP_S / 2)
    delays = [
        min(later)
        for onset in onsets[:STARTLES]
        if (later := [post["heard"] - onset for post in posts if 0 < post["heard"] - onset < CLIP_S / 2])
    ]
    print_header("Startles", "Alerts", "Median delay, s", "Longest")
    print_row(STARTLES, len(delays), *np.percentile(delays or [np.nan], [50, 100]))


def year(folder, _):
    """Each camera has a year of minutes, thinned as it runs, with 100 startles and one departure a day."""
    now_s = time.time()
    first = History(folder / "farm-data" / "0", "0")
    for start_s in np.arange(now_s - 365 * DAY_S, now_s - 1, 73 * DAY_S):
        first.add_minutes(usual_minutes(start_s, start_s + 73 * DAY_S))
    with first.transaction() as database:
        times = np.arange(now_s - 35 * DAY_S, now_s, DAY_S / 100).tolist()
        database.executemany(
            "INSERT INTO events VALUES (?, 'startle', ?, '', 1, NULL)", zip(times, times, strict=True)
        )
    for start_s in np.arange(now_s - 365 * DAY_S, now_s, DAY_S).tolist():
        first.save_event(
            LiveEvent(camera="0", kind="panic", start_s=start_s, end_s=start_s + 900, message="")
        )
    for number in range(1, 8):
        shutil.copytree(first.folder, first.folder.with_name(str(number)))
    frames = startled_fish()
    with (
        http_camera(lambda number: frames[number % len(frames)], FPS) as source,
        farm(folder, [source] * 8) as (_, address),
        sync_playwright() as playwright,
    ):
        until(lambda: all(each["has_picture"] for each in ask(f"{address}api/now")[1]["cameras"]), 600)
        time.sleep(10)
        chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        print_header("With eight cameras running", "Median s", "Longest")
        steps = {"The overview opens": [], "Its year is drawn": [], "One camera's year opens": []}
        for _ in range(5):
            page = browser.new_page()
            actions = (
                lambda page=page: page.goto(address),
                page.get_by_role("button", name="Year").click,
                page.get_by_role("link", name="0", exact=True).click,
            )
            shown = "figure >> nth=7", "[aria-pressed=true]:text('Year')", ".charts figure"
            for times, action, selector in zip(steps.values(), actions, shown, strict=True):
                started = time.perf_counter()
                action()
                page.wait_for_selector(selector)
                times.append(time.perf_counter() - started)
            page.close()
        for step, times in steps.items():
            print_row(step, np.median(times), max(times))


def memory(folder, minutes):
    """The camera goes away for 20 seconds every twelfth of the time. A page is open throughout."""
    frames, port = startled_fish(), free_port()
    History(folder / "farm-data" / "0", "0").add_minutes(usual_minutes(time.time() - 35 * DAY_S, time.time()))
    print_header("Minute", "Dashboard, MB", "Camera, MB", "Alerts")
    with webhook() as (hook, posts), farm(folder, [f"http://127.0.0.1:{port}/"], hook) as (process, address):
        for turn in range(1, 13):
            with http_camera(lambda number: frames[number % len(frames)], FPS, port):
                for second in range(round(5 * minutes) - 20):
                    time.sleep(1)
                    for path in "now", "picture", *["history"] * (second % 20 == 0):
                        ask(f"{address}api/{path}?camera=0")
                children = Path(f"/proc/{process.pid}/task").glob("*/children")
                (camera,) = (pid for each in children for pid in each.read_text().split())
                print_row(
                    round(turn * minutes / 12), resident_mb(process.pid), resident_mb(camera), len(posts)
                )
            time.sleep(20)


def resident_mb(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024


def main():
    parts = {"alerts": alerts, "year": year, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--minutes", type=float, default=60, help="For `memory`.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[options.part](Path(scratch), options.minutes)


if __name__ == "__main__":
    main()
