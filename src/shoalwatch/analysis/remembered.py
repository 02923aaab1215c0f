"""What a folder was told in an earlier run holds until a later one says otherwise."""

from dataclasses import replace

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.analysis.identity import content_of, content_of_all, fuller_copies
from shoalwatch.core.analysis import Deployment, Part, RunSettings


def with_remembered_settings(new: RunSettings, old: RunSettings) -> RunSettings:
    """A line, its upstream side, a time zone, a scale and weights."""
    return replace(
        new,
        line=new.line or old.line,
        upstream=new.upstream or old.upstream,
        timezone=new.timezone or old.timezone,
        pixels_per_cm=new.pixels_per_cm or old.pixels_per_cm,
        relations=new.relations or old.relations,
    )


def with_remembered(
    given: list[Deployment], recorded: list[Deployment], config: AnalysisConfig
) -> list[Deployment]:
    """The whole copy of a cut file, a time-lapse's interval, clock times, the right camera and its rig."""
    known = {part.fingerprint: part for old in recorded for part in old.parts if part.fingerprint}
    whole = fuller_copies((part for new in given for part in new.parts), known.values())
    pairs = {content: old for old in recorded if old.right_parts for content in content_of(old)}
    listed = content_of_all(new for new in given if new.from_sheet)
    rereads_times = bool(config.date_order or config.camera_clock)

    def with_time(part: Part) -> Part:
        old = known.get(part.fingerprint)
        if not old or not old.start_time or (part.start_time and (rereads_times or part.name != old.name)):
            return part
        return replace(part, start_time=old.start_time, time_source=old.time_source)

    def with_files(new: Deployment) -> Deployment:
        parts = [whole.get(part.fingerprint, part) for part in new.parts]
        olds = [known[part.fingerprint] for part in parts if part.fingerprint in known]
        earlier = (old.frame_interval_s for old in olds if not config.overwrite)
        interval_s = new.parts[0].frame_interval_s or next(filter(None, earlier), None)
        return replace(new, parts=[replace(with_time(part), frame_interval_s=interval_s) for part in parts])

    def with_pair(new: Deployment) -> Deployment:
        old = next(filter(None, map(pairs.get, content_of(new))), None)
        if not old or any(part.fingerprint in listed for part in old.right_parts):
            return new
        is_found = any(part.fingerprint for part in new.right_parts)
        return replace(
            new, right_parts=new.right_parts if is_found else old.right_parts, rig=new.rig or old.rig
        )

    return [with_pair(with_files(new)) for new in given]
