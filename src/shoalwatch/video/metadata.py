"""What a video file says of itself, apart from its frames."""

from datetime import UTC, datetime
from pathlib import Path

from shoalwatch.core.errors import InputError
from shoalwatch.video.stream import open_container

TIME_TAGS = "com.apple.quicktime.creationdate", "creation_time"
"""Apple's comes first, because it survives the export that renews the other."""
UNSET_UNTIL_YEAR = 1980
"""Files with no time give the zero of their format's calendar, in 1904 or 1970."""


def recorded_at(path: Path) -> datetime | None:
    """The container's creation time, if it has one.

    It is always zone-aware, but many cameras label their local time as UTC. Rely only on the differences
    between the files of one camera.
    """
    try:
        with open_container(path) as container:
            tags = {key.lower(): text for key, text in container.metadata.items()}
    except InputError:
        return None
    for tag in TIME_TAGS:
        try:
            time = datetime.fromisoformat(tags.get(tag, ""))
        except ValueError:
            continue
        if time.year > UNSET_UNTIL_YEAR:
            return time if time.tzinfo else time.replace(tzinfo=UTC)
    return None
