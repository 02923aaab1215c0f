import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image
from support import DATA, cli, needs_data, simulated_clip, squares_clip, table

import shoalwatch
from shoalwatch import ModelError
from shoalwatch.core.detections import iou
from shoalwatch.models import backbone
from shoalwatch.models.card import SHIPPED
from shoalwatch.models.loading import load_detector

DRIFTING_TWIG = "deepfish-9907_no_fish_2"
both = pytest.mark.parametrize("detector", ["general", "fast"])


def counted_boxes(out, frame):
    rows = [
        row
        for row in table(out / "detections.csv")
        if row["counted"] == "true" and row["frame"] == str(frame)
    ]
    return np.array(
        [[row[edge] for edge in ("left", "top", "right", "bottom")] for row in rows], float
    ).reshape(-1, 4)


@both
@pytest.mark.parametrize(
    "scene",
    [
        {"fish": 4},
        {"fish": 0, "resting": 3},
        {"fish": 3, "pan": 0.15},
        {"fish": 3, "size": (360, 640)},
        {"fish": 0},
    ],
    ids=["swimming", "holding still", "moving camera", "portrait", "empty"],
)
def test_simulated_fish_are_found_from_the_first_frame(card, out, detector, scene):
    frames = simulated_clip(card / "a.mp4", shoalwatch.simulate(seconds=2, seed=11, arriving=False, **scene))
    shoalwatch.analyse(card, out, detector=detector)
    fish = hits = claims = 0
    for index in range(0, len(frames), 5):
        found, truth = counted_boxes(out, index), frames[index].boxes
        hits += (iou(truth, found) >= 0.5).any(1).sum()
        fish, claims = fish + len(truth), claims + len(found)
        assert index or hits == fish
    assert hits >= {"general": 0.9, "fast": 0.7}[detector] * max(fish, claims)


@both
def test_fish_are_found_in_a_still(card, out, detector):
    frame = next(shoalwatch.simulate(4, seed=12, arriving=False))
    Image.fromarray(frame.image).save(card / "a.png")
    assert shoalwatch.analyse(card, out, detector=detector).summary[0].max_n == 4
    assert (iou(frame.boxes, counted_boxes(out, 0)).max(1) >= 0.5).all()


@needs_data
@both
@pytest.mark.parametrize(
    ("clip", "has_fish"),
    [("seagrass-10C1_Luderick_1_d13", True), ("deepfish-9862_no_fish", False), (DRIFTING_TWIG, False)],
)
def test_real_footage(request, out, detector, clip, has_fish):
    if (detector, clip) == ("fast", DRIFTING_TWIG):
        request.applymarker(pytest.mark.xfail(reason="it takes the twig for a fish", strict=True))
    (row,) = shoalwatch.analyse(DATA / "detect" / "clips" / f"{clip}.mp4", out, detector=detector).summary
    assert (row.max_n > 0) == has_fish


def test_damaged_and_newer_models_are_refused(tmp_path):
    model = shutil.copytree(SHIPPED / "fast", tmp_path / "model")
    card = json.loads((model / "card.json").read_text())
    (model / "network.onnx").write_bytes((model / "network.onnx").read_bytes()[:-9])
    with pytest.raises(ModelError, match="damaged"):
        load_detector(model)
    with pytest.raises(ModelError, match="not an ONNX model"):
        load_detector(model / "network.onnx")
    (model / "card.json").write_text(json.dumps({**card, "format_version": 99}))
    with pytest.raises(ModelError, match="newer"):
        load_detector(model)
    with pytest.raises(ModelError, match="not a whole model folder"):
        load_detector(tmp_path)


def test_at_sea(card, out, tmp_path):
    squares_clip(card / "a.mp4", [0])
    offline = {"env": {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}}
    command = "analyse", card, "-o", out
    stranded = cli(*command, **offline)
    assert stranded.returncode == 1
    assert "shoalwatch fetch" in stranded.stderr
    file = shoalwatch.fetch(tmp_path / "stick")
    assert cli(*command, "--backbone", file.parent, **offline).returncode == 0
    file.write_bytes(b"cut short")
    assert "checksum" in cli(*command, "--backbone", file.parent, **offline).stderr


def test_a_wrong_download_is_refused_and_the_request_tells_nothing(tmp_path):
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers))
            self.send_response(200)
            for header in {
                "X-Repo-Commit": backbone.REVISION,
                "ETag": backbone.SHA256,
                "Content-Length": "5",
            }.items():
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"wrong")

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(tmp_path / "cache")}
        done = cli("fetch", tmp_path / "stick", env={"HF_TOKEN": "a-secret", **hub})
        server.shutdown()
    assert done.returncode == 1
    assert "checksum" in done.stderr
    assert not list((tmp_path / "stick").glob("*"))
    assert {path for path, _ in requests} == {
        f"/{backbone.REPOSITORY}/resolve/{backbone.REVISION}/{backbone.FILE}"
    }
    assert not any("Authorization" in headers or "torch" in headers["User-Agent"] for _, headers in requests)
