"""A running farm: its cameras, its alerts, and the thread that keeps it within its quota."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from shoalwatch.app.jobs import Job
from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.core.threads import cores
from shoalwatch.dashboard.camera_process import CameraProcess
from shoalwatch.dashboard.settings import CameraSettings, FarmSettings, model_states
from shoalwatch.dashboard.teaching import IN_USE, is_model, marks_of
from shoalwatch.dashboard.thinning import DiskUse, thin
from shoalwatch.live.delivery import Message
from shoalwatch.live.history import History
from shoalwatch.live.options import make_alerter

TIDY_EVERY_S, TIDYING_SHARE = 10.0, 0.005
"""The least time between two rounds of thinning, and the most of the time that they take."""


class FarmCamera:
    def __init__(self, settings: CameraSettings, farm: FarmSettings) -> None:
        self.settings, self._farm = settings, farm
        self.name, self.folder = settings.name, farm.folder / settings.folder_name
        self.history = History(self.folder, self.name)
        self.quota = farm.quota / len(farm.camera)

    @property
    def behaviour_model(self) -> str | None:
        """The one in the settings comes before one that was taught on the dashboard."""
        return self.settings.behaviour or (
            str(self.folder / IN_USE) if is_model(self.folder / IN_USE) else None
        )

    @property
    def states(self) -> list[str]:
        """Those that it may report, now or once a model has been taught."""
        return [*model_states(self.behaviour_model), *(mark.behaviour for mark in marks_of(self.history))]

    def watch_options(self) -> dict[str, Any]:
        return self.settings.model_dump() | {
            "output": str(self.folder),
            "behaviour": self.behaviour_model,
            "mqtt": self._farm.mqtt,
            "timezone": self._farm.timezone,
            "clip_quota": self.quota / 1e6,
        }


class Farm:
    def __init__(self, settings: FarmSettings, listener: Listener) -> None:
        self.settings, self.zone, self.listener = settings, settings.zone, listener
        self.cameras = {each.name: FarmCamera(each, settings) for each in settings.camera}
        states, alerts = [state for each in self.cameras.values() for state in each.states], settings.alerts
        self.alerter = make_alerter(
            alerts.send_to, alerts.kinds, alerts.quiet_period, states, self.zone, listener
        )
        self.processes = {
            name: CameraProcess(
                options=camera.watch_options,
                history=camera.history,
                cores=max(cores() // len(self.cameras), 1),
                observer=self.alerter,
                listener=listener,
            )
            for name, camera in self.cameras.items()
        }
        self.training, self.training_for = Job(listener, "Training"), ""
        self.disk_use: dict[str, DiskUse] = {}
        self.disk_problems: dict[str, str] = {}
        self._closing = threading.Event()
        self._tidier = threading.Thread(target=self._tidy, name="tidy", daemon=True)

    def start(self) -> None:
        for process in self.processes.values():
            process.start()
        self._tidier.start()

    def close(self) -> None:
        """Each camera first saves its results."""
        self._closing.set()
        for process in self.processes.values():
            process.stop()
        self.training.close()
        for process in self.processes.values():
            process.join()
        self.alerter.close()
        if self._tidier.is_alive():
            self._tidier.join()

    def camera(self, name: str) -> FarmCamera:
        if name not in self.cameras:
            raise UsageError(f"This farm has no camera called {name}.")
        return self.cameras[name]

    def test_alerts(self) -> dict[str, bool]:
        """Whether each address took a test message, with a camera's picture if there is one."""
        if not (destinations := self.alerter.destinations):
            raise UsageError("The settings file has no address to send alerts to.")
        picture = next((each.picture for each in self.processes.values() if each.picture), None)
        message = Message("shoalwatch: test", "Alerts from your cameras will arrive here.", "info", picture)
        with ThreadPoolExecutor(len(destinations)) as pool:
            taken = pool.map(lambda destination: destination.deliver(message), destinations)
            return {destination.name: each for destination, each in zip(destinations, taken, strict=True)}

    def _tidy(self) -> None:
        thinning_due_s = 0.0
        while True:
            self.alerter.release_held()
            for process in self.processes.values():
                process.end_if_hung()
            if (started := time.monotonic()) >= thinning_due_s:
                cpu_s = time.thread_time()
                for camera in self.cameras.values():
                    self._thin(camera)
                thinning_due_s = started + max(TIDY_EVERY_S, (time.thread_time() - cpu_s) / TIDYING_SHARE)
            if self._closing.wait(1):
                return

    def _thin(self, camera: FarmCamera) -> None:
        try:
            self.disk_use[camera.name] = use = thin(camera.history, camera.quota)
            problem = (
                f"{camera.name} keeps no recordings or clips, because what is never deleted fills its share "
                "of the quota. Raise the quota."
                if use.kept >= camera.quota
                else ""
            )
        except (ShoalwatchError, OSError) as error:
            problem = f"The old detail of {camera.name} could not be deleted: {error}"
        if problem and problem != self.disk_problems.get(camera.name):
            self.listener.say(problem)
        self.disk_problems[camera.name] = problem
