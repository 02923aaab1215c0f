"""The training loop. It runs against the clock, and picks up from its checkpoint after a kill."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from shoalwatch.training.batches import Batch, half_precision
from shoalwatch.training.losses import label_loss, teacher_loss
from shoalwatch.training.methods.dense import DenseDetector, cell_centres

CHECKPOINT_EVERY_S = 20
WARM_UP = 0.04
TEACHER_WEIGHT = 2.0


@dataclass(frozen=True)
class Schedule:
    rate: float
    weight_decay: float = 0.05
    frozen_norms: bool = False
    """Keep the batch norms' statistics, which a few small batches would only spoil."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Trainer:
    def __init__(self, network: DenseDetector, schedule: Schedule) -> None:
        self.device, self.schedule = best_device(), schedule
        self.network = network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        """A running average of the weights: the model that is kept."""
        matrices = [p for p in network.parameters() if p.ndim > 1]
        vectors = [p for p in network.parameters() if p.ndim <= 1]
        groups: list[dict] = [{"params": matrices}, {"params": vectors, "weight_decay": 0}]
        self.optimiser = torch.optim.AdamW(
            groups, betas=(0.9, 0.99), weight_decay=schedule.weight_decay, fused=True
        )
        self._averaged, self._current = (
            [value for value in model.state_dict().values() if value.is_floating_point()]
            for model in (self.average, self.network)
        )
        self.steps, self.progress = 0, 0.0

    @property
    def device_name(self) -> str:
        return torch.cuda.get_device_name() if self.device.type == "cuda" else "CPU"

    def run(
        self, batches: Iterator[Batch], seconds: float, checkpoint: Path, report: Callable[[float], None]
    ) -> None:
        """Spend `seconds` on what is left of the schedule."""
        started = saved = time.monotonic()
        begun_at = self.progress
        while self.progress < 1:
            self.step(next(batches))
            now = time.monotonic()
            self.progress = min(1.0, begun_at + (1 - begun_at) * (now - started) / max(seconds, 1e-9))
            report(self.progress)
            if now - saved > CHECKPOINT_EVERY_S or self.progress == 1:
                self.save(checkpoint)
                saved = now

    def step(self, batch: Batch) -> Tensor:
        self.network.train(not self.schedule.frozen_norms)
        warmth = min(1, (self.progress + 0.002) / WARM_UP)
        for group in self.optimiser.param_groups:
            group["lr"] = self.schedule.rate * warmth * (0.51 + 0.49 * math.cos(math.pi * self.progress))
        loss = self._loss(batch)
        self.optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 5.0)
        self.optimiser.step()
        self.steps += 1
        torch._foreach_lerp_(self._averaged, self._current, min(1, 12 / self.steps))
        return loss.detach()

    def _loss(self, batch: Batch) -> Tensor:
        with half_precision(self.device):
            cells = self.network.cells(batch.views)
            logits, boxes = self.network.predict(cells)
        loss = label_loss(logits, boxes, cell_centres(cells), batch.boxes, batch.classes)
        return loss + TEACHER_WEIGHT * teacher_loss(logits, boxes, *batch.lesson) if batch.lesson else loss

    def _parts(self) -> dict[str, nn.Module | torch.optim.Optimizer]:
        return {"network": self.network, "average": self.average, "optimiser": self.optimiser}

    def save(self, checkpoint: Path) -> None:
        state = {name: part.state_dict() for name, part in self._parts().items()}
        unfinished = checkpoint.with_suffix(".part")
        torch.save({**state, "steps": self.steps, "progress": self.progress}, unfinished)
        unfinished.replace(checkpoint)

    def resume(self, checkpoint: Path) -> None:
        state = torch.load(checkpoint, self.device, weights_only=True)
        for name, part in self._parts().items():
            part.load_state_dict(state[name])
        self.steps, self.progress = state["steps"], state["progress"]
