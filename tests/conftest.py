import json
import os
import shutil
from itertools import product

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright
from support import SquareFinder, program, simulated_clip

import shoalwatch.analysis.models
from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.swimming import STATES

os.environ["OMP_NUM_THREADS"] = "1"  # two files run at once, and PyTorch's threads would wait on each other
SLOW_FILES = "training species behaviour farm executors two_stage long_runs privacy watch third_party cli"


def pytest_collection_modifyitems(items):
    """Slow files go first, so that both workers finish together."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW_FILES.split())


@pytest.fixture
def finder(monkeypatch):
    """Makes `analyse` count white squares, so that every number has one right answer."""
    detector = SquareFinder()
    monkeypatch.setattr(shoalwatch.analysis.models, "load_detector", lambda *_: detector)
    return detector


@pytest.fixture
def card(tmp_path):
    """An empty memory card."""
    (tmp_path / "card").mkdir()
    return tmp_path / "card"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def simulated_labels(tmp_path_factory):
    """COCO labels for three short simulated clips."""
    folder = tmp_path_factory.mktemp("labels")
    coco = {"videos": [], "images": [], "annotations": [], "categories": [{"id": 1, "name": "fish"}]}
    for seed in range(3):
        frames = shoalwatch.simulate(3, 2, seed=seed, size=(480, 270), fps=5, arriving=False)
        coco["videos"].append({"id": seed, "name": f"{seed}.mp4"})
        for index, frame in enumerate(simulated_clip(folder / f"{seed}.mp4", frames, 5)):
            image = len(coco["images"])
            coco["images"].append(
                {"id": image, "video_id": seed, "frame_index": index, "width": 480, "height": 270}
            )
            coco["annotations"] += [
                {"image_id": image, "category_id": 1, "bbox": [left, top, right - left, bottom - top]}
                for left, top, right, bottom in frame.boxes.tolist()
            ]
    (folder / "labels.json").write_text(json.dumps(coco))
    return folder / "labels.json"


def made_once(tmp_path_factory, name, make):
    """A folder that is slow to make, and so is shared by pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with FileLock(shared / f"{name}.lock"):
        if not (done := shared / f"{name}.done").exists():
            make(shared / name)
            done.touch()
    return shared / name


@pytest.fixture(scope="session")
def simulated_states(tmp_path_factory):
    """Clips of each state: four scenes to learn from, and one to test on."""

    def make(root):
        for (number, state), take in product(enumerate(STATES), range(5)):
            scene = {"seed": 10 * number + take, "scenery": [*SCENERIES][(number + take) % 3], "state": state}
            frames = shoalwatch.simulate(6, 5, size=(320, 180), fps=5, arriving=False, **scene)
            simulated_clip(root / ("val" if take == 4 else "train") / state / f"{state}{take}.mp4", frames, 5)

    return made_once(tmp_path_factory, "clips", make)


@pytest.fixture(scope="session")
def behaviour_model(simulated_states, tmp_path_factory):
    def make(folder):
        shoalwatch.train_behaviour(simulated_states / "train", folder, settings={"side": 56}, budget="1h")

    return made_once(tmp_path_factory, "states", make)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
        flags += ["--disable-gpu"]  # imitating one costs more than drawing without it
        chromium = shutil.which("chromium-headless-shell") or program("chromium")
        yield playwright.chromium.launch(executable_path=chromium, args=flags)
