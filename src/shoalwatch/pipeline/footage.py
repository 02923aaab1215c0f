"""Read a deployment's files on one clock, and keep account of the time that was and was not seen."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from shoalwatch.core.analysis import Deployment, Part, Problem, Status
from shoalwatch.core.errors import InputError
from shoalwatch.core.frame import Frame
from shoalwatch.formats.times import clock
from shoalwatch.imaging.motion import Scene, Views
from shoalwatch.models.detector import Detector
from shoalwatch.video.chapters import starts_late
from shoalwatch.video.reader import Sampler, Video
from shoalwatch.video.stills import is_still, read_still, time_taken


@dataclass(frozen=True, eq=False)
class Shot:
    """A sampled frame, placed in its deployment."""

    scene: Scene
    part: int
    time_s: float
    follows_on: bool
    """False for a still, and for the first frame after a gap."""


def of_stills(deployment: Deployment) -> bool:
    return any(is_still(part.path) for part in deployment.parts if part.fingerprint)


class Footage:
    """One pass over a deployment. Its account is whole once `shots` has run out."""

    def __init__(self, deployment: Deployment, rate: float | None) -> None:
        self.deployment, self.rate = deployment, rate
        self.start_s = deployment.start_s
        self.end_s = deployment.start_s + (deployment.duration_s or math.inf)
        self.stills = of_stills(deployment)
        self.problems: list[Problem] = []
        self.analysed_s = 0.0
        self._frames, self._damaged, self._unbroken = 0, False, False

    @property
    def status(self) -> Status:
        return "unreadable" if not self._frames else "partial" if self._damaged else "complete"

    @cached_property
    def _lengths_s(self) -> list[float | None]:
        return [None if self.stills else _declared_length(part) for part in self.deployment.parts]

    @property
    def expected_frames(self) -> float:
        """Roughly how much work there is, for progress. Every frame of a video is taken as 30 a second."""
        if self.stills:
            return len(self.deployment.parts)
        return max(min(sum(filter(None, self._lengths_s)), self.end_s) - self.start_s, 0) * (self.rate or 30)

    def frames_done(self, shot: Shot) -> float:
        done = shot.part + 1 if self.stills else (shot.time_s - self.start_s) * (self.rate or 30)
        return min(done, self.expected_frames)

    def shots(self, detector: Detector) -> Iterator[Shot]:
        for shot in self._still_shots(detector) if self.stills else self._video_shots(detector):
            self._frames += 1
            yield shot

    def _note(
        self, part: Part | None, cause: str, start_s: float | None = None, end_s: float | None = None
    ) -> None:
        self.problems.append(Problem(self.deployment.name, part.name if part else "", cause, start_s, end_s))

    def _fail(self, part: Part, cause: str) -> None:
        self._damaged = True
        self._note(part, cause)

    def _gap(self, part: Part, cause: str, start_s: float, end_s: float) -> float:
        """Note what lies inside the window of a span with no picture. Returns its length."""
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        if end_s > start_s:
            self._note(part, cause, round(start_s, 3), round(end_s, 3))
        return max(end_s - start_s, 0)

    def _still_shots(self, detector: Detector) -> Iterator[Shot]:
        """Stills are timed by their EXIF data."""
        parts = self.deployment.parts
        taken = [time for part in parts if (time := time_taken(part.path))] if len(parts) > 1 else []
        times = [float(place) for place in range(len(parts))]
        if len(taken) == len(parts):
            times = [(time - min(taken)).total_seconds() for time in taken]
        elif len(parts) > 1:
            self._note(
                None, "not all its stills say when they were taken, so their times are only their order"
            )
        for place in sorted(range(len(parts)), key=times.__getitem__):
            try:
                frame = read_still(_present(parts[place]).path, detector.fit_still)
            except InputError as error:
                self._fail(parts[place], str(error))
            else:
                yield Shot(Scene(frame, Views.still(frame.image)), place, times[place], False)

    def _video_shots(self, detector: Detector) -> Iterator[Shot]:
        parts, offset_s = self.deployment.parts, 0.0
        if starts_late(parts[0].path):
            self._note(parts[0], "earlier chapters of this recording are missing, so the clock starts here")
        for place, (part, length_s) in enumerate(zip(parts, self._lengths_s, strict=True)):
            if offset_s >= self.end_s:
                return
            if length_s and offset_s + length_s <= self.start_s:
                offset_s += length_s
                continue
            try:
                with Video(_present(part).path) as video:
                    yield from self._read(video, place, offset_s, detector)
                offset_s += self._account(video, part, offset_s)
            except InputError as error:
                self._unbroken = False
                offset_s += self._skip(place, str(error), offset_s)
        if not self._frames and not self._damaged:
            self._note(
                None,
                f"no frame lies in its window, which starts at {clock(self.start_s)}; "
                f"the footage ends at {clock(offset_s)}",
            )
        elif self._frames and offset_s < self.end_s - 1 < math.inf:
            self._note(None, "the footage ends before the window does", round(offset_s, 3), self.end_s)

    def _read(self, video: Video, place: int, offset_s: float, detector: Detector) -> Iterator[Shot]:
        sampler = self._sampler
        frames = video.frames(
            detector.fit,
            lambda index, time_s: sampler(index, offset_s + time_s),
            self.start_s - offset_s,
            self.end_s - offset_s,
        )
        last: Frame | None = None
        for scene in detector.scenes(frames):
            frame = scene.frame
            lost = last and any(last.time_s < gap.end_s <= frame.time_s for gap in video.gaps)
            yield Shot(scene, place, offset_s + frame.time_s, self._unbroken and not lost)
            last, self._unbroken = frame, True

    @cached_property
    def _sampler(self) -> Sampler:
        return Sampler(self.rate, self.start_s)

    def _account(self, video: Video, part: Part, offset_s: float) -> float:
        """Book a file that has been read. Returns its length."""
        length_s = max(video.read_to_s, video.duration_s or 0) if video.damage else video.read_to_s
        if video.damage:
            self._fail(part, video.damage)
            self._unbroken = False
        lost_s = sum(
            self._gap(part, gap.cause, offset_s + gap.start_s, offset_s + gap.end_s) for gap in video.gaps
        )
        self.analysed_s += max(min(offset_s + length_s, self.end_s) - max(offset_s, self.start_s) - lost_s, 0)
        return length_s

    def _skip(self, place: int, cause: str, offset_s: float) -> float:
        """Book a file that cannot be read. Returns the length that the clock allows for it."""
        part, length_s = self.deployment.parts[place], self._lengths_s[place]
        if length_s is None and place + 1 < len(self.deployment.parts):
            length_s = max(filter(None, self._lengths_s), default=0.0)  # cameras cut chapters at one size
            cause += (
                f"; later times take it to be {clock(length_s)} long, like the longest of the other files"
            )
        self._fail(part, cause)
        self._gap(part, "unreadable file", offset_s, offset_s + (length_s or 0))
        return length_s or 0.0


def _present(part: Part) -> Part:
    if not part.fingerprint and not (part.path.is_absolute() and part.path.exists()):
        raise InputError("it is not among the input files")
    return part


def _declared_length(part: Part) -> float | None:
    try:
        with Video(_present(part).path) as video:
            return video.duration_s
    except InputError:
        return None
