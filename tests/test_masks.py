import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shoalwatch import InputError
from shoalwatch.core.detections import Detections, ragged
from shoalwatch.core.masks import mask_to_polygon, polygon_to_mask
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.metrics.scoring import FrameEvaluation, score
from shoalwatch.simulation.sprites import smooth_noise

SIZE = 60, 40


def random_mask(seed):
    """Several parts, some with holes, and some on the edge."""
    return smooth_noise(np.random.default_rng(seed), SIZE, 5) > 0.1


def encode_rle(mask):
    runs = run_lengths.encode(np.asfortranarray(mask, np.uint8))
    return runs | {"counts": runs["counts"].decode()}


def read_frame(folder, segmentations):
    Image.new("RGB", SIZE).save(folder / "a.png")
    annotations = [
        {
            "id": number,
            "image_id": 1,
            "category_id": 1,
            "segmentation": each,
            "iscrowd": 0,
            "area": 1,
            "bbox": [0, number / 10, 60, 30],
        }
        for number, each in enumerate(segmentations, 1)
    ]
    images = [{"id": 1, "file_name": "a.png", "width": 60, "height": 40}]
    (folder / "a.json").write_text(
        json.dumps(
            {
                "info": {},
                "images": images,
                "annotations": annotations,
                "categories": [{"id": 1, "name": "fish"}],
            }
        )
    )
    return read_splits(folder / "a.json")[0].frames[0]


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_gives_back_its_mask(seed):
    assert np.array_equal(polygon_to_mask(mask_to_polygon(random_mask(seed)), SIZE), random_mask(seed))


def test_every_kind_of_coco_mask_is_read_as_pycocotools_reads_it(tmp_path):
    flat = np.r_[False, random_mask(1).T.ravel()]
    plain = np.diff(np.r_[0, np.flatnonzero(np.diff(flat)), len(flat) - 1]).tolist()
    parts = [[2, 3, 20, 5, 11, 18], [30.5, 20, 50, 22.2, 48, 35, 33, 31]]
    frame, coco = (
        read_frame(tmp_path, [encode_rle(random_mask(0)), {"size": [40, 60], "counts": plain}, parts]),
        COCO(tmp_path / "a.json"),
    )
    for outline, annotation in zip(frame.fish.outlines, coco.anns.values(), strict=True):
        assert np.array_equal(polygon_to_mask(outline, SIZE), coco.annToMask(annotation))


@pytest.mark.parametrize("runs", [{"size": [40, 60], "counts": "PPPP9"}, {"size": [4, 6], "counts": [24]}])
def test_a_damaged_mask_is_named(tmp_path, runs):
    with pytest.raises(InputError, match="annotation 1: its mask"):
        read_frame(tmp_path, [runs])


def test_mask_ap_equals_pycocotools(tmp_path):
    frame, rng = (
        read_frame(tmp_path, [encode_rle(random_mask(seed)) for seed in range(8)]),
        np.random.default_rng(0),
    )
    masks, scores = (
        [random_mask(seed % 10) & (rng.random(SIZE[::-1]) < rng.uniform(0.4, 1)) for seed in range(14)],
        rng.random(14),
    )
    found = Detections(
        np.tile([0.0, 0, 60, 40], (14, 1)), scores, np.zeros(14, int), ragged(map(mask_to_polygon, masks))
    )
    ours, truth = (
        score([FrameEvaluation(frame, found, scores > 0.5, 1)], ["fish"], 0.5),
        COCO(tmp_path / "a.json"),
    )
    results = [
        {"image_id": 1, "category_id": 1, "segmentation": encode_rle(mask), "score": own}
        for mask, own in zip(masks, scores, strict=True)
    ]
    theirs = COCOeval(truth, truth.loadRes(results), "segm")
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()
    assert 0 < ours.mask_ap50 < 1
    assert [ours.mask_ap, ours.mask_ap50] == pytest.approx(theirs.stats[:2])
