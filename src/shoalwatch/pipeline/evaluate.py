"""Score a detector against labels."""

import json
from dataclasses import asdict
from pathlib import Path

from shoalwatch.core.files import replacing
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.label_sets import read_held_out
from shoalwatch.metrics.scoring import Scores, score
from shoalwatch.models.loading import load_detector
from shoalwatch.pipeline.prediction import judge, predict
from shoalwatch.report.evaluation import write_evaluation
from shoalwatch.store.layout import EVALUATION, SCORES


def evaluate(
    data: str | Path,
    output: str | Path,
    *,
    model: str | Path = "general",
    min_score: float | None = None,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Scores:
    """Score a detector, tracking included, and write `scores.json` and `evaluation.html` into `output`.

    Args:
        data: Labels in any format that training reads. Of a set with splits, the validation split is used.
        output: The folder for the two files.
        model: A shipped name, a model folder, or another tool's `.onnx` file.
        min_score: For precision, recall and counts. The default is the model's own.
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.
    """
    folder, labels = Path(output), read_held_out(data)
    detector = load_detector(model, backbone)
    min_score = detector.min_score(min_score)
    folder.mkdir(parents=True, exist_ok=True)
    labels.report_repairs(listener)
    listener.say(f"{len(labels.frames)} labelled frames. Detector: {detector.description}.")
    clips, names = predict(labels, detector, listener)
    judged = judge(clips, len(names), min_score, detector.threshold)
    scores = score(judged, names, min_score)

    if (folder / SCORES).exists():
        listener.say(f"Replacing the earlier evaluation in {folder}.")
    facts = {"model": detector.name, "checksum": detector.checksum, "data": str(data), **asdict(scores)}
    with replacing(folder / SCORES) as path:
        strict = json.loads(json.dumps(facts), parse_constant=lambda _: None)  # JSON has no NaN
        path.write_text(json.dumps(strict, indent=2) + "\n", "utf-8")
    write_evaluation(folder / EVALUATION, scores, judged, detector.name, Path(data).name, labels.repairs)
    return scores
