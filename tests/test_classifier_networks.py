"""The published classifiers, against their papers' figures and other libraries."""

import copy

import numpy as np
import pytest
import timm
import torch
import torchvision
from scipy import ndimage
from torch.nn import functional

from shoalwatch.training.classification.augmentation import augment
from shoalwatch.training.methods import SPECIES, fusion
from shoalwatch.training.methods.classifier import (
    Batch,
    ValidationBatch,
    classification_loss,
    soft_vote,
    to_nchw,
)
from shoalwatch.training.methods.enhance import median_filter, unsharp, unsharp_kernel
from shoalwatch.training.methods.method import normalise_rgb
from shoalwatch.training.options import defaults
from shoalwatch.training.trainer import Trainer, TrainerConfig


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def build_network(name, classes=3, **settings):
    return SPECIES[name].build(
        classes, defaults(SPECIES[name].options) | {"imagenet": False} | settings, None
    )


def parameters(network):
    return sum(each.numel() for each in network.parameters())


def test_unsharp_mask_and_denoising():
    assert [float(unsharp_kernel(shape).sum()) for shape in (0, 0.3, 1)] == pytest.approx([1] * 3)
    assert unsharp_kernel().flatten().tolist() == pytest.approx([-1 / 3] * 4 + [11 / 3] + [-1 / 3] * 4)
    images = 0.45 + 0.1 * torch.rand(1, 1, 9, 12)
    image = images[0, 0].numpy()
    assert unsharp(images, 0)[0, 0].numpy() == pytest.approx(
        image - ndimage.laplace(image, mode="nearest"), abs=1e-6
    )
    assert np.array_equal(median_filter(images)[0, 0], ndimage.median_filter(image, 3, mode="nearest"))


def test_augmentation_moves_every_channel_alike_and_recolours_only_rgb():
    images, rng = torch.full((16, 64, 64, 4), 40, dtype=torch.uint8), np.random.default_rng(0)
    images[:, 24:40, 12:28] = 200
    assert torch.equal(augment(images, rng, 0), images)
    changed = augment(images, rng).numpy()
    assert set(changed[..., 3].max((1, 2))) == {200}
    assert len(set(changed[..., 0].max((1, 2)))) > 8
    red, extra = (
        np.array([ndimage.center_of_mass(plane > plane.max() * 0.6) for plane in changed[..., channel]])
        for channel in (0, 3)
    )
    assert red == pytest.approx(extra, abs=1)
    assert 3 < (extra[:, 1] > 32).sum() < 13  # about half are mirrored


def test_shufflenet_without_its_changes_is_torchvisions():
    ours = build_network("shufflenet-se", 1000, lite=False, se=False, unsharp=False).eval()
    theirs = torchvision.models.shufflenet_v2_x1_0().eval()
    ours.load_state_dict(dict(zip(ours.state_dict(), theirs.state_dict().values(), strict=True)))
    images = torch.rand(2, 3, 96, 96)
    assert torch.allclose(ours.classify(images).logits, theirs(normalise_rgb(images)), atol=1e-6)
    assert [parameters(ours), parameters(build_network("shufflenet-se", 1000, se=False))] == [
        2_278_604,
        1_938_028,
    ]


def test_an_excitation_block_follows_every_unit_and_halves_its_input_at_zero():
    blocks = [
        each
        for each in build_network("shufflenet-se").maps
        if isinstance(each, torchvision.ops.SqueezeExcitation)
    ]
    assert [each.fc1.out_channels for each in blocks] == [8] * 4 + [14] * 8 + [29] * 4
    for each in blocks[0].parameters():
        each.data.zero_()
    assert torch.equal(blocks[0](images := torch.rand(1, 116, 4, 4)), images / 2)


