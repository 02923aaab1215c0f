import os

import pytest
from support import cli, squares_clip

import shoalwatch


@pytest.fixture
def sheet(card, tmp_path):
    for name, seconds in ("GX010001", 2), ("GX020001", 1), ("right", 1), ("other", 1):
        squares_clip(card / f"{name}.MP4", [1] * seconds)
    (card / "deck.cr2").write_bytes(b"raw")
    (tmp_path / "drops.csv").write_text(
        "OpCode,Left cam,Right cam,Start (mm:ss),Duration,Site\n"
        "S01,GX010001.MP4,right.MP4,00:02,60,Reef\nS02,lost.mp4,,,,\n"
    )
    return tmp_path / "drops.csv"


def test_a_plan_asks_and_then_shows_deployments_files_and_windows(card, sheet):
    (question,) = (asked := shoalwatch.plan(card, deployments=sheet)).questions
    assert (question.column, asked.deployments, len(asked.columns)) == ("Duration", [], 6)
    plan = shoalwatch.plan(card, deployments=sheet, columns={"Duration": "duration:min"})
    first, lost, other = plan.deployments
    assert [file.name for file in first.files] == ["GX010001.MP4", "GX020001.MP4"]
    assert (first.start_s, first.duration_s, first.footage_s) == pytest.approx((2, 3600, 3))
    assert ([file.name for file in first.right_files], first.metadata) == (["right.MP4"], {"site": "Reef"})
    assert [each.warnings for each in (first, lost, other)] == [
        ["the footage ends at 0:03.0, before the window closes"],
        ["lost.mp4 was not found"],
        ["the sheet does not list it"],
    ]
    assert [problem.file for problem in plan.skipped] == ["deck.cr2"]
    assert plan.incomplete == ["S02", "deck.cr2"]


def test_the_command_prints_the_plan_and_writes_nothing(card, sheet, tmp_path):
    def run(*options):
        return cli("plan", card, "--deployments", sheet, *options, cwd=tmp_path)

    before, asked, answered = sorted(tmp_path.rglob("*")), run(), run("--column", "Duration=duration:min")
    assert (asked.returncode, answered.returncode) == (1, 3)
    assert '--column "Duration=duration:min"' in asked.stderr
    for line in (
        "Start (mm:ss)  how far into the footage",
        "Window: 0:02 to 1:00:02 (60 min)",
        "deck.cr2: camera raw",
    ):
        assert line in answered.stdout
    assert sorted(tmp_path.rglob("*")) == before


def test_a_duration_of_5_is_asked_only_where_the_footage_could_hold_5_minutes(card, tmp_path):
    squares_clip(card / "a.mp4", [1])
    (sheet := tmp_path / "drops.csv").write_text("file,duration\na.mp4,5\n")
    assert shoalwatch.plan(card, deployments=sheet).deployments[0].duration_s == 5
    (question,) = shoalwatch.plan(card, deployments=sheet, time_lapse="1min").questions
    assert question.cause == "'5' has no unit"


def test_a_name_with_an_accent_is_planned_in_an_ascii_locale(card, tmp_path):
    squares_clip(card / "a.mp4", [1])
    (tmp_path / "drops.csv").write_text("deployment,file\nZoë,a.mp4\n", "utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "Zo\\xeb" in cli("plan", card, "--deployments", tmp_path / "drops.csv", env=ascii_only).stdout
