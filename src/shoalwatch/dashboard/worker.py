"""The process that watches one of a farm's cameras.

Its arguments come as a line of JSON on the standard input, where no other account can read their passwords.
It stops when that input closes, so it never outlives the farm. What it sees goes out as lines of JSON.
"""

import base64
import json
import os
import signal
import sys
import threading
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import scaled
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.frame import Frame
from shoalwatch.core.listener import Listener
from shoalwatch.dashboard.recordings import Recorder
from shoalwatch.imaging.drawing import downscale, draw_box, draw_line, to_jpeg
from shoalwatch.live.history import History
from shoalwatch.live.monitor import PICTURE_PX
from shoalwatch.live.observer import CameraStatus, LiveEvent, Observer, UsualBands
from shoalwatch.live.watch import watch
from shoalwatch.measures.line import CountingLine, parse_line

BOX_COLOUR, LINE_COLOUR = (255, 214, 51), (255, 92, 225)


class Reporter(Listener, Observer):
    def __init__(self, output: BinaryIO, line: CountingLine | None) -> None:
        self._output, self._line, self._lock = output, line, threading.Lock()
        self._newest: tuple[Frame, TrackedDetections] | None = None

    def say(self, message: str) -> None:
        self.send("say", message)

    def frame(self, unix_s: float, frame: Frame, fish: TrackedDetections) -> None:
        self._newest = frame, fish

    def status(self, status: CameraStatus) -> None:
        self.send("status", asdict(status), self._picture(*self._newest) if self._newest else None)
        self._newest = None

    def event(self, event: LiveEvent) -> None:
        self.send("event", asdict(event) | {"picture": None}, event.picture)

    def usual_day(self, bands: UsualBands) -> None:
        self.send("usual_day", bands)

    def send(self, kind: str, content: Any, picture: bytes | None = None) -> None:
        line = json.dumps([kind, content, picture and base64.b64encode(picture).decode()])
        with self._lock, suppress(OSError):  # the farm has gone, and this process is saving its results
            self._output.write(f"{line}\n".encode())
            self._output.flush()

    def _picture(self, frame: Frame, fish: TrackedDetections) -> bytes:
        image = downscale(frame.image, PICTURE_PX).copy()
        size = image.shape[1], image.shape[0]
        for box in scaled(fish.detections.boxes, frame.size, size):
            draw_box(image, box, BOX_COLOUR)
        if self._line:
            draw_line(image, scaled(self._line.pixels(frame.size).ravel(), frame.size, size), LINE_COLOUR)
        return to_jpeg(image, 80)


def main() -> None:
    stop = threading.Event()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the farm too, which stops each camera
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the JSON
    options = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_stop_when_input_closes, args=[stop], daemon=True).start()
    reporter = Reporter(output, CountingLine(list(parse_line(options["line"]))) if options["line"] else None)
    try:
        with closing(Recorder(History(Path(options["output"]), options["name"]), reporter)) as recorder:
            observers = [reporter, recorder] if options.pop("record") else [reporter]
            watch(**options, stop=stop, listener=reporter, observers=observers)
        if not stop.is_set():
            reporter.send("ended", None)
    except (ShoalwatchError, OSError) as error:
        reporter.send("failure", str(error))


def _stop_when_input_closes(stop: threading.Event) -> None:
    os.read(0, 1)
    stop.set()


if __name__ == "__main__":
    main()
