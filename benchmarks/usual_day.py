"""Departures from the usual day: in simulated fortnights of minutes, and in rendered footage."""

import argparse
import time
from collections import Counter, defaultdict

import numpy as np
from common import print_header, print_row
from fortnight import DAYS, FIRST_PLANTED_DAY, ZONE, Fortnight

from shoalwatch.measures.departure_kinds import KINDS
from shoalwatch.measures.departures import DepartureDetector

LATE_S = 3600
"""An alert finds a planted departure of its kind if it comes during it, or this soon after."""
RESTARTS = 3


def alerts(farm):
    """When each alert came, and its kind. The detector is restarted from its history now and then."""
    minutes, detector = farm.minutes(), DepartureDetector(ZONE)
    restarts = set(farm.rng.integers(len(minutes), size=RESTARTS).tolist())
    for row, minute in enumerate(minutes):
        if row in restarts:
            detector = DepartureDetector(ZONE, minutes[:row])
        yield from ((minute.unix_s + 60, each.kind) for each in detector.add(minute) if not each.ended)


def fortnights(options):
    """Every alert but the first for each planted departure is false, even one of another kind during it."""
    delays, false, started = defaultdict(list), Counter(), time.process_time()
    for seed in range(options.seed, options.seed + options.farms):
        farm = Fortnight(seed, options.size, options.noise)
        waiting = {each.kind: each for each in farm.planted}
        for unix_s, kind in alerts(farm):
            if kind in waiting and waiting[kind].start_s <= unix_s <= waiting[kind].end_s + LATE_S:
                delays[kind].append((unix_s - waiting.pop(kind).start_s) / 60)
            else:
                false[kind] += 1
    weeks = options.farms * (DAYS - FIRST_PLANTED_DAY) / 7
    print_header("Departure", "Planted", "Found", "Median delay, minutes", "False alerts a week")
    for kind in KINDS:
        print_row(
            kind, options.farms, len(delays[kind]), np.median(delays[kind] or np.nan), false[kind] / weeks
        )
    print_row("all", len(KINDS) * options.farms, sum(map(len, delays.values())), "", false.total() / weeks)
    print(f"\n{(time.process_time() - started) / options.farms:.1f} s of CPU a fortnight")


def main():
    parts = {part.__name__: part for part in (fortnights,)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seed", type=int, default=1000, help="The settings were chosen on seeds under 100.")
    parser.add_argument("--farms", type=int, default=40)
    parser.add_argument("--size", type=float, default=1.0, help="Scales the planted departures.")
    parser.add_argument("--noise", type=float, default=1.0, help="Scales the everyday variation.")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
