"""A camera's history, what it is judged by, its charts, and its thinning. Time is given, never waited for."""

import shutil
import time
from datetime import UTC, date, datetime
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from farms import Ear, record, usual_minutes
from support import reject_first_track, squares, squares_clip, table

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.models import load_models, run_settings
from shoalwatch.analysis.sources.frames import SampledFrame
from shoalwatch.core.analysis import Event
from shoalwatch.core.detections import Detections
from shoalwatch.core.frame import Frame
from shoalwatch.dashboard import recordings, teaching
from shoalwatch.dashboard.charts import Charts
from shoalwatch.dashboard.thinning import thin
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.imaging.visibility import DARK
from shoalwatch.live import history as history_module
from shoalwatch.live.clips import ClipRecorder
from shoalwatch.live.history import History, TimedCrossing
from shoalwatch.live.monitor import CameraMonitor
from shoalwatch.live.observer import CameraStatus, LiveEvent, Observer
from shoalwatch.live.passage import PassageCounter
from shoalwatch.live.period import Period
from shoalwatch.live.store import LiveStore
from shoalwatch.measures.departures import DepartureDetector
from shoalwatch.measures.line import CountingLine
from shoalwatch.measures.minutes import Minute
from shoalwatch.video.reader import VideoReader

DAY_S, START_S = 86_400, datetime(2025, 5, 1, tzinfo=UTC).timestamp()
FRAME = Frame(squares(2), 0, 0.0, (320, 180))


@pytest.fixture
def history(out):
    return History(out, "tank")


def minute(unix_s, seen_s=60, activity=1.0):
    return Minute(unix_s, seen_s, activity, 2, np.nan, 0.5, 1, 1, 1)


def monitored(history):
    """A monitor that has just started, and the events that it tells of."""
    events, observer = [], Observer()
    observer.event = events.append
    monitor = CameraMonitor(
        history=history,
        departures=DepartureDetector(UTC, history.recent_minutes(0)),
        zone=UTC,
        clips=ClipRecorder(history.folder, 1e6),
        writer=SimpleNamespace(submit=lambda job, *arguments: job(*arguments)),
        observers=[observer],
    )
    return monitor, events


def told(events):
    return [(event.kind, event.ending) for event in events]


def test_an_hour_weighs_its_minutes_by_what_they_saw_and_outlives_them(history, monkeypatch):
    monkeypatch.setattr(history_module, "MAX_MINUTES", 3)
    for kind, end_s in ("startle", START_S), ("panic", START_S + 60):
        history.save_event(LiveEvent(camera="", kind=kind, start_s=START_S, end_s=end_s, message=""))
    for each in minute(START_S, 60, 1), minute(START_S + 60, 20, 5), minute(START_S + 120, 60, np.nan):
        history.add_minutes([each])
    history.add_minutes([minute(START_S + hour * 3600) for hour in range(1, 5)])
    hour = history.rows("hours", 0, np.inf)[0]
    assert (hour["seen_s"], hour["activity"], hour["startles"]) == (140, 2, 3)
    assert np.isnan(hour["speed"])
    assert history.rows("minutes", 0, np.inf)["unix_s"].min() == START_S + 3600
    assert [event.kind for event in history.events(0, np.inf)] == ["panic"]


def test_charts_follow_the_farm_s_clock_through_a_long_day_and_show_unseen_time_as_gaps(history):
    oslo, day = ZoneInfo("Europe/Oslo"), date(2025, 10, 26)
    start_s = datetime(2025, 10, 25, 22, tzinfo=UTC).timestamp()
    history.add_minutes([minute(start_s + hour * 3600, activity=hour) for hour in range(-1, 26) if hour != 5])
    history.replace_crossings(
        "a", [TimedCrossing(start_s + 3600 * hour, "upstream", "eel") for hour in (2, 3, 3.5, 24.9, 25)]
    )
    passage = Charts(history, oslo, "day", day).passage()
    assert passage["counts"] == {"upstream": [0, 0, 1, 2, 0, None, *[0] * 18, 1]}
    assert passage["taxa"] == {"eel": [4]}
    month = Charts(history, oslo, "month", day)
    assert month.lines()["values"]["activity"] == [*[None] * 28, -1, pytest.approx((300 - 5) / 24)]
    assert month.activity_by_hour()[-1]["values"][:6] == [0, 1, 2.5, 4, None, 6]


def test_a_departure_is_told_once_and_ends_after_a_restart(history):
    minutes = usual_minutes(START_S, START_S + 4.5 * DAY_S)
    history.add_minutes([*minutes[:-40], *(each._replace(height=0.9) for each in minutes[-40:])])
    now_s, events = minutes[-1].unix_s + 61, []
    for _ in range(2):
        monitor, own = monitored(history)
        monitor._frame = FRAME
        monitor.update(CameraStatus(unix_s=now_s, problem=None))
        events += own
    assert told(events) == [("crowding at the surface", "")]
    assert events[0].picture and events[0].clip and "can be a sign of low oxygen" in events[0].message
    monitor.update(CameraStatus(unix_s=now_s + 2 * 3600, problem=None))
    assert told(own) == [("crowding at the surface", "no longer followed")]
    assert not history.lasting_events()
    history.add_move(now_s)
    assert not history.recent_minutes(0)


def test_normal_and_unknown_are_no_events_and_unknown_is_no_all_clear(history):
    monitor, events = monitored(history)
    for second, state in enumerate(["Normal", "hungry", "unknown", "hungry", "Normal"]):
        monitor.add_event(Event(0, 1, state, 0.9), START_S + 10 * second)
    assert told(events) == [("hungry", ending) for ending in ("", "no longer followed", "", "all clear")]
    assert [(each.start_s, each.end_s) for each in history.events(0, np.inf)] == [
        (START_S + 30, START_S + 40),
        (START_S + 10, START_S + 20),
    ]


