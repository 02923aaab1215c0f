"""The training loop of every method. It runs against the clock, and picks up from its checkpoint."""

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
WARM_UP = 0.04
MOST_SPOILT = 5
"""Batches in a row."""


class AstrayError(ShoalwatchError):
    """The settings are at fault, so a search goes on with others."""


class Learner(nn.Module):
    """A network that knows its own loss."""

    def loss(self, batch: Any) -> Tensor:
        raise NotImplementedError

    def pace(self, name: str) -> float:
        """The share of the rate at which the named parameter learns."""
        return 1.0

    def reach(self, progress: float) -> float:
        """Called before each step, with the share of training that is done. Returns the share of the rate."""
        return min(1, (progress + 0.002) / WARM_UP) * (0.51 + 0.49 * math.cos(math.pi * progress))


@dataclass(frozen=True)
class Schedule:
    rate: float
    weight_decay: float = 0.05
    frozen_norms: bool = False
    """Keep the batch norms' statistics, which a few small batches would only spoil."""
    steps: float = math.inf
    """Training ends here, if the time has not run out first."""
    sgd: bool = False
    averaged: bool = True


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name() -> str:
    return torch.cuda.get_device_name() if best_device().type == "cuda" else "CPU"


def half_precision(device: torch.device) -> torch.autocast:
    """On a GPU, and on a CPU that has instructions for it. Elsewhere it would be slower."""
    native = device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


L = TypeVar("L", bound=Learner)


class Trainer(Generic[L]):
    def __init__(self, network: L, schedule: Schedule) -> None:
        self.device, self.schedule = best_device(), schedule
        self.network: L = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(network).eval().requires_grad_(False) if schedule.averaged else network
        """A running average of the weights: the model that is kept."""
        self.optimiser = _optimiser(network, schedule)
        self._averaged, self._current = (
            [value for value in model.state_dict().values() if value.is_floating_point()]
            for model in (self.average, self.network)
        )
        self._norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d)]
        self.steps, self.progress, self._spoilt = 0, 0.0, 0
        self.losses: list[float] = []
        self.curves: list[dict[str, float]] = []
        """Whatever the caller notes on the way. It is kept in the checkpoint."""

    def run(
        self,
        batches: Iterator[Any],
        seconds: float,
        checkpoint: Path | None = None,
        report: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Spend at most `seconds` on what is left of the schedule."""
        started = saved = time.monotonic()
        begun_at = self.progress
        while self.progress < 1:
            self.step(next(batches))
            now = time.monotonic()
            by_clock = begun_at + (1 - begun_at) * (now - started) / max(seconds, 1e-9)
            self.progress = min(1.0, max(by_clock, self.steps / self.schedule.steps))
            report(self.progress)
            if checkpoint and (now - saved > CHECKPOINT_EVERY_S or self.progress == 1):
                self.save(checkpoint)
                saved = now

    def run_until(
        self,
        batches: Iterator[Any],
        stop_at: float,
        checkpoint: Path,
        listener: Listener,
        note: Callable[[float], None] = lambda _: None,
    ) -> None:
        """The run that is kept. A resumed one takes only its share of the time."""
        seconds = (stop_at - time.monotonic()) * (1 - self.progress)
        if seconds < 1 and self.progress == 0:
            listener.say("The budget leaves next to no time to train. Give it a minute or more.")

        def report(done: float) -> None:
            listener.advance("Training", done, 1)
            note(done)

        self.run(batches, seconds, checkpoint, report)

    def step(self, batch: Any) -> None:
        self.network.train()
        for norm in self._norms if self.schedule.frozen_norms else []:
            norm.eval()
        rate = self.schedule.rate * self.network.reach(self.progress)
        for group in self.optimiser.param_groups:
            group["lr"] = rate * group["pace"]
        loss = self.network.loss(batch)
        self.optimiser.zero_grad()
        loss.backward()
        if not nn.utils.clip_grad_norm_(self.network.parameters(), 5.0).isfinite() or not loss.isfinite():
            self._spoilt += 1  # one odd batch must not end an hour's work
            if self._spoilt > MOST_SPOILT:
                raise AstrayError("Training went astray: its loss is not a number. --set a lower rate.")
            return
        self._spoilt = 0
        self.losses.append(loss.item())
        self.optimiser.step()
        self.steps += 1
        if self.schedule.averaged:
            torch._foreach_lerp_(self._averaged, self._current, min(1, 12 / self.steps))

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "average": self.average, "optimiser": self.optimiser}

    def save(self, checkpoint: Path) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        unfinished = checkpoint.with_suffix(".part")
        torch.save({**state, "place": (self.steps, self.progress, self.losses, self.curves)}, unfinished)
        unfinished.replace(checkpoint)

    def resume(self, checkpoint: Path, listener: Listener) -> None:
        if not checkpoint.exists():
            return
        state = torch.load(checkpoint, self.device, weights_only=True)
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.steps, self.progress, self.losses, self.curves = state["place"]
        listener.say(f"Resuming from step {self.steps}, {self.progress:.0%} of the way.")


def _optimiser(network: Learner, schedule: Schedule) -> torch.optim.Optimizer:
    alike: dict[tuple[float, bool], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        alike.setdefault((network.pace(name), parameter.ndim > 1), []).append(parameter)
    groups = [
        {"params": parameters, "pace": pace, "weight_decay": schedule.weight_decay * is_matrix}
        for (pace, is_matrix), parameters in alike.items()
    ]
    if schedule.sgd:
        return torch.optim.SGD(groups, momentum=0.9)
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
