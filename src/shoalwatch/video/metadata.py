"""When a video file says that it was recorded."""

import re
from datetime import UTC, datetime
from pathlib import Path

from shoalwatch.video.header import Header, read_header

TIME_TAGS = "com.apple.quicktime.creationdate", "creation_time", "date"
"""Apple's comes first, because it survives the export that renews the others."""
UNSET_UNTIL_YEAR = 1980
"""Files with no time give the zero of their format's calendar, in 1904 or 1970."""
LOCAL_TIME_MAKERS = re.compile("gopro|ambarella|novatek|icatch|nikon|olympus|om digital", re.IGNORECASE)
"""Their cameras, and action and trail cameras with their chips, write local time as if it were UTC."""
MAX_TIMECODE_ERROR_S = 600
DAY_S = 86_400


def stated_time(path: Path) -> datetime | None:
    """The container's creation time. It has no zone if it gives none, or a UTC that is known to be false."""
    if not (header := read_header(path)):
        return None
    for text in (header.tags.get(tag, "") for tag in TIME_TAGS):
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            continue
        if time.year > UNSET_UNTIL_YEAR and ":" in text:
            return time.replace(tzinfo=None) if not time.utcoffset() and _is_local(time, header) else time
    return None


def recorded_at(path: Path) -> datetime | None:
    """The stated time, with UTC for a zone that is not known, to compare the files of one camera."""
    time = stated_time(path)
    return time and time.replace(tzinfo=time.tzinfo or UTC)


def _is_local(time: datetime, header: Header) -> bool:
    """A GoPro's timecode is its local time of day. Newer ones know their zone, and then the two differ."""
    makers = (header.tags.get(tag, "") for tag in ("handler_name", "encoder", "make", "comment"))
    if not any(map(LOCAL_TIME_MAKERS.search, makers)):
        return False
    if not (timecode := re.match(r"(\d\d):(\d\d):(\d\d)", header.tags.get("timecode", ""))):
        return True
    hours, minutes, seconds = map(int, timecode.groups())
    apart_s = (3600 * (hours - time.hour) + 60 * (minutes - time.minute) + seconds - time.second) % DAY_S
    return min(apart_s, DAY_S - apart_s) <= MAX_TIMECODE_ERROR_S
