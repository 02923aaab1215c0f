"""No slip of the hand, and no second tab, makes a wrong number."""

import pytest
from browsing import User, running
from playwright.sync_api import expect
from support import squares_clip, table

import shoalwatch


@pytest.fixture
def address(finder, card, out, tmp_path):
    squares_clip(card / "a.mp4", [0, 2, 4, 3, 0, 0, 0, 1])
    squares_clip(card / "b.mp4", [1])
    shoalwatch.analyse(card, out)
    (tmp_path / "species.txt").write_text("Gerres oyena\nGerres filamentosus\n")
    with running(out, species_list=tmp_path / "species.txt") as address:
        yield address


def test_a_second_press_confirms_nothing_unseen(browser, address):
    with User(browser, address, "#confirm") as user:
        user.page.locator("#steps").get_by_role("link", name="Confirm").focus()
        user.agree()
        assert user.steps_to_undo() == ""
        user.page.evaluate("document.activeElement.blur()")

        user.press_again_when_ready("Enter")
        user.agree()
        user.wait_until_seen()
        assert user.text(".task h2") == "1 × fish?"  # noqa: RUF001
        assert user.text(".workbench-top .tally").startswith("1 of 2 confirmed")

        user.open("Teach")
        user.wait_until_seen()
        user.page.get_by_role("button", name="Yes").dblclick()
        user.wait_until_seen()
        user.sees(".heading", "Label 8 more frames")


def test_only_a_meant_drag_with_the_tool_adds_a_fish(browser, address):
    with User(browser, address, "#setup") as user:
        user.drag(100, 100, 200, 150)
        user.open("MaxN")
        user.drag(100, 100, 200, 150)
        user.select_square(0)
        user.drag(36, 42, 38, 43)
        user.press("a")
        user.drag(100, 100, 102, 101)
        user.drag(100, 100, 150, 101)
        assert (user.boxes(), user.steps_to_undo()) == (4, "")
        assert user.page.locator(".close-ups img").count() == 4

        user.drag(100, 100, 150, 130)
        user.drag(110, 110, 190, 160)  # it starts on the newest box, and does not move it
        assert user.boxes() == 6
        user.press("Escape")
        user.drag(190, 160, 210, 170)
        assert (user.boxes(), user.text(".task h2")) == (6, "6 × fish?")  # noqa: RUF001
        user.press("Delete", "Shift+A", "Shift+A")
        assert user.boxes() == 6
        expect(user.page.locator("#notice")).to_have_class("error")


def test_undo_and_redo_show_the_frame_that_changed(browser, address):
    with User(browser, address, "#confirm") as user:
        user.press("ArrowRight", "ArrowRight")
        user.select_square(3)
        user.press("Delete", "]")
        user.open("Results")
        user.press("u")
        assert (user.text(".caption"), user.boxes()) == ("Frame 24 of a.mp4", 4)
        assert user.page.locator(".overlay .changed").count() == 1
        user.sees("#notice", "Undid changing a box in a")
        user.press("ArrowRight", "Shift+U")
        assert (user.text(".caption"), user.boxes()) == ("Frame 24 of a.mp4", 3)


def test_a_stale_tab_erases_nothing(browser, address):
    with User(browser, address, "#confirm") as first, User(browser, address, "#confirm") as second:
        stale = second.page.evaluate("fetch('api/status').then((answer) => answer.json())")
        second.page.route("**/api/status", lambda route: route.fulfill(json=stale))  # it has not heard yet
        for user, top in (first, 70), (second, 120):
            user.press("a")
            user.drag(100, top, 150, top + 30)
        second.sees("#notice", "was not saved")
        assert second.boxes() == 5
        second.drag(100, 120, 150, 150)
        expect(first.page.locator(".overlay .fish")).to_have_count(6)


def test_the_gallery_changes_what_was_selected_and_no_more(browser, address, out):
    with User(browser, address, "#tracks") as user:
        cards = user.page.locator("figure")
        cards.filter(has_text="0:01").first.dblclick()
        cards.filter(has_text="0:02").first.click(modifiers=["Control"])
        user.sees(".action-bar", "2 selected")
        user.press("m")
        user.sees("#notice", "in view together")
        user.press("Escape")
        cards.filter(has_text="5 frames").filter(has_text="0:02").click()
        user.press("x", "Control+a", "r")
        user.page.locator("dialog input").fill("gerres")
        user.sees(".completions [aria-selected=true]", "Gerres spp")
        user.answer("oye")
        assert cards.count() == cards.filter(has_text="Gerres oyena").count() == 4

        user.page.get_by_label("Show").select_option("rejected")
        expect(cards).to_have_count(1)
        user.open("MaxN")
        user.open("Tracks")
        assert (user.page.get_by_label("Show").input_value(), cards.count()) == ("rejected", 1)
        user.sees("#saved", "Tables up to date")
    rows = [(row["taxon"], row["max_n"]) for row in table(out / "summary.csv") if row["deployment"] == "a"]
    assert rows == [("Gerres oyena", "3")]
