"""The tables of a campaign's crossings, and of their totals by hour and by day."""

from collections.abc import Iterator

from shoalwatch.measures.passage_totals import CameraPassage, PassageTotals, Period
from shoalwatch.results.layout import CROSSINGS, PASSAGE_DAILY, PASSAGE_HOURLY
from shoalwatch.results.tables import WORDS, Table

CROSSING_COLUMNS = "deployment", "track", "time_s", "date_time", "direction", "taxon"
TOTAL_COLUMNS = "taxon", "direction", "count", "observed_s", "net"


def passage_tables(totals: PassageTotals, reviewed: bool) -> dict[str, Table]:
    """A column `camera` is there only if there are several."""
    several = any(each.camera for each in totals.cameras)
    crossings = (
        [
            timed.deployment,
            crossing.track,
            crossing.time_s,
            timed.date_time and timed.date_time.isoformat(timespec="milliseconds"),
            crossing.direction,
            crossing.taxon,
            *[timed.camera] * several,
            *[WORDS[bool(crossing.verdict)]] * reviewed,
        ]
        for timed in totals.crossings
        if (crossing := timed.crossing).counted
    )
    hours = (row for each in totals.cameras for row in _total_rows(each, each.hours, several))
    days = (row for each in totals.cameras for row in _total_rows(each, each.days, several))
    return {
        CROSSINGS: ([*CROSSING_COLUMNS, *["camera"] * several, *["confirmed"] * reviewed], crossings),
        PASSAGE_HOURLY: (["date_time", *TOTAL_COLUMNS, *["camera"] * several], hours),
        PASSAGE_DAILY: (["date", *TOTAL_COLUMNS, *["camera"] * several], days),
    }


def _total_rows(camera: CameraPassage, periods: list[Period], several: bool) -> Iterator[list[object]]:
    """The net count is in one of a taxon's two rows, so that its column can be added up."""
    against, along = camera.directions
    for period in periods:
        start, observed_s = period.start.isoformat(), round(period.observed_s, 3)
        for taxon in camera.taxa:
            for direction, net in (along, camera.net(period, taxon)), (against, None):
                count = period.count(direction, taxon)
                yield [start, taxon, direction, count, observed_s, net, *[camera.camera] * several]
