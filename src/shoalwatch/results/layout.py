"""The names of the files in a results folder."""

import hashlib
import os
import re
from pathlib import Path

RECORD = "shoalwatch.sqlite"
SUMMARY, DETECTIONS, PROBLEMS, REPORT = "summary.csv", "detections.csv", "problems.csv", "report.html"
MATRIX, NAMES, ACTIVITY, EVENTS = "matrix.csv", "names.csv", "activity.csv", "events.csv"
PASSAGE, LENGTHS, BIOMASS = "passage.csv", "lengths.csv", "biomass.csv"
CROSSINGS, PASSAGE_HOURLY, PASSAGE_DAILY = "crossings.csv", "passage_hourly.csv", "passage_daily.csv"
CLIPS, FEED_LOG, WATCH_LOCK, BACKLOG = "event-clips", "feeder.json", ".watching", "backlog"
EXPORT_MARKER = ".shoalwatch-export"
MAXN_FRAMES, ANNOTATED = "maxn", "annotated"
SCORES, EVALUATION = "scores.json", "evaluation.html"
DERIVED = (
    SUMMARY,
    MATRIX,
    DETECTIONS,
    PROBLEMS,
    NAMES,
    ACTIVITY,
    EVENTS,
    PASSAGE,
    CROSSINGS,
    PASSAGE_HOURLY,
    PASSAGE_DAILY,
    LENGTHS,
    BIOMASS,
    REPORT,
    MAXN_FRAMES,
    ANNOTATED,
)


def is_generated(folder: Path) -> bool:
    """Whether a folder holds our own pictures, which must never be taken for footage."""
    in_results = folder.name in (MAXN_FRAMES, ANNOTATED, CLIPS) and os.path.lexists(folder.parent / RECORD)
    return in_results or os.path.lexists(folder / EXPORT_MARKER)


def file_stem(name: str) -> str:
    """A name that is safe on every file system. One that had to change gets a tag, to stay distinct."""
    safe = re.sub(r"[^\w.-]+", "_", name).strip(".")[-60:]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"
