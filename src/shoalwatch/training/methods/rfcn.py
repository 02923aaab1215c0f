"""`rfcn`: the detector of Siri et al. R-FCN, with precise position-sensitive pooling."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.training.methods.detector import Batch, DetectorNetwork, augmentation_options
from shoalwatch.training.methods.enhance import median_filter, unsharp
from shoalwatch.training.methods.method import Method, Signature, normalise_rgb, timm_model
from shoalwatch.training.methods.regions import (
    MAX_DETECTIONS,
    RegionProposer,
    has_min_size,
    init_prediction_layers,
    padded_nms,
    region_losses,
)
from shoalwatch.training.options import Hyperparameters, Option, optimiser_options
from shoalwatch.training.trainer import mixed_precision

STRIDE = 16
BINS = 7
OHEM_REGIONS = 128
FINAL_IOU = 0.3
PUBLISHED_PIXELS = 1000 * 600
ANCHOR_SIDES = 64, 128, 256
"""At the published input size. They shrink with the input, but must stay well over the stride."""


def precise_weights(starts: Tensor, ends: Tensor, cells: Tensor) -> Tensor:
    """Along one axis: the mean over each bin of the tent that interpolates each cell."""

    def integral(to: Tensor) -> Tensor:
        offset = (to[..., None] - cells).clamp(-1, 1)
        return offset - offset * offset.abs() / 2

    return (integral(ends) - integral(starts)) / (ends - starts).clamp(min=1e-6)[..., None]


def rounded_weights(starts: Tensor, ends: Tensor, cells: Tensor) -> Tensor:
    """The same for the original R-FCN, which averages the whole cells that a bin touches."""
    touched = ((cells >= starts.floor()[..., None]) & (cells < ends.ceil()[..., None])).to(starts)
    return touched / touched.sum(-1, keepdim=True).clamp(min=1)


def ps_roi_pool(maps: Tensor, regions: Tensor, precise: bool = True) -> Tensor:
    """Regions x outputs x bins x bins, from (outputs * bins * bins) x height x width maps.

    Regions are in cells. Each bin reads only its own channel.
    """
    regions = regions if precise else regions.round()
    steps = torch.arange(BINS + 1, device=maps.device).to(maps) / BINS
    weights = []
    for axis, side in (1, maps.shape[1]), (0, maps.shape[2]):
        edges = regions[:, axis, None] + (regions[:, axis + 2] - regions[:, axis])[:, None] * steps
        cells = torch.arange(side, device=maps.device).to(maps)
        weights.append((precise_weights if precise else rounded_weights)(edges[:, :-1], edges[:, 1:], cells))
    down, across = (each.transpose(0, 1) for each in weights)
    by_row = down[:, None] @ maps.unflatten(0, (-1, BINS, BINS))
    return (by_row * across).sum(-1).permute(3, 0, 1, 2)


class Rfcn(DetectorNetwork):
    multiple = 32

    def __init__(self, classes: int, settings: Hyperparameters) -> None:
        super().__init__()
        self.pixels, self.enhanced = settings["pixels"], settings["unsharp"]
        self.precise = settings["pooling"] == "precise"
        resnet = timm_model(f"resnet{settings['depth']}.a1_in1k", settings["imagenet"], output_stride=STRIDE)
        self.stem = nn.Sequential(resnet.conv1, resnet.bn1, resnet.act1, resnet.maxpool, resnet.layer1)
        self.stem.requires_grad_(not settings["imagenet"])
        self.trunk = nn.ModuleList([nn.Sequential(resnet.layer2, resnet.layer3), resnet.layer4])
        width, shrink = resnet.num_features, max((self.pixels / PUBLISHED_PIXELS) ** 0.5, 0.4)
        sides = {STRIDE: [side * shrink for side in ANCHOR_SIDES]}
        self.proposer = RegionProposer(width // 2, min(width // 2, 512), sides, self.pixels // 100, 300)
        self.reduce = nn.Conv2d(width, width // 2, 1)
        self.maps = nn.Conv2d(width // 2, BINS**2 * (classes + 1 + 4), 1)
        init_prediction_layers(self.maps)
        nn.init.kaiming_normal_(self.reduce.weight)
        self.maps.get_parameter("bias").data[: BINS**2] = 2  # most regions are background

    def lr_multiplier(self, name: str) -> float:
        """The last layer starts near zero, and a short run ends before it has grown at the common rate."""
        if name.startswith("maps"):
            return 2560 / self.maps.in_channels
        return 0.3 if name.startswith("trunk") else 1.0

    def signature(self) -> Signature:
        return Signature(super().signature().inputs, ["kept_scores", "kept_boxes"], self.multiple)

    def features(self, views: Tensor) -> tuple[Tensor, Tensor]:
        """What the proposer reads, and the position-sensitive maps."""
        rgb = views[..., :3].permute(0, 3, 1, 2).float() / 255
        middle = self.trunk[0](
            self.stem(normalise_rgb(median_filter(unsharp(rgb)) if self.enhanced else rgb))
        )
        return middle, self.maps(self.reduce(self.trunk[1](middle)).relu())

    def vote(self, maps: Tensor, regions: Tensor) -> tuple[Tensor, Tensor]:
        # The picture ends a cell past the map's last point. Zeros there would make every edge look unsure.
        maps = functional.pad(maps[None], (0, 1, 0, 1), "replicate")[0]
        votes = ps_roi_pool(maps, regions / STRIDE, self.precise).mean((2, 3))
        return votes[:, :-4], votes[:, -4:]

    def loss(self, batch: Batch) -> Tensor:
        with mixed_precision(batch.views.device):
            middle, maps = self.features(batch.views)
        targets, loss = self.proposer.training_proposals([middle.float()], batch)
        for own_maps, own in zip(maps.float(), targets, strict=True):
            losses = region_losses(*self.vote(own_maps, own.regions), own)
            loss = loss + losses.topk(min(OHEM_REGIONS, len(losses))).values.sum() / (
                OHEM_REGIONS * len(maps)
            )
        return loss

    def forward(self, views: Tensor) -> list[Tensor]:
        middle, maps = self.features(views)
        regions = self.proposer.propose([middle], views)
        logits, deltas = self.vote(maps[0], regions)
        scores = logits.softmax(1)[:, 1:] * has_min_size(regions)[:, None]
        boxes = self.proposer.decode_boxes(regions, deltas, views)
        return padded_nms(boxes, scores.amax(1), FINAL_IOU, MAX_DETECTIONS, scores, boxes)


METHOD = Method(
    lambda classes, settings, _: Rfcn(classes, settings),
    {
        "depth": Option(101, (18, 50, 101)),
        "pixels": Option(PUBLISHED_PIXELS, limits=(64 * 64, 1920 * 1080)),
        "pooling": Option("precise", ("precise", "rounded")),
        "unsharp": Option(True),
        "imagenet": Option(True),
        "optimiser": Option("adamw", ("adamw", "sgd")),
        **optimiser_options(6e-4, 2),
        **augmentation_options(1.35, 0.2, 0.5, 0.15, turned=0.05, crowds=0.25),
    },
    sizes={0: {"depth": 18, "pixels": 448 * 256}, 6: {"depth": 50, "pixels": 640 * 352}, 100: {"depth": 101}},
)
