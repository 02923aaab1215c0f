"""The first stage of both published detectors, and how their regions are matched, encoded and suppressed.

Training goes through torchvision's region proposal network. Inference uses the same layers, but keeps
every tensor's length fixed, so that the graph can be exported.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import ops
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.image_list import ImageList
from torchvision.models.detection.rpn import RegionProposalNetwork

from shoalwatch.training.methods.detector import IGNORE, PADDING, Batch

ANCHOR_RATIOS = 0.5, 1.0, 2.0
PROPOSAL_IOU = 0.7
FOREGROUND_IOU = 0.5
MIN_SIDE = 2.0
DELTA_STD = 0.1, 0.1, 0.2, 0.2
MAX_DETECTIONS = 100


class RegionTargets(NamedTuple):
    """For each region of one picture."""

    regions: Tensor
    labels: Tensor
    """0 for background, and a class plus 1 for a fish."""
    deltas: Tensor
    matched: Tensor
    """The row of the true box."""

    def rows(self, chosen: Tensor) -> "RegionTargets":
        return RegionTargets(*(part[chosen] for part in self))


class ProposalHead(nn.Module):
    """torchvision's has only the width of its input."""

    def __init__(self, inputs: int, width: int, anchors: int) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(inputs, width, 3, padding=1)
        self.score, self.box = nn.Conv2d(width, anchors, 1), nn.Conv2d(width, 4 * anchors, 1)
        init_prediction_layers(self.hidden, self.score, self.box)

    def forward(self, levels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        hidden = [self.hidden(level).relu() for level in levels]
        return [*map(self.score, hidden)], [*map(self.box, hidden)]


class RegionProposer(nn.Module):
    def __init__(
        self, inputs: int, width: int, sides: dict[int, list[float]], pre_nms_count: int, post_nms_count: int
    ) -> None:
        """`sides` are the anchors', by stride."""
        super().__init__()
        self.strides, self.pre_nms_count, self.post_nms_count = list(sides), pre_nms_count, post_nms_count
        anchors = AnchorGenerator(tuple(map(tuple, sides.values())), (ANCHOR_RATIOS,) * len(sides))
        head = ProposalHead(inputs, width, anchors.num_anchors_per_location()[0])
        counts = ({"training": count, "testing": count} for count in (pre_nms_count, post_nms_count))
        self.rpn = RegionProposalNetwork(anchors, head, 0.7, 0.3, 256, 0.5, *counts, PROPOSAL_IOU)
        self.rpn.min_size = MIN_SIDE
        self.register_buffer("cell_anchors", torch.stack(anchors.cell_anchors))

    def training_proposals(
        self, levels: list[Tensor], batch: Batch, extra_proposals: list[Tensor] | None = None
    ) -> tuple[list[RegionTargets], Tensor]:
        """Each image's proposals, with the extra ones and the true boxes among them; and the RPN's loss."""
        count, height, width, _ = batch.views.shape
        images = ImageList(batch.views.permute(0, 3, 1, 2), [(height, width)] * count)
        truths = [
            (boxes[classes != PADDING], classes[classes != PADDING])
            for boxes, classes in zip(batch.boxes, batch.classes, strict=True)
        ]
        proposals, losses = self.rpn(
            images, dict(enumerate(levels)), [{"boxes": boxes} for boxes, _ in truths]
        )
        if extra_proposals:
            proposals = [
                torch.cat([own, extra[ops.box_area(extra) > 0]])
                for own, extra in zip(proposals, extra_proposals, strict=True)
            ]
        return [self._targets(own, *truth) for own, truth in zip(proposals, truths, strict=True)], sum(
            losses.values(), levels[0].new_zeros(())
        )

    def _targets(self, proposals: Tensor, boxes: Tensor, classes: Tensor) -> RegionTargets:
        regions = torch.cat([proposals, boxes])
        if not len(boxes):
            nothing = regions.new_zeros(len(regions), dtype=torch.long)
            return RegionTargets(regions, nothing, torch.zeros_like(regions), nothing)
        overlaps, matched = ops.box_iou(regions, boxes).max(1)
        deltas = self.rpn.box_coder.encode_single(boxes[matched], regions) / regions.new_tensor(DELTA_STD)
        labels = (classes[matched] + 1) * (overlaps >= FOREGROUND_IOU)
        return RegionTargets(regions, labels, deltas, matched).rows(
            (classes[matched] != IGNORE) | (overlaps < 0.1)
        )

    def anchors(self, levels: list[Tensor]) -> Tensor:
        grids = []
        for level, stride, cell in zip(levels, self.strides, self.get_buffer("cell_anchors"), strict=True):
            y, x = torch.meshgrid(
                *(torch.arange(side, device=level.device) * stride for side in level.shape[2:]), indexing="ij"
            )
            grids.append((torch.stack([x, y, x, y], -1).view(-1, 1, 4) + cell).flatten(0, 1))
        return torch.cat(grids)

    def propose(self, levels: list[Tensor], views: Tensor) -> Tensor:
        """The regions of one picture. Rows of zeros make up the number."""
        logits, deltas = (
            torch.cat([each[0].permute(1, 2, 0).reshape(-1, numbers) for each in outputs])
            for outputs, numbers in zip(self.rpn.head(levels), (1, 4), strict=True)
        )
        boxes = clip_boxes(self.rpn.box_coder.decode_single(deltas, self.anchors(levels)), views)
        scores, rows = functional.pad(
            logits[:, 0].sigmoid() * has_min_size(boxes), (0, self.pre_nms_count)
        ).topk(self.pre_nms_count)
        boxes = functional.pad(boxes, (0, 0, 0, self.pre_nms_count))[rows]
        return padded_nms(boxes, scores, PROPOSAL_IOU, self.post_nms_count, boxes)[0]

    def decode_boxes(self, regions: Tensor, deltas: Tensor, views: Tensor) -> Tensor:
        return clip_boxes(
            self.rpn.box_coder.decode_single(deltas * regions.new_tensor(DELTA_STD), regions), views
        )


def clip_boxes(boxes: Tensor, views: Tensor) -> Tensor:
    width, height = (torch.full((1,), views.shape[axis], device=boxes.device) for axis in (2, 1))
    return torch.minimum(boxes.clamp(min=0), torch.cat([width, height, width, height]).to(boxes))


def has_min_size(boxes: Tensor) -> Tensor:
    return ((boxes[:, 2:] - boxes[:, :2]).amin(1) >= MIN_SIDE).to(boxes)


def padded_nms(boxes: Tensor, scores: Tensor, max_iou: float, count: int, *columns: Tensor) -> list[Tensor]:
    """The columns' rows for the best `count` boxes after NMS. Rows of zeros make up the number."""
    padding = torch.full((count,), len(boxes), device=boxes.device)
    rows = torch.cat([ops.nms(boxes, scores, max_iou), padding])[torch.arange(count, device=boxes.device)]
    return [functional.pad(column, (0, 0, 0, 1))[rows] for column in columns]


def region_losses(logits: Tensor, deltas: Tensor, targets: RegionTargets) -> Tensor:
    """For each region: cross-entropy, plus the smooth L1 error of a fish's box."""
    box_loss = functional.smooth_l1_loss(deltas, targets.deltas, reduction="none").sum(1)
    return functional.cross_entropy(logits, targets.labels, reduction="none") + box_loss * (
        targets.labels > 0
    )


def init_prediction_layers(*layers: nn.Conv2d) -> None:
    for layer in layers:
        nn.init.normal_(layer.weight, std=0.01)
        nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
