"""Work for other processes, which can only unpickle functions that they can import."""

import itertools
import math
import os

from shoalwatch import UsageError


def refuse(tasks):
    raise UsageError("as it was raised")


def count_up(tasks):
    return itertools.count()


def die(tasks):
    os._exit(9)


def die_once(markers):
    yield "before"
    if not markers[0].exists():
        markers[0].touch()
        die(markers)
    yield "after"


def log_rate_error(folder, settings, seconds):
    (folder / f"{os.getpid()}.worked").touch()
    return abs(math.log(settings["rate"] / 0.01))
