"""Score a model against labels, or results against a lab's own."""

import json
from dataclasses import asdict
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.core.files import atomic_write
from shoalwatch.core.image_set import UNSEEN_CLASS
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.datasets.behaviour import build_behaviour_dataset
from shoalwatch.datasets.crops import CropReader
from shoalwatch.datasets.labels import evaluation_split, labelled_crops, labelled_frames, labelled_intervals
from shoalwatch.evaluation.agreement import compare_with_lab
from shoalwatch.evaluation.classification import predict_classes
from shoalwatch.evaluation.detection import evaluate_clips, predict_clips
from shoalwatch.metrics.agreement import Agreement
from shoalwatch.metrics.classification import ClassScores, score_predictions
from shoalwatch.metrics.scoring import Scores, score
from shoalwatch.models.card import checked_score, locate, read_card
from shoalwatch.models.classifier import Classifier
from shoalwatch.models.detector import Detector
from shoalwatch.models.loading import load_detector
from shoalwatch.report.agreement import write_agreement
from shoalwatch.report.classification import write_classification
from shoalwatch.report.evaluation import write_evaluation
from shoalwatch.results.layout import EVALUATION, SCORES


def evaluate(
    data: str | Path,
    output: str | Path,
    *,
    model: str | Path = "general",
    min_score: float | None = None,
    group: str | None = None,
    results: str | Path | None = None,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Scores | ClassScores | Agreement:
    """Score a model, and write `scores.json` and `evaluation.html` into `output`.

    A detector is scored with tracking, and gives `Scores`. A classifier gives `ClassScores`. Given
    `results`, no model is run, and it gives their `Agreement` with a lab's MaxN and lengths.

    Args:
        data: Labels in any form that training reads. Of a set with splits, the validation split is used.
        output: The folder for the two files.
        model: A shipped name, a model folder, or another tool's `.onnx` file.
        min_score: The lowest score that counts, or that gives a name. The default is the model's own.
        group: For a species model, what keeps related pictures together, as in `train_species`.
        results: A results folder, to compare with the EventMeasure tables in `data`.
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.
    """
    folder = Path(output)
    if results is not None:
        agreement = compare_with_lab(Path(results), Path(data), listener)
        _write_json(folder, {"results": str(results), "data": str(data), **agreement.as_dict()}, listener)
        write_agreement(
            folder / EVALUATION, agreement, Path(results).resolve().name, Path(data).resolve().name
        )
        return agreement
    path = locate(model)
    task = read_card(path).task if path.is_dir() else "detector"
    if task == "detector":
        return _evaluate_detector(data, folder, path, min_score, backbone, listener)
    classifier = Classifier(path, backbone, task)
    min_score = checked_score(min_score, classifier.card.threshold)
    if task == "species":
        reader = CropReader("general", backbone, listener, 2 * classifier.card.multiple)
        images = reader.read(evaluation_split(labelled_crops(data, group, listener)), classifier.labels)
    else:
        images = build_behaviour_dataset(
            evaluation_split(labelled_intervals(data)), classifier.card.settings, listener, classifier.labels
        )
    if (images.labels == UNSEEN_CLASS).all():
        raise InputError(f"{data} shares no class with the model ({', '.join(classifier.labels)}).")
    predictions = predict_classes(classifier, images, min_score, listener)
    scores = score_predictions(predictions, classifier.labels)
    _write_scores(folder, scores, classifier, data, listener)
    write_classification(folder / EVALUATION, scores, predictions, classifier.card, Path(data).name)
    return scores


def _evaluate_detector(
    data: str | Path,
    folder: Path,
    model: Path,
    min_score: float | None,
    backbone: str | Path | None,
    listener: Listener,
) -> Scores:
    labels, detector = evaluation_split(labelled_frames(data)), load_detector(model, backbone)
    min_score = detector.min_score(min_score)
    folder.mkdir(parents=True, exist_ok=True)
    labels.report_repairs(listener)
    listener.say(f"{len(labels.frames)} labelled frames. Detector: {detector.description}.")
    clips, names = predict_clips(labels, detector, listener)
    evaluations = evaluate_clips(clips, len(names), min_score, detector.threshold)
    scores = score(evaluations, names, min_score)
    _write_scores(folder, scores, detector, data, listener)
    write_evaluation(folder / EVALUATION, scores, evaluations, detector.name, Path(data).name, labels.repairs)
    return scores


def _write_scores(
    folder: Path,
    scores: Scores | ClassScores,
    model: Detector | Classifier,
    data: str | Path,
    listener: Listener,
) -> None:
    facts = {"model": model.name, "checksum": model.checksum, "data": str(data), **asdict(scores)}
    _write_json(folder, facts, listener)


def _write_json(folder: Path, facts: dict[str, object], listener: Listener) -> None:
    if (folder / SCORES).exists():
        listener.say(f"Replacing the earlier evaluation in {folder}.")
    with atomic_write(folder / SCORES) as path:
        strict = json.loads(json.dumps(facts), parse_constant=lambda _: None)  # JSON has no NaN
        path.write_text(json.dumps(strict, indent=2) + "\n", "utf-8")
