"""ONNX Runtime, set up so that several frames run side by side."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime

from shoalwatch.core.errors import ModelError
from shoalwatch.core.threads import cores
from shoalwatch.models import cuda
from shoalwatch.models.backbone import FILE, backbone_file
from shoalwatch.models.card import GPU_GRAPH, GRAPH, WEIGHTS, Card

MAX_CONCURRENCY = 8
GPU_CONCURRENCY = 16
"""Also the largest batch."""


class OnnxNetwork:
    """A loaded graph. `run` may be called from `concurrency` threads at once.

    A frame to each core beats all cores on one frame, as none waits for another.
    """

    def __init__(self, graph: Path, external: dict[str, Path] | None = None, on_gpu: bool = False) -> None:
        """`external` gives the file for each place from which the graph takes weights."""
        self.on_gpu, self.concurrency = on_gpu, GPU_CONCURRENCY if on_gpu else min(cores(), MAX_CONCURRENCY)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = max(cores() // self.concurrency, 1)
        options.log_severity_level = 4
        try:
            with _with_weights(graph, external or {}, options) as path:
                self.session = onnxruntime.InferenceSession(
                    path, options, cuda.PROVIDERS[0 if on_gpu else 1 :]
                )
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


@contextmanager
def _with_weights(graph: Path, files: dict[str, Path], options: onnxruntime.SessionOptions) -> Iterator[Path]:
    """The path to load, once the runtime can find each file of weights under its name in the graph."""
    if not files:
        yield graph
    elif hasattr(options, "add_external_initializers_from_files_in_memory"):
        contents = [np.memmap(file, np.uint8, "r") for file in files.values()]
        options.add_external_initializers_from_files_in_memory(list(files), contents, [*map(len, contents)])
        yield graph
    else:  # releases before 1.24, which Intel Macs and macOS 13 need, look only beside the graph
        with tempfile.TemporaryDirectory() as folder:
            for name, file in {graph.name: graph, **files}.items():
                Path(folder, name).symlink_to(file.absolute())
            yield Path(folder, graph.name)


def backbone_for(card: Card, backbone: str | Path | None) -> Path | None:
    return backbone_file(backbone) if card.backbone else None


def load_network(
    folder: Path, backbone_weights: Path | None, graph: str = GRAPH, on_gpu: bool = False
) -> OnnxNetwork:
    """A model folder's graph, with the files from which it takes its weights."""
    return OnnxNetwork(
        folder / graph,
        {WEIGHTS: folder / WEIGHTS} | ({FILE: backbone_weights} if backbone_weights else {}),
        on_gpu,
    )
