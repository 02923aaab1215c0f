"""Make the graphs in models/embedder_graphs/: frozen DINOv2-small, pooled over the fish. Nothing is trained.

Usage: python scripts/make_embedder.py. It needs the `train` extra.

The graphs name the published weights and round them to INT8 as they load. They are written node by node,
since the runtime keeps every step of that rounding, and the exporter's graph of them takes 470 MB to load.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from shoalwatch.models.backbone import FILE, backbone_file
from shoalwatch.models.card import GRAPH, WEIGHTS
from shoalwatch.models.detector import IMAGENET_MEAN, IMAGENET_STD
from shoalwatch.models.embedder import CLASSIFIER_GRAPH, FOLDER, SIDE
from shoalwatch.naming.saving import HEAD, write_head
from shoalwatch.training.export import _places
from shoalwatch.training.methods.dinov2 import HEADS, PATCH, WEIGHT_LEVELS, WIDTH

GRID = SIDE // PATCH
EARLY, LATE = (3, 5, 7), (9, 11)
"""The blocks behind each half of the embedding. Early ones keep colour and markings, and late ones shape."""
CLASS_TOKEN_WEIGHT = 0.3
STEPS_PER_UNIT = 16
"""For rounding the embedding to signed bytes."""


class Graph:
    def __init__(self):
        self.nodes, self.tensors, self.values, self._places = [], [], {}, {}

    def use_weights(self, file, location):
        self.values |= load_file(file)
        self._places |= _places(file, location)

    def __call__(self, operator, *inputs, output=None, **attributes):
        """Add a node, and return its output's name. An input is a name or a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value):
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == float else array
        self.tensors.append(numpy_helper.from_array(array, f"c{len(self.tensors)}"))
        return self.tensors[-1].name

    def external(self, name):
        tensor = TensorProto(name=name, dims=self.values[name].shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in self._places[name].items():
            tensor.external_data.add(key=key, value=value)
        self.tensors.append(tensor)
        return name

    def normalised(self, tokens):
        return self("LayerNormalization", tokens, self("ConstantOfShape", [WIDTH], value=_ONE), epsilon=1e-6)

    def save(self, name, outputs):
        pictures = helper.make_tensor_value_info("pictures", TensorProto.UINT8, [1, SIDE, SIDE, 3])
        results = [helper.make_tensor_value_info(each, TensorProto.FLOAT, None) for each in outputs]
        graph = helper.make_graph(self.nodes, "embedder", [pictures], results, self.tensors)
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=10)
        (FOLDER / name).write_bytes(model.SerializeToString())


_ONE = numpy_helper.from_array(np.ones(1, np.float32))


def linear(graph, tokens, layer, norm=None, gain=None):
    """In INT8. The gain of the norm before it goes into the weights, which evens out what INT8 must hold."""
    weight, values = graph.external(f"{layer}.weight"), graph.values[f"{layer}.weight"]
    bias = graph.values[f"{layer}.bias"]
    if norm:
        bias = bias + values @ graph.values[f"{norm}.bias"]
        values = values * graph.values[f"{norm}.weight"]
        weight = graph("Mul", weight, graph.values[f"{norm}.weight"])
    step, scale = np.abs(values).max(1) / WEIGHT_LEVELS, graph.values[f"{gain}.lambda1"] if gain else 1
    rounded = graph("Transpose", graph("QuantizeLinear", weight, step, np.zeros(len(step), np.int8), axis=0))
    return graph(
        "DynamicQuantizeMatMul", tokens, rounded, step * scale, "", bias * scale, domain="com.microsoft"
    )


def block(graph, tokens, name):
    normalised = graph.normalised(tokens)
    query_key_value = [
        linear(graph, normalised, f"{name}.attention.attention.{part}", norm=f"{name}.norm1")
        for part in ("query", "key", "value")
    ]
    attended = graph("MultiHeadAttention", *query_key_value, num_heads=HEADS, domain="com.microsoft")
    mixed = linear(graph, attended, f"{name}.attention.output.dense", gain=f"{name}.layer_scale1")
    tokens = graph("Add", tokens, mixed)
    hidden = graph("Gelu", linear(graph, graph.normalised(tokens), f"{name}.mlp.fc1", norm=f"{name}.norm2"))
    return graph("Add", tokens, linear(graph, hidden, f"{name}.mlp.fc2", gain=f"{name}.layer_scale2"))


