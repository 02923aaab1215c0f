"""Make the manual's screenshots: simulate some small jobs, and take each through the app in Chromium.

    python scripts/screenshots.py [survey] [window] [stereo] [passage]

It needs the `dev` extra, and `chromium-headless-shell` on the path.
No real footage is used, and each picture says so.
"""

import argparse
import io
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Page, sync_playwright
from screenshot_footage import FPS, SURVEY, Truth, simulate_drop, simulate_pass, simulate_survey

from shoalwatch.simulation.stereo import write_stereo_clip

IMAGES = Path(__file__).parents[1] / "docs" / "images"
VIEWPORT = {"width": 1280, "height": 760}
LABEL = "Simulated footage, with made-up species"

SHOWN_FOLDER = "/home/kim/fieldwork"
"""It stands in the pictures for the scratch folder."""
PICTURES_LOADED = "() => [...document.images].every((image) => image.complete || image.loading === 'lazy')"
REPLACE_TEXT = """([old, replacement]) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = texts.currentNode.data.replaceAll(old, replacement);
}"""


@contextmanager
def running_app(folder: Path) -> Iterator[str]:
    """Yields the app's address."""
    command = [sys.executable, "-u", "-m", "shoalwatch", "app", "my-survey", "--no-browser"]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as app:
        try:
            yield next(found[0] for line in app.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            app.send_signal(signal.SIGINT)
            app.communicate()


class Reviewer:
    """Does a job as a person would who knows every simulated fish."""

    def __init__(self, page: Page, address: str, folder: Path, output: Path) -> None:
        self.page, self.address, self.folder, self.output = page, address, folder, output

    def get(self, route: str, **query: Any) -> Any:
        return self.page.request.get(f"{self.address}api/{route}", params=query).json()

    def post(self, route: str, **body: Any) -> None:
        answer = self.page.request.post(f"{self.address}api/{route}", data=body)
        assert answer.ok, answer.text()

    def open(self, screen: str) -> None:
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}#{screen}")
        self.settle()

    def settle(self) -> None:
        self.page.wait_for_timeout(1500)
        self.page.wait_for_function("() => document.body.ariaBusy !== 'true'")
        while not self.get("status")["tables_up_to_date"] and self.get("status")["deployments"]["analysed"]:
            self.page.wait_for_timeout(1500)

    def photograph(self, name: str, full_page: bool = False) -> None:
        self.page.wait_for_timeout(2000)
        self.page.wait_for_function(PICTURES_LOADED)
        self.page.evaluate(REPLACE_TEXT, [str(Path(self.get("status")["folder"]).parent), SHOWN_FOLDER])
        screen = Image.open(io.BytesIO(self.page.screenshot(full_page=full_page))).convert("RGB")
        picture = Image.new("RGB", (screen.width, screen.height + 32), "#333")
        picture.paste(screen)
        middle = screen.width / 2, screen.height + 16
        ImageDraw.Draw(picture).text(middle, LABEL, "white", ImageFont.load_default(17), "mm")
        picture.save(self.output / f"{name}.jpg", quality=78, subsampling=0, optimize=True)

    def choose(self, **choices: str) -> None:
        seen = self.get("choices")["choices"]
        self.post("choices", seen=seen, wanted=seen | {"inputs": [str(self.folder / "footage")]} | choices)

    def count(self) -> None:
        self.post("analysis/start")
        while self.get("status")["analysis"]["state"] == "running":
            self.settle()

    def true_name(self, card: dict[str, Any], truths: dict[str, Truth]) -> str:
        frame = self.get("frame", name=card["deployment"], sample=card["sample"])
        box = next(fish["box"] for fish in frame["fish"] if fish["track"] == card["track"])
        centre = np.reshape(box, (2, 2)).mean(0)
        fish = truths[card["deployment"]][round(card["time_s"] * FPS)]
        return min(fish, key=lambda each: np.linalg.norm(each[1] - centre))[0]

    def name(self, truths: dict[str, Truth]) -> None:
        """The picture is of the largest group that comes with a guess."""
        while self.get("naming/progress")["message"]:
            self.settle()
        best = False, 0
        while group := self.get("naming/next")["group"]:
            if (rank := (bool(group["guess"]), len(group["cards"]))) > best:
                best = rank
                self.open("name")
                self.photograph("name")
            names = {card["id"]: self.true_name(card, truths) for card in group["cards"]}
            taxon = Counter(names.values()).most_common(1)[0][0]
            kept = [card for card, name in names.items() if name == taxon]
            self.post("naming/decisions", tracks=kept, odd=sorted(names.keys() - kept), taxon=taxon)

    def agree(self, presses: int) -> None:
        for _ in range(presses):
            self.page.keyboard.press("Enter")
            self.settle()


def survey(reviewer: Reviewer) -> None:
    truths = simulate_survey(reviewer.folder)
    reviewer.choose(sheet=str(reviewer.folder / "drops.csv"))
    reviewer.open("footage")
    reviewer.page.get_by_role("button", name=f"Start counting {len(SURVEY)} deployments").wait_for()
    reviewer.photograph("footage", full_page=True)
    reviewer.count()
    reviewer.name(truths)
    reviewer.open("confirm")
    reviewer.photograph("confirm")
    reviewer.agree(5)
    reviewer.open("results")
    reviewer.photograph("results")


def window(reviewer: Reviewer) -> None:
    simulate_drop(reviewer.folder)
    reviewer.choose(detector="fast", rate="1")
    reviewer.count()
    reviewer.open("window")
    reviewer.photograph("window")


def stereo(reviewer: Reviewer) -> None:
    clip = write_stereo_clip(reviewer.folder / "footage" / "N01", seconds=3, size=(1280, 720))
    reviewer.choose(calibration=str(clip.rig))
    reviewer.count()
    reviewer.open("measure")
    reviewer.photograph("measure")


def passage(reviewer: Reviewer) -> None:
    simulate_pass(reviewer.folder)
    reviewer.choose(purpose="passage", timezone="Europe/Oslo", detector="fast")
    reviewer.count()
    line = {"kind": "line", "value": [320, 10, 320, 350], "upstream": "left", "whole_camera": True}
    clip = reviewer.get("deployment", name=reviewer.get("cameras")[0]["busiest"])
    reviewer.post("edit", deployment=clip["name"], version=clip["version"], edit=line)
    reviewer.open("crossings")
    reviewer.page.get_by_role("button", name="Pause").click()
    reviewer.photograph("crossings")
    reviewer.open("results")
    reviewer.photograph("passage")


def main() -> None:
    jobs = {job.__name__: job for job in (survey, window, stereo, passage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(jobs))
    parser.add_argument("--output", type=Path, default=IMAGES)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium-headless-shell"), args=["--disable-gpu"]
        )
        page = browser.new_page(viewport=VIEWPORT)
        page.set_default_timeout(600_000)
        for name in arguments.jobs:
            with (
                tempfile.TemporaryDirectory(prefix="fieldwork-") as folder,
                running_app(Path(folder)) as address,
            ):
                jobs[name](Reviewer(page, address, Path(folder), arguments.output))


if __name__ == "__main__":
    main()
