"""Watch a live camera."""

import math
import os
import re
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.incremental import check_folder
from shoalwatch.analysis.models import load_models, run_settings
from shoalwatch.analysis.sources.camera import CameraSource
from shoalwatch.core.errors import UsageError, prefix_errors
from shoalwatch.core.files import file_lock
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import name_key
from shoalwatch.formats.times import option_seconds
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.feeder import Feeder, FeedLog
from shoalwatch.live.mqtt import Broker
from shoalwatch.live.notifier import Notifier
from shoalwatch.live.session import LiveSession
from shoalwatch.live.store import LiveStore
from shoalwatch.report.publishing import Results
from shoalwatch.results.layout import FEED_LOG, WATCH_LOCK
from shoalwatch.video.camera import Camera, CameraAddress
from shoalwatch.video.reader import FOR_CROPS, VideoReader


def watch(
    source: str | int | Path,
    output: str | Path,
    *,
    mqtt: str | None = None,
    name: str | None = None,
    rate: float | str = 5,
    detector: str | Path = "general",
    species: str | Path | None = None,
    behaviour: str | Path | None = None,
    line: str | Sequence[float] | None = None,
    min_score: float | None = None,
    duration: float | str | None = None,
    clip_quota: float = 1000,
    feed_when: Iterable[str] | str | None = None,
    daily_cap: float | str | None = None,
    backbone: str | Path | None = None,
    stop: threading.Event | None = None,
    listener: Listener = SILENT,
) -> Results:
    """Count, measure and raise alerts until stopped. Time with no picture is recorded as a gap.

    Args:
        source: An RTSP or HTTP address, a USB camera's number, or a file to play in real time.
            `env:NAME` takes it from that variable, which keeps a password out of the list of processes.
        output: The camera's own results folder.
        mqtt: `mqtt://[user:password@]host[:port][/topic]`, or `env:NAME`.
        name: The camera's name in topics and tables. The default is the folder's.
        rate: The most frames analysed a second, or "all". Those for which there is no time are dropped.
        detector: A shipped name, a model folder, or another tool's `.onnx` file.
        species: A model that names each track: a shipped name or a model folder.
        behaviour: A model folder made by `train_behaviour`.
        line: X1, Y1, X2, Y2 of a line at which to count passage, in pixels or in shares of the frame.
        min_score: The lowest score that counts. The default is the detector's own.
        duration: When to stop. The default is never.
        clip_quota: Megabytes for clips of events. The oldest go first; 0 keeps none.
        feed_when: The behaviours in which to advise feeding. Without it, no advice is given.
        daily_cap: The most time of feeding to advise in a day, such as "10m".
        backbone: A folder made by `fetch`, for use offline.
        stop: Set it from another thread to end the watch. Ctrl-C does the same.
        listener: Hears of events and of trouble.

    Raises:
        ShoalwatchError: An option, a model or the folder is at fault. A camera that is away raises nothing.
    """
    config = AnalysisConfig.parse(
        rate=rate,
        detector=detector,
        species=species,
        behaviour=behaviour,
        min_score=min_score,
        duration=duration,
        line=line,
        backbone=backbone,
        thorough=True,
    )
    folder, address = Path(output), CameraAddress(_from_environment(source))
    name = re.sub(r"[\s/+#]+", "-", name or folder.resolve().name)
    broker = Broker(_from_environment(mqtt), name) if mqtt else None
    if not 0 <= clip_quota < math.inf:
        raise UsageError("--clip-quota is a number of megabytes, from 0 up.")
    files = [Path(_from_environment(source))] if address.is_file else []
    for file in files:
        with prefix_errors(Path(str(address))):
            VideoReader(file).stream.close()
    check_folder(folder, files)
    models = load_models(config)
    states = [feed_when] if isinstance(feed_when, str) else list(feed_when or [])
    feeder_options = states, daily_cap is not None, broker, models.behaviour
    if any(feeder_options[:2]) and not all(feeder_options):
        raise UsageError("Feeder advice needs all of --feed-when, --daily-cap, --behaviour and --mqtt.")

    with file_lock(
        folder / WATCH_LOCK, f"Another camera is writing to {folder}. Give each a folder of its own."
    ):
        feeder = None
        if models.behaviour and daily_cap is not None:
            labels = _behaviour_labels(states, models.behaviour.labels)
            feeder = Feeder(labels, option_seconds("--daily-cap", daily_cap), FeedLog(folder / FEED_LOG))
        store = LiveStore(folder, run_settings(config, models, live=True), listener)
        listener.say(f"Camera {name} at {address}. Detector: {models.detector.description}. Ctrl-C stops it.")
        with Camera(
            address, FOR_CROPS if models.species else models.detector.input_size, config.rate
        ) as camera:
            session = LiveSession(
                name=name,
                address=str(address),
                source=CameraSource(camera, config.rate),
                models=models,
                store=store,
                clips=ClipRecorder(folder, clip_quota * 1e6),
                notifier=Notifier(broker, feeder, listener),
                listener=listener,
            )
            return session.run(stop or threading.Event(), config.duration_s or math.inf)


def _from_environment(given: str | int | Path) -> str:
    text = str(given)
    if not text.startswith("env:"):
        return text
    if text[4:] not in os.environ:
        raise UsageError(f"The variable {text[4:]} is not set.")
    return os.environ[text[4:]]


def _behaviour_labels(states: list[str], labels: list[str]) -> list[str]:
    known = {name_key(label): label for label in labels}
    asked = [each for state in states for each in ([state] if name_key(state) in known else state.split(","))]
    if unknown := [state for state in asked if name_key(state) not in known]:
        raise UsageError(f"--feed-when: the model has no behaviour {unknown[0]}. It has {', '.join(labels)}.")
    return [known[name_key(state)] for state in asked]
