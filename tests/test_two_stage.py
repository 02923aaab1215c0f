"""The two published detectors, against closed forms and other libraries."""

import json

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file
from scipy.ndimage import map_coordinates
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import average_precision_score
from support import table
from torchvision import ops
from torchvision.models.detection.image_list import ImageList

import shoalwatch
from shoalwatch.core.detections import iou
from shoalwatch.core.masks import mask_overlaps
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.imaging.mixture import BackgroundMixture, cleaned, motion_boxes
from shoalwatch.models.card import WEIGHTS
from shoalwatch.models.native import decode_outputs
from shoalwatch.models.runtime import load_network
from shoalwatch.results.record import open_record
from shoalwatch.training.detection.examples import store_examples
from shoalwatch.training.detection.recipes import trainer_config
from shoalwatch.training.detection.validation import as_inputs, on_device
from shoalwatch.training.export import export_graph
from shoalwatch.training.methods import DETECTORS
from shoalwatch.training.methods.capsule_mask_rcnn import multi_scale_roi_align
from shoalwatch.training.methods.capsules import route, squash
from shoalwatch.training.methods.detector import Batch
from shoalwatch.training.methods.kernel_elm import KernelElm, morlet_kernel, rescore, solve_output_weights
from shoalwatch.training.methods.rfcn import ps_roi_pool
from shoalwatch.training.options import defaults
from shoalwatch.training.trainer import Trainer

CAPSULE = "capsule-mask-rcnn"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def small(name, **changes):
    return defaults(DETECTORS[name].options) | DETECTORS[name].sizes[0] | changes


def test_precise_pooling_is_the_mean_of_the_interpolated_map():
    maps = torch.rand(98, 6, 8, dtype=torch.float64)
    regions = torch.tensor([[1.2, 0.4, 6.1, 4.9], [-2, -1.5, 9.5, 3], [3, 2, 3, 5]], dtype=torch.float64)
    ours, middles = ps_roi_pool(maps, regions), (np.arange(512) + 0.5) / 512
    for region, (left, top, right, bottom) in enumerate(regions[:2].tolist()):
        for label, row, column in (0, 0, 0), (1, 2, 5), (1, 6, 6):
            y, x = top + (row + middles) * (bottom - top) / 7, left + (column + middles) * (right - left) / 7
            own = maps[(label * 7 + row) * 7 + column].numpy()
            expected = map_coordinates(own, np.meshgrid(y, x), order=1, mode="grid-constant").mean()
            assert ours[region, label, row, column] == pytest.approx(expected, abs=1e-4)
    assert not ours[2].any()
    ramp = torch.arange(8, dtype=torch.float64).expand(49, 6, 8)
    assert ps_roi_pool(ramp, regions[:1])[0, 0, 3].tolist() == pytest.approx(1.2 + 0.7 * (np.arange(7) + 0.5))
    assert torch.autograd.gradcheck(
        ps_roi_pool, (maps[:49].requires_grad_(), (regions[:2] + 0.013).requires_grad_()), fast_mode=True
    )


def test_rounded_pooling_is_torchvisions():
    maps, regions = torch.rand(98, 20, 24), torch.tensor([[1.2, 2.4, 16.1, 14.9], [3.7, 1.1, 8.2, 10.3]])
    assert torch.allclose(
        ps_roi_pool(maps, regions, precise=False), ops.ps_roi_pool(maps[None], [regions], 7), atol=1e-5
    )


