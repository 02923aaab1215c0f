"""The main job: camera files in, counts and a report out."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig, as_paths
from shoalwatch.analysis.discovery import discover_deployments
from shoalwatch.analysis.incremental import check_folder, work_left
from shoalwatch.analysis.models import load_models, run_settings
from shoalwatch.analysis.runner import Checkpoint, Progress, Runner, Task
from shoalwatch.analysis.species import classify_tracks
from shoalwatch.core.analysis import Analysis, Deployment
from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.executors.base import Executor
from shoalwatch.executors.executor import make_executor
from shoalwatch.formats.deployment_sheet import read_deployment_sheet
from shoalwatch.models.classifier import Classifier
from shoalwatch.report.annotated import remove_pictures, render_deployment
from shoalwatch.report.publishing import Results, load_reviewed, publish
from shoalwatch.results.record import Record, open_record


def analyse(
    inputs: str | Path | Iterable[str | Path],
    output: str | Path,
    *,
    rate: float | str = 5,
    detector: str | Path = "general",
    species: str | Path | None = None,
    behaviour: str | Path | None = None,
    min_score: float | None = None,
    start: float | str = 0,
    duration: float | str | None = None,
    deployments: str | Path | None = None,
    line: str | Sequence[float] | None = None,
    pixels_per_cm: float | None = None,
    length_weight: str | Path | None = None,
    render: bool = False,
    thorough: bool = False,
    skim: bool = False,
    workers: int = 1,
    cluster: str | None = None,
    overwrite: bool = False,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Results:
    """Count the fish in videos, images or folders of them, and write tables and a report.

    A broken input raises nothing: it is named in the result's `problems` and `incomplete`.

    Args:
        inputs: Files and folders. They are only read.
        output: The results folder. Finished deployments there are reused, and unfinished ones resumed.
        rate: Frames analysed a second, or "all".
        detector: A shipped name, a model folder, or another tool's `.onnx` file.
        species: A model that names each track: a shipped name or a model folder.
        behaviour: A model folder, to say what the fish are doing.
        min_score: The lowest score that counts. The default is the detector's own.
        start: Where counting starts in each deployment, in seconds or as text such as "2m30s".
        duration: The soak time. The default is to the end of the footage.
        deployments: A CSV sheet of groupings, windows and metadata. Its windows come first.
        line: X1, Y1, X2, Y2 of a line at which to count passage, in pixels or in shares of the frame.
        pixels_per_cm: The scale where the fish are, for lengths from masks or clicks.
        length_weight: A sheet of each species' `a` and `b`, or of weighed fish.
        render: Also write annotated video.
        thorough: Run `general` on every sampled frame, and not on a share with `fast` between.
        skim: Decode only key frames and the stretches around peaks. It gives MaxN alone.
        workers: Processes that share the deployments. For several, a script needs a `__main__` guard.
        cluster: The address of a Dask scheduler whose workers see the footage at the same paths.
        overwrite: Replace results that were made with other settings or from other files.
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.

    Raises:
        ShoalwatchError: An option, the sheet, a model, the folder or a drive is at fault.
    """
    config = AnalysisConfig.parse(
        rate=rate,
        detector=detector,
        species=species,
        behaviour=behaviour,
        min_score=min_score,
        start=start,
        duration=duration,
        deployments=deployments,
        line=line,
        pixels_per_cm=pixels_per_cm,
        length_weight=length_weight,
        render=render,
        thorough=thorough,
        skim=skim,
        workers=workers,
        cluster=cluster,
        overwrite=overwrite,
        backbone=backbone,
    )
    paths, folder, executor = as_paths(inputs), Path(output), make_executor(workers, cluster)
    check_folder(folder, [*paths, *(Path(sheet) for sheet in (deployments, length_weight) if sheet)])
    entries = read_deployment_sheet(config.deployments).entries if config.deployments else []
    planned = discover_deployments(paths, entries, config.start_s, config.duration_s)
    models = load_models(config)
    settings = run_settings(config, models)
    listener.say(f"{len(planned)} deployment(s). Detector: {settings.device}.")

    with open_record(folder) as record:
        earlier = record.statuses()
        earlier_species = record.settings.species if earlier else None
        left = work_left(record, planned, settings, overwrite, listener)
        unchanged = record.statuses().keys() - {each.name for each in left}
        remove_pictures(
            folder, earlier.keys() - (unchanged if earlier_species == settings.species else set())
        )
        if left:
            with executor.start(listener):
                _count(record, left, Runner(config, models), executor, listener)
        if models.species:
            _name_fish(record, models.species, listener)
        results = publish(record, folder, listener)
        if render:
            for deployment in planned:
                render_deployment(load_reviewed(record, deployment.name), folder, listener)
    return replace(results, incomplete=[each.name for each in planned if each.name in results.incomplete])


def _count(
    record: Record, deployments: list[Deployment], runner: Runner, executor: Executor, listener: Listener
) -> None:
    """Whoever does the counting, only this process writes."""
    signature = runner.signature
    record.begin({each.name: _checksum(signature, each) for each in deployments})
    tasks = [Task(runner.source(each), record.checkpoints(each.name)) for each in deployments]
    if begun := sum(bool(task.checkpoints) for task in tasks):
        listener.say(f"Resuming {begun} unfinished deployment(s) from their checkpoints.")
    expected = {source.deployment.name: source.expected_frames for source, _ in tasks}
    reached, done, total = dict.fromkeys(expected, 0.0), 0.0, sum(expected.values())
    with closing(executor.run(runner, tasks)) as results:
        for result in results:
            if isinstance(result, Checkpoint):
                record.add_checkpoint(*result)
                continue
            if isinstance(result, Analysis):
                record.save(result)
                result = Progress(result.deployment.name, expected[result.deployment.name])
            done, reached[result.name] = done + result.frames - reached[result.name], result.frames
            listener.advance("Counting", done, total)


def _checksum(signature: str, deployment: Deployment) -> str:
    files = [(part.name, part.fingerprint) for part in deployment.parts]
    return hashlib.sha256(
        ascii([signature, files, deployment.start_s, deployment.duration_s]).encode()
    ).hexdigest()


def _name_fish(record: Record, classifier: Classifier, listener: Listener) -> None:
    for name in record.unnamed():
        try:
            record.add_names(name, classify_tracks(record.load(name), classifier, listener))
        except InputError as error:
            listener.say(f"The fish of {name} cannot be named now: {error}.")
