"""Put recordings that were joined into one file, each with a clock of its own, on a single clock."""

import av
import numpy as np

JOINABLE_FORMATS = "mpegts", "mpeg"
"""They have no index, so people and recorders join them by appending one file to another."""
MIN_RESTART_S = 1.0
MIN_JUMP_S = 10.0
"""A smaller step forward is always a pause in one recording. FFmpeg's command line draws the same line."""
MAX_PAUSE_S = 600.0
"""A larger step forward is always a new clock."""
TYPICAL_MIN_BYTES_PER_S = 10_000
PROBES = 32


class JoinedClock:
    """Shifts one stream's packets in turn, so that each new recording starts where the last one ended."""

    def __init__(self, stream: av.VideoStream, fps: float) -> None:
        self._tick_s, self._frame_s = float(stream.time_base or 0), 1 / fps
        self._joinable = stream.container.format.name in JOINABLE_FORMATS
        self._last: av.Packet | None = None
        self._shift = self._end_pts = self._since_corrupt = 0
        self.break_pts: list[int] = []
        """Where each recording after the first begins, on the shifted clock."""

    def retime(self, packet: av.Packet) -> None:
        if packet.dts is not None:
            pts = packet.dts if packet.pts is None else packet.pts
            if self._last is not None and self._starts_recording(packet, self._last):
                self._shift = self._end_pts - pts
                self.break_pts.append(self._end_pts)
            duration = packet.duration or round(self._frame_s / self._tick_s)
            self._last, self._end_pts = packet, max(self._end_pts, pts + self._shift + duration)
        self._since_corrupt = 3 if packet.is_corrupt else max(self._since_corrupt - 1, 0)
        if self._shift:
            packet.dts = None if packet.dts is None else packet.dts + self._shift
            packet.pts = None if packet.pts is None else packet.pts + self._shift

    def _starts_recording(self, packet: av.Packet, last: av.Packet) -> bool:
        step_s = ((packet.dts or 0) + self._shift - (last.dts or 0)) * self._tick_s
        if step_s < 0:
            return step_s < -MIN_RESTART_S or (self._joinable and packet.is_keyframe)
        if not self._joinable or step_s <= max(MIN_JUMP_S, 5 * self._frame_s):
            return False
        lost_bytes = (packet.pos or 0) - (last.pos or 0) - last.size
        if packet.pos and last.pos and lost_bytes > last.size + step_s * TYPICAL_MIN_BYTES_PER_S:
            return False  # the time went by in a damaged part of the file
        # Where another file was appended, the packet counter breaks, and FFmpeg flags a packet just before.
        return step_s > MAX_PAUSE_S or (packet.is_keyframe and self._since_corrupt > 0)


def may_be_joined(container: av.container.InputContainer, stream: av.VideoStream) -> bool:
    """Whether the clock runs unevenly over a few places in the file. This moves the container's position."""
    timestamps = []
    for position in np.linspace(0, container.size or 0, PROBES, endpoint=False):
        try:
            container.seek(int(position), unsupported_byte_offset=True)
            timestamps += [next(each.dts for each in container.demux(stream) if each.dts is not None)]
        except StopIteration:
            break
        except (av.FFmpegError, IndexError):
            return True
    timestamps.append((stream.start_time or 0) + (stream.duration or 0))
    steps_s = np.diff(timestamps) * float(stream.time_base or 0)
    return not len(steps_s) or steps_s.min() < 0 or steps_s.max() > MIN_JUMP_S + 2 * np.median(steps_s)