def test_a_brief_loss_and_a_usual_night_are_no_alert_but_lights_that_stay_off_are(history):
    monitor, events = monitored(history)

    def passes(problem, from_h, to_h):
        events.clear()
        for unix_s in np.linspace(START_S + from_h * 3600, START_S + to_h * 3600, 3).tolist():
            monitor.update(CameraStatus(unix_s=unix_s, problem=problem))
        return told(events)

    assert passes("it does not answer", 1, 1.003) + passes(None, 1.004, 19) == []
    assert passes(DARK, 20, 30) + passes(None, 30, 43) == [("no picture", ""), ("no picture", "all clear")]
    assert passes(DARK, 43.5, 54.5) + passes(None, 54.5, 67) == []
    assert passes(DARK, 68, 79) == []
    assert passes(DARK, 80, 81) == [("no picture", "")]


def test_live_passage_is_told_once_and_agrees_with_the_tables(finder, history):
    config = AnalysisConfig.parse(line="0.5,0,0.5,1", upstream="left", timezone="Asia/Kolkata")
    models, zone = load_models(config), ZoneInfo("Asia/Kolkata")
    settings, start_s = run_settings(config, models, live=True), time.monotonic()
    counter = PassageCounter(CountingLine(list(config.line), "left"), settings, history, zone)
    period, certain = Period("weir", "camera", models, start_s, zone), []
    for number in range(101):
        x, time_s = 250 - 10 * (number % 50), start_s + number / 5
        boxes = np.array([[x, 30, x + 40, 50]] * (x > 40), float).reshape(-1, 4)
        found = Detections(boxes, np.full(len(boxes), 0.9), np.zeros(len(boxes), int))
        period.process(SampledFrame(FRAME, part=0, time_s=time_s, continuous=number > 0), found)
        if number % 20 == 0:
            analysis = period.analysis(time_s, [])
            certain.append(counter.update(analysis, START_S, START_S + number / 5, final=number == 100))
    assert [len(each) for each in certain] == [0, 0, 0, 1, 0, 1]
    assert certain[3] == [(pytest.approx(START_S + 2.2), "upstream", "fish")]
    assert counter.today == {"upstream": {"fish": 2}, "downstream": {}}
    LiveStore(history.folder, settings, zone, Ear()).finish(analysis)
    rows = table(history.folder / "crossings.csv")
    assert [(row["direction"], row["date_time"][-6:]) for row in rows] == [("upstream", "+05:30")] * 2


def test_marks_become_a_table_of_the_footage_that_they_cover(history):
    record(history, (START_S, 45), (START_S + DAY_S, 10))
    files = recordings.recordings_within(history, 0, np.inf)
    assert [round(each.end_s - each.start_s) for each in files] == [30, 15, 10]
    with VideoReader(history.folder / "recordings" / files[0].file) as video:
        assert video.duration_s == pytest.approx(30, abs=0.3)
    teaching.add_mark(history, START_S + 40, START_S + 20, " =Feeding")
    with pytest.raises(UsageError, match="at least two states"):
        teaching.write_marks(history, UTC)
    teaching.add_mark(history, START_S + DAY_S - 60, START_S + DAY_S + 5, "Normal")
    for start_s, name, cause in (
        (35, "a", "already marked"),
        (100, "a", "Nothing is recorded"),
        (0, "Panic", "a meaning"),
    ):
        with pytest.raises(UsageError, match=cause):
            teaching.add_mark(history, START_S + start_s, START_S + start_s + 10, name)
    intervals, _ = read_intervals(teaching.write_marks(history, UTC))
    assert [(each.path.name, each.start_s, each.end_s, each.name, each.group) for each in intervals] == [
        (files[0].file, 20, 30, "=Feeding", "2025-05-01"),
        (files[1].file, 0, 10, "=Feeding", "2025-05-01"),
        (files[2].file, 0, 5, "normal", "2025-05-01"),
    ]


def test_thinning_keeps_the_newest_and_never_deletes_a_person_s_work(finder, card, history):
    folder, days = history.folder, [f"2025-05-0{day}" for day in range(1, 5)]
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), folder / days[0])
    for day in days[1:]:
        shutil.copytree(folder / days[0], folder / day)
    reject_first_track(folder / days[0], "a")
    record(history, *((START_S + 100 * number, 1) for number in range(8)))
    teaching.add_mark(history, START_S, START_S + 5, "feeding")
    (folder / "event-clips").mkdir()
    clips = [folder / "event-clips" / f"2025050{day}T000000Z-startle.mp4" for day in range(1, 9)]
    videos = sorted((folder / "recordings").iterdir())
    for path in (
        *videos,
        *clips,
        *(folder / day / "detections.csv" for day in days),
        folder / "recordings" / "mine.mp4",
    ):
        path.write_bytes(bytes(10**6))

    def size():
        return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())

    assert thin(history, 10**9).used == size() > 21 * 10**6
    assert thin(history, 10**7).used == size() <= 10**7
    assert [path.exists() for path in videos] == [True, *[False] * 4, *[True] * 3]
    assert [path.exists() for path in clips] == [*[False] * 7, True]
    assert [(folder / day / "shoalwatch.sqlite").exists() for day in days] == [True, False, False, True]
    assert thin(history, 1).kept == size()
    assert all(
        path.exists()
        for path in (videos[0], folder / "recordings" / "mine.mp4", folder / days[1] / "summary.csv")
    )
