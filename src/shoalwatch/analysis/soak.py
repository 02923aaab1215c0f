"""Find when a rig comes to rest and when it is lifted, from a few glimpses."""

from shoalwatch.core.analysis import Soak
from shoalwatch.video.seeking import SparseReader


def find_soak(video: SparseReader) -> Soak:
    return Soak()
