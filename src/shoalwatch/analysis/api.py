"""The main job: camera files in, counts and a report out."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig, as_paths
from shoalwatch.analysis.incremental import check_folder
from shoalwatch.analysis.job import AnalysisJob
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.sheet_meanings import Answers
from shoalwatch.report.publishing import Results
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
    start: float | str | None = None,
    duration: float | str | None = None,
    deployments: str | Path | None = None,
    columns: Answers = None,
    timezone: str | None = None,
    date_order: str | None = None,
    camera_clock: str | None = None,
    calibration: str | Path | Iterable[str | Path] | None = None,
    time_lapse: float | str | None = None,
    line: str | Sequence[float] | None = None,
    upstream: str | None = None,
    pixels_per_cm: float | None = None,
    length_weight: str | Path | None = None,
    render: bool = False,
    thorough: bool = False,
    skim: bool = False,
    workers: int = 1,
    cluster: str | None = None,
    overwrite: bool = False,
    discard_others: bool = False,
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
            The default is where the camera comes to rest. With 0, all the footage is counted.
        duration: The soak time. The default is until the camera is lifted, or the footage ends.
        deployments: A sheet of groupings, windows and metadata. Its windows come first.
        columns: What the sheet's columns hold, where that is asked or was misread: {title: meaning}.
        timezone: Where the footage was filmed, such as "Australia/Perth" or "+08:00".
        date_order: Of dates in the files' names, where that is asked: "dmy", "mdy" or "ymd".
        camera_clock: What the cameras' clocks were set to: "local", "utc", or an offset such as "+01:00".
        calibration: For stereo pairs: a rig, a folder with a rig for each deployment, or two SeaGIS exports.
        time_lapse: The real time between frames, for time-lapse footage.
        line: X1, Y1, X2, Y2 of a line at which to count passage, in pixels or in shares of the frame.
        upstream: The way that a fish swims in the picture to go upstream: "left", "right", "up" or "down".
        pixels_per_cm: The scale where the fish are, for lengths from masks or clicks.
        length_weight: A sheet of each species' `a` and `b`, or of weighed fish.
        render: Also write annotated video.
        thorough: Run `general` on every sampled frame, and not on a share with `fast` between.
        skim: Decode only key frames and the stretches around peaks. It gives MaxN alone.
        workers: Processes that share the deployments. For several, a script needs a `__main__` guard.
        cluster: The address of a Dask scheduler whose workers see the footage at the same paths.
        overwrite: Replace results that were made with other settings or another window.
        discard_others: Let `overwrite` drop the results of footage that this run was not given.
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
        columns=columns,
        timezone=timezone,
        date_order=date_order,
        camera_clock=camera_clock,
        calibration=calibration,
        time_lapse=time_lapse,
        line=line,
        upstream=upstream,
        pixels_per_cm=pixels_per_cm,
        length_weight=length_weight,
        render=render,
        thorough=thorough,
        skim=skim,
        workers=workers,
        cluster=cluster,
        overwrite=overwrite,
        discard_others=discard_others,
        backbone=backbone,
        listener=listener,
    )
    paths, folder = as_paths(inputs), Path(output)
    check_folder(
        folder, [*paths, *config.calibration, *map(Path, filter(None, (deployments, length_weight)))]
    )
    job = AnalysisJob.prepare(paths, config, listener)
    with open_record(folder) as record:
        return job.run(record, folder)


def analyse_into(
    record: Record, folder: Path, inputs: list[Path], config: AnalysisConfig, listener: Listener = SILENT
) -> Results:
    """The same as `analyse`, for a caller that holds the record open and uses it meanwhile."""
    check_folder(folder, [*inputs, *filter(None, [config.deployments])])
    return AnalysisJob.prepare(inputs, config, listener).run(record, folder)
