"""Make the manual's screenshots: simulate a small survey, and take it through the app in Chromium.

    python scripts/screenshots.py

It needs the `dev` extra, and `chromium` on the path. No real footage is used, and each picture says so.
"""

import argparse
import csv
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

from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.sprites import draw_fish, paste
from shoalwatch.simulation.swimming import STATES, School
from shoalwatch.video.writer import write_video

IMAGES = Path(__file__).parents[1] / "docs" / "images"
VIEWPORT = {"width": 1280, "height": 760}
LABEL = "Simulated footage, with made-up species"
SIZE, FPS, SECONDS = (896, 504), 10, 6
SPECIES = {"Fictus striatus": 11, "Fictus argenteus": 5, "Simula aurea": 36, "Simula maculata": 31}
"""Each with the seed from which it is drawn."""
SURVEY = {
    "N01": ("North reef", [5, 2, 0, 0]),
    "N02": ("North reef", [4, 1, 1, 0]),
    "N03": ("North reef", [3, 3, 0, 1]),
    "S01": ("South bank", [2, 0, 4, 0]),
    "S02": ("South bank", [3, 1, 2, 0]),
}
"""Each deployment's site, and its number of each species."""

SHOWN_FOLDER = "/home/kim/fieldwork"
"""It stands in the pictures for the scratch folder."""
REPLACE_TEXT = """([old, replacement]) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) texts.currentNode.data = texts.currentNode.data.replaceAll(old, replacement);
}"""

Truth = list[list[tuple[str, np.ndarray]]]
"""For each frame, every fish's species and centre."""


def film(path: Path, seed: int, counts: list[int]) -> Truth:
    rng, truth = np.random.default_rng(seed), []
    names = rng.permutation(np.repeat(list(SPECIES), counts)).tolist()
    water = SCENERIES["sea"](rng, SIZE)
    school = School(rng, len(names), 0, np.array(SIZE, float), SECONDS / 4)
    school.sprites = [draw_fish(np.random.default_rng(SPECIES[name])) for name in names]

    def frames() -> Iterator[tuple[float, np.ndarray]]:
        for time_s in np.arange(SECONDS * FPS) / FPS:
            image = water.copy()
            for sprite, centre in school.poses():
                paste(image, sprite, centre - np.divide(sprite.shape[1::-1], 2))
            truth.append(list(zip(names, school.positions.copy(), strict=True)))
            yield time_s, image
            school.swim(time_s, 1 / FPS, STATES["normal"], time_s)

    write_video(path, frames(), FPS)
    return truth


def simulate_survey(folder: Path) -> dict[str, Truth]:
    """Writes `footage/` and `drops.csv`."""
    rows, truths = [["Deployment", "File", "Start (s)", "Soak (s)", "Site", "Date"]], {}
    for seed, (name, (site, counts)) in enumerate(SURVEY.items(), 1):
        file = f"GX01000{seed}.MP4"
        truths[name] = film(folder / "footage" / file, seed, counts)
        rows.append([name, file, "1", str(SECONDS - 1), site, "14/06/2025"])
    with (folder / "drops.csv").open("w", newline="", encoding="utf-8") as sheet:
        csv.writer(sheet).writerows(rows)
    return truths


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
    """Does the survey as a person would who knows every simulated fish."""

    def __init__(self, page: Page, address: str, truths: dict[str, Truth], output: Path) -> None:
        self.page, self.address, self.truths, self.output = page, address, truths, output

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
        self.page.evaluate(REPLACE_TEXT, [str(Path(self.get("status")["folder"]).parent), SHOWN_FOLDER])
        screen = Image.open(io.BytesIO(self.page.screenshot(full_page=full_page))).convert("RGB")
        picture = Image.new("RGB", (screen.width, screen.height + 32), "#333")
        picture.paste(screen)
        middle = screen.width / 2, screen.height + 16
        ImageDraw.Draw(picture).text(middle, LABEL, "white", ImageFont.load_default(17), "mm")
        picture.save(self.output / f"{name}.jpg", quality=78, subsampling=0, optimize=True)

    def count(self, folder: Path) -> None:
        seen = self.get("choices")["choices"]
        chosen = {"inputs": [str(folder / "footage")], "sheet": str(folder / "drops.csv")}
        self.post("choices", seen=seen, wanted=seen | chosen)
        self.open("footage")
        start = self.page.get_by_role("button", name=f"Start counting {len(SURVEY)} deployments")
        start.wait_for()
        self.photograph("footage", full_page=True)
        start.click()
        self.page.get_by_role("link", name="Name the fish").first.wait_for()
        while self.get("status")["analysis"]["state"] == "running":
            self.settle()
        while self.get("naming/progress")["message"]:
            self.settle()

    def true_name(self, card: dict[str, Any]) -> str:
        frame = self.get("frame", name=card["deployment"], sample=card["sample"])
        box = next(fish["box"] for fish in frame["fish"] if fish["track"] == card["track"])
        centre = np.reshape(box, (2, 2)).mean(0)
        fish = self.truths[card["deployment"]][round(card["time_s"] * FPS)]
        return min(fish, key=lambda each: np.linalg.norm(each[1] - centre))[0]

    def name(self) -> None:
        """The picture is of the largest group that comes with a guess."""
        best = False, 0
        while group := self.get("naming/next")["group"]:
            if (rank := (bool(group["guess"]), len(group["cards"]))) > best:
                best = rank
                self.open("name")
                self.photograph("name")
            names = {card["id"]: self.true_name(card) for card in group["cards"]}
            taxon = Counter(names.values()).most_common(1)[0][0]
            kept = [card for card, name in names.items() if name == taxon]
            self.post("naming/decisions", tracks=kept, odd=sorted(names.keys() - kept), taxon=taxon)

    def confirm(self, presses: int) -> None:
        self.open("confirm")
        self.photograph("confirm")
        for _ in range(presses):
            self.page.keyboard.press("Enter")
            self.settle()
        self.open("results")
        self.photograph("results")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=IMAGES)
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="fieldwork-") as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        truths = simulate_survey(folder)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            viewport=VIEWPORT
        )
        page.set_default_timeout(600_000)
        with running_app(folder) as address:
            reviewer = Reviewer(page, address, truths, output)
            reviewer.count(folder)
            reviewer.name()
            reviewer.confirm(presses=5)


if __name__ == "__main__":
    main()
