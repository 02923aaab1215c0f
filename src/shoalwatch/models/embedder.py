"""Describe a picture of a fish by a vector, from frozen DINOv2-small. It has learned no species."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

from shoalwatch.core.files import sha256
from shoalwatch.core.frame import resized
from shoalwatch.core.threads import parallel_map
from shoalwatch.models.backbone import FILE
from shoalwatch.models.card import GRAPH
from shoalwatch.models.runtime import OnnxNetwork

FOLDER = Path(__file__).with_name("embedder_graphs")
"""Made by scripts/make_embedder.py."""
CLASSIFIER_GRAPH = "classifier.onnx"
SIDE, WIDTH = 140, 768


@cache
def embedder_checksum() -> str:
    """Embeddings compare only if this was the same when they were made."""
    return sha256(FOLDER / GRAPH)


class Embedder:
    def __init__(self, backbone_file: Path) -> None:
        self._network = OnnxNetwork(FOLDER / GRAPH, {FILE: backbone_file})

    def embed(
        self, images: Iterable[np.ndarray], report: Callable[[int], None] = lambda _: None
    ) -> np.ndarray:
        """A row of `WIDTH` signed bytes for each RGB picture. `report` hears how many are done."""
        rows = []
        with closing(parallel_map(self._embed_one, images, self._network.concurrency)) as results:
            for _, row in results:
                rows.append(row)
                report(len(rows))
        return np.array(rows, np.int8).reshape(-1, WIDTH)

    def _embed_one(self, image: np.ndarray) -> np.ndarray:
        return self._network.run(resized(image, (SIDE, SIDE))[None])[0][0].astype(np.int8)
