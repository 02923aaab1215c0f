"""Activity, school measures and events, which need no training."""

from itertools import pairwise
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support import DATA, needs_data, simulated_clip, squares_clip, table

import shoalwatch
from shoalwatch.core.analysis import FLOW, SAMPLE, TrackedDetections
from shoalwatch.core.detections import Detections, boxes_from_centres
from shoalwatch.imaging.flow import NO_FLOW, FlowMeter
from shoalwatch.live.event_detector import EventDetector
from shoalwatch.measures.events import activity_anomalies, behaviour_intervals
from shoalwatch.measures.school import SCHOOL, school_measures
from shoalwatch.measures.startles import FishInView, StartleMeter, startles

SMALL = {"size": (480, 270), "fps": 5, "arriving": False}


def flows(images):
    meter = FlowMeter()
    return np.array([meter.add(index / 5, image) for index, image in enumerate(images)], FLOW)[1:]


def pictures(**scene):
    return [frame.image for frame in shoalwatch.simulate(seconds=4, **SMALL | scene)]


def relit(images):
    rng, slope = np.random.default_rng(0), np.linspace(-1, 1, 480)[:, None]
    return [
        (image * (rng.uniform(0.5, 1.2) + 0.15 * rng.random() * slope)).clip(0, 255).astype(np.uint8)
        for image in images
    ]


def shaken(images):
    rng = np.random.default_rng(0)
    moves = (
        cv2.getRotationMatrix2D((240, 135), rng.normal(0, 0.5), 1)
        + np.c_[np.zeros((2, 2)), rng.normal(0, 3, 2)]
        for _ in images
    )
    return [
        cv2.warpAffine(image, move, (480, 270), borderMode=cv2.BORDER_REPLICATE)
        for image, move in zip(images, moves, strict=True)
    ]


@pytest.mark.parametrize("scenery", ["sea", "tank", "net"])
@pytest.mark.parametrize("disturbed", [relit, shaken])
def test_activity_follows_the_fish_and_not_the_light_or_the_camera(scenery, disturbed):
    swimming, still = pictures(fish=6, scenery=scenery), pictures(fish=0, resting=6, scenery=scenery)
    usual = flows(swimming)["activity"].mean()
    assert flows(disturbed(still))["activity"].mean() < 0.15 * usual
    assert flows(disturbed(swimming))["activity"].mean() == pytest.approx(usual, rel=0.35)


def test_faster_fish_are_more_active():
    levels = [
        flows(pictures(state=state))["activity"].mean() for state in ("hypothermia", "normal", "starved")
    ]
    assert levels == sorted(levels)


def test_school_measures_in_closed_form():
    """Three fish 20 px long, on a 3-4-5 triangle in body lengths. Two swim at right angles, and one rests."""
    start, velocity = np.array([[100, 100], [160, 100], [100, 180]]), np.array([[40, 0], [0, 20], [0, 0]])
    times = np.arange(5) / 5
    places = np.concatenate([start + velocity * time for time in times])
    found = Detections(boxes_from_centres(places, np.array([20.0, 10])), np.ones(15), np.zeros(15, int))
    fish = TrackedDetections(found, np.arange(5).repeat(3), np.tile([1, 2, 3], 5), np.ones(15, bool))
    samples = np.array([(0, 0, time, time, 400, 400, True, False) for time in times], SAMPLE)
    seen, unseen = school_measures(fish, samples, np.zeros(5, int), 2)
    expected = 3, 1, 0.5**0.5, 10 / 3, 12, 1 - places[:, 1].mean() / 400
    assert dict(zip(SCHOOL, seen, strict=True)) == pytest.approx(dict(zip(SCHOOL, expected, strict=True)))
    assert np.isnan(unseen).all()


def test_spells_are_against_the_cameras_own_baseline_and_never_in_a_gap():
    times, rng = np.arange(0, 200, 0.2), np.random.default_rng(0)
    level = np.select([(times >= 40) & (times < 60), (times >= 100) & (times < 130)], [4, 0.1], 1)
    seen = (times < 150) | (times >= 180)
    for scale in 0.01, 0.1:
        found = activity_anomalies(times[seen], (scale * level * rng.uniform(0.7, 1.3, len(times)))[seen])
        assert [event[:3] for event in found] == [(40, 60, "high activity"), (100, 130, "low activity")]
    assert activity_anomalies(times, rng.uniform(0, 1e-4, len(times))) == []


def startle_times(frames, boxed=True):
    """`frames` are pictures with their boxes, five a second. Too many fish to box are a crowd."""
    flow_meter, meter, strengths = FlowMeter(), StartleMeter(), []
    for index, (image, boxes) in enumerate(frames):
        flow, boxes = flow_meter.add(index / 5, image), boxes if boxed else np.empty((0, 4))
        fish = FishInView(boxes=boxes, tracks=np.arange(len(boxes)), frame_size=(480, 270), crowded=not boxed)
        strengths.append(meter.add(index / 5, flow, flow_meter.compared, fish))
    return [each.start_s for each in startles(np.arange(len(strengths)) / 5, np.array(strengths))]


