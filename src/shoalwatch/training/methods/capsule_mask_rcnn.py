"""`capsule-mask-rcnn`: the detector of Al Duhayyim et al.

A background mixture's mask goes in beside the frame, capsules feed Mask R-CNN's heads, and a kernel
machine rescores each detection.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn
from torchvision import ops
from torchvision.models.detection.faster_rcnn import FastRCNNPredictor, TwoMLPHead
from torchvision.models.detection.mask_rcnn import MaskRCNNHeads, MaskRCNNPredictor
from torchvision.models.detection.roi_heads import maskrcnn_loss

from shoalwatch.core.frame import CHANNELS
from shoalwatch.core.masks import polygon_to_mask
from shoalwatch.imaging.mixture import MOTION_BOXES, motion_boxes
from shoalwatch.training.methods.capsules import Backbone, capsule_backbone
from shoalwatch.training.methods.detector import Batch, DetectorNetwork, augmentation_options
from shoalwatch.training.methods.kernel_elm import KernelElm, rescore
from shoalwatch.training.methods.method import Method, Signature, normalise_rgb, timm_model
from shoalwatch.training.methods.regions import (
    FOREGROUND_IOU,
    RegionProposer,
    RegionTargets,
    has_min_size,
    padded_nms,
    region_losses,
)
from shoalwatch.training.options import Hyperparameters, Option, optimiser_options
from shoalwatch.training.trainer import mixed_precision

STRIDES = 4, 8, 16, 32
FINAL_IOU = 0.5
MAX_DETECTIONS = 50
VERIFIER_MIN_SCORE = 0.05
"""The verifier learns from the detections that score at least this."""


class CapsuleMaskRcnn(DetectorNetwork):
    multiple = 32

    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.pixels, self.regions_per_image, width = (
            settings["pixels"],
            settings["regions"],
            settings["width"],
        )
        self.mixture, self.channels = settings["mixture"], CHANNELS + settings["mixture"]
        self.backbone = _backbone(settings["backbone"], 3 + self.mixture, settings["imagenet"])
        self.pyramid = ops.FeaturePyramidNetwork(self.backbone.widths, width, norm_layer=nn.BatchNorm2d)
        sides = {stride: [4.0 * stride] for stride in STRIDES}
        self.proposer = RegionProposer(width, width, sides, *[min(4 * self.regions_per_image, 2000)] * 2)
        self.box_head = TwoMLPHead(width * 7 * 7, 4 * width)
        self.predictor = FastRCNNPredictor(4 * width, classes + 1)
        self.verifier = KernelElm(4 * width)
        self.mask_head = None
        if settings["masks"]:
            self.mask_head = nn.Sequential(
                MaskRCNNHeads(width, [width] * 4, 1), MaskRCNNPredictor(width, width, classes + 1)
            )

    def signature(self) -> Signature:
        inputs = super().signature().inputs | (
            {"motion": torch.zeros(MOTION_BOXES, 4)} if self.mixture else {}
        )
        return Signature(
            inputs, ["kept_scores", "kept_boxes", *["masks"] * bool(self.mask_head)], self.multiple
        )

    def features(self, views: Tensor) -> list[Tensor]:
        given = views.permute(0, 3, 1, 2).float() / 255
        maps = normalise_rgb(given[:, :3])
        if self.mixture:
            maps = torch.cat([maps, 2 * given[:, CHANNELS:]], 1)
        return list(self.pyramid(dict(enumerate(self.backbone(maps)))).values())

    def loss(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.views.device):
            levels, moving = [level.float() for level in self.features(batch.views)], None
        if self.mixture:
            masks = batch.views[..., CHANNELS].cpu().numpy()
            moving = [batch.boxes.new_tensor(motion_boxes(mask)) for mask in masks]
        proposed, loss = self.proposer.training_proposals(levels, batch, moving)
        targets = [_sample_regions(own, self.regions_per_image) for own in proposed]
        all_targets = RegionTargets(*map(torch.cat, zip(*targets, strict=True)))
        logits, deltas = self.predictor(
            self.box_head(multi_scale_roi_align(levels, [own.regions for own in targets], 7))
        )
        loss = loss + region_losses(logits, _select_class(deltas, all_targets.labels), all_targets).mean()
        return loss + self._mask_loss(levels, targets, batch) if self.mask_head else loss

    def _mask_loss(self, levels: list[Tensor], targets: list[RegionTargets], batch: Batch) -> Tensor | float:
        """Only fish whose outline is known take part."""
        outlined, masks, labels, size = [], [], [], (batch.views.shape[2], batch.views.shape[1])
        for own, outlines, classes in zip(targets, batch.outlines, batch.classes, strict=True):
            known = own.matched.new_tensor([row for row, outline in enumerate(outlines) if len(outline)])
            fish = own.rows((own.labels > 0) & torch.isin(own.matched, known))
            outlined.append(fish._replace(matched=torch.searchsorted(known, fish.matched)))
            labels.append(classes[known] + 1)
            stack = np.array([polygon_to_mask(outlines[row], size) for row in known.tolist()], np.uint8)
            masks.append(torch.from_numpy(stack.reshape(-1, *size[::-1])).to(batch.views.device))
        regions = [own.regions for own in outlined]
        if not self.mask_head or not any(map(len, regions)):
            return 0.0
        return maskrcnn_loss(
            self.mask_head(multi_scale_roi_align(levels, regions, 14)),
            regions,
            masks,
            labels,
            [own.matched for own in outlined],
        )

    def detections(self, levels: list[Tensor], views: Tensor, motion: Tensor | None) -> list[Tensor]:
        """Scores, boxes and the head's features, before the verifier is applied."""
        regions = self.proposer.propose(levels, views)
        regions = regions if motion is None else torch.cat([regions, motion])
        features = self.box_head(multi_scale_roi_align(levels, [regions], 7))
        logits, deltas = self.predictor(features)
        scores = logits.softmax(1)[:, 1:] * has_min_size(regions)[:, None]
        boxes = self.proposer.decode_boxes(regions, _select_class(deltas, scores.argmax(1) + 1), views)
        return padded_nms(boxes, scores.amax(1), FINAL_IOU, MAX_DETECTIONS, scores, boxes, features)

    def forward(self, views: Tensor, motion: Tensor | None = None) -> list[Tensor]:
        levels = self.features(views)
        scores, boxes, features = self.detections(levels, views, motion)
        outputs = [rescore(scores, self.verifier(features)[:, None]), boxes]
        if self.mask_head:
            masks = self.mask_head(multi_scale_roi_align(levels, [boxes], 14)).flatten(1)
            outputs.append(
                _select_class(masks, scores.argmax(1) + 1, 28 * 28).unflatten(1, (28, 28)).sigmoid()
            )
        return outputs

    @torch.no_grad()
    def fit_verifier(self, held_out: Iterable[tuple[list[Tensor], Tensor]]) -> bool:
        """From the inputs and the true boxes of frames whose videos the detector did not train on."""
        parts = []
        for (views, *motion), truth in held_out:
            scores, boxes, features = self.detections(
                self.features(views), views, motion[0] if motion else None
            )
            best, is_fish = scores.amax(1), (ops.box_iou(boxes, truth) >= FOREGROUND_IOU).any(1)
            parts.append([each[best >= VERIFIER_MIN_SCORE] for each in (features, best, is_fish)])
        return bool(parts) and self.verifier.fit(*map(torch.cat, zip(*parts, strict=True)))


