"""Routes for counting lines and the fish that cross them."""

from collections import Counter, defaultdict

from fastapi import APIRouter

from shoalwatch.app.crossings import crossing_detail, crossing_view
from shoalwatch.app.fields import Whole
from shoalwatch.app.views import Json
from shoalwatch.app.workspace import Workspace
from shoalwatch.measures.passage_totals import CameraPassage, Period

CROSSINGS_LISTED = 50


def passage_router(workspace: Workspace) -> APIRouter:
    router, session = APIRouter(), workspace.session

    @router.get("/cameras")
    def cameras() -> list[Json]:
        lines, counts = session.lines(), workspace.counts.by_deployment()

        def busyness(name: str) -> tuple[bool, int]:
            own = counts.get(name)
            return (own.readable, sum(each.count for each in own.max_ns)) if own else (False, 0)

        return [
            {
                "name": camera,
                "clips": len(names),
                "has_line": lines.of(names[0]) is not None,
                "busiest": max(names, key=busyness),
            }
            for camera, names in workspace.crossings.cameras().items()
        ]

    @router.get("/crossings")
    def crossings(judged: bool = False) -> list[Json]:
        """The most doubtful of those that wait; or all that are judged, in order of time."""
        workspace.publisher.hurry()
        wanted = [each for each in workspace.crossings.ordered() if bool(each.crossing.verdict) == judged]
        shown = wanted if judged else wanted[:CROSSINGS_LISTED]
        rows = [crossing_view(each.deployment, each.crossing, each.date_time) for each in shown]
        return sorted(rows, key=lambda row: row["when"]) if judged else rows

    @router.get("/crossing")
    def crossing(name: str, track: Whole) -> Json:
        with session.lock:
            return crossing_detail(session.deployment(name), track)

    return router


def run_view(run: CameraPassage) -> Json:
    """One camera's totals, for the results."""

    def counts(period: Period) -> Json:
        return {"observed_s": period.observed_s, "counts": [*map(period.count, run.directions)]}

    hours = defaultdict[str, list[Json]](list)
    for hour in run.hours:
        hours[f"{hour.start:%Y-%m-%d}"].append({"hour": hour.start.timetuple().tm_hour} | counts(hour))
    totals = Counter((each.crossing.taxon, each.crossing.direction) for each in run.crossings)
    return {
        "camera": run.camera,
        "directions": run.directions,
        "taxa": [(taxon, [totals[taxon, direction] for direction in run.directions]) for taxon in run.taxa],
        "untimed": sum(not each.date_time for each in run.crossings),
        "days": [{"date": str(day.start), "hours": hours[str(day.start)]} | counts(day) for day in run.days],
    }
