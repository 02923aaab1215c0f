"""DINOv2-small with frozen weights and trained low-rank updates.

The published weights stay outside our files. An exported graph names them, adds the updates and
rounds the sums to INT8; ONNX Runtime works that out once, when it loads the graph.
"""

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from shoalwatch.models.backbone import backbone_file
from shoalwatch.training.methods.method import BackboneFolder, normalise_rgb

WIDTH = 384
HEADS = 6
PATCH = 14
EXTRA_SCALE = 0.02
"""The first blocks' tokens are this small."""
WEIGHT_LEVELS = 63
"""Seven bits: processors without VNNI overflow when they add products of full eight-bit weights."""


class Published(nn.Module):
    """Published tensors, as buffers that are never saved. In their names, / stands for a dot."""

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name.replace(".", "/"), tensor, persistent=False)

    def __getitem__(self, name: str) -> Tensor:
        return getattr(self, name.replace(".", "/"))


class LowRankUpdate(nn.Module):
    """Applies a frozen linear layer, plus `up @ down` in units of each row's own length.

    The layers' scales differ fiftyfold, so that an update of one size for all would wreck the small ones.
    """

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))
        self.int8 = False

    def forward(self, tokens: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        up = self.up * (0.5 * torch.linalg.vector_norm(weight, dim=1, keepdim=True))
        if tokens.is_cuda:  # a large batch outweighs the merging
            return functional.linear(tokens, torch.addmm(weight, up, self.down), bias)
        if not torch.onnx.is_in_onnx_export():
            flat = tokens.flatten(0, 1)
            updated = torch.addmm(functional.linear(flat, weight, bias), flat @ self.down.T, up.T)
            return updated.unflatten(0, tokens.shape[:2])
        # The runtime holds every step's result until it has loaded, so steps of a weight's size are few.
        merged = torch.addmm(weight, up, self.down)
        if not self.int8:
            return tokens @ merged.T + bias
        step = torch.maximum(merged.amax(1), -merged.amin(1)) / WEIGHT_LEVELS
        operands = [merged, step, torch.zeros_like(step, dtype=torch.int8)]
        rounded = torch.onnx.ops.symbolic(
            "QuantizeLinear", operands, {"axis": 0}, dtype=torch.int8, shape=merged.shape
        )
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            [tokens, rounded.T, step, None, bias],
            dtype=tokens.dtype,
            shape=[*tokens.shape[:2], merged.shape[0]],
            version=1,
        )


class Block(nn.Module):
    def __init__(self, number: int, rank: int) -> None:
        super().__init__()
        self.prefix = f"encoder.layer.{number}."
        self.qkv = LowRankUpdate(WIDTH, 3 * WIDTH, rank)
        self.mix = LowRankUpdate(WIDTH, WIDTH, rank)
        self.widen = LowRankUpdate(WIDTH, 4 * WIDTH, rank)
        self.narrow = LowRankUpdate(4 * WIDTH, WIDTH, rank)
        self._folded: dict[torch.device, list[tuple[Tensor, Tensor]]] = {}

    def forward(self, tokens: Tensor, published: Published) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            layers = self._fold(published)
        else:
            if tokens.device not in self._folded:
                with torch.autocast(tokens.device.type, enabled=False):
                    self._folded[tokens.device] = self._fold(published)
            layers = self._folded[tokens.device]
        qkv, mix, widen, narrow = layers
        tokens = tokens + self.mix(_attend(self.qkv(normalised(tokens), *qkv)), *mix)
        return tokens + self.narrow(functional.gelu(self.widen(normalised(tokens), *widen)), *narrow)

    def _fold(self, published: Published) -> list[tuple[Tensor, Tensor]]:
        """The four layers' weights and biases, with the gains folded in, which evens them out for INT8."""

        def layer(*names: str) -> tuple[Tensor, Tensor]:
            weights, biases = (
                [published[f"{self.prefix}{name}.{part}"] for name in names] for part in ("weight", "bias")
            )
            return (torch.cat(weights), torch.cat(biases)) if names[1:] else (weights[0], biases[0])

        def after_norm(norm: str, *names: str) -> tuple[Tensor, Tensor]:
            (gain, shift), (weight, bias) = layer(norm), layer(*names)
            return weight * gain, bias + weight @ shift

        def before_gain(name: str, scale: str) -> tuple[Tensor, Tensor]:
            (weight, bias), gain = layer(name), published[f"{self.prefix}{scale}.lambda1"]
            return weight * gain[:, None], bias * gain

        return [
            after_norm("norm1", *(f"attention.attention.{name}" for name in ("query", "key", "value"))),
            before_gain("attention.output.dense", "layer_scale1"),
            after_norm("norm2", "mlp.fc1"),
            before_gain("mlp.fc2", "layer_scale2"),
        ]


class Dinov2(nn.Module):
    """The first `depth` blocks of the network."""

    def __init__(self, folder: BackboneFolder, depth: int, rank: int) -> None:
        super().__init__()
        self.published = Published(load_file(backbone_file(folder)))
        self.blocks = nn.ModuleList(Block(number, rank) for number in range(depth))

    def forward(self, rgb: Tensor, extra: Tensor, class_token: bool = False) -> list[Tensor]:
        """Each block's patch tokens. `rgb` runs from 0 to 1; `extra` sets the grid and is added to it."""
        rows, columns = extra.shape[2:]
        rgb = functional.interpolate(rgb, (rows * PATCH, columns * PATCH), mode="bilinear")
        weight, bias = (
            self.published[f"embeddings.patch_embeddings.projection.{p}"] for p in ("weight", "bias")
        )
        patches = functional.conv2d(normalise_rgb(rgb), weight, bias, PATCH)
        positions = self.published["embeddings.position_embeddings"]
        grid = positions[:, 1:].unflatten(1, (37, 37)).permute(0, 3, 1, 2)
        patches = (
            patches + extra * EXTRA_SCALE + functional.interpolate(grid, (rows, columns), mode="bilinear")
        )
        summary = (self.published["embeddings.cls_token"] + positions[:, :1]).expand(rgb.shape[0], -1, -1)
        tokens = torch.cat([summary, patches.flatten(2).transpose(1, 2)], 1)
        outputs = []
        for block in self.blocks:
            tokens = block(tokens, self.published)
            outputs.append(tokens if class_token else tokens[:, 1:])
        return outputs


def normalised(tokens: Tensor) -> Tensor:
    return functional.layer_norm(tokens, (WIDTH,), eps=1e-6)


def _attend(qkv: Tensor) -> Tensor:
    query, key, value = qkv.split(WIDTH, -1)
    if torch.onnx.is_in_onnx_export():
        return torch.onnx.ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            [query, key, value],
            {"num_heads": HEADS},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )
    query, key, value = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in (query, key, value))
    if qkv.is_cuda:
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
    # Spelt out: in half precision on a CPU, PyTorch's fused attention takes nearly three times as long.
    shares = (query / (WIDTH // HEADS) ** 0.5 @ key.transpose(2, 3)).softmax(-1)
    return (shares @ value).transpose(1, 2).flatten(2)