def multi_scale_roi_align(levels: list[Tensor], regions: list[Tensor], side: int) -> Tensor:
    """RoIAlign, each region from the level that suits its size, as in torchvision's `MultiScaleRoIAlign`.

    An exported graph cannot sort regions into lists of unknown length, so it reads every level.
    """
    rows = torch.cat(
        [nn.functional.pad(own, (1, 0), value=float(image)) for image, own in enumerate(regions)]
    )
    level_index = (
        (2 + (ops.box_area(rows[:, 1:]).clamp(min=1).sqrt() / 224).log2() + 1e-6)
        .floor()
        .clamp(0, len(levels) - 1)
    )
    pooled = levels[0].new_zeros(len(rows), levels[0].shape[1], side, side)
    for place, (level, stride) in enumerate(zip(levels, STRIDES, strict=True)):
        own = level_index == place
        if torch.onnx.is_in_onnx_export():
            pooled = torch.where(
                own[:, None, None, None], ops.roi_align(level, rows, side, 1 / stride, 2), pooled
            )
        elif own.any():
            pooled[own] = ops.roi_align(level, rows[own], side, 1 / stride, 2)
    return pooled


def _select_class(values: Tensor, labels: Tensor, numbers: int = 4) -> Tensor:
    """Of `numbers` values for each class, each row's own."""
    return values.gather(1, labels[:, None] * numbers + torch.arange(numbers, device=values.device))


def _sample_regions(targets: RegionTargets, count: int) -> RegionTargets:
    """At random, with at most a quarter fish."""
    order = torch.randperm(len(targets.labels), device=targets.labels.device)
    fish = order[targets.labels[order] > 0][: count // 4]
    return targets.rows(torch.cat([fish, order[targets.labels[order] == 0][: count - len(fish)]]))


def _backbone(kind: str, channels: int, imagenet: bool) -> Backbone:
    if kind == "capsule":
        return capsule_backbone(channels)
    resnet = timm_model("resnet18.a1_in1k", imagenet)
    stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool)
    return Backbone(
        stem, [resnet.layer1, resnet.layer2, resnet.layer3, resnet.layer4], [64, 128, 256, 512], channels
    )


METHOD = Method(
    lambda classes, settings, _: CapsuleMaskRcnn(classes, settings),
    {
        "backbone": Option("capsule", ("capsule", "resnet")),
        "pixels": Option(800 * 448, limits=(64 * 64, 1920 * 1080)),
        "width": Option(256, limits=(16, 512)),
        "regions": Option(512, limits=(16, 1024)),
        "mixture": Option(True),
        "elm": Option(True),
        "masks": Option(True),
        "imagenet": Option(True),
        **optimiser_options(1.5e-3, 3),
        # Mild, as the backbone starts untrained.
        **augmentation_options(1.35, 0.2, 0.15, 0, turned=0, still=0.08),
    },
    sizes={
        0: {"pixels": 448 * 256, "width": 48, "regions": 64},
        6: {"pixels": 640 * 352, "width": 128, "regions": 128},
        100: {"width": 256},
    },
)
