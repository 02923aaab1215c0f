"""Watch a live camera."""

import math
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.incremental import check_folder
from shoalwatch.analysis.models import load_models, run_settings
from shoalwatch.analysis.sources.camera import CameraSource
from shoalwatch.core.errors import UsageError, prefix_errors
from shoalwatch.core.files import file_lock
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.formats.dates import parse_timezone
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.feeder import Feeder, FeedLog
from shoalwatch.live.history import History
from shoalwatch.live.home_assistant import discovery_messages
from shoalwatch.live.monitor import CameraMonitor
from shoalwatch.live.mqtt import Broker
from shoalwatch.live.notifier import Notifier
from shoalwatch.live.observer import Observer
from shoalwatch.live.options import (
    QUIET_PERIOD,
    from_environment,
    make_alerter,
    parse_counting_line,
    parse_feeding,
    parse_meals,
    topic_name,
)
from shoalwatch.live.passage import PassageCounter
from shoalwatch.live.session import LiveSession
from shoalwatch.live.store import LiveStore
from shoalwatch.live.writer import BackgroundWriter
from shoalwatch.measures.departures import HISTORY_DAYS, DepartureDetector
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
    upstream: str | None = None,
    min_score: float | None = None,
    duration: float | str | None = None,
    clip_quota: float = 1000,
    alert: Iterable[str] | str | None = None,
    alert_kinds: Iterable[str] | str | None = None,
    quiet_period: float | str = QUIET_PERIOD,
    meals: Iterable[str] | str | None = None,
    from_above: bool = False,
    timezone: str | None = None,
    feed_when: Iterable[str] | str | None = None,
    daily_cap: float | str | None = None,
    backbone: str | Path | None = None,
    stop: threading.Event | None = None,
    listener: Listener = SILENT,
    observers: Sequence[Observer] = (),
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
        upstream: The way that a fish swims in the picture to go upstream: left, right, up or down.
        min_score: The lowest score that counts. The default is the detector's own.
        duration: When to stop. The default is never.
        clip_quota: Megabytes for clips of events. The oldest go first; 0 keeps none.
        alert: Apprise addresses or webhooks to send alerts to, each of which may be `env:NAME`.
        alert_kinds: The kinds of event to send. The default is all but the brief ones, such as startles.
        quiet_period: The least time between two alerts of one kind.
        meals: The times of day at which the fish are fed. The default is to learn them.
        from_above: The camera looks down, so that it cannot tell when fish crowd at the surface.
        timezone: The farm's, such as "Europe/Oslo". The default is the computer's.
        feed_when: The behaviours in which to advise feeding. Without it, no advice is given.
        daily_cap: The most time of feeding to advise in a day, such as "10m".
        backbone: A folder made by `fetch`, for use offline.
        stop: Set it from another thread to end the watch. Ctrl-C does the same.
        listener: Hears of events and of trouble.
        observers: Are given each frame, status and event, to show or pass on.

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
        upstream=upstream,
        timezone=timezone,
        backbone=backbone,
        thorough=True,
    )
    folder, address = Path(output), CameraAddress(from_environment(source))
    shown_name = name or folder.resolve().name
    name, zone = topic_name(shown_name), parse_timezone(timezone) if timezone else None
    broker = Broker(from_environment(mqtt), name) if mqtt else None
    counting_line, meal_times = parse_counting_line(config), parse_meals(meals)
    if not 0 <= clip_quota < math.inf:
        raise UsageError("--clip-quota is a number of megabytes, from 0 up.")
    files = [Path(from_environment(source))] if address.is_file else []
    for file in files:
        with prefix_errors(Path(str(address))):
            VideoReader(file).stream.close()
    check_folder(folder, files)
    models = load_models(config)
    states = models.behaviour.labels if models.behaviour else []
    feeding = parse_feeding(feed_when, daily_cap, states, has_broker=bool(broker))
    alerter = make_alerter(alert, alert_kinds, quiet_period, states, zone, listener)

    refusal = f"Another camera is writing to {folder}. Give each a folder of its own."
    with file_lock(folder / WATCH_LOCK, refusal), closing(alerter):
        settings = run_settings(config, models, live=True)
        store, history = LiveStore(folder, settings, zone, listener), History(folder, shown_name)
        minutes = history.recent_minutes(time.time() - HISTORY_DAYS * 86_400)
        clips, writer = ClipRecorder(folder, clip_quota * 1e6), BackgroundWriter(folder, listener)
        discovery = broker and discovery_messages(shown_name, broker.root, bool(states), bool(counting_line))
        listener.say(f"Camera {name} at {address}. Detector: {models.detector.description}. Ctrl-C stops it.")
        notifier = Notifier(
            broker=broker,
            discovery=discovery or {},
            feeder=Feeder(*feeding, FeedLog(folder / FEED_LOG)) if feeding else None,
            zone=zone,
            listener=listener,
        )
        monitor = CameraMonitor(
            history=history,
            departures=DepartureDetector(zone, minutes, meal_times, from_above),
            zone=zone,
            clips=clips,
            writer=writer,
            observers=[alerter, notifier, *observers],
        )
        input_size = FOR_CROPS if models.species else models.detector.input_size
        with Camera(address, input_size, config.rate) as camera:
            session = LiveSession(
                name=name,
                address=str(address),
                zone=zone,
                source=CameraSource(camera, config.rate),
                models=models,
                store=store,
                clips=clips,
                monitor=monitor,
                passage=PassageCounter(counting_line, settings, history, zone) if counting_line else None,
                notifier=notifier,
                history_writer=writer,
                listener=listener,
            )
            return session.run(stop or threading.Event(), config.duration_s or math.inf)