def test_anchors_and_proposals_are_torchvisions():
    network = DETECTORS["rfcn"].build(1, small("rfcn", imagenet=False, pixels=600_000), None).eval()
    views = torch.randint(256, (1, 400, 480, 8), dtype=torch.uint8)
    middle, proposer = torch.randn(1, 256, 25, 30), network.proposer
    assert network.features(views)[1].shape == (1, 49 * 6, 25, 30)
    pictures = ImageList(views.permute(0, 3, 1, 2), [(400, 480)])
    assert torch.equal(proposer.anchors([middle]), proposer.rpn.anchor_generator(pictures, [middle])[0])
    assert len(proposer.anchors([middle])) == 6750
    theirs = proposer.rpn(pictures, {0: middle})[0][0]
    assert torch.allclose(proposer.propose([middle], views)[: len(theirs)], theirs, atol=1e-3)
    box = torch.tensor([[100.0, 50, 300, 150]])
    targets = proposer._targets(theirs, box, torch.tensor([0]))
    fish = targets.rows(targets.labels > 0)
    assert torch.allclose(proposer.decode_boxes(fish.regions, fish.deltas, views), box, atol=1e-2)


def test_regions_are_pooled_as_torchvision_pools_them():
    levels = [torch.rand(2, 3, 512 // stride, 512 // stride) for stride in (4, 8, 16, 32)]
    regions = [
        torch.tensor([[5.0, 9, 40, 30], [0, 0, 500, 480]]),
        torch.tensor([[50.0, 60, 200, 210], [9, 9, 300, 250]]),
    ]
    theirs = ops.MultiScaleRoIAlign([*"0123"], 7, 2)(
        dict(zip("0123", levels, strict=True)), regions, [(512, 512)] * 2
    )
    assert torch.allclose(multi_scale_roi_align(levels, regions, 7), theirs)


def test_squashing_and_routing():
    vectors = torch.randn(5, 8)
    lengths = vectors.norm(dim=1, keepdim=True)
    assert torch.allclose(squash(vectors, 1), vectors / lengths * lengths**2 / (1 + lengths**2), atol=1e-6)
    zero = torch.zeros(3, requires_grad=True)
    assert torch.autograd.grad(squash(zero, 0).sum(), zero)[0].isfinite().all()

    predictions = torch.randn(1, 4, 3, 5, 2)
    assert torch.allclose(route(predictions, 1), squash(predictions.sum(1) / 3, 2), atol=1e-6)
    votes, agreement = predictions[0, ..., 1].numpy(), np.zeros((4, 3))
    for _ in range(3):
        couplings = np.exp(agreement) / np.exp(agreement).sum(1, keepdims=True)
        sums = [
            sum(couplings[child, parent] * votes[child, parent] for child in range(4)) for parent in range(3)
        ]
        parents = np.array([each * np.linalg.norm(each) / (1 + each @ each) for each in sums])
        agreement += (votes * parents).sum(2)
    assert route(predictions)[0, ..., 1].numpy() == pytest.approx(parents, abs=1e-5)


def test_the_kernel_machine_is_weighted_kernel_ridge():
    points, is_fish = torch.randn(40, 6, dtype=torch.float64) / 3, torch.arange(40) % 4 == 0
    kernel, targets = morlet_kernel(points, points), is_fish.numpy() * 2 - 1.0
    assert torch.allclose(kernel, kernel.T)
    assert kernel.diag().tolist() == [1] * 40
    assert torch.linalg.eigvalsh(kernel).min() > -1e-9
    weights, ours = np.where(is_fish, 1 / 10, 1 / 30), solve_output_weights(kernel, is_fish, 100).numpy()
    assert ours == pytest.approx(
        np.linalg.solve(np.eye(40) / 100 + weights[:, None] * kernel.numpy(), weights * targets)
    )
    assert ours == pytest.approx(
        KernelRidge(0.01, kernel="precomputed").fit(kernel, targets, weights).dual_coef_
    )


def test_the_verifier_rescores_only_if_that_helps_on_unseen_videos():
    verifier, is_fish = KernelElm(64), torch.arange(400) % 3 == 0
    features, scores = torch.randn(400, 64) + is_fish[:, None], torch.rand(400)
    assert not verifier.fit(features[is_fish], scores[is_fish], is_fish[is_fish])
    assert not verifier.fit(features, (scores + is_fish) / 2, is_fish)  # already in perfect order
    assert torch.allclose(rescore(scores, verifier(features)), scores)
    assert verifier.fit(features[:200], scores[:200], is_fish[:200])
    rescored = rescore(scores, verifier(features))[200:]
    assert average_precision_score(is_fish[200:], rescored) > 0.95
    assert rescore(torch.tensor([0, 0.5]), torch.tensor(3.0).log()).tolist() == pytest.approx([0, 0.75])


def one_pixels_mixture(colours):
    """The specification, a mode at a time."""
    modes = [[1.0, colours[0], 225.0]] + [[0.0, np.zeros(3), 225.0] for _ in range(4)]
    for colour in colours[1:]:
        modes.sort(key=lambda mode: -mode[0] / mode[2] ** 0.5)
        distances = [((colour - mean) ** 2).mean() for _, mean, _ in modes]
        matches = [
            place for place in range(5) if modes[place][0] and distances[place] < 6.25 * modes[place][2]
        ]
        place = min(matches, key=distances.__getitem__, default=None)
        yield place is None or sum(mode[0] for mode in modes[:place]) > 0.7
        if place is None:
            modes[-1] = [0.05, colour, 225.0]
        else:
            for mode in modes:
                mode[0] *= 0.995
            weight, mean, variance = modes[place]
            modes[place] = [
                weight + 0.005,
                mean + 0.005 * (colour - mean),
                max(16, variance + 0.005 * (distances[place] - variance)),
            ]
        total = sum(mode[0] for mode in modes)
        modes = [[weight / total, mean, variance] for weight, mean, variance in modes]


def test_the_mixture_equals_a_loop_over_each_pixel():
    rng = np.random.default_rng(0)
    palette = rng.uniform(20, 230, (7, 3))
    frames = (
        palette[rng.choice(7, (300, 2, 3), p=[0.5, 0.3] + [0.04] * 5)] + rng.normal(0, 5, (300, 2, 3, 3))
    ).astype(np.uint8)
    mixture = BackgroundMixture(frames[0])
    ours = np.array([mixture.update(frame) for frame in frames[1:]]).reshape(299, -1)
    assert ours.T.tolist() == [
        [*one_pixels_mixture(pixel)] for pixel in frames.reshape(300, -1, 3).swapaxes(0, 1).astype(float)
    ]
    assert mixture.weights.sum(0) == pytest.approx(1, abs=1e-5)


def test_the_mixture_finds_what_moves_and_forgets_what_stops():
    rng, scene = np.random.default_rng(0), np.full((40, 120, 3), 80.0)
    mixture = BackgroundMixture(scene)
    for left in range(0, 100, 5):
        frame = scene + rng.normal(0, 4, scene.shape)
        frame[10:30, left : left + 20] = 220
        mask = cleaned(mixture.update(frame))
    assert (mask[10:30, 95:115] > 0).sum() / max(np.count_nonzero(mask), 400) > 0.9
    assert motion_boxes(mask)[:2].tolist() == [[95, 10, 115, 30], [0] * 4]
    mixture = BackgroundMixture(scene[:1, :1])
    assert sum(mixture.update(scene[:1, :1] + 140).sum() for _ in range(100)) == pytest.approx(62, abs=3)


@pytest.fixture(scope="module")
def diamonds(tmp_path_factory):
    """Stills of one bright diamond each, from five dives, labelled by polygon."""
    folder, rng = tmp_path_factory.mktemp("diamonds"), np.random.default_rng(0)
    y, x = np.mgrid[:96, :128] + 0.5
    for number in range(10):
        across, down = rng.uniform((30, 25), (98, 70))
        image = np.where(
            (abs(x - across) / 24 + abs(y - down) / 16 < 1)[..., None], (250, 220, 60), (20, 60, 80)
        )
        Image.fromarray(image.astype(np.uint8)).save(folder / f"dive{number // 2}_{number}.png")
        corners = (np.array([across, down]) + np.array([[-24, 0], [0, -16], [24, 0], [0, 16]])) / (128, 96)
        (folder / f"dive{number // 2}_{number}.txt").write_text(" ".join(map(str, [0, *corners.ravel()])))
    return folder


@torch.no_grad()
def best_detection(network, inputs):
    return decode_outputs([output.numpy() for output in network.eval()(*on_device(inputs))], 0)[:1]


def assert_graph_agrees(folder, network, inputs):
    network.load_state_dict(load_file(folder / WEIGHTS), strict=False)
    found, expected = (
        decode_outputs(load_network(folder, None).run(*inputs), 0)[:1],
        best_detection(network, inputs),
    )
    assert found.scores == pytest.approx(expected.scores, abs=1e-3)
    assert found.boxes == pytest.approx(expected.boxes, abs=0.5)


@pytest.mark.parametrize("name", ["rfcn", CAPSULE])
def test_a_small_model_learns_two_pictures(diamonds, tmp_path, name):
    settings = small(name, pixels=128 * 96, width=24, rate=1e-3 if name == "rfcn" else 3e-3)
    network = DETECTORS[name].build(1, settings, None)
    inputs, truths = zip(
        *(as_inputs(network, each) for each in store_examples(read_splits(diamonds)[0], tmp_path)[:2]),
        strict=True,
    )
    views, boxes = on_device(
        [np.concatenate([each[0] for each in inputs]), np.float32([each.fish.boxes for each in truths])]
    )
    batch = Batch(
        views,
        boxes,
        torch.zeros(2, 1, dtype=torch.long),
        outlines=tuple(each.fish.each_outline() for each in truths),
    )
    trainer = Trainer(network, trainer_config(name, settings, True))
    for step in range(steps := 40 if name == "rfcn" else 90):
        trainer.progress = step / steps
        trainer.step(batch)
    for own, truth in zip(inputs, truths, strict=True):
        found = best_detection(trainer.ema, own)
        assert iou(found.boxes, truth.fish.boxes) > 0.6
        if name == CAPSULE:
            assert mask_overlaps(found.each_outline(), truth.fish.each_outline(), truth.size) > 0.65
    if name != CAPSULE:  # whose graph the next test exports
        export_graph(trainer.ema, tmp_path, None)
        assert_graph_agrees(tmp_path, trainer.ema, inputs[0])


def test_masks_go_from_the_labels_to_the_record_and_the_scores(diamonds, tmp_path, out):
    said = []
    listener = type("Ear", (shoalwatch.Listener,), {"say": lambda _, words: said.append(words)})()
    settings = {"pixels": 128 * 96, "width": 16}
    card = shoalwatch.train_detector(
        diamonds, tmp_path / "model", method=CAPSULE, budget=1, settings=settings, listener=listener
    )
    assert said[0] == "The size for this budget: pixels=12288, width=16, regions=64."
    assert "masks" in card.scores
    network = DETECTORS[CAPSULE].build(1, card.settings, None)
    example = store_examples(read_splits(diamonds)[0], tmp_path)[0]
    assert_graph_agrees(tmp_path / "model", network, as_inputs(network, example)[0])
    shoalwatch.analyse(diamonds / "dive0_0.png", out, detector=tmp_path / "model", min_score=0.01)
    with open_record(out) as record:
        found = record.load("dive0_0").tracked.detections
    assert len(found.outlines) == len(table(out / "detections.csv")) > 0
    assert all(
        (outline >= box[:2] - 0.1).all() and (outline <= box[2:] + 0.1).all()
        for outline, box in zip(found.outlines, found.boxes, strict=True)
    )
    assert json.loads((tmp_path / "model" / "card.json").read_text())["settings"]["mixture"]


def test_with_boxes_alone_there_is_no_mask_loss():
    network = DETECTORS[CAPSULE].build(1, small(CAPSULE, width=16), None)
    views, boxes = (
        torch.randint(256, (1, 96, 128, 9), dtype=torch.uint8),
        torch.tensor([[[10.0, 10, 60, 40]]]),
    )
    network.loss(Batch(views, boxes, torch.tensor([[0]]), outlines=([np.empty((0, 2))],))).backward()
    assert all(each.grad is None for each in network.mask_head.parameters())
    assert all(each.grad is not None for each in network.backbone.parameters())
