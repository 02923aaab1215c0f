"""What the dashboard's page is sent. Times are worded here, by the farm's clock and not by the phone's."""

import math
import time
from dataclasses import asdict
from datetime import date, timedelta, tzinfo
from typing import Any

from shoalwatch.core.taxa import UNKNOWN, name_key
from shoalwatch.dashboard.camera_process import CameraProcess
from shoalwatch.dashboard.charts import DAYS, Charts, Span, day_words
from shoalwatch.dashboard.farm import Farm, FarmCamera
from shoalwatch.dashboard.teaching import IN_USE, TAUGHT, is_model, marks_of
from shoalwatch.imaging.visibility import DARK
from shoalwatch.live.local_time import local
from shoalwatch.live.monitor import BRIEF_EVENTS
from shoalwatch.live.observer import NO_PICTURE, NORMAL, LiveEvent
from shoalwatch.live.outage import DARKNESS
from shoalwatch.measures.departure_kinds import KINDS
from shoalwatch.models.card import read_card

Json = dict[str, Any]
MAX_EVENTS, LATEST_EVENTS = 200, 10
MINOR = *BRIEF_EVENTS, DARKNESS
STALE_S = 15
"""A status that is older is no longer shown as the present."""


def now_view(farm: Farm) -> Json:
    now_s, destinations = time.time(), farm.alerter.destinations
    problems = [f"{each.name} is not taking alerts." for each in destinations if each.failing]
    return {
        "unix_s": now_s,
        "offset_s": offset_s(now_s, farm.zone),
        "cameras": [{"name": name} | _camera_now(process, now_s) for name, process in farm.processes.items()],
        "problems": [*problems, *filter(None, list(farm.disk_problems.values()))],
    }


def settings_view(farm: Farm, phone_address: str | None) -> Json:
    alerts = farm.settings.alerts
    return {
        "destinations": [each.name for each in farm.alerter.destinations],
        "kinds": alerts.kinds,
        "quiet_period": alerts.quiet_period,
        "used_bytes": sum(use.used for use in list(farm.disk_use.values())),
        "quota_bytes": int(farm.settings.quota),
        "for_phones": bool(phone_address),
    }


def history_view(farm: Farm, camera: FarmCamera, span: Span, last_day: date | None, brief: bool) -> Json:
    today = local(time.time(), farm.zone).date()
    last_day = min(last_day or today, today)
    charts = Charts(camera.history, farm.zone, span, last_day)
    lasting = camera.history.events(charts.start_s, charts.end_s, without=MINOR)
    events = camera.history.events(charts.start_s, charts.end_s, limit=MAX_EVENTS + 1) if brief else lasting
    first = f"{day_words(charts.days[0])}{f' {charts.days[0].year}' * (span == 'year')} to " * (span != "day")
    return {
        "title": f"{first}{day_words(last_day)} {last_day.year}",
        "earlier": (last_day - timedelta(DAYS[span])).isoformat(),
        "later": min(last_day + timedelta(DAYS[span]), today).isoformat() if last_day < today else None,
        "ticks": charts.ticks(),
        "lines": charts.lines(),
        "usual": farm.processes[camera.name].bands if span == "day" and last_day == today else {},
        "by_hour": charts.activity_by_hour() if span in ("week", "month") else [],
        "passage": charts.passage() if camera.settings.line else None,
        "alerts": [[each.start_s, each.end_s or time.time()] for each in lasting if each.kind in KINDS],
        "events": [_event(each, camera, farm.zone) for each in events[:MAX_EVENTS]],
        "more_events": len(events) > MAX_EVENTS,
    }


def latest_alerts_view(farm: Farm) -> list[Json]:
    """Of all cameras. Brief events are among them only if alerts are sent for those."""
    without = [kind for kind in MINOR if kind not in (farm.alerter.kinds or ())]
    events = [
        _event(event, camera, farm.zone)
        for camera in farm.cameras.values()
        for event in camera.history.events(0, math.inf, without, LATEST_EVENTS)
    ]
    return sorted(events, key=lambda event: -event["start_s"])[:LATEST_EVENTS]


def teaching_view(farm: Farm, camera: FarmCamera) -> Json:
    marks, folder = marks_of(camera.history), camera.folder
    training = farm.training.running and farm.training_for == camera.name
    card = read_card(folder / TAUGHT, "behaviour") if is_model(folder / TAUGHT) and not training else None
    in_use = read_card(folder / IN_USE, "behaviour") if is_model(folder / IN_USE) else None
    return {
        "records": camera.settings.record,
        "marks": [
            {
                "id": mark.id,
                "behaviour": mark.behaviour,
                "start_s": mark.start_s,
                "seconds": mark.end_s - mark.start_s,
                "day": local(mark.start_s, farm.zone).date().isoformat(),
                "when": _when(mark.start_s, farm.zone),
            }
            for mark in marks
        ],
        "job": asdict(farm.training.status) if farm.training_for == camera.name else None,
        "model": card and {"labels": card.labels, "scores": card.scores, "limits": card.limits},
        "in_use": None if not in_use else "newest" if in_use == card else "earlier",
    }


def offset_s(unix_s: float, zone: tzinfo | None) -> float:
    return (local(unix_s, zone).utcoffset() or timedelta()).total_seconds()


def _camera_now(process: CameraProcess, now_s: float) -> Json:
    status = process.status if process.status and now_s - process.status.unix_s < STALE_S else None
    if process.failure:
        tone, headline, detail = "bad", "Not watched", process.failure
    elif not status:
        tone, headline, detail = ("bad", "Not answering", "") if process.status else ("plain", "Starting", "")
    elif status.problem:
        tone = "plain" if status.problem == DARK else "bad"
        headline, detail = NO_PICTURE.capitalize(), f"{status.problem.capitalize()}."
    elif status.departures:
        tone, headline = "warn", ", ".join(status.departures).capitalize()
        detail = " ".join(KINDS[kind].sign_of for kind in status.departures)
    elif status.state and name_key(status.state) not in (NORMAL, UNKNOWN):
        tone, headline, detail = "warn", status.state, "This is the state that your model sees."
    elif days := status.days_to_learn:
        tone, headline = "plain", "Learning"
        detail = f"It needs about {days} more {'day' if days == 1 else 'days'} to learn the usual day."
    elif status.usual_activity is None:
        tone, headline, detail = "plain", "Learning", "It has not yet seen enough of this time of day."
    else:
        tone, headline, detail = "good", "No alert", ""
    return {
        "tone": tone,
        "headline": headline,
        "detail": detail,
        "has_picture": process.picture is not None,
        "status": asdict(status) if status else None,
    }


def _event(event: LiveEvent, camera: FarmCamera, zone: tzinfo | None) -> Json:
    return {
        "camera": camera.name,
        "kind": event.kind,
        "start_s": event.start_s,
        "when": _when(event.start_s, zone),
        "seconds": None if event.end_s is None else event.end_s - event.start_s,
        "message": event.message,
        "clip": event.clip.split("/")[-1] if event.clip and (camera.folder / event.clip).exists() else None,
    }


def _when(unix_s: float, zone: tzinfo | None) -> str:
    moment = local(unix_s, zone)
    return f"{day_words(moment.date())}, {moment:%H:%M:%S}"
