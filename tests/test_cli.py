import subprocess
import sys

import av
from support import cli, simulated_clip, table

import shoalwatch


def test_demo_finds_the_simulated_fish_and_says_that_they_are_simulated(tmp_path):
    done = cli("demo", cwd=tmp_path)
    folder = tmp_path / "shoalwatch-demo"
    assert done.returncode == 0
    assert "simulated" in done.stderr
    assert "on CPU" in done.stderr
    assert str(folder / "report.html") in done.stdout
    (row,) = table(folder / "summary.csv")
    assert f"true MaxN is {row['max_n']}." in done.stdout
    with av.open(folder / "annotated" / "simulated-fish.mp4") as video:
        assert video.streams.video[0].frames == 60
    assert "Reusing 1" in cli("demo", cwd=tmp_path).stderr


def test_exit_codes(card, out):
    simulated_clip(card / "[bold]good.MP4", shoalwatch.simulate(2, 1, size=(480, 270), arriving=False))
    command = "analyse", card, "-o", out, "--detector", "fast"
    assert cli(*command).returncode == 0
    assert cli(*command, "--rate", "2").returncode == 2
    assert cli(*command, "--no-such-option").returncode == 2
    assert cli("analyse", card, "-o", out, "--detector", "nonesuch").returncode == 1
    assert cli("analyse", card, "-o", out / "summary.csv" / "inside", "--detector", "fast").returncode == 1
    (card / "bad.MP4").write_text("broken")
    done = cli(*command)
    assert done.returncode == 3
    assert "bad.MP4: it is not a video" in done.stderr
    assert "[bold]good" in done.stdout
    assert [row["max_n"] for row in table(out / "summary.csv")] == ["2", ""]


def test_models_shows_each_card():
    shown = cli("models").stdout
    assert all(words in shown for words in ("general:", "fast:", "CC BY 4.0", "AP50", "Limits"))


def test_help_loads_nothing_heavy():
    heavy = {"numpy", "av", "cv2", "onnxruntime", "torch"}
    script = f"import sys, shoalwatch.cli; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
