"""Made-up histories and recordings, and cameras and farms that run while a test looks on."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
from servers import until
from support import squares

import shoalwatch
from shoalwatch.dashboard.recordings import Recorder
from shoalwatch.measures.minutes import Minute


class Ear(shoalwatch.Listener):
    def __init__(self):
        self.said = []

    def say(self, message):
        self.said.append(message)


def usual_minutes(start_s, end_s, seed=0):
    """Days that are livelier by daylight, with meals at 8:00 and 16:00 UTC."""
    times, rng = np.arange(start_s // 60 * 60, end_s // 60 * 60, 60.0), np.random.default_rng(seed)
    hours = times % 86_400 / 3600
    meals = sum(np.exp(-(((hours - meal - 0.15) / 0.15) ** 2)) for meal in (8, 16))
    level = 1 + 0.8 * np.sin(np.pi * (hours - 6) / 13).clip(0) + 2.5 * meals
    usual = {
        "activity": 0.002 * level,
        "fish": 10,
        "speed": 0.5 * level,
        "height": 0.5 + 0.2 * meals,
        "nearest_neighbour": 1.2,
        "polarisation": 0.7 - 0.3 * meals,
    }
    columns = {name: value * rng.lognormal(0, 0.08, len(times)) for name, value in usual.items()}
    columns |= {"unix_s": times, "seen_s": np.full(len(times), 60), "startles": np.zeros(len(times))}
    return [*map(Minute._make, np.column_stack([columns[name] for name in Minute._fields]).tolist())]


def record(history, *spans):
    """Small recordings, each given by its start and its seconds, made as fast as the encoder can."""
    recorder = Recorder(history, Ear())
    for start_s, seconds in spans:
        for number in range(5 * seconds):
            recorder._waiting.put((start_s + number / 5, squares(2, number)[:64, :64]))
    recorder.close()


def watched(address, out, done, **options):
    """The results of a watch that is stopped once `done`, which is given all that has been said."""
    ear, stop = Ear(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        results = pool.submit(shoalwatch.watch, address, out, stop=stop, listener=ear, **options)
        try:
            until(lambda: results.done() or done(ear.said))
        finally:
            stop.set()
        return results.result()


@contextmanager
def running_farm(settings):
    """The dashboard's address, and all that the farm says."""
    ear, stop = Ear(), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        farm = pool.submit(shoalwatch.run_farm, settings, browser=False, stop=stop, listener=ear)
        try:
            until(lambda: farm.done() or any("The dashboard is at" in line for line in ear.said))
            yield (
                farm.result() if farm.done() else re.search(r"is at (\S+)", "\n".join(ear.said))[1],
                ear.said,
            )
        finally:
            stop.set()
            farm.result()
