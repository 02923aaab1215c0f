"""Run the app, and use its page in a real browser."""

import json
import queue
import re
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from playwright.sync_api import expect
from support import square

import shoalwatch

PATIENCE_MS = 90_000
"""It is only there to end a failing test."""
expect.set_options(timeout=PATIENCE_MS)
UNTIL_MATCHED = """async ([selector, patience]) => {
    const end = Date.now() + patience;
    do {
        await new Promise((resolve) => setTimeout(resolve, 20));
        if (Date.now() > end) throw new Error(`Nothing matches ${selector}`);
    } while (!document.querySelector(selector));
}"""
"""Playwright's own waits look less and less often, and so overshoot by up to a second."""


@contextmanager
def running(folder, **options):
    """The app's address. On leaving, the app stops and its tables are up to date."""
    said, stop, listener = queue.Queue(), threading.Event(), shoalwatch.Listener()
    listener.say = said.put
    with ThreadPoolExecutor(1) as pool:
        app = pool.submit(shoalwatch.open_app, folder, browser=False, stop=stop, listener=listener, **options)
        app.add_done_callback(lambda _: said.put(None))
        try:
            yield next(found[0] for line in iter(said.get, None) if (found := re.search(r"http://\S+", line)))
        finally:
            stop.set()
            app.result()


def ask(address, body=None, **headers):
    """The status of a request, and its answer: parsed if it is JSON."""
    headers = {"Content-Type": "application/json"} | {
        key.replace("_", "-"): each for key, each in headers.items()
    }
    request = urllib.request.Request(address, None if body is None else json.dumps(body).encode(), headers)
    try:
        response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        is_json = response.headers.get_content_type() == "application/json"
        return response.status, json.load(response) if is_json else response.read()


class User:
    """Each step waits until the page has answered. An error in the page fails the test."""

    def __init__(self, browser, address, screen="", width=1280):
        self.page, self.faults = browser.new_page(viewport={"width": width, "height": 800}), []
        self.page.set_default_timeout(PATIENCE_MS)
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on(
            "request", lambda request: request.url.startswith(address) or self.faults.append(request.url)
        )
        self.page.goto(address + screen)
        self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.close()

    def wait(self, selector="body[aria-busy=false], body:has(dialog[open])"):
        """Until the page is idle, or is asking something."""
        self.page.evaluate(UNTIL_MATCHED, [selector, PATIENCE_MS])
        assert self.faults == []

    def wait_until_seen(self):
        """Take as long as a person would to see what is shown."""
        self.wait("body[aria-busy=false]:not([data-seen=false])")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def agree(self):
        self.wait_until_seen()
        self.press("Enter")

    def click(self, name, within="body", role="button"):
        self.page.locator(within).last.get_by_role(role, name=name).first.click()
        self.wait()

    def open(self, title):
        self.click(
            title, "#steps" if title not in ("MaxN", "Tracks", "Window", "Set-up") else ".tabs", "link"
        )

    def answer(self, text):
        self.page.locator("dialog input").first.fill(text)
        self.page.keyboard.press("Enter")
        self.page.locator("dialog").wait_for(state="detached")
        self.wait()

    def choose(self, button, path):
        self.click(button)
        self.page.get_by_label("Folder", exact=True).fill(str(path if path.is_dir() else path.parent))
        self.page.keyboard.press("Enter")
        self.click(f"Use “{path.name}”" if path.is_dir() else path.name, "dialog")

    def sees(self, selector, text):
        expect(self.page.locator(selector).first).to_contain_text(text)

    def text(self, selector):
        return self.page.locator(selector).first.inner_text()

    def boxes(self):
        return self.page.locator(".overlay .fish").count()

    def point(self, x, y, stage=".stage", size=(320, 180)):
        """From the pixels of a frame that is shown whole to the window's."""
        box = self.page.locator(stage).bounding_box()
        scale = min(box["width"] / size[0], box["height"] / size[1])
        middle_x, middle_y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return middle_x + (x - size[0] / 2) * scale, middle_y + (y - size[1] / 2) * scale

    def click_at(self, *place):
        self.page.mouse.click(*self.point(*place))
        self.wait()

    def select_square(self, number):
        left, top, right, bottom = square(number)
        self.click_at((left + right) / 2, (top + bottom) / 2)

    def drag(self, left, top, right, bottom):
        self.page.mouse.move(*self.point(left, top))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(right, bottom), steps=3)
        self.page.mouse.up()
        self.wait()

    def press_again_when_ready(self, key):
        """The key comes once more at the worst moment: as soon as the next command has finished."""
        self.page.evaluate(
            """(key) => new MutationObserver((_, observer) => {
                if (document.body.ariaBusy === "true") return;
                observer.disconnect();
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
            }).observe(document.body, { attributeFilter: ["aria-busy"] })""",
            key,
        )

    def fits_a_phone(self):
        wide = self.page.viewport_size
        self.page.set_viewport_size({"width": 390, "height": 800})
        assert self.page.evaluate("document.documentElement.scrollWidth") <= 390
        self.page.set_viewport_size(wide)

    def steps_to_undo(self):
        return self.page.get_by_role("button", name="Undo").get_attribute("title")
