"""The folder in which a model is made, so that a killed run resumes and a finished model is never lost."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from shoalwatch.core.errors import UsageError
from shoalwatch.core.files import fingerprint
from shoalwatch.core.version import code_checksum
from shoalwatch.models.card import CARD, MODEL_FILES, STUDY, Card
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.options import Hyperparameters

LIBRARIES = "torch", "timm", "optuna"


class Workspace:
    def __init__(self, job: TrainingJob, identity: Iterable[object]) -> None:
        """A run resumes only with the same code, options and `identity`, where a path means its content."""
        self.model, self.root = Path(job.output), Path(job.output).absolute() / ".training"
        self.cache, self.staged = self.root / "cache", self.root / "model"
        run_key = _digest([*job.identity, *identity])
        key = f"{run_key}-{code_checksum(*LIBRARIES)[:16]}"
        self.checkpoint, self.study = self.root / f"checkpoint-{key}.pt", self.root / f"study-{key}.sqlite"
        if not job.overwrite and any((self.model / name).exists() for name in MODEL_FILES):
            raise UsageError(
                f"{self.model} already holds a model. Choose another folder, or add --overwrite."
            )
        others = {*self.root.glob("checkpoint-*.pt"), *self.root.glob("study-*.sqlite")}
        others -= {self.checkpoint, self.study}
        if not job.overwrite and any(run_key not in file.name for file in others):
            raise UsageError(
                f"{self.model} holds an unfinished run with other labels or options, or from an earlier "
                "release. Repeat that command to resume it, or add --overwrite to start again."
            )
        if outdated := [file for file in others if run_key in file.name]:
            job.listener.say("The software has changed since this run was stopped, so it starts again.")
        for file in outdated:
            file.unlink()
        shutil.rmtree(self.staged, ignore_errors=True)
        self.staged.mkdir(parents=True)

    def initial_settings(self, settings: Hyperparameters) -> Hyperparameters:
        """The settings with which this run began. Some depend on the budget, which may have changed."""
        file = self.checkpoint.with_suffix(".json")
        if not (file.exists() and (self.checkpoint.exists() or self.study.exists())):
            file.write_text(json.dumps(settings), "utf-8")
        return json.loads(file.read_bytes())

    def publish(self, card: Card) -> None:
        card.write(self.staged)
        if self.study.exists():
            shutil.copyfile(self.study, self.staged / STUDY)
        for name in sorted(MODEL_FILES, key=lambda name: name == CARD):
            if (self.staged / name).exists():
                (self.staged / name).replace(self.model / name)
            else:
                (self.model / name).unlink(missing_ok=True)
        shutil.rmtree(self.root)


def _digest(items: list[object]) -> str:
    digest, content = hashlib.sha256(), cache(fingerprint)
    for item in items:
        for part in item if isinstance(item, tuple) else [item]:
            value = content(part) if isinstance(part, Path) else part
            digest.update(value if isinstance(value, bytes) else ascii(value).encode())
    return digest.hexdigest()[:16]
