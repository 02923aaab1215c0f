"""The review page, in a real browser and against the real command."""

import http.client
import re
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from servers import until
from support import shoalwatch_command, square, squares_clip, table

import shoalwatch

HOSTILE = "<img src=x onerror=alert(1)>"


@contextmanager
def reviewing(out, *options):
    command = shoalwatch_command("review", out, "--no-browser", *options)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, re.search(r"http://\S+", server.stderr.readline())[0]
        finally:
            server.kill()


class Page:
    def __init__(self, browser, address):
        self.page, self.faults = browser.new_page(viewport={"width": 1280, "height": 760}), []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on(
            "request", lambda request: request.url.startswith(address) or self.faults.append(request.url)
        )
        self.page.goto(address)
        self.settle()

    def settle(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false", timeout=60_000)
        assert self.faults == []

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def answer(self, key, text, *keys):
        self.page.keyboard.press(key)
        self.page.locator("#answer").fill(text)
        for each in *keys, "Enter":
            self.page.keyboard.press(each)
        self.settle()

    def point(self, x, y):
        """From the frame's pixels to the window's."""
        script = "([x, y]) => new DOMPoint(x, y).matrixTransform(overlay.getScreenCTM()).toJSON()"
        return [*self.page.evaluate(script, [x, y]).values()][:2]

    def drag(self, left, top, right, bottom):
        self.page.mouse.move(*self.point(left, top))
        self.page.mouse.down()
        self.page.mouse.move(*self.point(right, bottom), steps=3)
        self.page.mouse.up()

    def text(self, selector):
        self.settle()
        return self.page.locator(selector).inner_text()


@pytest.fixture
def results(finder, card, out):
    squares_clip(card / "a.mp4", [0, 2, 4, 3, 1])
    squares_clip(card / f"b{HOSTILE}.mp4", [1])
    (card / "c.mp4").touch()
    shoalwatch.analyse(card, out)
    return out


def summary(out):
    return [
        (row["taxon"], row["max_n"], row.get("confirmed"))
        for row in table(out / "summary.csv")
        if row["deployment"] == "a"
    ]


def test_correct_rename_draw_undo_reload_and_kill(browser, results, tmp_path):
    (tmp_path / "species.txt").write_text("Gadus morhua\nMolva molva\n")
    with reviewing(results, "--species-list", tmp_path / "species.txt") as (server, address):
        user = Page(browser, address)
        assert user.text("#caption").startswith("4 fish · 0:02.0")
        user.press("ArrowUp", "Delete", "Enter")
        assert user.text("#caption").startswith("4 fish · 0:02.2")  # the next candidate
        user.press("ArrowUp", "x", "Enter")
        assert "Every MaxN" in user.text("#lead")
        until(lambda: summary(results) == [("fish", "3", "true")])

        user.drag(200, 100, 260, 140)
        assert user.text("#caption").startswith("4 fish")
        user.drag(260, 140, 280, 150)
        user.settle()
        user.press("u", "u")
        user.page.reload()
        assert user.text("#caption").startswith("3 fish")

        user.press("2", "Control+a")
        user.answer("r", "mor", "ArrowDown")
        user.press("u", "Escape")
        user.page.locator("figure", has_text="0:01.0, 20 frames").click()
        user.answer("r", HOSTILE)
        assert user.page.locator("figure b", has_text=HOSTILE).count() == 1
        user.press("1")
        user.page.mouse.click(*user.point(*(edge + 5 for edge in square(1)[:2])))
        user.answer("r", "mol", "Tab")
        server.kill()
        user.press("x")
        assert "was not done" in user.text("#notice")

    with reviewing(results) as (server, _):
        until(lambda: len(summary(results)) == 3)
        server.terminate()
        assert server.wait() == 0
    assert summary(results) == [("fish", "1", "true"), (HOSTILE, "1", "true"), ("Molva molva", "1", "true")]
    assert HOSTILE not in (results / "report.html").read_text()


def test_setup_measuring_playback_and_labelling(browser, results, tmp_path):
    (tmp_path / "weights.csv").write_text("species,a,b\nfish,0.01,3\n")
    with reviewing(results, "--length-weight", tmp_path / "weights.csv") as (server, address):
        user = Page(browser, address)
        user.page.keyboard.press(" ")
        expect(user.page.locator("#caption")).not_to_contain_text("0:02.0")
        user.press("Enter")  # it only stops the playback
        assert user.text("#caption") == "4 fish · 0:02.0 · frame 20 of a.mp4"
        user.press("ArrowDown", "z", "l")
        for x in 20, 50:
            user.page.mouse.click(*user.point(x, 40))
        user.settle()
        user.press("z", "4", "k")
        user.drag(100, 150, 200, 150)
        user.page.locator("#answer").fill("100 cm")
        user.press("Enter", "c")
        user.drag(160, 5, 160, 175)
        user.press("g")
        user.drag(180, 5, 300, 100)
        user.press("i", "b", "ArrowRight", "ArrowRight")
        user.answer("b", "feeding")
        assert user.text("#list").count("\n") == 5
        user.press("3", "Enter")
        assert user.text("#list").startswith("1 of 30 labelled")
        user.press("1", "]", "]", "Enter", "2", "4")
        assert "the file is empty" in user.text("#missing")
        server.terminate()
        server.wait()
    first, (length,) = table(results / "summary.csv")[0], table(results / "lengths.csv")
    assert (first["max_n"], first["window_start_s"], first["analysed_s"]) == ("3", "2.0", "3.0")
    assert [float(length[key]) for key in ("length_cm", "weight_g")] == pytest.approx([30, 270], rel=0.05)
    assert [(row["direction"], row["count"]) for row in table(results / "passage.csv")] == [
        ("left", "0"),
        ("right", "0"),
    ]
    assert [(row["behaviour"], row["start_s"]) for row in table(results / "events.csv")] == [
        ("feeding", "2.0")
    ]


def test_only_its_own_page_is_answered(results):
    with reviewing(results) as (_, address):
        host, token = address.split("/")[2], "/" + address.split("/")[3]

        def status(path, body=None, **headers):
            connection = http.client.HTTPConnection(host)
            connection.request(
                "POST" if body else "GET",
                token + path,
                body,
                {key.replace("_", "-"): value for key, value in headers.items()},
            )
            return connection.getresponse().status

        act, reject = "/api/deployments/0/actions", '{"kind": "reject", "tracks": [1]}'
        json = {"Content_Type": "application/json"}
        assert host.startswith("127.0.0.1:")
        assert status("/api/project") == status(act, reject, **json, Origin=f"http://{host}") == 200
        assert status("/api/project", Host="fish.example") == 403
        assert status(act, reject, **json, Origin="http://fish.example") == 403
        assert status(act, reject, Content_Type="text/plain") == 403
        assert status("/page/../app.py") == status("/shoalwatch.sqlite") == 404
        assert status("/api/deployments/9") == status("/api/deployments/0/pictures/999") == 400
        assert status(act, '{"kind": "scale", "value": -1}', **json) == 422
        for token in "", "/" + "0" * 32:  # noqa: B007
            assert status("/") == status("/api/project") == status(act, reject, **json) == 403
