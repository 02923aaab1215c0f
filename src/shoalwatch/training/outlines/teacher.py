"""SAM 2.1 turns labelled boxes into masks. Those masks are model-labelled, and poor ones are dropped."""

import time
from typing import Any

import cv2
import numpy as np
import torch
from torch.nn import functional

from shoalwatch.core.detections import box_sizes, paired_iou
from shoalwatch.imaging.windows import OUTSIDE
from shoalwatch.models.backbone import configure_hub
from shoalwatch.training.methods.method import normalise_rgb
from shoalwatch.training.outlines.patches import PATCH_SIDE, Patch
from shoalwatch.training.trainer import best_device, mixed_precision

SAM = "facebook/sam2.1-hiera-tiny"
SAM_SIDE = 512
"""Half the side that it was trained at, which takes a quarter of the time."""
GRID = 2
"""SAM sees this many rows and columns of patches as one picture, which shares out its cost."""
CORNERS = PATCH_SIDE * np.array([(column, row) for row in range(GRID) for column in range(GRID)])
MIN_PREDICTED_IOU, MIN_BOX_IOU = 0.7, 0.65
MIN_STABILITY = 0.82
"""The area of which SAM is sure, as a share of the area that it cannot rule out."""


def load_sam() -> Any:
    configure_hub()
    from transformers import Sam2Config, Sam2Model  # type: ignore[import-not-found]

    config = Sam2Config.from_pretrained(SAM)
    config.prompt_encoder_config.image_size = SAM_SIDE
    config.vision_config.backbone_feature_sizes = [[SAM_SIDE // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(SAM, config=config)


def label_patches(sam: Any, patches: list[Patch], seconds: float, batch: int = GRID**2) -> list[Patch]:
    """Fill in the masks of as many as time allows, in place, and return the good ones.

    Fish that are side-on and whole come first, as they are the ones that get measured.
    """
    shuffled = [patches[row] for row in np.random.default_rng(0).permutation(len(patches))]
    patches = sorted(shuffled, key=_is_side_on_and_whole, reverse=True)
    sam.to(best_device()).eval()
    deadline, kept = time.monotonic() + seconds, []
    for start in range(0, len(patches) - batch + 1, batch):
        some = patches[start : start + batch]
        for patch, mask, predicted_iou in zip(some, *_segment(sam, some), strict=True):
            if predicted_iou >= MIN_PREDICTED_IOU and _is_good(mask, patch.box):
                patch.pixels[..., 3] = mask
                kept.append(patch)
        if time.monotonic() > deadline:
            break
    return kept


def _is_side_on_and_whole(patch: Patch) -> bool:
    sides, corners = box_sizes(patch.box), patch.pixels[:: PATCH_SIDE - 1, :: PATCH_SIDE - 1, :3]
    return bool(sides.max() > 1.4 * sides.min() and not (corners == OUTSIDE).all(2).any())


def _is_good(mask: np.ndarray, box: np.ndarray) -> bool:
    left, top, width, height = cv2.boundingRect((mask > 127).view(np.uint8))
    fills_box = paired_iou(np.array([left, top, left + width, top + height]), box) >= MIN_BOX_IOU
    return bool(fills_box and np.count_nonzero(mask > 225) >= MIN_STABILITY * np.count_nonzero(mask > 30))


@torch.inference_mode()
def _segment(sam: Any, patches: list[Patch]) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's mask from 0 to 255, and SAM's own estimate of its IoU."""
    device, side = best_device(), GRID * PATCH_SIDE
    pixels = torch.from_numpy(np.stack([patch.pixels for patch in patches])).to(device)[..., :3] / 255
    mosaics = (
        pixels.reshape(-1, GRID, GRID, *pixels.shape[1:]).permute(0, 5, 1, 3, 2, 4).reshape(-1, 3, side, side)
    )
    boxes = np.reshape([patch.box for patch in patches], (-1, GRID**2, 4)) + np.tile(CORNERS, 2)
    with mixed_precision(device):
        answer = sam(
            pixel_values=normalise_rgb(functional.interpolate(mosaics, SAM_SIDE, mode="bicubic")),
            input_boxes=torch.tensor(boxes * SAM_SIDE / side, dtype=torch.float32, device=device),
            multimask_output=False,
        )
    logits = functional.interpolate(answer.pred_masks[:, :, 0].float(), side, mode="bilinear")
    own = [logits[:, n, y : y + PATCH_SIDE, x : x + PATCH_SIDE] for n, (x, y) in enumerate(CORNERS.tolist())]
    masks = (255 * (2 * torch.stack(own, 1).flatten(0, 1)).sigmoid()).byte()
    return masks.cpu().numpy(), answer.iou_scores.float().flatten().cpu().numpy()
