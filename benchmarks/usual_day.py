"""Departures from the usual day: in simulated fortnights of minutes, and in rendered footage."""

import argparse
import time
from collections import Counter, defaultdict
from unittest.mock import patch

import numpy as np
from common import print_header, print_row
from fortnight import DAYS, FIRST_PLANTED_DAY, ZONE, Fortnight

from shoalwatch import simulate
from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.models import load_models
from shoalwatch.analysis.processor import DeploymentProcessor
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.frame import Frame, resized
from shoalwatch.imaging.motion import with_live_motion
from shoalwatch.measures.departure_kinds import KINDS
from shoalwatch.measures.departures import DepartureDetector
from shoalwatch.measures.minutes import MinuteMeter
from shoalwatch.measures.startles import startles
from shoalwatch.simulation.swimming import STATES, SwimmingStyle
from shoalwatch.tracking.track_filter import SCORE_FLOOR

LATE_S = 3600
"""An alert finds a planted departure of its kind if it comes during it, or this soon after."""
RESTARTS = 3
RENDERED_S = 30
_USUAL = SwimmingStyle(repulsion=0.6, region=((0.25, 0.35), (0.75, 0.7)))
STYLES = {
    "usual": _USUAL,
    "feeding": STATES["feeding"],
    "at 40% of their speed": _USUAL._replace(speed=0.4 * _USUAL.speed, repulsion=0.25),
    "at the surface": _USUAL._replace(region=((0.15, 0.08), (0.85, 0.2))),
    "scattered": _USUAL._replace(repulsion=2, region=((0.03, 0.1), (0.97, 0.9))),
    "frightened": STATES["frightened"],
}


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


def rendered_minute(style, scenery, models):
    """What `watch` would measure of half a minute of drawn fish."""
    processor, meter, detector = DeploymentProcessor(models), MinuteMeter(), models.detector
    with patch.dict(STATES, normal=style):
        scene = simulate(8, RENDERED_S, size=(480, 270), fps=5, arriving=False, scenery=scenery)
        size = detector.input_size((480, 270))
        frames = [
            Frame(resized(each.image, size), row, each.time_s, (480, 270)) for row, each in enumerate(scene)
        ]
    strengths = []
    for row, frame in enumerate(with_live_motion(frames)):
        sampled = SampledFrame(frame=frame, part=0, time_s=frame.time_s, continuous=bool(row))
        processor.process(sampled, detector.predict_resized(frame, SCORE_FLOOR))
        fish = processor.track_filter.finish(frame.time_s - 4)
        meter.add(frame.time_s, processor.flows[-1], fish[fish.counted].at(row), frame.size)
        strengths.append(processor.startle_strength)
    events = startles(np.arange(len(strengths)) / 5, np.array(strengths))
    return meter.finished(60)._replace(startles=len(events) * 60 / RENDERED_S)


def rendered(options):
    """Each measure against that of the usual school, as the fortnight plants it."""
    models = load_models(AnalysisConfig.parse(detector="fast"))
    print_header(
        "Drawn fish",
        "Activity, times",
        "Height, added",
        "Spacing, times",
        "Polarisation, added",
        "Startles a minute",
    )
    for name, style in STYLES.items():
        own = rendered_minute(style, options.scenery, models)
        if name == "usual":
            usual = own
        print_row(
            name,
            own.activity / usual.activity,
            own.height - usual.height,
            own.nearest_neighbour / usual.nearest_neighbour,
            own.polarisation - usual.polarisation,
            own.startles,
        )


def main():
    parts = {part.__name__: part for part in (fortnights, rendered)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--seed", type=int, default=1000, help="The settings were chosen on seeds under 100.")
    parser.add_argument("--farms", type=int, default=40)
    parser.add_argument("--size", type=float, default=1.0, help="Scales the planted departures.")
    parser.add_argument("--noise", type=float, default=1.0, help="Scales the everyday variation.")
    parser.add_argument("--scenery", default="tank", help="Of the rendered footage.")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)


if __name__ == "__main__":
    main()
