"""A camera's minutes, its usual day, and departures from it."""

import math
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from shoalwatch.core.analysis import TrackedDetections
from shoalwatch.core.detections import Detections, boxes_from_centres
from shoalwatch.imaging.flow import NO_FLOW
from shoalwatch.measures import departure_kinds as kinds
from shoalwatch.measures.departures import DepartureDetector
from shoalwatch.measures.minutes import Minute, MinuteMeter

ZONE = ZoneInfo("Europe/Oslo")
MAY = datetime(2027, 5, 1, tzinfo=ZONE)
USUAL = Minute(0, 60, 0.02, 10, 1, 0.4, 1.2, 0.7, 0)


def day(number, *changes, first=MAY, meal=2.5, light=(7, 15)):
    """Fish that are fed at nine. Each change is its first and last hours, and the values in between."""
    rng, minutes = np.random.default_rng(number), []
    for minute in range(60 * light[0], 60 * light[1]):
        at, own = first + timedelta(days=number, minutes=minute), USUAL
        if 540 <= minute < 555:
            own = own._replace(activity=own.activity * meal, height=0.7)
        for start, end, values in changes:
            own = own._replace(**values) if start <= minute / 60 < end else own
        minutes.append(own._replace(unix_s=at.timestamp(), activity=own.activity * rng.lognormal(0, 0.1)))
    return minutes


def days(numbers, *changes, **options):
    return [minute for number in numbers for minute in day(number, *changes, **options)]


def told(detector, minutes):
    return [(each.kind, each.ended) for minute in minutes for each in detector.add(minute)]


@pytest.fixture(scope="module")
def history():
    return days(range(3))


@pytest.mark.parametrize(
    ("kind", "values", "words"),
    [
        (kinds.SLUGGISH, {"activity": 0.008}, "% of the usual"),
        (kinds.AT_SURFACE, {"height": 0.8}, "80% of the way up the picture, and usually 40%"),
        (kinds.BROKEN_UP, {"nearest_neighbour": 2.4}, "2.4 body lengths apart, and usually 1.2"),
        (kinds.BROKEN_UP, {"polarisation": 0.3}, "agree by 30%, and usually by 70%"),
        (kinds.PANIC, {"startles": 9}, "startles a minute, and usually 0.0"),
    ],
)
def test_a_departure_is_told_once_with_its_numbers_and_then_cleared(history, kind, values, words):
    detector = DepartureDetector(ZONE, history)
    begun, ended = (each for minute in day(3, (12, 13, values)) for each in detector.add(minute))
    assert (begun.kind, begun.ended, ended.kind, ended.ended) == (kind, None, kind, "recovered")
    assert words in begun.message
    assert begun.start_s == pytest.approx((MAY + timedelta(days=3, hours=12)).timestamp(), abs=600)


@pytest.mark.parametrize("meals", [[], [time(9)]])
@pytest.mark.parametrize(("meal", "kind"), [(1.1, kinds.WEAK_RESPONSE), (5, kinds.STRONG_RESPONSE)])
def test_the_response_to_a_given_or_learned_meal(history, meals, meal, kind):
    detector = DepartureDetector(ZONE, history, meals)
    assert told(detector, day(3, meal=meal)) == [(kind, None)]
    assert [60 * each.hour + each.minute for each in detector.meals] == pytest.approx([540], abs=10)
    assert told(detector, day(4)) == [(kind, "recovered")]


def test_what_is_no_departure(history):
    late_meal = 9.3, 9.55, {"activity": 0.05, "height": 0.7}
    extra_meal = 12, 12.4, {"activity": 0.05, "height": 0.75, "polarisation": 0.3}
    one_fish = 13, 14, {"fish": 1, "height": 0.9}
    hardly_seen = 14, 15, {"seen_s": 5, "activity": 0}
    detector = DepartureDetector(ZONE, history)
    assert (
        told(detector, day(3, (9, 9.25, USUAL._asdict()), late_meal, extra_meal, one_fish, hardly_seen)) == []
    )
    assert told(detector, [each for row, each in enumerate(day(4)) if not 115 < row < 140]) == []  # the meal
    assert told(DepartureDetector(ZONE, history, from_above=True), day(3, (12, 13, {"height": 0.8}))) == []


def test_nothing_is_judged_for_three_days_nor_at_an_hour_never_seen():
    detector = DepartureDetector(ZONE, day(0))
    assert told(detector, days([1, 2], (12, 13, {"startles": 9}))) == []
    assert detector.days_to_learn == 1
    assert told(detector, day(3, (5, 7, {"activity": 0}), light=(5, 8))[:115]) == []
    assert detector.days_to_learn == 0
    night, morning = detector.usual("activity", MAY.timestamp() + 3600 * np.array([3, 8]))
    assert np.isnan(night).all()
    assert morning[0] < morning[1] == pytest.approx(0.02, rel=0.1)


def test_a_departure_survives_a_restart_and_darkness_gives_no_all_clear(history):
    today = day(3, (12, 24, {"activity": 0.005}))
    saved = [
        Minute(*(None if name == "speed" else value for name, value in each._asdict().items()))
        for each in today
    ]
    detector = DepartureDetector(ZONE, history + saved[:400])
    assert [each.kind for each in detector.current] == [kinds.SLUGGISH]
    assert told(detector, today[400:]) == []
    assert [each.ended for each in detector.expire(today[-1].unix_s + 2 * 3600)] == ["unseen"]


def test_a_change_that_lasts_for_days_becomes_usual_but_is_not_called_a_recovery():
    detector = DepartureDetector(ZONE, days(range(3), light=(0, 24)))
    changed = days(range(3, 7), (0, 24, {"nearest_neighbour": 3}), light=(0, 24))
    assert told(detector, [*changed, *day(7, (0, 24, {"nearest_neighbour": 3}), light=(0, 1))]) == [
        (kinds.BROKEN_UP, None),
        (kinds.BROKEN_UP, "accepted"),
    ]


def test_a_slow_drift_and_a_change_of_the_clocks_raise_nothing():
    first, detector = datetime(2027, 3, 22, tzinfo=ZONE), DepartureDetector(ZONE)
    for number in range(10):
        dawn = 0, 10 + (number >= 6), {"activity": 0.005}  # the sun keeps its time
        minutes = day(number, dawn, first=first, light=(8, 13))
        assert (
            told(detector, [each._replace(activity=each.activity * 0.96**number) for each in minutes]) == []
        )


def test_a_minute_in_closed_form_and_none_without_a_picture():
    """Two fish 20 px long swim side by side at 10 px a second, 40 px apart, for half a minute."""
    meter = MinuteMeter()
    for step in range(150):
        places = np.array([[2 * step, 80], [2 * step, 120]])
        found = Detections(boxes_from_centres(places, np.array([20.0, 10])), np.ones(2), np.zeros(2, int))
        fish = TrackedDetections(found, np.full(2, step), np.arange(2), np.ones(2, bool))
        meter.add(6000 + step / 5, NO_FLOW._replace(activity=0.01 if step else math.nan), fish, (400, 400))
    meter.add_startle()
    assert meter.finished(6059) is None
    assert meter.finished(6060) == pytest.approx(Minute(6000, 30, 0.01, 2, 0.5, 0.75, 2, 1, 1))
    assert meter.finished(7000) is None
