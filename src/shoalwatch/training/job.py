"""What every training command is asked for. It needs no PyTorch, so that faults are reported at once."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.executors.executor import Executor
from shoalwatch.formats.times import option_seconds

TUNERS = "engo", "miwo", "tpe", "random"
TRIALS = 16


@dataclass
class Job:
    task: str
    output: str | Path
    method: str
    budget: float | str
    settings: Mapping[str, object] | None
    tune: str | None
    trials: int
    overwrite: bool
    backbone: str | Path | None
    listener: Listener
    executor: Executor = field(default_factory=Executor)
    deadline: float = field(init=False)

    @classmethod
    def of(cls, task: str, arguments: Mapping[str, Any]) -> "Job":
        """From a training function's arguments, which have the names of the fields."""
        shared = {each.name: arguments[each.name] for each in fields(cls) if each.name in arguments}
        return cls(task, **shared, executor=Executor(arguments["workers"], arguments["cluster"]))

    def __post_init__(self) -> None:
        self.budget_s = option_seconds("--budget", self.budget)
        self.deadline = time.monotonic() + self.budget_s
        if self.tune not in (None, *TUNERS):
            raise UsageError(f"--tune is {self.tune}. Choose from {', '.join(TUNERS)}.")
        if not (self.tune or self.executor.alone):
            raise UsageError("--workers and --cluster share out the trials of --tune, so they need it.")
        if self.trials < 2:
            raise UsageError("--trials must be 2 or more.")
        if Path(self.output).is_file():
            raise UsageError(f"{self.output} is a file. Give a folder for the model.")
        if not all(map(find_spec, ("torch", "timm", "onnxscript", "optuna", "sklearn"))):
            raise ShoalwatchError(
                'Training needs more packages. In the shoalwatch folder, run: pip install ".[train]"'
            )

    def __getstate__(self) -> dict[str, object]:
        """A trial on a worker has no terminal, and no workers of its own."""
        return vars(self) | {"listener": SILENT, "crew": Executor()}

    @property
    def left_s(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def model_name(self) -> str:
        return Path(self.output).resolve().name

    @property
    def identity(self) -> list[object]:
        """What a resumed run must repeat. The budget may differ."""
        return [self.task, self.method, sorted((self.settings or {}).items()), self.tune, self.trials]
