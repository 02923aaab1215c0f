"""From a trained network to the files of a model folder."""

import json
import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from onnxruntime import quantization
from safetensors.torch import save
from torch import Tensor, nn

from shoalwatch.core.files import sha256
from shoalwatch.models.backbone import FILE as BACKBONE_FILE
from shoalwatch.models.card import GPU_GRAPH, GRAPH, KNOWN, WEIGHTS
from shoalwatch.training.methods.dinov2 import LowRankUpdate, Published
from shoalwatch.training.methods.method import Network


def stored_tensors(network: nn.Module) -> dict[str, Tensor]:
    """Matrices in half precision. Vectors are few, and a variance may not fit."""
    tensors = (item for item in network.state_dict().items() if item[1].is_floating_point())
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous() for name, tensor in tensors
    }


def save_weights(network: nn.Module, folder: Path) -> None:
    (folder / WEIGHTS).write_bytes(save(stored_tensors(network)))


class _WeightsAsInputs(nn.Module):
    """Keeps the exporter from folding any weight into the graph."""

    def __init__(self, network: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.hidden, self.names = [network], names  # in a list, it is no submodule

    def forward(self, inputs: list[Tensor], tensors: list[Tensor]) -> tuple[Tensor, ...]:
        weights = {name: tensor.float() for name, tensor in zip(self.names, tensors, strict=True)}
        return torch.func.functional_call(self.hidden[0], weights, tuple(inputs))


@contextmanager
def _silenced() -> Iterator[None]:
    """The exporter and the quantiser log much that users cannot act on."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)


def checksums(folder: Path) -> dict[str, str]:
    return {
        name: sha256(folder / name) for name in (GRAPH, GPU_GRAPH, WEIGHTS, KNOWN) if (folder / name).exists()
    }


def export_graph(network: Network, folder: Path, backbone: Path | None, for_gpu: bool = False) -> None:
    """Write a graph whose weights are external data in the safetensors files.

    Only the weights' places matter, so the graph can be made before training.
    One `for_gpu` takes a batch, and rounds no weights to INT8.
    """
    save_weights(network, folder)
    locations = _tensor_locations(folder / WEIGHTS, WEIGHTS) | (
        _tensor_locations(backbone, BACKBONE_FILE) if backbone else {}
    )
    tensors = stored_tensors(network.eval())
    public_names = list(tensors)
    for prefix, module in network.named_modules():
        if isinstance(module, LowRankUpdate):
            module.int8 = not for_gpu
        elif isinstance(module, Published):
            tensors |= dict(module.named_buffers(prefix))
            public_names += [name.replace("/", ".") for name, _ in module.named_buffers()]
    signature = network.signature()
    inputs = list(signature.inputs.values())
    shapes: list[dict | None] = [None] * len(inputs)
    if step := signature.multiple:
        shapes[0] = sides = {
            axis: step * torch.export.Dim(name, min=2) for axis, name in ((1, "rows"), (2, "columns"))
        }
        if for_gpu:  # an example of one frame would fix that size
            inputs[0], shapes[0] = torch.cat([inputs[0]] * 2), {0: torch.export.Dim("frames"), **sides}
    with _silenced():
        program = torch.onnx.export(
            _WeightsAsInputs(network, list(tensors)).eval(),
            (inputs, list(tensors.values())),
            input_names=[*signature.inputs, *public_names],
            output_names=signature.outputs,
            dynamic_shapes=(shapes, [None] * len(tensors)),
            opset_version=20,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for given, tensor in zip(graph.input[len(inputs) :], tensors.values(), strict=True):
        external = graph.initializer.add(
            name=given.name, dims=tensor.shape, data_type=given.type.tensor_type.elem_type
        )
        external.data_location = onnx.TensorProto.EXTERNAL
        for key, value in locations[given.name].items():
            external.external_data.add(key=key, value=value)
    del graph.input[len(inputs) :], graph.value_info[:]
    for item in graph, *graph.node, *graph.input, *graph.output, *graph.initializer:
        del item.metadata_props[:]  # stack traces, with the paths of the computer that trained it
    (folder / (GPU_GRAPH if for_gpu else GRAPH)).write_bytes(model.SerializeToString())


def _tensor_locations(file: Path, location: str) -> dict[str, dict[str, str]]:
    """Where each tensor of a safetensors file lies, in ONNX's terms."""
    with file.open("rb") as opened:
        length = int.from_bytes(opened.read(8), "little")
        header = json.loads(opened.read(length))
    spans = {name: entry["data_offsets"] for name, entry in header.items() if name != "__metadata__"}
    return {
        name: {"location": location, "offset": str(8 + length + start), "length": str(end - start)}
        for name, (start, end) in spans.items()
    }


def quantise(folder: Path, inputs: Iterable[np.ndarray]) -> None:
    """Replace a convolutional network's graph by a self-contained INT8 one, calibrated on `inputs`."""
    path = folder / GRAPH
    model = onnx.load(path)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC  # folds the norms
    options.optimized_model_filepath, options.log_severity_level = str(path), 4
    onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

    nodes = onnx.load(path).graph.node
    heads = [index for index, node in enumerate(nodes) if node.op_type == "Conv"][-2:]
    trunk = [node for node in nodes[: heads[0]] if node.op_type in ("Conv", "Relu", "Add", "Resize")]
    quantise_nodes(
        path, ({"views": batch} for batch in inputs), nodes_to_quantize=[node.name for node in trunk]
    )


def quantise_nodes(path: Path, feeds: Iterable[dict[str, np.ndarray]], **which: list[str]) -> None:
    with _silenced():
        quantization.quantize_static(
            path,
            path,
            _Calibration(feeds),
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            **which,
        )


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[dict[str, np.ndarray]]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)
