"""Losses for a grid of cells: against labels, by task-aligned assignment, and against a teacher."""

import torch
from torch import Tensor
from torch.nn import functional

from shoalwatch.training.methods.detector import CELL, IGNORE

CELLS_A_FISH = 9


def overlap(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """The intersection and the union of boxes, broadcast against each other."""
    shared = torch.minimum(first[..., 2:], second[..., 2:]) - torch.maximum(first[..., :2], second[..., :2])
    intersection = _area(shared.clamp(min=0))
    both = _area(first[..., 2:] - first[..., :2]) + _area(second[..., 2:] - second[..., :2])
    return intersection, both - intersection + 1e-6


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0] * sides[..., 1]


def giou_loss(first: Tensor, second: Tensor) -> Tensor:
    intersection, union = overlap(first, second)
    hull = _area(
        torch.maximum(first[..., 2:], second[..., 2:]) - torch.minimum(first[..., :2], second[..., :2])
    )
    return 2 - intersection / union - union / (hull + 1e-6)


@torch.no_grad()
def assign(
    scores: Tensor, boxes: Tensor, centres: Tensor, true_boxes: Tensor, classes: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: its wanted scores, its wanted box, and whether it is exempt.

    Each fish goes to the cells near it that already score it well and box it well. The best of them
    is asked for a score equal to its IoU, and the others for less.
    """
    truth = true_boxes[:, :, None]
    reach = ((truth[..., 2:] - truth[..., :2]) / 2).clamp(min=0.75 * CELL)
    near = ((centres - (truth[..., :2] + truth[..., 2:]) / 2).abs() < reach).all(-1)
    ious = torch.div(*overlap(truth, boxes[:, None])) * (near & (classes >= 0)[..., None])
    own_scores = scores.transpose(1, 2).gather(1, classes.clamp(min=0)[..., None].expand_as(ious))
    merit = own_scores.sqrt() * ious**4
    chosen = (merit >= merit.topk(CELLS_A_FISH).values[..., -1:]) & (merit > 0)
    owner = (ious * chosen).argmax(1, keepdim=True)
    chosen &= torch.zeros_like(chosen).scatter_(1, owner, True)
    merit = merit * chosen
    quality = (
        merit / merit.amax(2, keepdim=True).clamp(min=1e-20) * (ious * chosen).amax(2, keepdim=True)
    ).amax(1)
    owner = owner[:, 0]
    wanted = torch.zeros_like(scores).scatter_(
        2, classes.gather(1, owner).clamp(min=0)[..., None], quality[..., None]
    )
    exempt = (near & (classes == IGNORE)[..., None]).any(1) & (quality == 0)
    return wanted, true_boxes.gather(1, owner[..., None].expand_as(boxes)), exempt


def label_loss(logits: Tensor, boxes: Tensor, centres: Tensor, true_boxes: Tensor, classes: Tensor) -> Tensor:
    wanted, wanted_boxes, exempt = assign(logits.sigmoid(), boxes, centres, true_boxes, classes)
    return _loss(logits, boxes, wanted, wanted_boxes, ~exempt[..., None])


def teacher_loss(logits: Tensor, boxes: Tensor, teacher_logits: Tensor, teacher_boxes: Tensor) -> Tensor:
    return _loss(logits, boxes, teacher_logits.sigmoid(), teacher_boxes, None)


def feature_loss(cells: Tensor, teacher_cells: Tensor) -> Tensor:
    """The share of the teacher's features that no linear map of ours explains. Every cell teaches by it."""
    ours, theirs = (each.movedim(1, -1).flatten(0, 2).float() for each in (cells, teacher_cells))
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    with torch.no_grad():
        ridge = 1e-3 * len(ours) * torch.eye(ours.shape[1], device=ours.device)
        best_map = torch.linalg.solve(ours.T @ ours + ridge, ours.T @ theirs)
    return (ours @ best_map - theirs).square().mean() / (theirs.square().mean() + 1e-6)


def _loss(
    logits: Tensor, boxes: Tensor, wanted: Tensor, wanted_boxes: Tensor, counts: Tensor | None
) -> Tensor:
    weight = wanted.sum(-1)
    entropy = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    scoring = (entropy if counts is None else entropy * counts).sum()
    boxing = (giou_loss(boxes, wanted_boxes) * weight).sum()
    return (scoring + 3 * boxing) / weight.sum().clamp(min=len(logits))
