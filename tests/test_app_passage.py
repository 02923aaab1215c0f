"""A fish pass in the browser, from a card of clips to the run by day and hour."""

import re

from browsing import User, running
from playwright.sync_api import expect
from support import table
from test_passage import moving_squares


def test_from_clips_to_the_run_by_hour(browser, finder, card, out):
    for seed, name in enumerate(["03-04-2025_101500", "03-04-2025_124500"]):
        moving_squares(card / f"{name}.mp4", seed=seed)

    with running(out) as address, User(browser, address, "#footage") as user:
        user.click("A fish pass")
        user.choose("Choose footage", card)
        user.sees(".callout", "Which date is meant?")
        expect(user.page.get_by_role("button", name="Start counting")).to_be_disabled()
        user.click("3 April 2025")
        user.click("Another…")
        user.answer("Europe/Oslo")
        user.sees("tr:has-text('124500')", "2025-04-03 12:45:00+02:00")
        user.click("Start counting 2 deployments")
        user.sees(".job", "Every deployment has been analysed")

        user.open("Line")
        user.drag(160, 2, 160, 178)
        user.click("Upstream is left", "dialog")
        user.sees("aside", "all 2 clips of this camera. Upstream is to the left")
        user.click("Check the crossings", role="link")
        user.sees(".workbench-top .tally", "0 of 6 checked")

        def choose(when, direction):
            user.page.locator(".rows button", has_text=when).filter(has_text=direction).first.click()
            user.wait_until_seen()

        choose("10:15", "downstream")
        user.sees(".task h2", "→ Downstream")
        user.press("v")
        choose("12:45", "downstream")
        user.press("x", "u")
        user.sees(".task h2", "→ Downstream: fish?")
        user.wait_until_seen()
        user.press("x")
        choose("12:45", "upstream")
        user.press("r")
        user.page.locator("dialog input").fill("Salmo salar")
        user.click("Salmo salar", "dialog", "option")
        user.sees(".workbench-top .tally", "3 of 6 checked")
        user.fits_a_phone()

        user.open("Results")
        user.sees("tr:has-text('Salmo salar')", "101")
        hours = user.page.locator(".hours tbody td")
        expect(hours.filter(has_text=re.compile(r"\d"))).to_have_text(["5", "11 s", "3", "2"])
        assert hours.nth(2 + 11).get_attribute("title") == "Not filmed"
        user.fits_a_phone()

    crossed = [
        (row["date_time"][11:16], row["direction"], row["taxon"]) for row in table(out / "crossings.csv")
    ]
    assert sorted(crossed) == [
        *[("10:15", "upstream", "fish")] * 3,
        ("12:45", "upstream", "Salmo salar"),
        ("12:45", "upstream", "fish"),
    ]
