"""The training loop of every method. It runs for a budget of time, and resumes from its checkpoint."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from shoalwatch.core.errors import ShoalwatchError
from shoalwatch.core.listener import Listener

CHECKPOINT_EVERY_S = 20
WARM_UP_SHARE = 0.04
MAX_GRADIENT_NORM = 5.0
MAX_SKIPPED_BATCHES = 5
"""Consecutive batches whose loss or gradient is not finite."""


class DivergenceError(ShoalwatchError):
    """The loss is no longer finite. The settings are at fault, so a search goes on with others."""


class TrainableModule(nn.Module):
    """A network with its own loss and learning-rate schedule."""

    def loss(self, batch: Any) -> Tensor:
        raise NotImplementedError

    def lr_multiplier(self, name: str) -> float:
        """The named parameter's factor on the learning rate."""
        return 1.0

    def lr_schedule(self, progress: float) -> float:
        """The factor on the learning rate: a linear warm-up, then cosine decay. Called before each step."""
        return min(1, (progress + 0.002) / WARM_UP_SHARE) * (0.51 + 0.49 * math.cos(math.pi * progress))


@dataclass(frozen=True)
class TrainerConfig:
    rate: float
    weight_decay: float = 0.05
    frozen_norms: bool = False
    """Keep the batch norms' running statistics, which small batches would estimate badly."""
    steps: float = math.inf
    """Training ends here, if the time has not run out first."""
    sgd: bool = False
    use_ema: bool = True


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name() -> str:
    return torch.cuda.get_device_name() if best_device().type == "cuda" else "CPU"


def mixed_precision(device: torch.device) -> torch.autocast:
    """Bfloat16 on a GPU, and on a CPU that has instructions for it. Elsewhere it would be slower."""
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


M = TypeVar("M", bound=TrainableModule)


class Trainer(Generic[M]):
    def __init__(self, network: M, config: TrainerConfig) -> None:
        self.device, self.config = best_device(), config
        self.network: M = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.ema = copy.deepcopy(network).eval().requires_grad_(False) if config.use_ema else network
        """A moving average of the weights. This is the model that is saved."""
        self.optimiser = _optimiser(network, config)
        self._ema_tensors, self._tensors = (
            [value for value in model.state_dict().values() if value.is_floating_point()]
            for model in (self.ema, self.network)
        )
        self._norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
        self.steps, self.progress, self._skipped = 0, 0.0, 0
        self.losses: list[float] = []
        self.curves: list[dict[str, float]] = []
        """Points that the caller adds during training. They are kept in the checkpoint."""

    def run(
        self,
        batches: Iterator[Any],
        seconds: float,
        checkpoint: Path | None = None,
        on_step: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Spend at most `seconds` on what is left of the schedule. `on_step` is given the progress."""
        started = saved = time.monotonic()
        initial = self.progress
        while self.progress < 1:
            self.step(next(batches))
            now = time.monotonic()
            by_clock = initial + (1 - initial) * (now - started) / max(seconds, 1e-9)
            self.progress = min(1.0, max(by_clock, self.steps / self.config.steps))
            on_step(self.progress)
            if checkpoint and (now - saved > CHECKPOINT_EVERY_S or self.progress == 1):
                self.save(checkpoint)
                saved = now

    def run_until(
        self,
        batches: Iterator[Any],
        stop_at: float,
        checkpoint: Path,
        listener: Listener,
        on_step: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Train with checkpoints and a progress bar. A resumed run takes only its share of the time."""
        seconds = (stop_at - time.monotonic()) * (1 - self.progress)
        if seconds < 1 and self.progress == 0:
            listener.say("The budget leaves next to no time to train. Give it a minute or more.")

        def report(progress: float) -> None:
            listener.advance("Training", progress, 1)
            on_step(progress)

        self.run(batches, seconds, checkpoint, report)

    def step(self, batch: Any) -> None:
        self.network.train()
        for norm in self._norms if self.config.frozen_norms else []:
            norm.eval()
        rate = self.config.rate * self.network.lr_schedule(self.progress)
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["lr_multiplier"]
        loss = self.network.loss(batch)
        self.optimiser.zero_grad()
        loss.backward()
        gradient_norm = nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        if not (gradient_norm + loss).isfinite():
            self._skipped += 1  # one odd batch must not end an hour's work
            if self._skipped > MAX_SKIPPED_BATCHES:
                raise DivergenceError("Training diverged: its loss is not a number. --set a lower rate.")
            return
        self._skipped = 0
        self.losses.append(loss.item())
        self.optimiser.step()
        self.steps += 1
        if self.config.use_ema:
            torch._foreach_lerp_(self._ema_tensors, self._tensors, min(1, 12 / self.steps))

    def _stateful(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "ema": self.ema, "optimiser": self.optimiser}

    def save(self, checkpoint: Path) -> None:
        state = {name: part.state_dict() for name, part in self._stateful().items()}
        unfinished = checkpoint.with_suffix(".part")
        torch.save({**state, "history": (self.steps, self.progress, self.losses, self.curves)}, unfinished)
        unfinished.replace(checkpoint)

    def resume(self, checkpoint: Path, listener: Listener) -> None:
        if not checkpoint.exists():
            return
        state = torch.load(checkpoint, self.device, weights_only=True)
        for name, part in self._stateful().items():
            part.load_state_dict(state[name])
        self.steps, self.progress, self.losses, self.curves = state["history"]
        listener.say(f"Resuming from step {self.steps}, {self.progress:.0%} of the way.")


def _optimiser(network: TrainableModule, config: TrainerConfig) -> torch.optim.Optimizer:
    """Biases and norms have no weight decay."""
    grouped: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        grouped.setdefault((network.lr_multiplier(name), parameter.ndim > 1), []).append(parameter)
    groups = [
        {"params": parameters, "lr_multiplier": multiplier, "weight_decay": config.weight_decay * is_matrix}
        for (multiplier, is_matrix), parameters in grouped.items()
    ]
    if config.sgd:
        return torch.optim.SGD(groups, momentum=0.9)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
