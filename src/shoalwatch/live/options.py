"""Read the options of a live camera as people type them. No message repeats an address."""

import os
import re
from collections.abc import Collection, Iterable
from datetime import time, tzinfo
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.core.taxa import UNKNOWN, name_key
from shoalwatch.formats.dates import time_of_day
from shoalwatch.formats.times import option_seconds
from shoalwatch.live.alerts import Alerter, AlertFilter
from shoalwatch.live.monitor import BRIEF_EVENTS
from shoalwatch.live.observer import NO_PICTURE, NORMAL
from shoalwatch.measures.departure_kinds import KINDS
from shoalwatch.measures.line import CountingLine

QUIET_PERIOD = "30m"

Texts = Iterable[str] | str | None
"""One or several."""


def from_environment(given: str | int | Path) -> str:
    text = str(given)
    if not text.startswith("env:"):
        return text
    if text[4:] not in os.environ:
        named = f"The variable {text[4:]}" if text[4:].isidentifier() else "The variable named after env:"
        raise UsageError(f"{named} is not set.")
    return os.environ[text[4:]]


def topic_name(camera: str) -> str:
    return re.sub(r"[\s/+#]+", "-", camera)


def parse_counting_line(config: AnalysisConfig) -> CountingLine | None:
    if config.upstream and not config.line:
        raise UsageError("--upstream needs a --line.")
    return CountingLine(list(config.line), config.upstream) if config.line else None


def parse_meals(meals: Texts) -> list[time]:
    try:
        return [time_of_day(part).time for each in _listed(meals) for part in each.split(",")]
    except ValueError as error:
        raise UsageError(f"--meals: {error}.") from error


def parse_feeding(
    feed_when: Texts, daily_cap: float | str | None, states: list[str], has_broker: bool
) -> tuple[list[str], float] | None:
    """The `states` in which to advise feeding, and the daily cap in seconds, if advice is asked for."""
    if not (asked := _listed(feed_when)) and daily_cap is None:
        return None
    if daily_cap is None or not (asked and states and has_broker):
        raise UsageError("Feeder advice needs all of --feed-when, --daily-cap, --behaviour and --mqtt.")
    refusal = "--feed-when: the model has no behaviour {}. It has {}."
    return _chosen(asked, states, refusal), option_seconds("--daily-cap", daily_cap)


def make_alerter(
    addresses: Texts,
    kinds: Texts,
    quiet_period: float | str,
    states: Iterable[str],
    zone: tzinfo | None,
    listener: Listener,
) -> Alerter:
    """`states` are those that a behaviour model may report."""
    offered = [NO_PICTURE, *KINDS, *BRIEF_EVENTS]
    offered += [state for state in states if name_key(state) not in (NORMAL, UNKNOWN)]
    chosen = _chosen(_listed(kinds), offered, "There is no kind of alert called {}. The kinds are {}.")
    quiet_s = option_seconds("--quiet-period", quiet_period, may_be_zero=True)
    alert_filter = AlertFilter(None if kinds is None else set(map(name_key, chosen)), quiet_s)
    return Alerter([*map(from_environment, _listed(addresses))], alert_filter, zone, listener)


def _listed(texts: Texts) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts or [])


def _chosen(asked: list[str], offered: Collection[str], refusal: str) -> list[str]:
    """In their offered spellings. One text may name several, with commas."""
    known = {name_key(name): name for name in offered}
    names = [part for each in asked for part in ([each] if name_key(each) in known else each.split(","))]
    if wrong := [name for name in names if name_key(name) not in known]:
        raise UsageError(refusal.format(wrong[0].strip(), ", ".join(known.values())))
    return [known[name_key(name)] for name in names]
