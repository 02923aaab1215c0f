"""Decode less: leave out the packets before a key frame on which no wanted frame depends."""

import heapq
import math
from collections.abc import Callable, Iterator

import av

MAX_SKIP_S = 1.999
"""The longest run of packets that is skipped, since fish could come and go in a longer one."""
_H264_IDR = 5


def skip_packets(
    packets: Iterator[av.Packet | None],
    stream: av.VideoStream,
    frame_s: float,
    start_pts: int,
    needed: Callable[[int], bool],
    dropped: list[int],
) -> Iterator[av.Packet | None]:
    """`needed` is called with each pts in turn. Those of skipped packets go on the heap `dropped`."""
    tick_s, reordered, h264 = float(stream.time_base), stream.cctx.has_b_frames, stream.cctx.name == "h264"
    last_pts = -math.inf  # of the last packet that had to be decoded, if those after it may be skipped
    pending: list[av.Packet] = []
    for packet in packets:
        if packet is None or (pts := packet.pts) is None:
            yield from [*pending, packet]
            last_pts, pending = -math.inf, []
            continue
        key, wanted = packet.is_keyframe and (not h264 or _is_idr(packet)), needed(pts)
        elapsed_s = (pts - last_pts) * tick_s if last_pts >= start_pts else math.inf
        if key and elapsed_s - frame_s < MAX_SKIP_S:
            for each in pending:
                heapq.heappush(dropped, each.pts or 0)
            pending = []
        if not key and reordered and elapsed_s < 0:  # an open GOP: it refers to frames before the key frame
            heapq.heappush(dropped, pts)
        elif not key and not wanted and 0 < elapsed_s < MAX_SKIP_S:
            pending.append(packet)
        else:
            yield from [*pending, packet]
            last_pts, pending = pts if key or wanted else -math.inf, []
    yield from pending


def _is_idr(packet: av.Packet) -> bool:
    """H.264 also flags recovery points as key frames, but decoding can start only at an IDR frame."""
    nal_units, offset = memoryview(packet), 0
    while offset + 4 < len(nal_units):
        if (nal_type := nal_units[offset + 4] & 31) <= _H264_IDR:
            return nal_type == _H264_IDR
        offset += 4 + int.from_bytes(nal_units[offset : offset + 4])
    return False
