"""Decode less: find the packets on which no wanted frame depends."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Iterator

import av

MAX_SKIP_S = 1.999
"""The longest run of packets that is skipped, since fish could come and go in a longer one."""
MAX_REORDERING = 17
"""No frame is stored further than this from its place in time."""
_H264_IDR = 5

MarkedPacket = tuple[av.Packet | None, bool]
"""A packet, or None for data that could not be read, and whether its frame is wanted."""


def mark_wanted(
    packets: Iterator[av.Packet | None], wanted: Callable[[int], bool], order: deque[int]
) -> Iterator[MarkedPacket]:
    """`wanted` is asked about each pts in order of time, which is also added to `order`."""
    waiting: deque[av.Packet | None] = deque()
    unasked: list[tuple[int, int, bool]] = []
    answers: dict[int, bool] = {}

    def ask_until(remaining: int) -> Iterator[MarkedPacket]:
        while len(unasked) > remaining:
            pts, key, discarded = heapq.heappop(unasked)
            answers[key] = discarded or wanted(pts)
            if not discarded:
                order.append(pts)
        while waiting and ((first := waiting[0]) is None or first.pts is None or id(first) in answers):
            yield first, answers.pop(id(waiting.popleft()), True)

    for packet in packets:
        waiting.append(packet)
        if packet is not None and packet.pts is not None:
            heapq.heappush(unasked, (packet.pts, id(packet), packet.is_discard))
        yield from ask_until(MAX_REORDERING)
    yield from ask_until(0)


def skip_to_key_frames(
    packets: Iterator[MarkedPacket], stream: av.VideoStream, frame_s: float, start_pts: int, keys_only: bool
) -> Iterator[MarkedPacket]:
    """Leave out the packets between the last wanted frame, or key frame, and the next key frame."""
    tick_s, h264 = float(stream.time_base), stream.cctx.name == "h264"
    if stream.cctx.has_b_frames and not (h264 or keys_only):  # in an open GOP, a wanted frame may need them
        yield from packets
        return
    last_pts = -math.inf  # of the last packet that had to be decoded, if those after it may be skipped
    pending: list[MarkedPacket] = []
    for packet, wanted in packets:
        if packet is None or (pts := packet.pts) is None:
            yield from [*pending, (packet, wanted)]
            last_pts, pending = -math.inf, []
            continue
        key = packet.is_keyframe and (not h264 or _is_idr(packet))
        elapsed_s = (pts - last_pts) * tick_s if last_pts >= start_pts else math.inf
        if key and elapsed_s - frame_s < MAX_SKIP_S:
            pending = []
        needed = key or (wanted and not keys_only)
        if not needed and elapsed_s < MAX_SKIP_S:
            if elapsed_s > 0 or not keys_only:  # else it is of an open GOP, and its references are gone
                pending.append((packet, wanted))
        else:
            yield from [*pending, (packet, wanted or key)]
            last_pts, pending = pts if needed else -math.inf, []
    yield from pending


def _is_idr(packet: av.Packet) -> bool:
    """H.264 also flags recovery points as key frames, but decoding can start only at an IDR frame."""
    nal_units, offset = memoryview(packet), 0
    while offset + 4 < len(nal_units):
        if (nal_type := nal_units[offset + 4] & 31) <= _H264_IDR:
            return nal_type == _H264_IDR
        offset += 4 + int.from_bytes(nal_units[offset : offset + 4])
    return False
