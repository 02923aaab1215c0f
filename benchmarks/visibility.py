"""List the real clips and stills that gain a gap or are marked as too crowded. None should be listed."""

import time
from collections import Counter

from common import DATA

from shoalwatch.analysis.sources.gaps import GapDetector
from shoalwatch.core.frame import max_area
from shoalwatch.imaging.crowding import is_crowded
from shoalwatch.imaging.motion import with_motion
from shoalwatch.imaging.visibility import unreadable_cause
from shoalwatch.video.folders import media_below
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.stills import is_still, read_still

SIZE = max_area(640 * 360)


def check_clip(path, totals):
    detector = GapDetector()
    with VideoReader(path) as video:
        for frame in with_motion(video.frames(SIZE, FrameSampler(5))):
            started = time.thread_time()
            detector.add(frame)
            checked = time.thread_time()
            if is_crowded(frame.views):
                yield f"crowded at {frame.time_s:.1f} s"
            totals.update(frames=1, gaps_s=checked - started, crowding_s=time.thread_time() - checked)
    detector.finish(video.read_to_s)
    for gap in detector.gaps:
        yield f"{gap.cause} from {gap.start_s:.1f} to {gap.end_s:.1f} s"


def main():
    totals = Counter()
    for path in media_below(DATA):
        still = is_still(path)
        found = [unreadable_cause(read_still(path, SIZE).image)] if still else list(check_clip(path, totals))
        totals.update(stills=int(still), clips=int(not still), flagged=int(any(found)))
        if any(found):
            print(path.relative_to(DATA), *found, sep="; ", flush=True)
    print("{flagged} of {clips} clips ({frames} frames) and {stills} stills are flagged.".format_map(totals))
    for check in "gaps", "crowding":
        print(f"Processor time for {check}: {1000 * totals[f'{check}_s'] / totals['frames']:.2f} ms a frame")


if __name__ == "__main__":
    main()
