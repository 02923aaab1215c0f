"""Name the fish in pictures that each show one."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from shoalwatch.analysis.config import as_paths
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.files import atomic_write, printable
from shoalwatch.core.frame import max_area
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.threads import parallel_map
from shoalwatch.imaging.drawing import overlay_heatmap, to_jpeg
from shoalwatch.models.card import checked_score, locate
from shoalwatch.models.classifier import Classifier, ClassifierOutputs, infer_image
from shoalwatch.results.layout import file_stem
from shoalwatch.results.table_files import write_table
from shoalwatch.video.folders import files_below
from shoalwatch.video.stills import is_still, read_still

BATCH_FILES = 32


@dataclass(frozen=True)
class ClassifiedPicture:
    """A row of the table. A file that cannot be read has only `problem`."""

    file: str
    taxon: str | None = None
    score: float | None = None
    best_guess: str | None = None
    second_guess: str | None = None
    second_score: float | None = None
    familiarity: float | None = None
    explanation: str | None = None
    problem: str | None = None


def classify(
    inputs: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    model: str | Path,
    min_score: float | None = None,
    explain: str | Path | None = None,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> list[ClassifiedPicture]:
    """Name each picture, and write a table. A fish that is unsure, or new to the model, is `unknown`.

    Args:
        inputs: Pictures of one fish each, and folders of them. They are only read.
        output: The CSV file. Another table of that name is kept, under a new one.
        model: A shipped name or a model folder.
        min_score: The lowest score that gives a name. The default is the model's own.
        explain: A folder for pictures that show what each guess rests on (Grad-CAM).
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.
    """
    table, folder = Path(output), None if explain is None else Path(explain)
    files = _find_pictures(as_paths(inputs), folder)
    if table.is_dir() or table.resolve() in (file.resolve() for file in files if file.name == table.name):
        raise UsageError(f"{table} is a folder or an input. Give a file for the table, such as names.csv.")
    classifier = Classifier(locate(model), backbone)
    threshold = checked_score(min_score, classifier.card.threshold)
    batches = (files[start : start + BATCH_FILES] for start in range(0, len(files), BATCH_FILES))
    rows: list[ClassifiedPicture] = []
    for _, classified in parallel_map(
        lambda batch: _classify_files(batch, classifier, threshold, folder),
        batches,
        classifier.network.concurrency,
    ):
        rows += classified
        listener.advance("Naming", len(rows), len(files))
    header = [column.name for column in fields(ClassifiedPicture)]
    write_table(table, header, (vars(row).values() for row in rows), None, listener)
    return rows


def _find_pictures(inputs: list[Path], explanations: Path | None) -> list[Path]:
    files: list[Path] = []
    ours = explanations.resolve() if explanations else None
    for given in inputs:
        if not given.exists():
            raise UsageError(f"{given} does not exist.")
        if given.resolve() == ours:
            raise UsageError(f"{given} is an input. Give another folder for the explanations.")
        files += (
            filter(is_still, files_below(given, lambda path: path.resolve() == ours))
            if given.is_dir()
            else [given]
        )
    if not files:
        raise InputError(
            f"Found no pictures in {', '.join(map(str, inputs))}. For video, use analyse --species."
        )
    return list(dict.fromkeys(files))


def _classify_files(
    files: list[Path], classifier: Classifier, min_score: float, explanations: Path | None
) -> list[ClassifiedPicture]:
    images, rows = {}, {}
    for file in files:
        try:
            images[file] = read_still(file, max_area(4 * classifier.card.pixels)).image
        except InputError as error:
            cause = str(error) if is_still(file) else "it is not a picture. For video, use analyse --species"
            rows[file] = ClassifiedPicture(printable(str(file)), problem=cause)
    if images:
        outputs = ClassifierOutputs.joined(
            [infer_image(classifier.network, each) for each in images.values()]
        )
        decisions = classifier.decisions(outputs, min_score)
        for row, (file, taxon) in enumerate(zip(images, classifier.names(decisions), strict=True)):
            name, scores = printable(str(file)), decisions.probabilities[row]
            best, second = np.argsort(-scores)[:2]
            explanation = explanations / f"{file_stem(name)}.jpg" if explanations else None
            if explanation:
                caption = f"{classifier.labels[best]} {scores[best]:.2f}"
                with atomic_write(explanation) as path:
                    path.write_bytes(to_jpeg(overlay_heatmap(images[file], outputs.heatmap[row], caption)))
            rows[file] = ClassifiedPicture(
                file=name,
                taxon=taxon,
                score=round(float(scores[best]), 4),
                best_guess=classifier.labels[best],
                second_guess=classifier.labels[second],
                second_score=round(float(scores[second]), 4),
                familiarity=round(float(decisions.familiarity[row]), 2),
                explanation=explanation.name if explanation else None,
            )
    return [rows[file] for file in files]
