"""The options of a training command. It needs no PyTorch, so that wrong ones are reported at once."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from shoalwatch.core.errors import ShoalwatchError, UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.executors.executor import make_executor
from shoalwatch.formats.times import option_seconds

TUNERS = "engo", "miwo", "tpe", "random"
TRIALS = 16


@dataclass(kw_only=True)
class TrainingJob:
    """The fields are those of `train_detector`. The budget starts to run when the job is made."""

    task: str
    output: str | Path
    method: str
    budget: float | str
    settings: Mapping[str, object] | None = None
    tune: str | None = None
    trials: int = TRIALS
    workers: int = 1
    cluster: str | None = None
    overwrite: bool = False
    backbone: str | Path | None = None
    listener: Listener = SILENT

    def __post_init__(self) -> None:
        self.executor = make_executor(self.workers, self.cluster)
        self.budget_s = option_seconds("--budget", self.budget)
        self.deadline = time.monotonic() + self.budget_s
        if self.tune not in (None, *TUNERS):
            raise UsageError(f"--tune is {self.tune}. Choose from {', '.join(TUNERS)}.")
        if (self.workers > 1 or self.cluster) and not self.tune:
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
        return vars(self) | {"listener": SILENT, "executor": make_executor()}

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
