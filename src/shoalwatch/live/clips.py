"""A short clip around each event, within a quota of disk."""

import re
from collections import deque
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from shoalwatch.results.layout import CLIPS, file_stem
from shoalwatch.video.writer import write_video

BEFORE_S, AFTER_S = 5.0, 5.0
MAX_FRAMES = 150
CLIP_NAME = re.compile(r"\d{8}T\d{6}Z-.+\.mp4")

Frames = list[tuple[float, np.ndarray]]


class ClipRecorder:
    def __init__(self, folder: Path, quota_bytes: float) -> None:
        self.folder, self._quota = folder / CLIPS, quota_bytes
        self._recent: deque[tuple[float, np.ndarray]] = deque(maxlen=MAX_FRAMES)
        self._waiting: dict[Path, tuple[float, Frames]] = {}

    def begin(self, behaviour: str, unix_s: float, now_s: float) -> str | None:
        """The clip's name. It is written a few seconds later."""
        if not self._quota:
            return None
        when = datetime.fromtimestamp(unix_s, UTC)
        path = self.folder / f"{when:%Y%m%dT%H%M%SZ}-{file_stem(behaviour.replace(' ', '-'))}.mp4"
        self._waiting[path] = now_s + AFTER_S, list(self._recent)
        return f"{CLIPS}/{path.name}"

    def add(self, time_s: float, image: np.ndarray) -> None:
        if self._recent and time_s - self._recent[-1][0] < 0.09:
            return
        self._recent.append((time_s, image))
        while time_s - self._recent[0][0] > BEFORE_S:
            self._recent.popleft()
        for _, frames in self._waiting.values():
            frames.append((time_s, image))

    def ready(self, now_s: float) -> list[tuple[Path, Frames]]:
        return [
            (path, self._waiting.pop(path)[1])
            for path, (due_s, _) in list(self._waiting.items())
            if now_s >= due_s
        ]

    def write(self, path: Path, frames: Frames) -> None:
        """Then the oldest of our clips go, until the rest fit."""
        write_video(path, frames, 5)
        total = 0
        for clip in sorted(
            (each for each in self.folder.glob("*.mp4") if CLIP_NAME.fullmatch(each.name)), reverse=True
        ):
            total += clip.stat().st_size
            if total > self._quota:
                clip.unlink()
