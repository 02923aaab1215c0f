"""The first stage of both published detectors, and how their regions are matched, coded and thinned.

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

RATIOS = 0.5, 1.0, 2.0
PROPOSAL_IOU = 0.7
FOREGROUND_IOU = 0.5
LEAST_SIDE = 2.0
TARGET_SPREAD = 0.1, 0.1, 0.2, 0.2
MOST_FISH = 100


class Targets(NamedTuple):
    """For each region of one picture."""

    regions: Tensor
    labels: Tensor
    """0 for background, and a class plus 1 for a fish."""
    codes: Tensor
    owners: Tensor
    """The row of the true box."""

    def rows(self, chosen: Tensor) -> "Targets":
        return Targets(*(part[chosen] for part in self))


class ProposalHead(nn.Module):
    """torchvision's has only the width of its input."""

    def __init__(self, inputs: int, width: int, anchors: int) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(inputs, width, 3, padding=1)
        self.score, self.box = nn.Conv2d(width, anchors, 1), nn.Conv2d(width, 4 * anchors, 1)
        start_small(self.hidden, self.score, self.box)

    def forward(self, levels: list[Tensor]) -> tuple[list[Tensor], list[Tensor]]:
        hidden = [self.hidden(level).relu() for level in levels]
        return [*map(self.score, hidden)], [*map(self.box, hidden)]


class Proposer(nn.Module):
    def __init__(
        self, inputs: int, width: int, sides: dict[int, list[float]], before: int, after: int
    ) -> None:
        """`sides` are the anchors', by stride. The best `before` go into NMS, and `after` come out."""
        super().__init__()
        self.strides, self.before, self.after = list(sides), before, after
        anchors = AnchorGenerator(tuple(map(tuple, sides.values())), (RATIOS,) * len(sides))
        head = ProposalHead(inputs, width, anchors.num_anchors_per_location()[0])
        counts = ({"training": count, "testing": count} for count in (before, after))
        self.rpn = RegionProposalNetwork(anchors, head, 0.7, 0.3, 256, 0.5, *counts, PROPOSAL_IOU)
        self.rpn.min_size = LEAST_SIDE
        self.register_buffer("cell_anchors", torch.stack(anchors.cell_anchors))

    def learn(
        self, levels: list[Tensor], batch: Batch, more: list[Tensor] | None = None
    ) -> tuple[list[Targets], Tensor]:
        """Each picture's proposals, with `more` and the true boxes among them; and this stage's loss."""
        count, height, width, _ = batch.views.shape
        pictures = ImageList(batch.views.permute(0, 3, 1, 2), [(height, width)] * count)
        truths = [
            (boxes[classes != PADDING], classes[classes != PADDING])
            for boxes, classes in zip(batch.boxes, batch.classes, strict=True)
        ]
        proposals, losses = self.rpn(
            pictures, dict(enumerate(levels)), [{"boxes": boxes} for boxes, _ in truths]
        )
        if more:
            proposals = [
                torch.cat([own, extra[ops.box_area(extra) > 0]])
                for own, extra in zip(proposals, more, strict=True)
            ]
        return [self._targets(own, *truth) for own, truth in zip(proposals, truths, strict=True)], sum(
            losses.values(), levels[0].new_zeros(())
        )

    def _targets(self, proposals: Tensor, boxes: Tensor, classes: Tensor) -> Targets:
        regions = torch.cat([proposals, boxes])
        if not len(boxes):
            nothing = regions.new_zeros(len(regions), dtype=torch.long)
            return Targets(regions, nothing, torch.zeros_like(regions), nothing)
        overlaps, owners = ops.box_iou(regions, boxes).max(1)
        codes = self.rpn.box_coder.encode_single(boxes[owners], regions) / regions.new_tensor(TARGET_SPREAD)
        labels = (classes[owners] + 1) * (overlaps >= FOREGROUND_IOU)
        return Targets(regions, labels, codes, owners).rows((classes[owners] != IGNORE) | (overlaps < 0.1))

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
        logits, codes = (
            torch.cat([each[0].permute(1, 2, 0).reshape(-1, numbers) for each in outputs])
            for outputs, numbers in zip(self.rpn.head(levels), (1, 4), strict=True)
        )
        boxes = inside(self.rpn.box_coder.decode_single(codes, self.anchors(levels)), views)
        scores, rows = functional.pad(logits[:, 0].sigmoid() * large_enough(boxes), (0, self.before)).topk(
            self.before
        )
        boxes = functional.pad(boxes, (0, 0, 0, self.before))[rows]
        return survivors(boxes, scores, PROPOSAL_IOU, self.after, boxes)[0]

    def refined(self, regions: Tensor, codes: Tensor, views: Tensor) -> Tensor:
        return inside(
            self.rpn.box_coder.decode_single(codes * regions.new_tensor(TARGET_SPREAD), regions), views
        )


def inside(boxes: Tensor, views: Tensor) -> Tensor:
    width, height = (torch.full((1,), views.shape[axis], device=boxes.device) for axis in (2, 1))
    return torch.minimum(boxes.clamp(min=0), torch.cat([width, height, width, height]).to(boxes))


def large_enough(boxes: Tensor) -> Tensor:
    return ((boxes[:, 2:] - boxes[:, :2]).amin(1) >= LEAST_SIDE).to(boxes)


def survivors(boxes: Tensor, scores: Tensor, max_iou: float, count: int, *columns: Tensor) -> list[Tensor]:
    """The columns' rows for the best `count` boxes after NMS. Rows of zeros make up the number."""
    spare = torch.full((count,), len(boxes), device=boxes.device)
    rows = torch.cat([ops.nms(boxes, scores, max_iou), spare])[torch.arange(count, device=boxes.device)]
    return [functional.pad(column, (0, 0, 0, 1))[rows] for column in columns]


def region_losses(logits: Tensor, codes: Tensor, targets: Targets) -> Tensor:
    """For each region: cross-entropy, plus the smooth L1 error of a fish's box."""
    boxing = functional.smooth_l1_loss(codes, targets.codes, reduction="none").sum(1)
    return functional.cross_entropy(logits, targets.labels, reduction="none") + boxing * (targets.labels > 0)


def start_small(*layers: nn.Conv2d) -> None:
    for layer in layers:
        nn.init.normal_(layer.weight, std=0.01)
        nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
