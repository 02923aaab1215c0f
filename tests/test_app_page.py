"""The app in a real browser: the whole job, and all that a review can do."""

import re
import subprocess
import threading

import pytest
from browsing import User, running
from playwright.sync_api import expect
from support import shoalwatch_command, squares_clip, table

import shoalwatch
from shoalwatch.app.jobs import Job

SCREENS = "overview footage count name confirm tracks setup results taxa teach calibrate line"
HOSTILE = "<img src=x onerror=alert(1)>"


def max_ns(out):
    return {
        (row["deployment"], row["taxon"]): (row["max_n"], row["confirmed"])
        for row in table(out / "summary.csv")
    }


@pytest.fixture
def results(finder, card, out):
    squares_clip(card / "a.mp4", [0, 2, 4, 3, 1])
    squares_clip(card / f"b{HOSTILE}.mp4", [1])
    (card / "c.mp4").touch()
    shoalwatch.analyse(card, out)
    return out


@pytest.fixture
def held_up(monkeypatch):
    """The analysis waits after its first deployment, until this is set."""
    go_on, finished = threading.Event(), Job.finished
    monkeypatch.setattr(Job, "finished", lambda job, name: (finished(job, name), go_on.wait(90)))
    yield go_on
    go_on.set()


def test_from_a_card_to_a_species_table(browser, finder, held_up, card, out, tmp_path):
    for name, counts in {
        "GX010001": [3, 2, 1],
        "GX010002": [1, 1, 0],
        "GX010003": [0],
        "GX010004": [5],
    }.items():
        squares_clip(card / f"{name}.mp4", counts)
    sheet, species = tmp_path / "field.csv", tmp_path / "species.csv"
    rows = [
        f"{name},GX01000{number}.mp4,{start},-18.3,146.1,2025-06-13"
        for number, (name, start) in enumerate([("reef", 1), ("sand", 0), ("weed", 0), ("deck", 0)], 1)
    ]
    sheet.write_text("\n".join(["OpCode,Video,Time on seabed,Latitude,Longitude,Date", *rows]))
    species.write_text("Family,Genus,Species\nGerreidae,Gerres,oyena\nGadidae,Gadus,morhua\n")

    with running(out) as address, User(browser, address) as user:
        user.click("Choose your footage", ".stages", "link")
        user.choose("Choose footage", card)
        user.choose("Choose a sheet", sheet)
        user.sees(".callout", "What does the column “Time on seabed” hold?")
        user.click("window opens, in seconds", ".callout")
        user.sees("tr:has-text('reef')", "0:01 to the end")
        user.click("Correct", "tr:has-text('sand')")
        user.answer("bare sand")
        user.click("Start counting 4 deployments")

        user.sees("tr:has-text('reef')", "2 fish")
        user.click("reef", role="link")
        user.sees(".task", "2 × fish?")  # noqa: RUF001
        user.open("Count")
        user.click("Stop")
        held_up.set()
        user.sees(".heading", "Stopped with 1 of 4")

    with running(out) as address, User(browser, address) as user:
        user.click("Resume counting", ".stages", "link")
        user.click("Resume")
        user.sees(".job", "Every deployment has been analysed")
        user.click("Leave out", "tr:has-text('deck')")
        user.sees("tr:has-text('deck')", "left out")
        user.open("Taxa")
        user.choose("Add a species list", species)

        user.open("Name")
        user.sees(".question", "What")
        user.page.locator(".watch").first.click()
        expect(user.page.get_by_role("button", name="Pause")).to_be_enabled()
        user.click("Close")
        assert user.page.evaluate("document.activeElement.tagName") != "BUTTON"  # or Enter would press it
        with User(browser, address, "#name") as stale:
            stale.page.set_viewport_size({"width": 390, "height": 500})
            stale.agree()
            stale.sees("#notice", "There are more in this group")
            stale.page.set_viewport_size({"width": 1280, "height": 800})
            user.wait_until_seen()
            user.press_again_when_ready("x")
            user.press("x")
            stale.wait_until_seen()
            stale.press("c")
            stale.sees("#notice", "was not saved")
        user.press("u")
        user.sees(".legend", "0 decided by you")
        while user.page.locator("figure").count():
            user.press("n")
            user.answer("oye")
        user.sees(".legend", "3 decided by you")
        user.open("Taxa")
        user.click("Rename or merge", "tr:has-text('Gerres oyena')")
        user.answer("gadus_morhua")
        user.sees("tr:has-text('Gadus morhua')", "Gadidae")

        user.open("Confirm")
        for asked in "2 × Gadus morhua?", "1 × Gadus morhua?", "Are there really no fish?":  # noqa: RUF001
            user.sees(".task", asked)
            user.agree()
        user.sees("#next", "Get your results")
        user.click("Get your results", ".task", "link")
        expect(user.page.locator(".matrix .confirmed")).to_have_text(["2", "1"])
        user.click("Export")
        user.sees(".job", "Add them to your sheet, and export again")
        user.page.get_by_label("Format").select_option("darwin-core")
        user.click("Export")
        user.sees(".job", "Wrote")
        with user.page.context.expect_page() as report:
            user.click("Open the report", role="link")
        expect(report.value.locator("body")).to_contain_text("Gadus morhua")

        user.page.set_viewport_size({"width": 390, "height": 800})
        for screen in SCREENS.split():
            user.page.evaluate("(screen) => (location.hash = screen)", screen)
            user.wait()
            assert user.page.evaluate("document.documentElement.scrollWidth") <= 390, screen

    assert [[*row.values()] for row in table(out / "matrix.csv")] == [
        ["reef", "2"],
        ["bare sand", "1"],
        ["weed", "0"],
    ]
    assert {confirmed for _, confirmed in max_ns(out).values()} == {"true"}
    assert any("Gadus morhua" in path.read_text() for path in (out / "exports" / "darwin-core").glob("occ*"))


