"""Decode less: leave out the packets before a key frame on which no wanted frame depends."""

import heapq
import math
from collections.abc import Callable, Iterator

import av

LONGEST_S = 1.999
"""The most that is passed over. In a longer wait for a key frame, too much could happen."""
_H264_IDR = 5


def skip_packets(
    packets: Iterator[av.Packet | None],
    stream: av.VideoStream,
    frame_s: float,
    start: int,
    needed: Callable[[int], bool],
    dropped: list[int],
) -> Iterator[av.Packet | None]:
    """`start` is a stamp, and `needed` is asked of each in turn. The heap `dropped` gets those left out."""
    tick_s, reordered, h264 = float(stream.time_base), stream.cctx.has_b_frames, stream.cctx.name == "h264"
    last = -math.inf  # the stamp of the last packet that had to be decoded, if more may be held after it
    held: list[av.Packet] = []
    for packet in packets:
        if packet is None or (stamp := packet.pts) is None:
            yield from [*held, packet]
            last, held = -math.inf, []
            continue
        key, wanted = packet.is_keyframe and (not h264 or _is_idr(packet)), needed(stamp)
        waited_s = (stamp - last) * tick_s if last >= start else math.inf
        if key and waited_s - frame_s < LONGEST_S:
            for each in held:
                heapq.heappush(dropped, each.pts or 0)
            held = []
        if not key and reordered and waited_s < 0:  # it leans on frames from before the key frame
            heapq.heappush(dropped, stamp)
        elif not key and not wanted and 0 < waited_s < LONGEST_S:
            held.append(packet)
        else:
            yield from [*held, packet]
            last, held = stamp if key or wanted else -math.inf, []
    yield from held


def _is_idr(packet: av.Packet) -> bool:
    """H.264 also calls it a key frame where the picture only begins to recover."""
    units, at = memoryview(packet), 0
    while at + 4 < len(units):
        if (kind := units[at + 4] & 31) <= _H264_IDR:
            return kind == _H264_IDR
        at += 4 + int.from_bytes(units[at : at + 4])
    return False
