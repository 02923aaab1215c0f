"""A live camera, read in a thread that keeps only the newest frame and reconnects by itself."""

import platform
import re
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import av
from av.video.reformatter import VideoReformatter

from shoalwatch.core.errors import InputError, ShoalwatchError, UsageError
from shoalwatch.core.frame import Frame, SizeRule
from shoalwatch.video.reader import FrameSampler, to_upright_frame

TIMEOUT_S, RETRY_S = 5.0, 1.0
JITTER_S = 0.3
"""A frame's own timestamp is used while it stays this close to the time at which it arrived."""
MAX_BACKLOG_S = 3.0
AVFOUNDATION_RATES = "30", "25", "30000/1001", "60", "50", "24", "20", "15", "10", "7.5", "5"
"""macOS opens a camera only at one of its own rates, and FFmpeg's default of 29.97 is seldom among them."""

_PROTOCOLS = {
    "rtsp": "rtsp,rtp,udp,tcp",
    "rtsps": "rtsps,rtsp,rtp,tcp,tls",
    **dict.fromkeys(("http", "https"), "http,https,tcp,tls,crypto"),
}
_DEVICES = {
    "Linux": ("v4l2", "/dev/video{}"),
    "Darwin": ("avfoundation", "{}"),
    "Windows": ("dshow", "video={}"),
}


class CameraAddress:
    """An address, a USB camera or a file. Its `str` is safe to show."""

    def __init__(self, given: str | int | Path) -> None:
        text = str(given).strip()
        self.format: str | None = None
        self.scheme = text.partition("://")[0].lower() if "://" in text else ""
        self._address, self.is_file = text, False
        if self.scheme:
            if self.scheme not in _PROTOCOLS:
                raise UsageError(
                    f"A camera's address starts with {', '.join(f'{each}://' for each in _PROTOCOLS)}."
                )
            self._address, self._display_name = (
                f"{self.scheme}://{text.partition('://')[2]}",
                f"{self.scheme}://{host_of(text)}",
            )
        elif device := re.fullmatch(r"(?:/dev/video)?(\d+)|video=(.+)", text):
            self.format, pattern = _DEVICES.get(platform.system(), _DEVICES["Linux"])
            self._address = self._display_name = pattern.format(device[1] or device[2])
        elif Path(text).is_file():
            self._address, self._display_name, self.is_file = f"file:{text}", Path(text).name, True
        else:  # it is not repeated, as it may be a mistyped address with its password
            raise UsageError(
                "SOURCE is not an rtsp:// or http:// address, a USB camera's number, or a video file."
            )

    def __str__(self) -> str:
        return self._display_name

    def open(self) -> av.container.InputContainer:
        options = {"protocol_whitelist": _PROTOCOLS.get(self.scheme, "file")}
        if not self.is_file:
            options |= {"rtsp_transport": "tcp", "analyzeduration": "500000", "fpsprobesize": "2"}
        if self.format == "avfoundation":
            for rate in AVFOUNDATION_RATES[:-1]:
                with suppress(av.FFmpegError):
                    return av.open(
                        self._address, "r", self.format, options | {"framerate": rate}, timeout=TIMEOUT_S
                    )
            options["framerate"] = AVFOUNDATION_RATES[-1]
        return av.open(self._address, "r", self.format, options, timeout=TIMEOUT_S)


def host_of(address: str) -> str:
    """The host and port alone. Cameras take passwords before the host, in the path and in the query."""
    authority, _, rest = address.partition("://")[2].partition("/")
    if "@" in rest or (
        "@" in authority and re.search("[?#]", authority)
    ):  # which part is the host is unclear
        return "camera"
    return re.split("[?#]", authority.rpartition("@")[2])[0]


