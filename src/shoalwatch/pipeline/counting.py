"""Run the detector over deployments and follow its boxes: footage in, analyses out."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from shoalwatch.core.analysis import SAMPLE, Analysis, Sightings
from shoalwatch.core.detections import Detections, scaled
from shoalwatch.core.listener import Listener
from shoalwatch.imaging.drawing import portrait, to_jpeg
from shoalwatch.imaging.motion import Scene
from shoalwatch.models.detector import Detector
from shoalwatch.pipeline.detecting import detecting
from shoalwatch.pipeline.footage import Footage, Shot
from shoalwatch.tracking.sightings import FLOOR, Follower


def count_fish(
    reels: list[Footage], detector: Detector, min_score: float, listener: Listener
) -> Generator[Analysis, None, None]:
    """Each deployment's analysis, as soon as it is done.

    All of them flow through one decoding thread and one pool, so that short files keep every core busy.
    """

    def work() -> Iterator[tuple[tuple[Footage, Shot | None], Scene | None]]:
        for footage in reels:
            yield from (((footage, shot), shot.scene) for shot in footage.shots(detector))
            yield (footage, None), None  # so that footage with no frames has its turn too

    total, done = sum(footage.expected_frames for footage in reels), 0.0

    def reported(footage: Footage, results: Iterable) -> Iterator[tuple[Shot, Detections]]:
        for (_, shot), found in results:
            if shot:
                listener.advance("Counting", done + footage.frames_done(shot), total)
                yield shot, found

    with detecting(work(), detector, min(FLOOR, min_score)) as detected:
        for footage, results in groupby(detected, lambda result: result[0][0]):
            follower = Follower(min_score, detector.threshold)
            yield _followed(footage, reported(footage, results), follower, detector.labels)
            done += footage.expected_frames
            listener.advance("Counting", done, total)


def _followed(
    footage: Footage, results: Iterable[tuple[Shot, Detections]], follower: Follower, taxa: list[str]
) -> Analysis:
    samples: list[tuple[float, ...]] = []
    best: dict[int, tuple[float, bytes]] = {}
    for shot, found in results:
        frame = shot.scene.frame
        samples.append((shot.part, frame.index, frame.time_s, shot.time_s, *frame.size))
        tracks = follower.add(shot.time_s, found, shot.follows_on)
        for row in np.flatnonzero(found.scores >= follower.min_score):
            if found.scores[row] > best.get(tracks[row], (0,))[0]:
                best[tracks[row]] = (
                    found.scores[row],
                    to_jpeg(portrait(frame.image, scaled(found.boxes[row], frame.size, frame.scaled_size))),
                )
    sightings = follower.finish()
    numbers = _track_numbers(sightings)
    portraits = {
        int(numbers[track]): best[track][1] for track in set(sightings.tracks[sightings.counted]) & set(best)
    }
    found = replace(sightings.found, boxes=sightings.found.boxes.round(2))
    sightings = replace(sightings, found=found, tracks=numbers[sightings.tracks])
    account = footage.deployment, footage.status, footage.analysed_s
    return Analysis(
        *account, taxa, np.array(samples, SAMPLE), sightings, footage.problems, portraits=portraits
    )


def _track_numbers(sightings: Sightings) -> np.ndarray:
    """New numbers for the tracks, so that those with counted fish come first, from 1."""
    counted = np.bincount(sightings.tracks, sightings.counted, 1) > 0
    return np.argsort(np.argsort(~counted, kind="stable")) + 1
