"""Outlines from boxes, and the ends of a fish from its outline."""

import numpy as np
import pytest
import torch

from shoalwatch.core.masks import mask_overlaps, mask_to_polygon
from shoalwatch.imaging.body_axis import body_axis, long_axis
from shoalwatch.imaging.windows import OUTSIDE, cut_window
from shoalwatch.models.outliner import CONTEXT, shipped_outliner
from shoalwatch.simulation.sprites import draw_fish, paste, posed
from shoalwatch.training.outlines.batches import batches
from shoalwatch.training.outlines.network import OutlineNetwork
from shoalwatch.training.outlines.patches import PATCH_SIDE, POLYGON, Patch


def test_a_window_is_cut_to_the_pixel():
    image = np.random.default_rng(0).integers(0, 255, (40, 60, 3), np.uint8)
    assert (cut_window(image, np.array([10.0, 5, 26, 21]), 16) == image[5:21, 10:26]).all()
    halved = image[:32, :32].reshape(16, 2, 16, 2, 3).mean((1, 3))
    assert cut_window(image, np.array([0.0, 0, 32, 32]), 16) == pytest.approx(halved, abs=1)
    assert (cut_window(image, np.array([-30.0, 0, -14, 16]), 16) == OUTSIDE).all()


@pytest.mark.parametrize(("length", "degrees"), [(60, 0), (150, 30), (400, 100)])
def test_a_loose_box_gives_the_fishs_own_outline(length, degrees):
    scene, fish = (
        np.full((600, 600, 3), (10, 60, 70), np.uint8),
        posed(draw_fish(np.random.default_rng(1)), length, degrees),
    )
    paste(scene, fish, np.array([90, 90]))
    truth, sides = 90 + mask_to_polygon(fish[..., 3] > 100), np.array(fish.shape[1::-1])
    outline = shipped_outliner().outline(scene, np.r_[90 - 0.1 * sides, 90 + 1.05 * sides])
    assert mask_overlaps([outline], [truth], (600, 600)).item() > 0.8


def test_training_crops_keep_each_mask_on_its_fish():
    torch.manual_seed(0)
    pixels = np.zeros((PATCH_SIDE, PATCH_SIDE, 4), np.uint8)
    pixels[70:110, 40:150] = 255
    crops, masks = next(batches([Patch(pixels, np.array([40, 70, 150, 110]), POLYGON, "bar")], 8))
    grey = crops.mean(1, keepdim=True)
    assert ((grey > grey.mean((2, 3), keepdim=True)) == (masks > 0.5)).float().mean((1, 2, 3)).median() > 0.93
    assert (masks > 0.5).any(2).float().mean() == pytest.approx(1 / CONTEXT, abs=0.07)
    assert OutlineNetwork(imagenet=False).loss((crops, masks)).isfinite()


@pytest.mark.parametrize("degrees", [0, 35, 90, 200])
def test_the_ends_of_an_outline_are_its_snout_and_its_fork(degrees):
    upper = [(100, 0), (85, 12), (60, 17), (35, 10), (20, 3), (0, 16)]
    outline = np.array([*upper, (10, 0), *((x, -y) for x, y in upper[:0:-1])], float)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned = np.array([[cos, sin], [-sin, cos]])
    axis = body_axis(outline @ turned)
    assert axis.ends == pytest.approx(np.array([[100, 0], [10, 0]]) @ turned, abs=1)
    assert np.linalg.norm(np.diff(long_axis(outline @ turned), axis=0)) == pytest.approx(np.hypot(100, 16))
    bowed = outline + np.c_[0 * outline[:, 0], (outline[:, 0] - 55) ** 2 / 150]
    assert axis.bend < 0.01 < 0.1 < body_axis(bowed @ turned).bend
