"""AP50 by pycocotools, and MaxN errors, for each source of the validation set."""

import argparse
import contextlib
import io
import json
from dataclasses import replace

import numpy as np
from common import DATA, print_header, print_row
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shoalwatch.core.detections import box_sizes
from shoalwatch.datasets.labels import evaluation_split, labelled_frames
from shoalwatch.evaluation.detection import best_threshold, evaluate_clips, predict_clips
from shoalwatch.metrics.scoring import count_error, max_n_pairs, split_by
from shoalwatch.models.loading import load_detector

VAL = DATA / "detect" / "val.json"


def coco_ap50(judged, image_ids):
    results = [
        {
            "image_id": image_ids[frame.truth.path.name, frame.truth.index],
            "category_id": 1,
            "bbox": box,
            "score": score,
        }
        for frame in judged
        for box, score in zip(
            np.c_[frame.detections.boxes[:, :2], box_sizes(frame.detections.boxes)].tolist(),
            frame.detections.scores,
            strict=True,
        )
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(VAL)
        scorer = COCOeval(truth, truth.loadRes(results), "bbox")
        scorer.params.imgIds = [image_ids[frame.truth.path.name, frame.truth.index] for frame in judged]
        scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return 100 * scorer.stats[1]


def report(clips, threshold):
    coco = json.loads(VAL.read_text())
    videos = {video["id"]: video["name"].rpartition("/")[2] for video in coco["videos"]}
    ids = {
        (videos.get(image.get("video_id"), image["file_name"]), image.get("frame_index", 0)): image["id"]
        for image in coco["images"]
    }
    tracked = split_by(evaluate_clips(clips, 1, threshold, threshold), lambda frame: frame.source)
    alone = split_by(
        evaluate_clips([[frame] for clip in clips for frame in clip], 1, threshold, threshold),
        lambda frame: frame.source,
    )
    print_header(
        "Source",
        "AP50",
        "AP50 untracked",
        "Clips",
        "MaxN error",
        "Bias",
        "Error, %",
        "Error, nothing ignored",
    )
    precisions = []
    for source, judged in tracked.items():
        precisions.append([coco_ap50(judged, ids), coco_ap50(alone[source], ids)])
        errors = count_error(max_n_pairs(judged))
        strict = [replace(frame, truth=replace(frame.truth, ignore=np.empty((0, 4)))) for frame in judged]
        counts = (
            errors.cases,
            errors.error,
            errors.bias,
            100 * errors.relative,
            count_error(max_n_pairs(strict)).error,
        )
        print_row(source, *precisions[-1], *counts)
    print_row("mean", *np.mean(precisions, 0))
    print(f"Threshold {threshold}; count error would choose {best_threshold(clips, 1)}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="general")
    parser.add_argument("--stills", action="store_true", help="withhold the motion input")
    options = parser.parse_args()
    detector = load_detector(options.model)
    if options.stills:
        detector.prepare = iter
    report(predict_clips(evaluation_split(labelled_frames(VAL)), detector)[0], detector.threshold)


if __name__ == "__main__":
    main()