def test_a_killed_server_loses_nothing_and_says_so(browser, results):
    command = shoalwatch_command("review", results, "--no-browser")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address, screen = re.search(r"(http://\S+)(#\S+)", server.stderr.readline()).groups()
            with User(browser, address, screen) as user:
                user.select_square(3)
                user.press("x")
                user.select_square(0)
                user.press("r")
                user.answer(HOSTILE)
                user.sees("aside .rows", HOSTILE)
                server.kill()
                server.wait()
                user.press("x")
                user.sees("#notice", "was not done")
                user.sees("#failures", "shoalwatch has stopped")
        finally:
            server.kill()

    with running(results) as address, User(browser, address) as user:
        assert user.steps_to_undo().startswith(f"Undo naming fish {HOSTILE} in a")
    assert (max_ns(results)["a", HOSTILE], max_ns(results)["a", "fish"]) == (("1", "false"), ("2", "false"))


def test_the_player_plays_pauses_and_goes_where_the_graph_is_clicked(browser, results):
    with running(results) as address, User(browser, address, "#confirm") as user:
        assert (user.text(".time"), user.boxes()) == ("0:02.0 / 0:05", 4)
        plot = user.page.locator(".plot").bounding_box()
        user.page.mouse.click(plot["x"] + 0.3 * plot["width"], plot["y"] + 30)
        user.wait()
        assert (user.text(".time"), user.boxes()) == ("0:01.4 / 0:05", 2)

        user.page.get_by_label("Speed").select_option("0.25")
        user.press(" ")
        user.sees(".time", re.compile(r"0:0(1\.[5-9]|[2-4])"))
        user.press("Enter", " ")  # nothing is confirmed in motion
        assert re.fullmatch(r"Frame [1-4][02468] of a.mp4", user.text(".caption"))
        assert user.steps_to_undo() == ""
        user.page.get_by_label("Speed").select_option("4")
        user.press(" ")
        user.sees(".caption", "Frame 48 of")
        assert user.boxes() == 1

        altgr = {"key": "]", "ctrlKey": True, "altKey": True}
        user.page.dispatch_event("body", "keydown", altgr)
        user.sees(".caption", HOSTILE)
        user.press("]")
        user.sees(".stage-message", "the file is empty")
        user.agree()
        user.sees(".caption", "a.mp4")


def test_a_window_can_be_moved_into_footage_that_was_not_counted(browser, finder, card, out):
    squares_clip(card / "a.mp4", [4, 1, 2, 1, 5])
    shoalwatch.analyse(card, out, start=2, duration=2)
    with running(out) as address, User(browser, address, "#count") as user:
        user.click("0:02 to 0:04", role="link")
        user.press("ArrowLeft", "ArrowLeft", "i")
        user.sees("aside", "Ends at 0:02.0")
        user.fits_a_phone()
        user.press("Enter")
        user.open("Count")
        user.sees("tr:has-text('0:00 to 0:02')", "4 fish")
    (row,) = table(out / "summary.csv")
    assert (row["max_n"], row["analysed_s"], row["status"]) == ("4", "2.0", "complete")


def test_setup_measuring_and_labelling(browser, results, tmp_path):
    (tmp_path / "weights.csv").write_text("species,a,b\nfish,0.01,3\n")
    with (
        running(results, length_weight=tmp_path / "weights.csv") as address,
        User(browser, address, "#setup") as user,
    ):
        user.press("k")
        user.drag(100, 150, 200, 150)
        user.answer("100 cm")
        user.press("c")
        user.drag(160, 15, 160, 175)
        user.click("Count left and right", "dialog")
        user.press("g")
        user.drag(180, 25, 300, 100)
        user.press("b", "ArrowRight", "ArrowRight", "b")
        user.answer("feeding")
        user.press("ArrowLeft", "ArrowLeft", "i", "ArrowLeft", "ArrowLeft", "b", "b")
        user.page.locator("dialog input").fill("resting")
        user.press("Enter")
        user.sees("dialog", "outside the window")
        user.press("Escape")

        user.open("MaxN")
        user.press("ArrowDown", "l")
        user.click_at(20, 40)
        user.click_at(50, 40)
        user.sees("aside .rows", "30.0 cm")
        user.press("ArrowRight", "s")
        user.sees("#notice", "splitting a track")
        user.press("u")

        user.open("Teach")
        user.agree()
        user.sees(".task", re.compile(r"1 of \d+ labelled"))
        user.sees(".heading", "Label 9 more frames")
    first = table(results / "summary.csv")[0]
    (length,) = (row for row in table(results / "lengths.csv") if row["measured_by"] == "clicks")
    assert (first["max_n"], first["window_start_s"], first["analysed_s"]) == ("3", "2.0", "3.0")
    assert [float(length[key]) for key in ("length_cm", "weight_g")] == pytest.approx([30, 270], rel=0.05)
    assert {row["direction"] for row in table(results / "passage.csv")} == {"left", "right"}
    marked = [row for row in table(results / "events.csv") if row["confirmed"] == "true"]
    assert [(row["behaviour"], row["start_s"]) for row in marked] == [("feeding", "2.0")]
