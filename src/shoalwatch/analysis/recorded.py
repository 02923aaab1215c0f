"""The deployments that a folder already holds, as a new run sees them."""

from dataclasses import dataclass, field, replace

from shoalwatch.analysis.identity import content_of
from shoalwatch.core.analysis import Deployment, FileSpan, Part
from shoalwatch.results.record import Record


@dataclass(frozen=True, eq=False, kw_only=True)
class Recorded:
    deployment: Deployment
    """With the window that was requested."""
    excluded: bool
    trimmed: bool = False
    """Footage before a touchdown or after a haul was left out."""
    finished: bool = True
    counted: frozenset[str] = frozenset()
    """The fingerprints of the files from which any frame was analysed."""
    file_spans: list[FileSpan] = field(default_factory=list)
    damaged: bool = False
    stale: bool = False
    """Its results were made with other settings, or from other files than it should now have."""

    @property
    def name(self) -> str:
        return self.deployment.name

    @property
    def needs_analysis(self) -> bool:
        """If its footage is given."""
        return self.stale or not self.finished or (self.damaged and not self.excluded)


def read_recorded(record: Record) -> list[Recorded]:
    damaged, excluded, recorded = record.damaged(), set(record.excluded()), []
    for deployment in map(record.deployment, (*record.statuses(), *record.excluded())):
        name = deployment.name
        recorded.append(
            Recorded(
                deployment=deployment.as_requested(),
                trimmed=any(deployment.soak),
                excluded=name in excluded,
                counted=frozenset(deployment.parts[row].fingerprint for row in record.sampled_parts(name)),
                file_spans=record.file_spans(name),
                damaged=name in damaged,
            )
        )
    return recorded + [
        Recorded(deployment=each.deployment, excluded=each.excluded, finished=False)
        for each in record.checkpoints.unfinished()
    ]


def with_fuller_copies(old: Recorded, fuller: dict[str, Part]) -> Recorded:
    """A file that was cut short is known from now on by its fuller copy."""
    parts = [
        replace(fuller.get(part.fingerprint, part), frame_interval_s=part.frame_interval_s)
        for part in old.deployment.parts
    ]
    if parts == old.deployment.parts:
        return old
    counted = frozenset(fuller[each].fingerprint if each in fuller else each for each in old.counted)
    return replace(old, deployment=replace(old.deployment, parts=parts), counted=counted, stale=True)


def without_second_camera(old: Recorded, second_camera: set[str]) -> Recorded:
    """For a deployment in which two cameras were joined end to end."""
    own = set(content_of(old.deployment))
    if own.isdisjoint(second_camera) or own <= second_camera:
        return old
    parts = [part for part in old.deployment.parts if part.fingerprint not in second_camera]
    deployment = replace(old.deployment, parts=parts)
    return replace(old, deployment=deployment, counted=old.counted - second_camera, file_spans=[], stale=True)
