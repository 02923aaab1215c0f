"""Unix times by the farm's clock. A zone of None is the computer's."""

from datetime import UTC, date, datetime, time, tzinfo


def local(unix_s: float, zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(unix_s, UTC).astimezone(zone)


def midnight_s(day: date, zone: tzinfo | None) -> float:
    """When this day begins."""
    return datetime.combine(day, time(), zone).timestamp()
