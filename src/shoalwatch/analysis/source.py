"""Read a deployment's files on one clock, and keep account of the time that was and was not seen.

Footage is read in pieces, none of which leans on the frames of another. So a run can resume at any piece.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any

from shoalwatch.analysis.frames import ReadCursor, SampledFrame
from shoalwatch.core.analysis import Deployment, Part, Problem, Status
from shoalwatch.core.errors import InputError, ShoalwatchError
from shoalwatch.core.files import fingerprint
from shoalwatch.core.frame import Frame
from shoalwatch.formats.times import clock
from shoalwatch.models.detector import Detector
from shoalwatch.video.chapters import starts_late
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.stills import is_still, read_still, time_taken

PIECE_S, PIECE_FRAMES = 30.0, 24
"""The least of each in a piece. A file's last piece is not left under a third of that time."""
PIECE_STILLS = 100


def is_stills(deployment: Deployment) -> bool:
    return any(is_still(part.path) for part in deployment.parts if part.fingerprint)


class FileSource:
    """One pass over a deployment. Its account is whole once `shots` has run out."""

    def __init__(self, deployment: Deployment, rate: float | None, skim: bool = False) -> None:
        self.deployment, self.rate, self.place = deployment, rate, ReadCursor()
        self.start_s = deployment.start_s
        self.end_s = deployment.start_s + (deployment.duration_s or math.inf)
        self.stills = is_stills(deployment)
        self.skim = skim and not self.stills
        self._since = 0.0, 0
        """The time at which the piece began, and its number of frames."""

    @property
    def status(self) -> Status:
        return "unreadable" if not self.place.seen else "partial" if self.place.damaged else "complete"

    @cached_property
    def _lengths_s(self) -> list[float | None]:
        return [None if self.stills else _declared_length(part) for part in self.deployment.parts]

    @property
    def expected_frames(self) -> float:
        """Roughly how much work there is, for progress. Every frame of a video is taken as 30 a second."""
        if self.stills:
            return len(self.deployment.parts)
        return max(min(sum(filter(None, self._lengths_s)), self.end_s) - self.start_s, 0) * (self.rate or 30)

    def frames_done(self, shot: SampledFrame) -> float:
        done = shot.part + 1 if self.stills else (shot.time_s - self.start_s) * (self.rate or 30)
        return min(done, self.expected_frames)

    def shots(self, detector: Detector) -> Iterator[SampledFrame]:
        for shot in self._still_shots(detector) if self.stills else self._video_shots(detector):
            self.place.seen = True
            yield shot

    def _note(
        self, part: Part | None, cause: str, start_s: float | None = None, end_s: float | None = None
    ) -> None:
        self.place.problems.append(
            Problem(self.deployment.name, part.name if part else "", cause, start_s, end_s)
        )

    def _fail(self, part: Part, cause: str) -> None:
        check_unchanged(part)
        self.place.damaged = True
        self._note(part, cause)

    def _gap(self, part: Part, cause: str, start_s: float, end_s: float) -> float:
        """Note what lies inside the window of a span with no picture. Returns its length."""
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        if end_s > start_s:
            self._note(part, cause, round(start_s, 3), round(end_s, 3))
        return max(end_s - start_s, 0)

    def _still_shots(self, detector: Detector) -> Iterator[SampledFrame]:
        """Stills are timed by their EXIF data."""
        parts = self.deployment.parts
        taken = [time for part in parts if (time := time_taken(part.path))] if len(parts) > 1 else []
        times = [float(place) for place in range(len(parts))]
        if len(taken) == len(parts):
            earliest = min(taken)
            times = [(time - earliest).total_seconds() for time in taken]
        elif len(parts) > 1 and not self.place.seen:
            self._note(
                None, "not all its stills say when they were taken, so their times are only their order"
            )
        first, order = self.place.part, sorted(range(len(parts)), key=times.__getitem__)
        for number, row in enumerate(order[first:], first):
            opens = number > first and number % PIECE_STILLS == 0
            try:
                frame = read_still(_present(parts[row]).path, detector.still_input_size)
            except InputError as error:
                self._fail(parts[row], str(error))
            else:
                yield SampledFrame(
                    frame,
                    row,
                    times[row],
                    False,
                    self._bookmark(part=number) if opens else None,
                )

    def _bookmark(self, **changes: Any) -> ReadCursor:
        return replace(self.place, problems=list(self.place.problems), **changes)

    def _video_shots(self, detector: Detector) -> Iterator[SampledFrame]:
        parts, place = self.deployment.parts, self.place
        if starts_late(parts[0].path) and not place.seen:
            self._note(parts[0], "earlier chapters of this recording are missing, so the clock starts here")
        for number in range(place.part, len(parts)):
            part, length_s, place.part = parts[number], self._lengths_s[number], number
            if place.offset_s >= self.end_s:
                return
            if length_s and place.offset_s + length_s <= self.start_s:
                place.offset_s += length_s
                continue
            try:
                with VideoReader(_present(part).path, detector.network.on_gpu) as video:
                    yield from self._read(video, detector)
                place.offset_s += self._account(video, part)
            except InputError as error:
                place.unbroken = False
                place.offset_s += self._skip(str(error))
            place.frame = None
        if not place.seen and not place.damaged:
            self._note(
                None,
                f"no frame lies in its window, which starts at {clock(self.start_s)}; "
                f"the footage ends at {clock(place.offset_s)}",
            )
        elif place.seen and place.offset_s < self.end_s - 1 < math.inf:
            self._note(None, "the footage ends before the window does", round(place.offset_s, 3), self.end_s)

    def _read(self, video: VideoReader, detector: Detector) -> Iterator[SampledFrame]:
        place, offset_s, last_s = self.place, self.place.offset_s, math.inf

        def wanted(index: int, time_s: float) -> bool:
            return self._sampler(index, offset_s + time_s)

        def continuous(frame: Frame) -> bool:
            return place.unbroken and not any(last_s < gap.end_s <= frame.time_s for gap in video.gaps)

        if self.skim:
            video.skim()
        else:  # the packets are asked about before their frames are, and so need a sampler of their own
            ahead = FrameSampler(self.rate, self.start_s)
            video.spare(lambda index, time_s: ahead(index, offset_s + time_s))
        if place.frame:
            video.gaps, video.damage = place.gaps, place.damage
            frames = video.frames_from(*place.frame, detector.input_size, wanted, self.end_s - offset_s)
        else:
            frames = video.frames(detector.input_size, wanted, self.start_s - offset_s, self.end_s - offset_s)
        for opener, piece in self._pieces(frames, min(video.duration_s or math.inf, self.end_s - offset_s)):
            bookmark = None
            if opener:
                if video.damage:
                    check_unchanged(self.deployment.parts[place.part])
                bookmark = self._bookmark(
                    frame=(opener.index, opener.time_s),
                    gaps=list(video.gaps),
                    damage=video.damage,
                    unbroken=continuous(opener),
                )
            for frame in detector.prepare(piece):
                yield SampledFrame(frame, place.part, offset_s + frame.time_s, continuous(frame), bookmark)
                last_s, place.unbroken, bookmark = frame.time_s, True, None

    def _pieces(
        self, frames: Iterator[Frame], end_s: float
    ) -> Iterator[tuple[Frame | None, Iterator[Frame]]]:
        """One file's frames in runs, each with its first frame if that opens a piece."""
        opener, first = None, True

        def opened_by(frame: Frame) -> Frame | None:
            nonlocal opener, first
            (since_s, count), time_s = self._since, self.place.offset_s + frame.time_s
            due = count >= PIECE_FRAMES and time_s - since_s >= PIECE_S
            if due and (first or end_s - frame.time_s > PIECE_S / 3):
                opener, count = frame, 0
            self._since, first = (since_s if count else time_s, count + 1), False
            return opener

        return groupby(frames, opened_by)

    @cached_property
    def _sampler(self) -> FrameSampler:
        return FrameSampler(self.rate, self.start_s)

    def _account(self, video: VideoReader, part: Part) -> float:
        """Book a file that has been read. Returns its length."""
        offset_s = self.place.offset_s
        length_s = max(video.read_to_s, video.duration_s or 0) if video.damage else video.read_to_s
        if video.damage:
            self._fail(part, video.damage)
            self.place.unbroken = False
        lost_s = sum(
            self._gap(part, gap.cause, offset_s + gap.start_s, offset_s + gap.end_s) for gap in video.gaps
        )
        self.place.analysed_s += max(
            min(offset_s + length_s, self.end_s) - max(offset_s, self.start_s) - lost_s, 0
        )
        return length_s

    def _skip(self, cause: str) -> float:
        """Book a file that cannot be read. Returns the length that the clock allows for it."""
        number, offset_s = self.place.part, self.place.offset_s
        part, length_s = self.deployment.parts[number], self._lengths_s[number]
        if length_s is None and number + 1 < len(self.deployment.parts):
            length_s = max(filter(None, self._lengths_s), default=0.0)  # cameras cut chapters at one size
            cause += (
                f"; later times take it to be {clock(length_s)} long, like the longest of the other files"
            )
        self._fail(part, cause)
        self._gap(part, "unreadable file", offset_s, offset_s + (length_s or 0))
        return length_s or 0.0


def check_unchanged(part: Part) -> None:
    """A drive that goes away must not be taken for damaged footage."""
    if part.fingerprint and fingerprint(part.path) != part.fingerprint:
        raise ShoalwatchError(
            f"{part.path} has gone or changed since the run began, or a worker cannot see it. If its drive "
            "was unplugged, connect it and run the same command again: the work so far is kept."
        )


def _present(part: Part) -> Part:
    if not part.fingerprint and not (part.path.is_absolute() and part.path.exists()):
        raise InputError("it is not among the input files")
    return part


def _declared_length(part: Part) -> float | None:
    try:
        with VideoReader(_present(part).path) as video:
            return video.duration_s
    except InputError:
        return None
