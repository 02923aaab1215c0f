"""Count a deployment again when a person has moved its window beyond what was analysed."""

import math
from dataclasses import replace
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.models import load_models, run_settings
from shoalwatch.analysis.steps import AnalysisSteps
from shoalwatch.core.analysis import Deployment, RunSettings
from shoalwatch.core.errors import ModelError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.executors.executor import make_executor
from shoalwatch.report.annotated import remove_pictures
from shoalwatch.report.publishing import Results
from shoalwatch.results.record import Record
from shoalwatch.results.window import counted_end_s, reviewed_window, windows_to_recount
from shoalwatch.video.reread import checked_path

AGAIN = "Run the same `shoalwatch analyse` command again, and it will count the window that you set."


def recount(
    record: Record,
    folder: Path,
    listener: Listener = SILENT,
    backbone: str | Path | None = None,
    **models: str | Path | None,
) -> Results:
    """Count every moved window with the record's own settings and files, and publish.

    `models` may say where the `detector`, `species` and `behaviour` are, unless they are shipped ones.
    """
    settings = record.settings
    names = {
        "detector": settings.detector,
        "species": settings.species and settings.species.name,
        "behaviour": settings.behaviour and settings.behaviour.name,
    }
    config = AnalysisConfig(
        rate=settings.rate,
        min_score=settings.min_score,
        thorough=not settings.fast_detector,
        skim=settings.skim,
        backbone=backbone,
        **{kind: name and (models.get(kind) or name) for kind, name in names.items()},  # type: ignore[arg-type]
    )
    try:
        loaded = load_models(config)
    except ModelError as error:
        raise ModelError(f"{error} {AGAIN}") from error
    if _checksums(run_settings(config, loaded)) != _checksums(settings):
        raise ModelError(f"The models that made these results have changed since. {AGAIN}")
    steps = AnalysisSteps(config=config, models=loaded, executor=make_executor(1, None), listener=listener)
    count_moved_windows(steps, record, folder, windows_to_recount(record))
    return steps.finish(record, folder)


def count_moved_windows(steps: AnalysisSteps, record: Record, folder: Path, names: list[str]) -> None:
    """Raises `InputError`, with the results as they were, if the footage is away."""
    deployments = [_widened(record, name) for name in names]
    for deployment in deployments:
        for part in (part for part in deployment.parts if part.fingerprint):
            checked_path(part)
        steps.listener.say(f"Counting {deployment.name} again, since its window was moved in the review.")
    remove_pictures(folder, names)
    steps.count(record, deployments)


def _widened(record: Record, name: str) -> Deployment:
    """It keeps the frames that were sampled before, since the review points at them."""
    deployment, rate = record.deployment(name), record.settings.rate
    if not (window := reviewed_window(record, name)):
        return deployment.as_requested()
    start_s = deployment.start_s
    if window[0] < start_s and rate:
        start_s = max(round(start_s - math.ceil((start_s - window[0]) * rate - 1e-6) / rate, 6), 0)
    elif window[0] < start_s:
        start_s = window[0]
    end_s = max(window[1], counted_end_s(deployment))
    duration_s = end_s - start_s if end_s < math.inf else None
    return replace(deployment, start_s=start_s, duration_s=duration_s, window_moved=True)


def _checksums(settings: RunSettings) -> list[str | None]:
    models = settings.fast_detector, settings.species, settings.behaviour
    return [settings.detector_checksum, *(model.checksum if model else None for model in models)]