def input_tokens(graph):
    """The class token, then the patches."""
    rgb = graph("Div", graph("Cast", "pictures", to=TensorProto.FLOAT), 255.0)
    planes = graph(
        "Transpose", graph("Div", graph("Sub", rgb, IMAGENET_MEAN), IMAGENET_STD), perm=[0, 3, 1, 2]
    )
    projection = [graph.external(f"embeddings.patch_embeddings.projection.{p}") for p in ("weight", "bias")]
    maps = graph("Conv", planes, *projection, strides=[PATCH, PATCH])
    patches = graph("Transpose", graph("Reshape", maps, [1, WIDTH, -1]), perm=[0, 2, 1])
    positions = graph.values["embeddings.position_embeddings"][0]
    grid = np.array([cv2.resize(plane.reshape(37, 37), (GRID, GRID)).ravel() for plane in positions[1:].T])
    first = graph.values["embeddings.cls_token"] + positions[0]
    return graph("Concat", first, graph("Add", patches, grid.T), axis=1)


def as_token_weights(grid):
    """A row that sums to 1 over the patches, and gives the class token nothing."""
    return np.append(0, grid / grid.sum())[None, None]


def gaussian_window(sigma):
    profile = np.exp(-(((np.arange(GRID) + 0.5) / GRID - 0.5) ** 2) / (2 * sigma**2))
    return as_token_weights(np.outer(profile, profile))


def foreground_weights(graph, tokens):
    """High where a patch is like the picture's centre and unlike its border, which only tells the site."""
    border = as_token_weights(np.pad(np.zeros((GRID - 2, GRID - 2)), 1, constant_values=1))
    from_border = graph("Sub", tokens, graph("MatMul", border, tokens))
    centre = graph("MatMul", gaussian_window(0.14), from_border)
    along = graph("MatMul", centre, graph("Transpose", from_border, perm=[0, 2, 1]))
    share = graph("Div", along, graph("Add", graph("ReduceSumSquare", centre), 1e-6))
    weights = graph("Mul", graph("Pow", graph("Clip", share, 1e-3, 1.0), 2.0), gaussian_window(0.22))
    return graph("Div", weights, graph("ReduceSum", weights))


def main():
    graph, taps = Graph(), {}
    graph.use_weights(backbone_file(), FILE)
    tokens = input_tokens(graph)
    for number in range(LATE[-1] + 1):
        tokens = block(graph, tokens, f"encoder.layer.{number}")
        if number in EARLY + LATE:
            taps[number] = graph.normalised(tokens)
    last = taps[LATE[-1]]
    weights = foreground_weights(graph, last)
    early, late = (
        graph("Div", graph("MatMul", weights, graph("Sum", *map(taps.get, numbers))), len(numbers) ** 0.5)
        for numbers in (EARLY, LATE)
    )
    late = graph("Add", late, graph("Mul", graph("Gather", last, [0], axis=1), CLASS_TOKEN_WEIGHT))
    steps = graph("Mul", graph("Flatten", graph("Concat", early, late, axis=2)), float(STEPS_PER_UNIT))
    FOLDER.mkdir(exist_ok=True)
    graph.save(GRAPH, [graph("Clip", graph("Round", steps), -127.0, 127.0, output="pooled")])

    # The same under a linear head, whose weights file is written when a naming model is saved.
    with TemporaryDirectory() as folder:
        write_head(Path(folder) / WEIGHTS, [np.zeros(shape) for shape in HEAD.values()])
        graph.use_weights(Path(folder) / WEIGHTS, WEIGHTS)
    axes, offset, head, taxon_count = map(graph.external, HEAD)
    embedding = graph("LpNormalization", graph("Gemm", "pooled", axes, offset), output="embedding")
    head = graph("Slice", head, [0], graph("Cast", taxon_count, to=TensorProto.INT64), [1])
    graph("MatMul", embedding, head, output="logits")
    graph("Reshape", graph("Slice", weights, [1], [GRID**2 + 1], [2]), [1, GRID, GRID], output="heat")
    graph.save(CLASSIFIER_GRAPH, ["logits", "embedding", "heat"])


if __name__ == "__main__":
    main()
