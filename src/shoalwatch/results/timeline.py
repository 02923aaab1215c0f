"""The record's deployments in the calendar."""

from shoalwatch.measures.timeline import Timeline
from shoalwatch.results.record import Record


def load_timeline(record: Record) -> Timeline:
    """Deployments that are left out are in it too, so that leaving one out moves no other."""
    with record.transaction():
        names = [*record.statuses(), *record.excluded()]
        footage = [(record.deployment(name), record.file_spans(name)) for name in names]
        return Timeline(footage, record.settings.timezone)
