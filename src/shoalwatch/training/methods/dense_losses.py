"""Losses for a grid of cells: against labels, by task-aligned assignment, and against a teacher."""

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import box_iou, generalized_box_iou_loss

from shoalwatch.training.methods.detector import CELL, IGNORE, Batch, DenseOutputs

CELLS_PER_FISH = 9
BOX_WEIGHT, TEACHER_WEIGHT, FEATURE_WEIGHT = 3.0, 2.0, 5.0
CROWD = 25
"""A picture with more fish than this has less weight, so that a few schools do not swamp a batch."""


def cell_centres(cells: Tensor) -> Tensor:
    """The x and y of each cell's middle, row by row."""
    rows, columns = (torch.arange(side, device=cells.device).float() for side in cells.shape[2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack([x, y], -1).flatten(0, 1) + 0.5) * CELL


def _cells_inside(boxes: Tensor, centres: Tensor) -> Tensor:
    """Boxes x cells. A box that is smaller than a cell takes its nearest ones."""
    half_size = ((boxes[:, 2:] - boxes[:, :2]) / 2).clamp(min=0.75 * CELL)
    return ((centres - (boxes[:, None, :2] + boxes[:, None, 2:]) / 2).abs() < half_size[:, None]).all(-1)


@torch.no_grad()
def assign(outputs: DenseOutputs, true_boxes: Tensor, classes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each cell: its target scores, its target box, and whether it is ignored.

    Each fish goes to the cells in it that already score it well and box it well. The best of them is
    asked for the square root of its IoU, so that small fish, whose IoU is low, can pass the threshold
    that suits large ones. The others are asked for less.
    """
    scores, centres = outputs.logits.sigmoid(), cell_centres(outputs.features)
    pictures, slots = (classes >= 0).nonzero(as_tuple=True)
    truth, labels = true_boxes[pictures, slots], classes[pictures, slots]
    ious = box_iou(truth[:, None], outputs.boxes[pictures])[:, 0] * _cells_inside(truth, centres)
    alignment = scores[pictures, :, labels].sqrt() * ious**4
    ious *= (alignment >= alignment.topk(CELLS_PER_FISH).values[:, -1:]) & (alignment > 0)
    best = torch.zeros_like(scores[..., 0]).scatter_reduce_(
        0, pictures[:, None].expand_as(ious), ious, "amax"
    )
    ious *= ious == best[pictures]  # a cell that two fish want goes to the one that it boxes better
    alignment *= ious > 0
    quality = alignment / alignment.amax(1, keepdim=True).clamp(min=1e-20) * ious.amax(1, keepdim=True).sqrt()

    fish, cells = ious.nonzero(as_tuple=True)
    target_scores, target_boxes = torch.zeros_like(scores), outputs.boxes.clone()
    target_scores[pictures[fish], cells, labels[fish]] = quality[fish, cells]
    target_boxes[pictures[fish], cells] = truth[fish]
    pictures, slots = (classes == IGNORE).nonzero(as_tuple=True)
    inside = _cells_inside(true_boxes[pictures, slots], centres).float()
    ignored = torch.zeros_like(best).index_add_(0, pictures, inside) > 0
    return target_scores, target_boxes, ignored & (best == 0)


def detection_loss(outputs: DenseOutputs, batch: Batch) -> Tensor:
    """Against the batch's labels, and against its teacher if it has one."""
    target_scores, target_boxes, ignored = assign(outputs, batch.boxes, batch.classes)
    weights = (CROWD / (batch.classes >= 0).sum(1, keepdim=True).clamp(min=CROWD)) ** 0.7
    loss = _loss(outputs, target_scores, target_boxes, weights * ~ignored)
    if teacher := batch.teacher:
        loss += TEACHER_WEIGHT * _loss(outputs, teacher.logits.sigmoid(), teacher.boxes, weights)
        loss += FEATURE_WEIGHT * feature_loss(outputs.features, teacher.features)
    return loss


def feature_loss(features: Tensor, teacher_features: Tensor) -> Tensor:
    """The share of the teacher's features that no linear map of ours explains."""
    ours, theirs = (each.movedim(1, -1).flatten(0, -2).float() for each in (features, teacher_features))
    ours, theirs = ours - ours.mean(0), theirs - theirs.mean(0)
    with torch.no_grad():
        ridge = 1e-3 * len(ours) * torch.eye(ours.shape[1], device=ours.device)
        best_map = torch.linalg.solve_ex(ours.T @ ours + ridge, ours.T @ theirs).result
    return (ours @ best_map - theirs).square().mean() / (theirs.square().mean() + 1e-6)


def _loss(outputs: DenseOutputs, target_scores: Tensor, target_boxes: Tensor, weights: Tensor) -> Tensor:
    entropy = functional.binary_cross_entropy_with_logits(outputs.logits, target_scores, reduction="none")
    box_weights = target_scores.sum(-1) * weights
    boxing = (generalized_box_iou_loss(outputs.boxes, target_boxes) * box_weights).sum()
    return ((entropy.sum(-1) * weights).sum() + BOX_WEIGHT * boxing) / box_weights.sum().clamp(
        min=len(entropy)
    )
