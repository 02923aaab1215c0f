from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from support import squares

import shoalwatch
from shoalwatch.core.detections import iou
from shoalwatch.core.frame import MotionViews, resized, size_with_area
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.models.detector import candidates
from shoalwatch.models.loading import load_detector
from shoalwatch.training.detection.augment import AugmentationConfig, Augmenter
from shoalwatch.training.detection.batches import batches, echoed
from shoalwatch.training.detection.canvas import AFTER, BACKGROUND, BEFORE, IMAGE, Canvas
from shoalwatch.training.detection.clutter import add_clutter
from shoalwatch.training.detection.crowds import School, overlay_movers, paste_school
from shoalwatch.training.detection.cutouts import Cutout, Sprites
from shoalwatch.training.detection.distillation import OnlineDistillation
from shoalwatch.training.detection.distractors import paste_distractors
from shoalwatch.training.detection.examples import sampling_weights, store_examples
from shoalwatch.training.detection.recipes import BatchLoader, shipped_network
from shoalwatch.training.detection.temporal import animate
from shoalwatch.training.methods.dense import FROM_SCRATCH
from shoalwatch.training.methods.dense_losses import assign, cell_centres, feature_loss
from shoalwatch.training.methods.detector import IGNORE, PADDING, Batch, DenseOutputs
from shoalwatch.training.trainer import Trainer, TrainerConfig


@pytest.fixture
def square_examples(tmp_path):
    Image.fromarray(squares(1)).save(tmp_path / "a.png")
    (tmp_path / "a.txt").write_text(f"0 {36 / 320} {42 / 180} {32 / 320} {24 / 180}")
    return store_examples(read_splits(tmp_path)[0], tmp_path / "stored")


def bright_box(image):
    rows, columns = np.nonzero(image[..., 1] > 150)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]


def test_boxes_stay_on_their_fish_through_zooms_flips_turns_and_echoes(square_examples):
    config = AugmentationConfig(zoom=1.6, turned=0.5)
    stream = echoed(
        batches(Augmenter(square_examples, 320 * 180, config, Sprites()), [(2, (288, 192))], 0),
        2,
    )
    checked = 0
    for _ in range(60):
        for views, boxes, classes in zip(*next(stream)[:3], strict=True):
            if classes[0] == 0:
                assert boxes[0].tolist() == pytest.approx(bright_box(views.numpy()), abs=1.5)
                checked += 1
    assert checked > 60


def test_a_mirrored_teachers_outputs_stay_on_their_cells():
    centres = cell_centres(torch.empty(1, 1, 3, 5))[None]
    xs = centres[..., :1]
    teacher = DenseOutputs(xs, torch.cat([centres - 2, centres + 2], -1), xs.view(1, 1, 3, 5))
    batch = Batch(torch.empty(1, 24, 40, 8), torch.zeros(1, 1, 4), torch.zeros(1, 1), teacher)
    logits, boxes, cells = batch.mirrored().teacher
    assert torch.equal(logits, 40 - xs)
    assert torch.equal(boxes, teacher.boxes)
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
        assert (canvas.views[BACKGROUND, 80:110, 100:160] == 114).mean() > 0.5
    assert changed > 75


