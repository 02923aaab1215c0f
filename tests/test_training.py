import itertools
import json
import math
import subprocess
import time

import numpy as np
import pytest
import torch
from PIL import Image
from support import cli, shoalwatch_command, squares, table

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.core.detections import iou
from shoalwatch.core.frame import MotionViews, resized, size_with_area
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.models.detector import candidates
from shoalwatch.models.loading import load_detector
from shoalwatch.training.detection.augment import Augmenter, Variety
from shoalwatch.training.detection.batches import batches, echoed
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, IMAGE, Canvas
from shoalwatch.training.detection.clutter import add_clutter
from shoalwatch.training.detection.crowds import overlay_movers
from shoalwatch.training.detection.cutouts import Cutout
from shoalwatch.training.detection.examples import store_examples
from shoalwatch.training.detection.recipes import Feeder, shipped_network
from shoalwatch.training.methods.dense import ANYWHERE, cell_centres
from shoalwatch.training.methods.dense_losses import feature_loss, giou_loss
from shoalwatch.training.methods.detector import IGNORE, Batch, Lesson
from shoalwatch.training.trainer import Learner, Schedule, Trainer


@pytest.fixture
def square_examples(tmp_path):
    Image.fromarray(squares(1)).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text(f"0 {36 / 320} {42 / 180} {32 / 320} {24 / 180}")
    return store_examples(read_splits(tmp_path)[0], tmp_path / "stored")


def bright_box(image):
    rows, columns = np.nonzero(image[..., 1] > 150)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_boxes_stay_on_their_fish_through_zooms_flips_turns_and_echoes(square_examples):
    variety = Variety(zoom=1.6, turned=0.5)
    stream = echoed(
        batches(Augmenter(square_examples, 320 * 180, variety, [], []), [(288, 192)], 2, 0),
        2,
    )
    checked = 0
    for _ in range(60):
        for views, boxes, classes in zip(*next(stream)[:3], strict=True):
            if classes[0] == 0:
                assert boxes[0].tolist() == pytest.approx(bright_box(views.numpy()), abs=1.5)
                checked += 1
    assert checked > 60


def test_a_mirrored_lesson_stays_on_its_cells():
    centres = cell_centres(torch.empty(1, 1, 3, 5))[None]
    xs = centres[..., :1]
    lesson = Lesson(xs, torch.cat([centres - 2, centres + 2], -1), xs.view(1, 1, 3, 5))
    batch = Batch(torch.empty(1, 24, 40, 8), torch.zeros(1, 1, 4), torch.zeros(1, 1), lesson)
    logits, boxes, cells = batch.mirrored().lesson
    assert torch.equal(logits, 40 - xs)
    assert torch.equal(boxes, lesson.boxes)
    assert torch.equal(cells.flatten(), logits.flatten())


def test_feature_loss_is_what_a_linear_regression_leaves_unexplained():
    from sklearn.linear_model import LinearRegression
    from sklearn.metrics import r2_score

    ours, noise = torch.randn(2, 3, 6, 10, 12, generator=torch.Generator().manual_seed(0))
    theirs = ours.roll(1, 1) * 2 + ours + noise + 5
    x, y = (each.movedim(1, -1).reshape(-1, 6).numpy() for each in (ours, theirs))
    explained = r2_score(y, LinearRegression().fit(x, y).predict(x), multioutput="variance_weighted")
    assert feature_loss(ours, theirs).item() == pytest.approx(1 - explained, abs=1e-3)


def test_an_overlay_brings_what_moves_and_asks_only_for_that():
    canvas, other = Canvas((96, 64)), Canvas((96, 64))
    other.views[:, 40:60, 50:90] = 200  # a resting fish is part of its background
    other.views[IMAGE, 10:20, 10:30] = other.views[AFTER, 10:20, 15:35] = 160
    other.add(np.array([[10, 10, 30, 20], [50, 40, 90, 60]]), np.array([0, 0]))
    overlay_movers(canvas, other, np.random.default_rng(0))
    assert canvas.classes.tolist() == [0, IGNORE]
    assert bright_box(canvas.views[IMAGE] + 20) == [10, 10, 30, 20]
    assert bright_box(canvas.views[AFTER] + 20) == [15, 10, 35, 20]
    assert (canvas.views[BACKGROUND] == 114).all()


def test_clutter_adds_no_labels_and_hides_no_fish():
    rng, changed = np.random.default_rng(0), 0
    for _ in range(100):
        canvas = Canvas((288, 192))
        canvas.add(np.array([[100, 80, 160, 110]]), np.array([0]))
        add_clutter(canvas, rng)
        changed += (canvas.views[IMAGE] != 114).any()
        assert len(canvas.boxes) == 1
        assert (canvas.views[BACKGROUND, 80:110, 100:160] == 114).mean() > 0.65
    assert changed > 75


def test_pasted_fish_are_boxed_where_they_show(square_examples):
    sprite = np.full((20, 50, 4), 255, np.uint8)
    variety = Variety(zoom=1.6, crowds=1)
    augmenter, rng = (
        Augmenter(square_examples, 320 * 180, variety, [[Cutout(sprite, 1)]], []),
        np.random.default_rng(0),
    )
    canvases = [augmenter.picture((288, 192), rng) for _ in range(30)]
    pasted = [
        (canvas.views[0], box) for canvas in canvases for box in canvas.boxes[canvas.classes == 1].astype(int)
    ]
    assert len(pasted) > 60
    for image, (left, top, right, bottom) in pasted:
        inside = image[top:bottom, left:right, 1]
        assert all(edge.max() > 33 for edge in (inside[0], inside[-1], inside[:, 0], inside[:, -1]))


