"""The app on a made-up campaign of 200 deployments and 200,000 tracks, in Chromium: times and memory.

Making the campaign and its tables takes some minutes. Give a folder to keep it in, to run this again sooner.
"""

import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_header, print_row
from naming_scale import SAMPLES, make_record
from playwright.sync_api import sync_playwright

from shoalwatch.app.naming_session import NamingSession
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.analysis import Part
from shoalwatch.core.files import fingerprint
from shoalwatch.core.listener import SILENT
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.report.publishing import publish
from shoalwatch.results.record import open_record
from shoalwatch.video.writer import write_video

REPEATS, PAUSE_MS = 12, 1500
"""The pause lets the work behind the page begin, so that each action has to compete with it."""
IDLE = "body[aria-busy=false]"
TIMED_PRESS = """async (key) => {
    performance.clearResourceTimings();
    const started = performance.now();
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    await new Promise((idle) => new MutationObserver(() => document.body.ariaBusy === "false" && idle())
        .observe(document.body, { attributeFilter: ["aria-busy"] }));
    const shown = performance.now() - started;
    const requests = performance.getEntriesByType("resource");
    const saving = requests.find(({ name }) => /(edit|undo|decisions)$/.test(name));
    return [saving.responseEnd - started, shown];
}"""


def make_campaign(folder):
    """As an afternoon's naming would leave it. Its video is blank and small, so decoding costs little."""
    blank = np.full((90, 160, 3), 90, np.uint8)
    write_video(folder / "blank.mp4", ((sample / 5, blank) for sample in range(SAMPLES)), 5)

    def footage(name):
        path = folder / f"{name}.mp4"
        path.write_bytes((folder / "blank.mp4").read_bytes() + name.encode())  # for a fingerprint of its own
        return Part(path, path.name, fingerprint(path))

    make_record(folder / "results", footage, to_jpeg(blank))
    with open_record(folder / "results") as record:
        session = ReviewSession(record, folder / "results")
        NamingSession(session).wait()
        session.close()
        publish(record, folder / "results", SILENT)


def cpu_ms(server):
    """Of all its threads. Unlike the time on the clock, other work on the machine hardly changes it."""
    user, system = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return 1000 * (int(user) + int(system)) // os.sysconf("SC_CLK_TCK")


def time_opening(page, address, server, started):
    def reached(title):
        print_row(title, round(1000 * (time.perf_counter() - started)), cpu_ms(server))

    print_header("From the command's start", "ms", "App's CPU, ms")
    reached("It prints its address")
    for screen, selector in {"overview": ".stages", "confirm": ".task", "name": "figure"}.items():
        page.goto(f"{address}#{screen}")
        page.locator(f"{IDLE} {selector}").first.wait_for()
        reached(f"{screen.title()} is shown")


def time_actions(page, address, server):
    actions = {
        "Name a group": ("name", [], "1"),
        "Undo that": ("name", [], "u"),
        "Confirm a MaxN, and go to the next": ("confirm", [], "Enter"),
        "Reject a track": ("confirm", ["n", "ArrowDown"], "x"),
        "Accept a page of tracks": ("tracks?selection=unchecked", ["Control+a"], "a"),
    }
    print_header("Action", "Answered, ms", "Longest", "Shown, ms", "App's CPU until shown, ms")
    for title, (screen, selecting, key) in actions.items():
        page.goto(f"{address}#{screen}")
        times = []
        for _ in range(REPEATS):
            for each in selecting:
                page.locator(IDLE).wait_for()
                page.keyboard.press(each)
            page.wait_for_timeout(PAUSE_MS)
            page.locator(f"{IDLE}:not([data-seen=false])").wait_for()
            before = cpu_ms(server)
            times.append([*page.evaluate(TIMED_PRESS, key), cpu_ms(server) - before])
        answered, shown, cpu = np.median(times, 0).round().astype(int)
        print_row(title, answered, round(max(each[0] for each in times)), shown, cpu)


def measure(folder, page):
    command = [sys.executable, "-m", "shoalwatch", "app", folder / "results", "--no-browser"]
    started = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stderr.readline())[0]
            time_opening(page, address, server, started)
            time_actions(page, address, server)
            since = time.perf_counter()
            page.get_by_text("Tables up to date").wait_for()
            print(f"\nThe tables caught up {time.perf_counter() - since:.0f} s after the last action.")
            status = Path(f"/proc/{server.pid}/status").read_text()
            print("Peak memory of the app:", int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1000, "MB")
        finally:
            server.kill()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch).absolute()
        if not (folder / "results").exists():
            maker = multiprocessing.get_context("spawn").Process(target=make_campaign, args=[folder])
            maker.start()
            maker.join()
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.set_default_timeout(900_000)
            measure(folder, page)


if __name__ == "__main__":
    main()