def one_fish(places, angles):
    rng = np.random.default_rng(0)
    water, skin = (cv2.resize(rng.integers(60, dtype=np.uint8, size=(n, n, 3)), (480, 270)) for n in (12, 60))
    for x, angle in zip(places, angles, strict=True):
        body = cv2.ellipse(np.zeros((270, 480), np.uint8), (240, 135), (60, 18), 0, 0, 360, 1, -1)
        move = cv2.getRotationMatrix2D((240, 135), angle, 1) + np.array([[0, 0, x - 240], [0, 0, 0]])
        body, marks = (cv2.warpAffine(each, move, (480, 270)) for each in (body, 3 * skin + 70))
        left, top, width, height = cv2.boundingRect(body)
        yield (
            np.where(body[..., None], marks, water + 40),
            np.array([[left, top, left + width, top + height]]),
        )


def test_a_fish_that_wheels_round_is_startled_but_not_one_in_video_that_stalls():
    cruise = 80 + 10 * np.arange(28)
    wheeling = one_fish([*cruise[:20], 270, 240, 200, 160], [0] * 20 + [60, 130, 180, 180])
    assert startle_times(wheeling) == pytest.approx([4], abs=0.4)
    stalling = np.r_[:16, [15] * 5, 21:28]
    assert startle_times(one_fish(cruise[stalling], 4.0 * (stalling - 14))) == []


@pytest.mark.parametrize("boxed", [True, False])
def test_a_school_that_bolts_is_a_startle_and_one_that_mills_is_not(boxed):
    frames = shoalwatch.simulate(seconds=7, state="frightened", onset_s=5, **SMALL)
    assert startle_times(((each.image, each.boxes) for each in frames), boxed) == pytest.approx([5], abs=0.5)


def test_intervals_are_smoothed_stop_at_gaps_and_own_up_to_doubt():
    first = np.array([0.9] * 5 + [0.3] + [0.9] * 4 + [0.1] * 10 + [0.4] * 5)
    times = np.r_[np.arange(20), np.arange(60, 65)] + 0.5
    found = behaviour_intervals(times, np.c_[first, 1 - first], ["calm", "feeding"], 0.7)
    assert [event[:3] for event in found] == [(0, 10, "calm"), (10, 20, "feeding"), (60, 65, "unknown")]


@pytest.mark.parametrize("seed", range(4))
def test_states_never_overlap_in_files_or_live(seed):
    """Doubtful seconds at uneven times, with feeding from 20 s, and a foreign view from 40 s."""
    rng, labels = np.random.default_rng(seed), ["normal", "feeding"]
    times = np.arange(55) + 0.5 + rng.uniform(-0.2, 0.2, 55)
    feeding = (np.where(times > 20, 0.85, 0.3) + rng.normal(0, 0.25, 55)).clip(0.01, 0.99)
    predictions = list(zip(times, np.c_[1 - feeding, feeding] * (times < 40)[:, None], strict=True))

    def intervals(some):
        return behaviour_intervals(*map(np.array, zip(*some, strict=True)), labels, 0.5)

    live = EventDetector()
    for each in predictions:
        live.add(each[0], NO_FLOW, [each], SimpleNamespace(intervals=intervals), 0)
    for events in intervals(predictions), live.events:
        assert all(one.start_s < one.end_s <= other.start_s for one, other in pairwise(events))
        assert [each.behaviour for each in events[-2:]] == ["feeding", "unknown"]
        assert [each.start_s for each in events[-2:]] == pytest.approx([20, 40], abs=4)
    assert "unlike" in live.state_problem(55)


def test_every_analysis_has_activity_and_events(card, out):
    simulated_clip(card / "a.mp4", shoalwatch.simulate(seconds=7, state="frightened", onset_s=5, **SMALL), 5)
    report = shoalwatch.analyse(card, out, detector="fast").report.read_text()
    rows, (event,) = table(out / "activity.csv"), table(out / "events.csv")
    assert [*rows[0]] == ["deployment", "time_s", "activity", *SCHOOL]
    assert [row["time_s"] for row in rows] == [*"0123456"]
    assert float(rows[3]["speed"]) == pytest.approx(1.1, abs=0.5)
    assert [*event] == ["deployment", "start_s", "end_s", "behaviour", "score"]
    assert (event["behaviour"], round(float(event["start_s"]))) == ("startle", 5)
    assert "data:image/jpeg" in report.partition('wide events">')[2].partition("</div>")[0]


def test_unseen_seconds_are_blank(finder, card, out):
    for chapter in 1, 3:
        squares_clip(card / f"GX0{chapter}0001.MP4", [1, 1])
    shoalwatch.analyse(card, out)
    rows, seen = table(out / "activity.csv"), [(True, "1.0")] * 2
    assert [(bool(row["activity"]), row["fish"]) for row in rows] == seen + [(False, "")] * 2 + seen


@needs_data
def test_a_real_startle(out):
    shoalwatch.analyse(DATA / "behaviour" / "startle" / "20110528T073304_1.ogg", out, detector="fast")
    assert [float(row["start_s"]) for row in table(out / "events.csv")] == pytest.approx([4.2], abs=1)
