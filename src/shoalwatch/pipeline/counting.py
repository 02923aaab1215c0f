"""Run the detector over deployments and follow its boxes: footage in, analyses out."""

from collections.abc import Generator, Iterator
from itertools import groupby

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.listener import Listener
from shoalwatch.imaging.motion import Scene
from shoalwatch.pipeline.detecting import detecting
from shoalwatch.pipeline.equipment import Equipment
from shoalwatch.pipeline.footage import Footage, Shot
from shoalwatch.tracking.sightings import FLOOR


def count_fish(
    reels: list[Footage], equipment: Equipment, listener: Listener
) -> Generator[Analysis, None, None]:
    """Each deployment's analysis, as soon as it is done.

    All of them flow through one decoding thread and one pool, so that short files keep every core busy.
    """

    def work() -> Iterator[tuple[tuple[Footage, Shot | None], Scene | None]]:
        for footage in reels:
            yield from (((footage, shot), shot.scene) for shot in footage.shots(detector))
            yield (footage, None), None  # so that footage with no frames has its turn too

    detector, total, done = equipment.detector, sum(footage.expected_frames for footage in reels), 0.0
    with detecting(work(), detector, min(FLOOR, equipment.min_score)) as detected:
        for footage, results in groupby(detected, lambda result: result[0][0]):
            tally = equipment.tally(video=not footage.stills)
            for (_, shot), found in results:
                if shot:
                    listener.advance("Counting", done + footage.frames_done(shot), total)
                    tally.add(shot, found)
            yield tally.analysis(footage.deployment, footage.status, footage.analysed_s, footage.problems)
            done += footage.expected_frames
            listener.advance("Counting", done, total)