def test_the_fused_vector_is_the_two_backbones_features():
    network, images = build_network("fusion", imagenet=True).eval(), torch.rand(1, 3, 96, 96)
    inputs = normalise_rgb(images), images * 2 - 1
    maps = network.tops[0]([bottom(own) for bottom, own in zip(network.bottoms, inputs, strict=True)])[2]
    assert [each.shape[1] for each in maps] == [1280, 2048]
    for name, own, ours in zip((fusion.EFFICIENTNET, fusion.INCEPTION), inputs, maps, strict=True):
        alone = timm.create_model(name, pretrained=True, num_classes=0).eval()
        assert torch.allclose(ours.mean((2, 3)), alone(own), atol=1e-4)


def test_fusion_restarts_as_pytorch_does_and_freezes_what_it_should():
    network = build_network("fusion", side=80, imagenet=True)
    optimiser = torch.optim.SGD([torch.zeros(1)], 1e-4)
    theirs, probe = (
        torch.optim.lr_scheduler.CosineAnnealingWarmRestarts(optimiser, 5, eta_min=1e-6),
        copy.deepcopy(network),
    )
    for epoch in np.arange(0.01, 20, 0.7).tolist():
        theirs.step(epoch)
        assert 1e-3 * probe.lr_schedule((10 + epoch) / 30) == pytest.approx(theirs.get_last_lr()[0])

    trainer = Trainer(network, TrainerConfig(1e-3, 0, network.frozen_norms, use_ema=False))
    batch = Batch(torch.randint(256, (2, 80, 80, 3), dtype=torch.uint8), torch.tensor([0, 1]))

    def changed_at(progress):
        before, trainer.progress = copy.deepcopy(network.state_dict()), progress
        trainer.step(batch)
        return {
            ".".join(name.split(".")[:3])
            for name, now in network.state_dict().items()
            if not torch.equal(now, before[name])
        }

    assert changed_at(0.2) == {"tops.0.hidden", "tops.0.head"}
    assert changed_at(0.4) == {"tops.0.hidden", "tops.0.head", "tops.0.trunks"}
    assert "snapshots.0.trunks" in changed_at(0.55)
    assert not any(name.startswith(("snapshots", "bottoms")) for name in changed_at(0.6))
    val = ValidationBatch(batch.images, batch.labels)
    kept = network.for_export(val)
    losses = [val.loss(fusion.Fusion(kept.bottoms, [top], 80)) for top in kept.tops]
    assert losses == sorted(losses)
    assert len(losses) == 3
    assert val.loss(kept) <= np.mean(losses) + 1e-6


def test_a_soft_vote_averages_probabilities():
    logits = 3 * torch.randn(3, 5, 4)
    assert torch.allclose(soft_vote(logits).softmax(1), logits.softmax(2).mean(0), atol=1e-6)


def test_equal_class_weights_and_an_agreeing_teacher_add_nothing():
    logits, labels = torch.randn(6, 4), torch.randint(4, (6,))
    plain = functional.cross_entropy(logits, labels)
    assert torch.isclose(classification_loss(logits, Batch(None, labels, class_weights=torch.ones(4))), plain)
    assert torch.isclose(classification_loss(logits, Batch(None, labels, teacher_logits=logits)), plain / 2)


@pytest.mark.parametrize("name", ["mobilenet", "shufflenet-se", "fusion"])
def test_the_heatmap_is_grad_cam(name):
    network, maps = build_network(name, side=128, imagenet=name != "shufflenet-se").eval(), []
    for module in network.tops[0].trunks if name == "fusion" else [network.maps]:
        module.register_forward_hook(lambda _, __, output: maps.append(output))
    logits, _, heatmap = network.classify(to_nchw(torch.randint(256, (1, 128, 128, 3))).requires_grad_())
    gradients = torch.autograd.grad(logits.max(), maps)
    parts = [
        (slope.sum((2, 3), keepdim=True) * each).sum(1, keepdim=True)
        for slope, each in zip(gradients, maps, strict=True)
    ]
    expected = sum(functional.interpolate(part, heatmap.shape[1:], mode="bilinear") for part in parts).relu()
    assert heatmap.max() > 0
    assert torch.allclose(heatmap, expected[0], atol=1e-3 * heatmap.max().item())
