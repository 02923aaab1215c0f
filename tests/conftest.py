import json

import pytest
from support import SquareFinder, simulated_clip

import shoalwatch.pipeline.analyse


@pytest.fixture
def finder(monkeypatch):
    """Makes `analyse` count white squares, so that every number has one right answer."""
    detector = SquareFinder()
    monkeypatch.setattr(shoalwatch.pipeline.analyse, "load_detector", lambda *_: detector)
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
