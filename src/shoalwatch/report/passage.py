"""What the report says of one camera's run."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from shoalwatch.measures.passage_totals import Break, CameraPassage, Period
from shoalwatch.report import passage_charts as charts

MAX_HOURS_AS_BARS, MAX_HOURS_LISTED = 96, 48
MAX_BREAKS_LISTED = 5


class Chart(NamedTuple):
    title: str
    picture: str
    caption: str = ""


@dataclass(frozen=True)
class RunView:
    camera: CameraPassage

    @property
    def total(self) -> Period:
        """All the crossings, those with no clock time too."""
        counts = Counter((each.crossing.taxon, each.crossing.direction) for each in self.camera.crossings)
        return Period(datetime.min, observed_s=self.camera.observed_s, counts=counts)

    @property
    def confirmed(self) -> int:
        return sum(bool(each.crossing.verdict) for each in self.camera.crossings)

    @property
    def untimed(self) -> int:
        return sum(not each.date_time for each in self.camera.crossings)

    @property
    def peak_day(self) -> Period | None:
        along = self.camera.directions[1]
        days = [day for day in self.camera.days if day.count(along)]
        return max(days, key=lambda day: day.count(along) or 0) if days and self.camera.days[1:] else None

    @property
    def hours_listed(self) -> list[Period]:
        return self.camera.hours if len(self.camera.hours) <= MAX_HOURS_LISTED else []

    @property
    def longest_breaks(self) -> list[Break]:
        return sorted(self.camera.breaks, key=lambda each: -each.length_s)[:MAX_BREAKS_LISTED]

    @property
    def missed_s(self) -> float:
        return sum(each.length_s for each in self.camera.breaks)

    @property
    def missed_share(self) -> float:
        """Of the time from the first footage to the last."""
        return self.missed_s / (self.missed_s + sum(day.observed_s for day in self.camera.days))

    def charts(self) -> list[Chart]:
        camera, along = self.camera, self.camera.directions[1]
        found = [Chart("By day", charts.daily_chart(camera))] if camera.days[1:] else []
        if len(camera.hours) > MAX_HOURS_AS_BARS:
            found += [
                Chart(
                    f"Going {along}, by day and hour", charts.calendar_chart(camera), "Darker is more fish."
                ),
                Chart(f"Net {along}, added up", charts.cumulative_chart(camera)),
                Chart("By time of day", charts.time_of_day_chart(camera), "All the days together."),
            ]
        elif camera.hours:
            found.append(Chart("By hour", charts.hourly_chart(camera)))
        return found
