"""A behaviour model remembers the views that it learned from, so that it names nothing in another tank."""

from dataclasses import replace

import numpy as np

from shoalwatch.core.image_set import ImageSet, round_robin
from shoalwatch.models.classifier import infer_images
from shoalwatch.models.open_set import OpenSetCalibration, l2_normalise
from shoalwatch.models.runtime import OnnxNetwork

VIEWS = 64
MAX_BACKBONE_DISTANCE = 0.15
"""DINOv2's cosine distance is under this within a tank, and mostly over 0.2 between two tanks."""
MARGIN = 2.0
"""Another network has no such scale, and allows this many times the distance between recordings."""


def with_known_views(
    calibration: OpenSetCalibration, network: OnnxNetwork, images: ImageSet, has_backbone: bool
) -> OpenSetCalibration:
    """Every class gets every view: a behaviour may turn up in a light in which only another was filmed."""
    sample = images[round_robin(images.labels, images.groups)[:VIEWS]]
    views, classes = l2_normalise(infer_images(network, sample.images).embeddings), len(images.names)
    limit = MAX_BACKBONE_DISTANCE
    if not has_backbone:
        groups = sample.groups if len(set(sample.groups)) > 1 else np.arange(len(sample))
        distances = np.where(groups[:, None] == groups, np.inf, 1 - views @ views.T).min(1)
        limit = MARGIN * float(np.percentile(distances, 95)) + 1e-3
    return replace(
        calibration,
        centre=np.zeros(views.shape[1], np.float32),
        scale=np.ones(views.shape[1], np.float32),
        prototypes=np.tile(views, (classes, 1)),
        owners=np.arange(classes).repeat(len(views)),
        floor=1 - limit,
        spread=limit,
    )