class Camera:
    """Frames carry their time by `time.monotonic`."""

    def __init__(self, source: CameraAddress, input_size: SizeRule, rate: float | None) -> None:
        self.source, self._input_size, self._rate = source, input_size, rate
        self.problem = "the camera has sent no picture yet"
        """Why there are no frames, whenever there are none."""
        self.ended = False
        self._newest: Frame | None = None
        self._frame_ready, self._stop = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="camera", daemon=True)
        self._count = 0
        self._failure: Exception | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(1)

    def take(self, timeout_s: float) -> Frame | None:
        """The newest frame that has not been taken. Older ones were dropped.

        Raises:
            ShoalwatchError: The reading thread has failed in a way that reconnecting does not mend.
        """
        with self._frame_ready:
            self._frame_ready.wait_for(lambda: self._newest or self.ended or self._failure, timeout_s)
            frame, self._newest = self._newest, None
        if self._failure:  # only its type: its text may hold the address
            raise ShoalwatchError(f"Reading {self.source} stopped with a {type(self._failure).__name__}.")
        return frame

    def _run(self) -> None:
        try:
            self._read_and_reconnect()
        except Exception as error:
            with self._frame_ready:
                self._failure, self.problem = error, "the camera is no longer being read"
                self._frame_ready.notify()

    def _read_and_reconnect(self) -> None:
        while not self._stop.is_set() and not self.ended:
            try:
                with self.source.open() as container:
                    self._read(container)
            except (av.FFmpegError, OSError) as error:  # only the cause: the error's own text has the address
                stalled = isinstance(error, av.ExitError)
                self.problem = (
                    f"the camera {'does not answer' if stalled else f'cannot be read ({error.strerror})'}"
                )
            except InputError as error:
                self.problem = f"the camera cannot be read: {error}"
            except IndexError:  # how PyAV meets a track that begins after the stream was opened
                self.problem = "the camera's stream changed, and was opened afresh"
            with self._frame_ready:
                self.ended = self.source.is_file
                self._frame_ready.notify()
            self._stop.wait(RETRY_S)

    def _read(self, container: av.container.InputContainer) -> None:
        if not container.streams.video or not container.streams.video[0].cctx:
            self.problem = "the camera sends no video that can be decoded"
            return
        stream, sampler, reformatter = (
            container.streams.video[0],
            FrameSampler(self._rate),
            VideoReformatter(),
        )
        stream.cctx.thread_type = "SLICE"  # threads that take whole frames hold them back
        aspect = float(stream.sample_aspect_ratio or 1)
        for time_s, av_frame in self._timestamp_frames(container):
            self._count += 1
            if sampler(0, time_s):
                self._publish(
                    to_upright_frame(av_frame, self._count - 1, time_s, self._input_size, aspect, reformatter)
                )

    def _timestamp_frames(
        self, container: av.container.InputContainer
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """Recordings, which arrive faster than they play, are slowed to real time."""
        is_recording = self.source.is_file or bool(container.duration) or "hls" in container.format.name
        offset, backlog, last = None, 0.0, 0.0
        for av_frame in _decode_frames(container):
            now = time.monotonic()
            pts_s = now if av_frame.time is None else av_frame.time
            offset = now - pts_s if offset is None else offset
            if self._stop.wait(min(max(pts_s + offset - now, 0), TIMEOUT_S) if is_recording else 0):
                return
            now = time.monotonic()
            time_s = min(max(pts_s + offset, now - JITTER_S), now)
            backlog = max(backlog + time_s - pts_s - offset - 0.01 * (now - last), 0)
            offset, last = time_s - pts_s, now
            if backlog > MAX_BACKLOG_S and self.source.scheme.startswith("rtsp"):
                self.problem = "the stream fell behind, and was opened afresh"
                return
            yield time_s, av_frame
        self.problem = "the camera's stream ended"

    def _publish(self, frame: Frame) -> None:
        self.problem = "the camera sends no frames"
        with self._frame_ready:
            self._newest = frame
            self._frame_ready.notify()


def _decode_frames(container: av.container.InputContainer) -> Iterator[av.VideoFrame]:
    stream = container.streams.video[0]
    for packet in container.demux(stream):
        with suppress(av.InvalidDataError):  # a lost packet spoils some frames, not the stream
            yield from (
                av_frame
                for av_frame in (stream.decode(packet) if packet.size else [])
                if not av_frame.is_corrupt
            )