def test_box_loss_equals_torchvision():
    from torchvision.ops import generalized_box_iou_loss

    corners = torch.rand(2, 100, 2, generator=torch.Generator().manual_seed(0)) * 50
    first, second = torch.cat([corners, corners + 1 + corners.flip(1)], -1)
    assert torch.allclose(giou_loss(first, second), generalized_box_iou_loss(first, second), atol=1e-5)


@pytest.mark.parametrize("method", ["general", "fast"])
def test_the_shipped_int8_graph_agrees_with_its_pytorch_weights(method):
    network, detector = shipped_network(method, 1, None).eval(), load_detector(method)
    image = next(shoalwatch.simulate(4, seed=12, arriving=False)).image
    views = MotionViews.still(resized(image, size_with_area((960, 540), network.pixels, network.multiple)))
    with torch.no_grad():
        scores, boxes = (output[0].numpy() for output in network(torch.from_numpy(views.stacked()[None])))
    expected, found = candidates(scores, boxes, 0.4).nms(0.5), detector.detect(views, 0.3)
    overlaps = iou(expected.boxes, found.boxes)
    assert len(expected) == 4
    assert (overlaps.max(1) > 0.8).all()
    assert found.scores[overlaps.argmax(1)] == pytest.approx(expected.scores, abs=0.1)


@pytest.mark.parametrize("method", ["general", "fast"])
def test_steps_teach_a_network_something_new(square_examples, method):
    """A white square in a corner is no fish to the shipped networks, until they are told so."""
    torch.manual_seed(0)
    trainer = Trainer(shipped_network(method, 2, None), Schedule(1e-3, frozen_norms=True))
    variety = Variety()
    batch = next(batches(Augmenter(square_examples, 192 * 96, variety, [], []), [(192, 96)], 2, 0))
    for step in range(60):
        trainer.progress = step / 60
        trainer.step(batch)
    scores, boxes = (output[0].numpy() for output in trainer.average(batch.views))
    best = candidates(scores, boxes, 0.5)[:1]
    assert best.classes.tolist() == [0]
    assert iou(best.boxes, batch.boxes[0].numpy())[0, 0] > 0.7


def test_a_teacher_adds_to_the_loss_of_a_student_on_the_whole_recipe(square_examples):
    student, settings = shipped_network("fast", 1, None), {"batch": 2, **ANYWHERE}
    feeder = Feeder(square_examples, 1, True, settings)
    batch = next(feeder.stream(student, settings, 0, shipped_network("general", 1, None)))
    loss = student.loss(batch)
    loss.backward()
    assert loss > student.loss(batch._replace(lesson=None))
    assert all(parameter.grad.isfinite().all() for parameter in student.parameters())


def test_a_killed_run_resumes_and_gives_a_model_that_analyses(simulated_labels, tmp_path, out):
    model = tmp_path / "mine"
    command = "train", "detector", simulated_labels, "-o", model
    with subprocess.Popen(shoalwatch_command(*command, "--budget", "10m")) as first:
        while not list(model.glob(".training/checkpoint-*.pt")) and first.poll() is None:
            time.sleep(0.2)
        first.kill()
    assert cli(*command, "--method", "fast").returncode == 2
    done = cli(*command, "--budget", "30s")
    assert "Resuming from step" in done.stderr
    assert sorted(path.name for path in model.iterdir()) == [
        "card.json",
        "gpu.onnx",
        "network.onnx",
        "weights.safetensors",
    ]
    card = json.loads((model / "card.json").read_text())
    assert card["data"][0] == "labels.json: 20 frames, 60 fish"
    assert "AP50" in card["scores"]["all"]
    (row,) = shoalwatch.analyse(simulated_labels.with_name("0.mp4"), out, detector=model).summary
    assert row.mean_count == pytest.approx(3, abs=0.5)  # how many steps it had depends on the clock
    with pytest.raises(UsageError, match="already holds a model"):
        shoalwatch.train_detector(simulated_labels, model)


@pytest.mark.parametrize("method", ["general", "fast"])
def test_several_classes_go_all_the_way_to_the_tables(simulated_labels, tmp_path, out, method):
    coco = json.loads(simulated_labels.read_text())
    coco["categories"] = [{"id": 1, "name": "=cod"}, {"id": 2, "name": "ling"}]
    for annotation in coco["annotations"][::3]:
        annotation["category_id"] = 2
    labels = simulated_labels.with_name("two.json")
    labels.write_text(json.dumps(coco))
    tuning = {"tune": "engo", "trials": 3} if method == "fast" else {}
    card = shoalwatch.train_detector(labels, tmp_path / "model", method=method, budget=30, **tuning)
    assert card.labels == ["=cod", "ling"]
    assert str(tmp_path.parent).encode() not in (tmp_path / "model" / "network.onnx").read_bytes()
    shoalwatch.analyse(labels.with_name("0.mp4"), out, detector=tmp_path / "model", min_score=0.1)
    summary = table(out / "summary.csv")
    assert [row["taxon"] for row in summary] == ["'=cod", "ling"]
    assert sum(int(row["max_n"]) for row in summary) >= 3


def test_a_spoilt_batch_is_passed_over_but_a_run_of_them_is_an_error():
    class Line(Learner):
        def __init__(self):
            super().__init__()
            self.slope = torch.nn.Parameter(torch.zeros(1))

        def loss(self, batch):
            return (self.slope - batch).square().sum()

    trainer = Trainer(Line(), Schedule(0.1, steps=200))
    trainer.run(itertools.cycle([1.0, 1.0, math.nan]), math.inf)
    assert trainer.average.slope.item() == pytest.approx(1, abs=0.05)
    with pytest.raises(shoalwatch.ShoalwatchError, match="lower rate"):
        Trainer(Line(), Schedule(0.1)).run(itertools.repeat(math.inf), math.inf)
