"""Make docs/images/farm.jpg: the dashboard on a computer and a phone, with simulated fish and history."""

import io
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import shoalwatch
from shoalwatch.live.history import History

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from farms import running_farm, usual_minutes  # noqa: E402
from servers import http_camera  # noqa: E402

CAMERAS = {"Tank-1": "tank", "Tank-2": "tank", "Cage-1": "net"}
CROWDING, HEIGHT = "Cage-1", 790


def camera(name, seed):
    scene = {"scenery": CAMERAS[name], "state": "hypoxia" if name == CROWDING else "normal", "seed": seed}
    frames = [
        each.image for each in shoalwatch.simulate(9, 8, size=(480, 270), fps=5, arriving=False, **scene)
    ]
    frames += frames[-2:0:-1]
    return http_camera(lambda number: frames[number % len(frames)], fps=5)


def make_history(folder, name, seed):
    now_s = time.time()
    minutes = [
        each._replace(activity=each.activity / 2) for each in usual_minutes(now_s - 9 * 86_400, now_s, seed)
    ]
    if name == CROWDING:
        minutes[-50:] = [each._replace(height=each.height + 0.35) for each in minutes[-50:]]
    History(folder / "farm-data" / name, name).add_minutes(minutes)


def screenshot(browser, address, width):
    page = browser.new_page(viewport={"width": width, "height": HEIGHT})
    page.set_default_timeout(300_000)
    page.goto(address)
    page.wait_for_selector(".alert")
    page.wait_for_function(
        "() => [...document.querySelectorAll('.chart')].slice(0, 3).every(c => c.querySelector('.usual'))"
    )
    page.wait_for_function("() => [...document.querySelectorAll('.picture img')].every(i => i.naturalWidth)")
    page.wait_for_function("() => !document.querySelector('.badge.bad, .badge.plain')")
    return ImageOps.expand(Image.open(io.BytesIO(page.screenshot())), 1, "#9fb0b6")


def main():
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder, lines = Path(scratch), ['port = 0\ntimezone = "UTC"']
        for seed, name in enumerate(CAMERAS):
            make_history(folder, name, seed)
            source = stack.enter_context(camera(name, seed))
            lines.append(f'[[camera]]\nname = "{name.replace("-", " ")}"\nsource = "{source}"')
        (folder / "farm.toml").write_text("\n".join(lines))
        address, _ = stack.enter_context(running_farm(folder / "farm.toml"))
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium-headless-shell") or shutil.which("chromium"),
            args=["--disable-gpu"],
        )
        desktop, phone = (
            screenshot(browser, address, 1060),
            screenshot(browser, f"{address}#camera=Cage+1", 390),
        )
    both = Image.new("RGB", (desktop.width + 24 + phone.width, desktop.height), "white")
    both.paste(desktop)
    both.paste(phone, (desktop.width + 24, 0))
    both.save(ROOT / "docs" / "images" / "farm.jpg", quality=85)


if __name__ == "__main__":
    main()
