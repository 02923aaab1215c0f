"""A stereo survey in the browser, against the simulator's true fish."""

import numpy as np
import pytest
from browsing import User, running
from support import table
from test_lengths import TrueBoxes

import shoalwatch.analysis.models
from shoalwatch.simulation.board import write_board_stills
from shoalwatch.simulation.stereo import write_stereo_clip

SIZE = 640, 360


def test_from_two_cameras_to_biomass(browser, card, out, tmp_path, monkeypatch):
    clip = write_stereo_clip(card / "drop", 3, 2, size=SIZE, fps=10, offset_s=0.33)
    monkeypatch.setattr(shoalwatch.analysis.models, "load_detector", lambda *_: TrueBoxes(clip.scene))
    (tmp_path / "weights.csv").write_text("species,a,b\nfish,0.01,3\n")

    with running(out) as address, User(browser, address, "#footage") as user:
        user.choose("Choose footage", card)
        user.sees("tr:has-text('Left_0001')", "Right: drop/Right_0001.mp4")
        user.click("Start counting 1 deployment")
        user.sees(".job", "Every deployment has been analysed")
        user.open("Measure")
        user.click("Calibrate", ".empty", "link")
        user.click("Calibrate…")
        for place, typed in enumerate(
            [*write_board_stills(tmp_path / "board", size=SIZE)[:2], "9x6", "80mm"]
        ):
            user.page.locator("dialog input").nth(place).fill(str(typed))
        user.press("Enter")
        user.click("Use it", "tr:has-text('rig-1.json')")
        user.sees("tr:has-text('drop')", "mm apart")

        user.open("Measure")
        user.sees(".task h2", "mm fish proposal")
        user.sees(".sync", "to within a frame: the right camera is 0.3")
        user.agree()
        user.sees(".rows button", "accepted")

        user.press("c", "z")
        time_s = int(user.text(".left .caption").split()[1]) / 10
        fish = boxed_fish(user, clip, time_s)
        for end in clip.scene.pixels(time_s)[0][fish]:
            user.click_at(*end, ".left .stage", SIZE)
        assert user.page.locator(".right .epipolar").count() == user.page.locator(".right .end").count() == 2
        user.press("u")
        user.sees(".task", "Click its tail")
        user.click_at(*end, ".left .stage", SIZE)
        user.agree()
        user.wait_until_seen()
        user.press("x")

        user.press("Shift+ArrowRight", "Shift+ArrowRight")
        user.sees(".sync", "2 frames later")
        user.press("s")
        user.sees(".sync", "the right camera is 0.5")
        user.press("u")
        user.sees(".sync", "the right camera is 0.3")
        user.fits_a_phone()

        user.open("Results")
        user.choose("Add weights", tmp_path / "weights.csv")
        user.sees("section:has-text('Lengths and biomass') tbody", "g")

    rows = {row["measured_by"]: float(row["length_cm"]) for row in table(out / "lengths.csv")}
    assert rows.keys() == {"accepted", "clicks"}
    assert rows["clicks"] == pytest.approx(clip.scene.lengths_mm[fish] / 10, rel=0.05)
    assert table(out / "biomass.csv")[0]["biomass_g"]


def boxed_fish(user, clip, time_s):
    """Which of the scene's fish the page has put a box on."""
    shown, boxes = user.page.locator(".left .overlay .other").bounding_box(), clip.scene.boxes(time_s)
    corners = np.array([user.point(*box[:2], ".left .stage", SIZE) for box in boxes])
    return np.argmin(np.linalg.norm(corners - (shown["x"], shown["y"]), axis=1))
