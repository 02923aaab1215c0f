from pathlib import Path

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shoalwatch.core.detections import Detections, areas, box_sizes, boxes_from_centres
from shoalwatch.core.labels import LabelledFrame
from shoalwatch.metrics.scoring import FrameEvaluation, score


def random_boxes(rng, count):
    return boxes_from_centres(
        rng.uniform(0, 300, (count, 2)),
        np.exp(rng.uniform(2.5, 5, (count, 1))) * rng.uniform(0.7, 1.3, (count, 2)),
    )


def xywh(boxes):
    return np.c_[boxes[:, :2], box_sizes(boxes)].tolist()


def judged(truth, found, ignore=(), clip="a", classes=1):
    frame = LabelledFrame(Path(clip), 0, (400, 400), truth, np.reshape(ignore, (-1, 4)), clip, "all")
    return FrameEvaluation(frame, found, found.scores >= 0.5, classes)


@pytest.mark.parametrize("seed", range(6))
def test_average_precision_equals_pycocotools(seed):
    rng, frames, annotations, results = np.random.default_rng(seed), [], [], []
    for image in range(25):
        count = rng.integers(7)
        truth = Detections(random_boxes(rng, count), np.ones(count), rng.integers(2, size=count))
        near = truth[rng.integers(max(count, 1), size=count + count // 2)]
        boxes = np.vstack(
            [
                near.boxes + rng.normal(0, 0.08, (len(near), 4)) * np.tile(box_sizes(near.boxes), 2),
                random_boxes(rng, 3),
            ]
        )
        found = Detections(
            boxes, rng.random(len(boxes)).round(1), np.r_[near.classes, rng.integers(3, size=3)]
        )
        ignore = random_boxes(rng, rng.integers(2))
        frames.append(judged(truth, found, ignore, f"clip{image // 5}", classes=3))
        rows = [(box, label, 0) for box, label in zip(xywh(truth.boxes), truth.classes, strict=True)]
        rows += [(box, label, 1) for box in xywh(ignore) for label in range(3)]
        annotations += [
            {"image_id": image, "category_id": label, "bbox": box, "area": box[2] * box[3], "iscrowd": crowd}
            for box, label, crowd in rows
        ]
        results += [
            {"image_id": image, "category_id": label, "bbox": box, "score": value}
            for box, label, value in zip(xywh(boxes), found.classes, found.scores, strict=True)
        ]
    coco = COCO()
    coco.dataset = {
        "images": [{"id": image} for image in range(25)],
        "categories": [{"id": label} for label in range(3)],
        "annotations": [{"id": number, **row} for number, row in enumerate(annotations, 1)],
    }
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()
    at_50 = theirs.eval["precision"][0, :, :2, :, -1]

    ours = score(frames, ["cod", "ling", "never labelled"], 0.5)
    assert (ours.parts["all"].ap, ours.parts["all"].ap50) == pytest.approx(theirs.stats[:2])
    assert list(ours.ap50_by_class.values()) == pytest.approx([*at_50[..., 0].mean(0), np.nan], nan_ok=True)
    assert list(ours.ap50_by_size.values()) == pytest.approx(at_50[..., 1:].mean((0, 1)))
    low, high = ours.parts["all"].ap50_interval
    assert low < ours.mean_ap50 < high


def test_count_errors_and_f():
    def row_of_fish(count):
        boxes = np.array([[50 * n, 0, 50 * n + 40, 20] for n in range(count)], float).reshape(-1, 4)
        return Detections(boxes, np.ones(count), np.zeros(count, int))

    cases = [("a", 4, 1), ("a", 2, 3), ("b", 0, 2), ("c", 1, 1)]
    scores = score(
        [judged(row_of_fish(true), row_of_fish(seen), clip=clip) for clip, true, seen in cases], ["fish"], 0.5
    )
    part = scores.parts["all"]
    assert (part.precision, part.recall, part.f) == pytest.approx((4 / 7, 4 / 7, 4 / 7))
    assert (part.max_n.cases, part.max_n.error, part.max_n.bias, part.max_n.relative) == pytest.approx(
        (3, 1, 1 / 3, 1 / 8)
    )
    assert [scores.max_n_by_crowding[band].bias for band in ("0", "1-2", "3-5")] == [2, 0, -1]


@pytest.mark.parametrize("seed", range(5))
def test_suppression_equals_opencv(seed):
    rng = np.random.default_rng(seed)
    found = Detections(random_boxes(rng, 200), rng.uniform(0.1, 1, 200), np.zeros(200, int))
    kept = cv2.dnn.NMSBoxes(xywh(found.boxes), found.scores.tolist(), 0, 0.4)
    assert np.array_equal(areas(found.nms(0.4).boxes), areas(found.boxes[kept]))
