"""ONNX Runtime, set up so that several frames run side by side."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

from shoalwatch.core.errors import ModelError
from shoalwatch.core.threads import cores
from shoalwatch.models import cuda
from shoalwatch.models.backbone import FILE, backbone_file
from shoalwatch.models.card import GPU_GRAPH, GRAPH, WEIGHTS, Card

MOST_LANES = 8
GPU_LANES = 16
"""Also the largest batch."""


class OnnxNetwork:
    """A loaded graph. `run` may be called from `lanes` threads at once.

    A frame to each core beats all cores on one frame, as none waits for another.
    """

    def __init__(self, graph: Path, external: dict[str, Path] | None = None, on_gpu: bool = False) -> None:
        """`external` gives the file for each place from which the graph takes weights."""
        self.on_gpu, self.concurrency = on_gpu, GPU_LANES if on_gpu else min(cores(), MOST_LANES)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(cores() // self.concurrency, 1)
        options.log_severity_level = 4
        if external:
            contents = [np.memmap(file, np.uint8, "r") for file in external.values()]
            options.add_external_initializers_from_files_in_memory(
                list(external), contents, [*map(len, contents)]
            )
        try:
            self.session = onnxruntime.InferenceSession(graph, options, cuda.PROVIDERS[0 if on_gpu else 1 :])
        except Exception as error:  # the runtime's errors share no narrower base
            raise ModelError(f"{graph} is not an ONNX model that can be run here: {error}") from error
        self.input = self.session.get_inputs()[0]
        self._input_names = [each.name for each in self.session.get_inputs()]
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        self.device = "GPU" if on_gpu else f"CPU, {self.concurrency * options.intra_op_num_threads} threads"
        self.run: Callable[..., list[np.ndarray]] = (
            cuda.Batcher(self._run) if graph.name == GPU_GRAPH else self._run
        )

    def _run(self, *batches: np.ndarray) -> list[np.ndarray]:
        return self.session.run(None, dict(zip(self._input_names, batches, strict=True)))


def backbone_for(card: Card, backbone: str | Path | None) -> Path | None:
    return backbone_file(backbone) if card.backbone else None


def load_network(
    folder: Path, published: Path | None, graph: str = GRAPH, on_gpu: bool = False
) -> OnnxNetwork:
    """A model folder's graph, with the files from which it takes its weights."""
    return OnnxNetwork(
        folder / graph, {WEIGHTS: folder / WEIGHTS} | ({FILE: published} if published else {}), on_gpu
    )
