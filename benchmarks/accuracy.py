"""AP50 by pycocotools and MaxN errors on the validation sets, and false boxes on photos with no fish."""

import argparse
import contextlib
import copy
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
from shoalwatch.metrics.scoring import count_error, group_by, max_n_pairs
from shoalwatch.models.loading import load_detector
from shoalwatch.video.stills import read_still

SMALL_PX = 21
"""In the baited frames, which is 32 px at 1080p."""


def coco_ap50(labels, evaluations, max_side=1e5):
    """With COCO's limit of 100 boxes a frame."""
    coco = json.loads(labels.read_text())
    videos = {video["id"]: video["name"] for video in coco.get("videos", [])}
    ids = {
        (
            videos.get(image.get("video_id"), image["file_name"]).rpartition("/")[2],
            image.get("frame_index", 0),
        ): image["id"]
        for image in coco["images"]
    }
    images, results = [ids[frame.truth.path.name, frame.truth.index] for frame in evaluations], []
    for image, frame in zip(images, evaluations, strict=True):
        found = frame.detections
        boxes = np.c_[found.boxes[:, :2], box_sizes(found.boxes)].tolist()
        results += [
            {"image_id": image, "category_id": 1, "bbox": box, "score": score}
            for box, score in zip(boxes, found.scores, strict=True)
        ]
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(labels)
        scorer = COCOeval(truth, truth.loadRes(results), "bbox")
        scorer.params.imgIds, scorer.params.iouThrs = images, np.array([0.5])
        scorer.params.areaRng, scorer.params.maxDets = [[0, max_side**2]], [100]
        scorer.evaluate(), scorer.accumulate()
    return 100 * scorer.eval["precision"].mean()


def predictions(labels, detector):
    return predict_clips(evaluation_split(labelled_frames(labels)), detector)[0]


def by_source(clips, threshold):
    return group_by(evaluate_clips(clips, 1, threshold, threshold), lambda frame: frame.source)


def sources(detector):
    labels, threshold = DATA / "detect" / "val.json", detector.threshold
    clips = predictions(labels, detector)
    untracked = by_source([[frame] for clip in clips for frame in clip], threshold)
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
    precisions, empty = [], []
    for source, frames in by_source(clips, threshold).items():
        precisions.append([coco_ap50(labels, frames), coco_ap50(labels, untracked[source])])
        errors = count_error(pairs := max_n_pairs(frames))
        strict = [replace(frame, truth=replace(frame.truth, ignore=np.empty((0, 4)))) for frame in frames]
        counts = errors.cases, errors.error, errors.bias, 100 * errors.relative
        print_row(source, *precisions[-1], *counts, count_error(max_n_pairs(strict)).error)
        empty += pairs[pairs[:, 0] == 0, 1].tolist() if len(frames) > len(pairs) else []
    print_row("mean", *np.mean(precisions, 0))
    print(f"MaxN of the clips with no fish: {empty}")
    print(f"Threshold {threshold}; count error would choose {best_threshold(clips, 1)}.")


def baited(detector):
    labels = DATA / "baited" / "val.json"
    as_video = copy.copy(detector)
    as_video.still_input_size = detector.input_size
    print_header("Baited", "AP50", f"Under {SMALL_PX} px", "Count error", "Bias")
    for name, each in ("As stills", detector), ("At the size of video", as_video):
        (frames,) = by_source(predictions(labels, each), detector.threshold).values()
        errors = count_error(max_n_pairs(frames))
        print_row(
            name, coco_ap50(labels, frames), coco_ap50(labels, frames, SMALL_PX), errors.error, errors.bias
        )


def nofish(detector):
    photos = (
        read_still(path, detector.still_input_size) for path in sorted((DATA / "nofish").glob("*.webp"))
    )
    counts = np.array([len(detector.predict(photo, detector.threshold)) for photo in photos])
    print(
        f"\n{counts.mean():.2f} boxes a photo with no fish; {(counts > 0).sum()} of {len(counts)} have any."
    )


def main():
    parts = {part.__name__: part for part in (sources, baited, nofish)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="general")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--stills", action="store_true", help="withhold the motion input")
    options = parser.parse_args()
    detector = load_detector(options.model)
    if options.stills:
        detector.prepare = iter
    for name in options.only:
        parts[name](detector)


if __name__ == "__main__":
    main()