def test_pasted_fish_are_boxed_where_they_show(square_examples):
    sprite = np.full((20, 50, 4), 255, np.uint8)
    config = AugmentationConfig(zoom=1.6, crowds=1)
    augmenter, rng = (
        Augmenter(square_examples, 320 * 180, config, Sprites([[Cutout(sprite, 1)]])),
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
    """A white square in a corner is no fish to the shipped networks, until they are trained on it."""
    torch.manual_seed(0)
    trainer = Trainer(shipped_network(method, 2, None), TrainerConfig(1e-3, frozen_norms=True))
    config = AugmentationConfig()
    batch = next(batches(Augmenter(square_examples, 192 * 96, config, Sprites()), [(2, (192, 96))], 0))
    for step in range(60):
        trainer.progress = step / 60
        trainer.step(batch)
    scores, boxes = (output[0].numpy() for output in trainer.ema(batch.views))
    best = candidates(scores, boxes, 0.5)[:1]
    assert best.classes.tolist() == [0]
    assert iou(best.boxes, batch.boxes[0].numpy())[0, 0] > 0.7


def test_a_teacher_adds_to_the_loss_of_a_student_on_the_whole_recipe(square_examples):
    student, settings = shipped_network("fast", 1, None), {"batch": 2, **FROM_SCRATCH}
    loader = BatchLoader(square_examples, 1, True, settings)
    batch = next(loader.stream(student, settings, 0, shipped_network("general", 1, None)))
    loss = student.loss(batch)
    loss.backward()
    assert loss > student.loss(batch._replace(teacher=None))
    assert all(parameter.grad.isfinite().all() for parameter in student.parameters())


def test_a_teacher_trained_beside_its_student_learns_nothing_from_it(square_examples):
    teacher, student = (shipped_network("fast", 1, None).eval() for _ in range(2))
    augmenter = Augmenter(square_examples, 192 * 96, AugmentationConfig(), Sprites())
    batch = next(batches(augmenter, [(2, (192, 96))], 0))
    (alone,) = torch.autograd.grad(teacher.loss(batch), teacher.score.weight)
    OnlineDistillation(teacher, student).loss(batch).backward()
    assert torch.allclose(teacher.score.weight.grad, alone)
    assert student.score.weight.grad.any()


def test_each_fish_is_assigned_to_cells_of_its_own_picture_and_class():
    features = torch.empty(2, 1, 8, 8)
    centres = cell_centres(features).expand(2, -1, -1)
    outputs = DenseOutputs(torch.zeros(2, 64, 2), torch.cat([centres - 4, centres + 4], -1), features)
    boxes = torch.tensor([[[8.0, 8, 16, 16], [32, 32, 48, 48]], [[26, 2, 30, 6], [0, 0, 64, 64]]])
    scores, targets, ignored = assign(outputs, boxes, torch.tensor([[1, IGNORE], [0, PADDING]]))
    assert scores.nonzero().tolist() == [[0, 9, 1], [1, 3, 0]]
    assert scores[scores > 0].tolist() == pytest.approx([1, 0.5])
    assert targets[1, 3].tolist() == [26, 2, 30, 6]
    assert ignored.nonzero().tolist() == [[0, 36], [0, 37], [0, 44], [0, 45]]


def test_a_school_of_hundreds_has_a_box_for_each_fish():
    canvas, fish = Canvas((672, 384)), Cutout(np.full((20, 50, 4), 255, np.uint8), 0)
    school = School(count=300, length=10, spacing=0.8, heading=0, heading_spread=10)
    paste_school(canvas, school, [fish], np.random.default_rng(0))
    assert 270 < (canvas.classes == 0).sum() <= 300


def test_a_fish_behind_a_distractor_is_ignored():
    rng, hidden = np.random.default_rng(0), 0
    for _ in range(40):
        canvas = Canvas((192, 96), still=True)
        canvas.add(np.array([[90, 40, 100, 50]]), np.array([0]))
        paste_distractors(canvas, [np.full((60, 60, 4), 255, np.uint8)], rng)
        covered = (canvas.views[IMAGE, 40:50, 90:100] != 114).any(2).mean()
        hidden += canvas.classes[0] == IGNORE
        assert len(canvas.classes) == 1
        assert canvas.classes[0] == 0 or covered > 0.5
    assert hidden > 5


def test_an_animated_still_keeps_its_image_and_moves_its_fish():
    rng, moved = np.random.default_rng(0), 0
    for _ in range(20):
        views = np.full((4, 96, 192, 3), 30, np.uint8)
        views[:, 40:60, 70:110] = 220
        animate(views, np.array([[70.0, 40, 110, 60]]), rng)
        assert bright_box(views[IMAGE]) == [70, 40, 110, 60]
        moved += bright_box(views[BEFORE]) != bright_box(views[AFTER])
    assert moved > 12


def test_a_source_of_many_sites_is_drawn_more_often(square_examples):
    (example,) = square_examples
    examples = [
        replace(example, labels=replace(example.labels, source=source, group=str(site % sites)))
        for source, sites in (("one", 1), ("many", 50))
        for site in range(50)
    ]
    one, many = sampling_weights(examples).reshape(2, -1).sum(1)
    assert one + many == pytest.approx(1)
    assert 1.5 < many / one < 2
