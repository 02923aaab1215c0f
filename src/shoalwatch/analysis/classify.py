"""Name the fish in pictures that each show one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from shoalwatch.analysis.discovery import printable
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.files import atomic_write
from shoalwatch.core.frame import max_area
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.threads import parallel_map
from shoalwatch.imaging.drawing import overlay_heatmap, to_jpeg
from shoalwatch.models.card import checked_score, locate
from shoalwatch.models.classifier import Classifier, ClassifierOutputs, infer_image
from shoalwatch.results.layout import file_stem
from shoalwatch.results.tables import write_table
from shoalwatch.video.folders import files_below
from shoalwatch.video.stills import is_still, read_still

FILES_AT_ONCE = 32


@dataclass(frozen=True)
class Named:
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
) -> list[Named]:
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
    files = _pictures(
        [Path(each) for each in ([inputs] if isinstance(inputs, str | Path) else inputs)], folder
    )
    if table.is_dir() or table.resolve() in (file.resolve() for file in files if file.name == table.name):
        raise UsageError(f"{table} is a folder or an input. Give a file for the table, such as names.csv.")
    classifier = Classifier(locate(model), backbone)
    least = checked_score(min_score, classifier.card.threshold)
    parts = (files[start : start + FILES_AT_ONCE] for start in range(0, len(files), FILES_AT_ONCE))
    rows: list[Named] = []
    for _, named in parallel_map(
        lambda some: [*_named(some, classifier, least, folder)], parts, classifier.network.concurrency
    ):
        rows += named
        listener.advance("Naming", len(rows), len(files))
    header = [column.name for column in fields(Named)]
    write_table(table, header, (vars(row).values() for row in rows), None, listener)
    return rows


def _pictures(inputs: list[Path], explanations: Path | None) -> list[Path]:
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


def _named(
    files: list[Path], classifier: Classifier, min_score: float, folder: Path | None
) -> Iterator[Named]:
    images, faults = {}, {}
    for file in files:
        try:
            images[file] = read_still(file, max_area(4 * classifier.card.pixels)).image
        except InputError as error:
            faults[file] = (
                str(error) if is_still(file) else "it is not a picture. For video, use analyse --species"
            )
    if images:
        looks = ClassifierOutputs.joined(
            [infer_image(classifier.network, image) for image in images.values()]
        )
        decisions = classifier.decisions(looks, min_score)
        results = zip(
            classifier.names(decisions),
            decisions.probabilities,
            decisions.familiarity,
            looks.heat,
            strict=True,
        )
    for file in files:
        shown = printable(str(file))
        if file in faults:
            yield Named(shown, problem=faults[file])
            continue
        taxon, scores, familiarity, heat = next(results)
        (best, second), picture = np.argsort(-scores)[:2], folder and folder / f"{file_stem(shown)}.jpg"
        if picture:
            with atomic_write(picture) as path:
                path.write_bytes(
                    to_jpeg(
                        overlay_heatmap(images[file], heat, f"{classifier.labels[best]} {scores[best]:.2f}")
                    )
                )
        guesses = classifier.labels[best], classifier.labels[second], round(float(scores[second]), 4)
        yield Named(
            shown,
            taxon,
            round(float(scores[best]), 4),
            *guesses,
            round(float(familiarity), 2),
            picture.name if picture else None,
        )
