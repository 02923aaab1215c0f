"""Watch a live camera."""

import math
import os
import re
import threading
from collections.abc import Iterable
from pathlib import Path

from shoalwatch.analysis.incremental import check_folder
from shoalwatch.analysis.models import Equipment, parse_rate
from shoalwatch.core.errors import UsageError, prefix_errors
from shoalwatch.core.files import file_lock
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import name_key
from shoalwatch.formats.times import option_seconds
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.feeder import Feeder, Ledger
from shoalwatch.live.mqtt import Broker
from shoalwatch.live.notifier import Notifier
from shoalwatch.live.session import LiveSession
from shoalwatch.live.store import LiveStore
from shoalwatch.report.publishing import Results
from shoalwatch.results.layout import LEDGER, WATCH_LOCK
from shoalwatch.video.camera import Camera, CameraAddress
from shoalwatch.video.reader import VideoReader


def watch(
    source: str | int | Path,
    output: str | Path,
    *,
    mqtt: str | None = None,
    name: str | None = None,
    rate: float | str = 5,
    detector: str | Path = "general",
    behaviour: str | Path | None = None,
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
        behaviour: A model folder made by `train_behaviour`.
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
    folder, camera = Path(output), CameraAddress(_secret(source))
    name = re.sub(r"[\s/+#]+", "-", name or folder.resolve().name)
    broker = Broker(_secret(mqtt), name) if mqtt else None
    duration_s = math.inf if duration is None else option_seconds("--duration", duration)
    if not 0 <= clip_quota < math.inf:
        raise UsageError("--clip-quota is a number of megabytes, from 0 up.")
    if camera.is_file:
        with prefix_errors(Path(str(camera))):
            VideoReader(Path(_secret(source))).stream.close()
    check_folder(folder, [Path(_secret(source))] if camera.is_file else [])
    equipment = Equipment(parse_rate(rate), detector, min_score, backbone, behaviour=behaviour)
    states = [feed_when] if isinstance(feed_when, str) else list(feed_when or [])
    if (states or daily_cap is not None) and not (
        states and daily_cap is not None and broker and equipment.behaviour
    ):
        raise UsageError("Feeder advice needs all of --feed-when, --daily-cap, --behaviour and --mqtt.")

    with file_lock(
        folder / WATCH_LOCK, f"Another camera is writing to {folder}. Give each a folder of its own."
    ):
        feeder = None
        if equipment.behaviour and daily_cap is not None:
            known = _among(states, equipment.behaviour.labels)
            feeder = Feeder(known, option_seconds("--daily-cap", daily_cap), Ledger(folder / LEDGER))
        store = LiveStore(folder, equipment.settings(live=True), listener)
        listener.say(
            f"Camera {name} at {camera}. Detector: {equipment.detector.description}. Ctrl-C stops it."
        )
        with Camera(camera, equipment.detector.input_size, store.settings.rate) as reader:
            clips, notifier = ClipRecorder(folder, clip_quota * 1e6), Notifier(broker, feeder, listener)
            LiveSession(name, reader, equipment, store, clips, notifier, listener).run(
                stop or threading.Event(), duration_s
            )
    assert store.results
    return store.results


def _secret(given: str | int | Path) -> str:
    text = str(given)
    if not text.startswith("env:"):
        return text
    if text[4:] not in os.environ:
        raise UsageError(f"The variable {text[4:]} is not set.")
    return os.environ[text[4:]]


def _among(states: list[str], labels: list[str]) -> list[str]:
    known = {name_key(label): label for label in labels}
    asked = [each for state in states for each in ([state] if name_key(state) in known else state.split(","))]
    if unknown := [state for state in asked if name_key(state) not in known]:
        raise UsageError(f"--feed-when: the model has no behaviour {unknown[0]}. It has {', '.join(labels)}.")
    return [known[name_key(state)] for state in asked]
