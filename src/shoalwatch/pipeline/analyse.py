"""The main job: camera files in, counts and a report out."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.deployment_sheet import read_deployment_sheet
from shoalwatch.formats.times import option_seconds
from shoalwatch.models.card import shipped_names
from shoalwatch.models.classifier import Classifier
from shoalwatch.pipeline.counting import count_fish
from shoalwatch.pipeline.equipment import Equipment, hertz_of
from shoalwatch.pipeline.extras import with_extras
from shoalwatch.pipeline.footage import Footage
from shoalwatch.pipeline.naming import name_tracks
from shoalwatch.pipeline.planning import plan
from shoalwatch.pipeline.publishing import Results, as_published, publish
from shoalwatch.pipeline.reuse import check_folder, work_left
from shoalwatch.report.annotated import remove_pictures, render_deployment
from shoalwatch.store.record import Record, open_record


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
    overwrite: bool = False,
    backbone: str | Path | None = None,
    listener: Listener = SILENT,
) -> Results:
    """Count the fish in videos, images or folders of them, and write tables and a report.

    A broken input raises nothing: it is named in the result's `problems` and `incomplete`.

    Args:
        inputs: Files and folders. They are only read.
        output: The results folder. Deployments that are already finished there are reused.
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
        overwrite: Replace results that were made with other settings or from other files.
        backbone: A folder made by `fetch`, for use offline.
        listener: Hears of progress.

    Raises:
        ShoalwatchError: An option, the sheet, the model or the folder is at fault.
    """
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | Path) else inputs)]
    folder, hertz = Path(output), hertz_of(rate)
    duration_s = None if duration is None else option_seconds("--duration", duration)
    start_s = option_seconds("--start", start, may_be_zero=True)
    check_folder(folder, [*paths, *(Path(sheet) for sheet in (deployments, length_weight) if sheet)])
    planned = plan(
        paths, read_deployment_sheet(Path(deployments)) if deployments else [], start_s, duration_s
    )

    equipment = Equipment(hertz, detector, min_score, backbone, species, behaviour)
    settings = with_extras(equipment.settings(), line, pixels_per_cm, length_weight)
    listener.say(f"{len(planned)} deployment(s). Detector: {settings.device}.")

    with open_record(folder) as record:
        earlier = record.statuses()
        earlier_settings = record.settings if earlier else settings
        same_name = detector in shipped_names() and earlier_settings.detector == settings.detector == detector
        same_name &= bool(set(earlier.values()) - {"unreadable"})
        outdated = (
            same_name and not overwrite and earlier_settings.detector_checksum != settings.detector_checksum
        )
        if outdated:
            least = earlier_settings.min_score if min_score is None else min_score
            settings = replace(
                settings, detector_checksum=earlier_settings.detector_checksum, min_score=least
            )
        left = work_left(record, planned, settings, overwrite, outdated, listener)
        unchanged = record.statuses().keys() - {each.name for each in left}
        remove_pictures(
            folder, earlier.keys() - (unchanged if earlier_settings.species == settings.species else set())
        )
        reels = [Footage(deployment, hertz) for deployment in left]
        with closing(count_fish(reels, equipment, listener)) as analyses:
            for analysis in analyses:
                record.save(analysis)
        if equipment.species:
            _name_fish(record, equipment.species, listener)
        results = publish(record, folder, listener)
        if render:
            for deployment in planned:
                render_deployment(as_published(record, deployment.name), folder, listener)
    return replace(results, incomplete=[each.name for each in planned if each.name in results.incomplete])


def _name_fish(record: Record, classifier: Classifier, listener: Listener) -> None:
    for name in record.unnamed():
        try:
            record.add_names(name, name_tracks(record.load(name), classifier, listener))
        except InputError as error:
            listener.say(f"The fish of {name} cannot be named now: {error}.")
