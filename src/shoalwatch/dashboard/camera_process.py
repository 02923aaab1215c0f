"""Keep one camera's process running, and hold the latest that it has reported."""

import base64
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from shoalwatch.app.background import explain
from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import CORES_VARIABLE
from shoalwatch.live.history import History
from shoalwatch.live.observer import NO_PICTURE, CameraStatus, LiveEvent, Observer, UsualBands

RESTART_S = 2, 5, 15, 60
"""The pauses before each new start, while none gets as far as a picture."""
STARTING_S, SILENCE_S, STOPPING_S = 900, 60, 240
"""How long a process may be silent. It may download a model as it starts, and writes tables as it stops."""


class CameraProcess:
    def __init__(
        self,
        *,
        options: Callable[[], dict[str, Any]],
        history: History,
        cores: int,
        observer: Observer,
        listener: Listener,
    ) -> None:
        """`options` gives the arguments of `watch` for each start."""
        self._options, self._history, self._cores = options, history, cores
        self._observer, self._listener = observer, listener
        self.status: CameraStatus | None = None
        """None while no process is reporting."""
        self.failure = ""
        """Why none is, unless one is starting."""
        self.picture: bytes | None = None
        self.bands: UsualBands = {}
        self._process: subprocess.Popen[bytes] | None = None
        self._asked_to_end, self._file_ended, self._failures, self._deadline = False, False, 0, 0.0
        self._cause = ""
        self._lock, self._wake, self._closing = threading.Lock(), threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name=history.camera, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def restart(self) -> None:
        """The process saves its results, and another starts with the options as they are now."""
        with self._lock:
            self._asked_to_end, self._deadline = True, time.monotonic() + STOPPING_S
            self._wake.set()
            if self._process and self._process.stdin:
                with suppress(OSError):
                    self._process.stdin.close()

    def stop(self) -> None:
        self._closing.set()
        self.restart()

    def join(self) -> None:
        while self._thread.is_alive():
            self.end_if_hung()
            self._thread.join(0.2)

    def end_if_hung(self) -> None:
        with self._lock:
            if self._process and self._process.poll() is None and time.monotonic() > self._deadline:
                self._cause = "its process stopped answering"
                self._process.kill()

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                self._watch()
            except Exception as error:
                self._cause = explain(error, self._listener)
            self.status = None
            if not self._asked_to_end:
                self._report_failure()
                self._wake.wait(
                    None if self._file_ended else RESTART_S[min(self._failures, len(RESTART_S) - 1)]
                )
                self._failures += 1

    def _watch(self) -> None:
        command = [sys.executable, "-P", "-m", "shoalwatch.dashboard.worker"]
        environment = os.environ | dict.fromkeys([CORES_VARIABLE, "OPENBLAS_NUM_THREADS"], str(self._cores))
        with self._lock:
            self._asked_to_end, self._file_ended = self._closing.is_set(), False
            if self._asked_to_end:
                return
            self._wake.clear()
            self._cause, self._deadline = "its process ended unexpectedly", time.monotonic() + STARTING_S
            options = json.dumps(self._options())
            pipe = subprocess.PIPE
            self._process = process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment)
            assert process.stdin and process.stdout
            process.stdin.write(f"{options}\n".encode())
            process.stdin.flush()
        with process:
            for line in process.stdout:
                if line.endswith(b"\n"):  # one that is killed may leave half a line
                    kind, content, picture = json.loads(line)
                    self._receive(kind, content, picture and base64.b64decode(picture))

    def _receive(self, kind: str, content: Any, picture: bytes | None) -> None:
        if kind == "status":
            self.status, self.failure, self.picture = CameraStatus(**content), "", picture or self.picture
            self._failures = self._failures if self.status.problem else 0
            self._deadline = time.monotonic() + (STOPPING_S if self._asked_to_end else SILENCE_S)
        elif kind == "event":
            self._observer.event(LiveEvent(**content | {"picture": picture}))
        elif kind == "usual_day":
            self.bands = content
        elif kind == "ended":
            self._cause, self._file_ended = "its file has been played to the end", True
        elif kind == "failure":
            self._cause = content
            if self._asked_to_end:
                self._say(content)
        else:
            self._say(content)

    def _report_failure(self) -> None:
        """The event is left open in the history, where the next process finds it and gives the all-clear."""
        reported, cause = self.failure, self._cause.removesuffix(".")
        self.failure = f"This camera is not being watched: {cause}."
        if self.failure != reported:
            self._say(self.failure)
        if not reported:
            event = LiveEvent(
                camera=self._history.camera, kind=NO_PICTURE, start_s=time.time(), message=self.failure
            )
            self._observer.event(event)
            with suppress(ShoalwatchError):  # the history may be what has failed
                if NO_PICTURE not in [each.kind for each in self._history.lasting_events()]:
                    self._history.save_event(event)

    def _say(self, message: str) -> None:
        self._listener.say(f"{self._history.camera}: {message}")
