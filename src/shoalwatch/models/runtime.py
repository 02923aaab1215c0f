"""ONNX Runtime, set up so that several frames run side by side."""

from pathlib import Path

import numpy as np
import onnxruntime

from shoalwatch.core.errors import ModelError
from shoalwatch.core.threads import cores
from shoalwatch.models.backbone import FILE, backbone_file
from shoalwatch.models.card import GRAPH, WEIGHTS, Card

MOST_LANES = 8


class Network:
    """A loaded graph. `run` may be called from `lanes` threads at once.

    A frame to each core beats all cores on one frame, as none waits for another.
    """

    def __init__(self, graph: Path, external: dict[str, Path] | None = None) -> None:
        """`external` gives the file for each place from which the graph takes weights."""
        self.lanes = min(cores(), MOST_LANES)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores() // self.lanes
        options.log_severity_level = 4
        if external:
            contents = [np.memmap(file, np.uint8, "r") for file in external.values()]
            options.add_external_initializers_from_files_in_memory(
                list(external), contents, [*map(len, contents)]
            )
        try:
            self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors share no narrower base
            raise ModelError(f"{graph} is not an ONNX model that can be run here: {error}") from error
        self.input = self.session.get_inputs()[0]
        self._input_names = [each.name for each in self.session.get_inputs()]
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        self.device = f"CPU, {self.lanes * options.intra_op_num_threads} threads"

    def run(self, *batches: np.ndarray) -> list[np.ndarray]:
        return self.session.run(None, dict(zip(self._input_names, batches, strict=True)))


def published_for(card: Card, backbone: str | Path | None) -> Path | None:
    return backbone_file(backbone) if card.backbone else None


def network_of(folder: Path, published: Path | None) -> Network:
    """A model folder's graph, with the files from which it takes its weights."""
    return Network(folder / GRAPH, {WEIGHTS: folder / WEIGHTS} | ({FILE: published} if published else {}))
