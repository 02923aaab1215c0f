"""The folder in which a model is made, so that a killed run resumes and a finished model is never lost."""

import hashlib
import json
import shutil
from collections.abc import Iterable
from pathlib import Path

from shoalwatch.core.errors import UsageError
from shoalwatch.models.card import CARD, MODEL_FILES, STUDY, Card
from shoalwatch.training.job import TrainingJob
from shoalwatch.training.options import Hyperparameters


class Workspace:
    def __init__(self, job: TrainingJob, labels: Iterable[object]) -> None:
        """A run resumes only if its options are the same, and so is every fact in `labels`."""
        model, overwrite, digest = Path(job.output), job.overwrite, hashlib.sha256()
        for fact in *job.identity, *labels:
            digest.update(fact if isinstance(fact, bytes) else ascii(fact).encode())
        self.model, self.root, tag = model, model.absolute() / ".training", digest.hexdigest()[:16]
        self.cache, self.staged = self.root / "cache", self.root / "model"
        self.checkpoint, self.study = self.root / f"checkpoint-{tag}.pt", self.root / f"study-{tag}.sqlite"
        if not overwrite and any((model / name).exists() for name in MODEL_FILES):
            raise UsageError(f"{model} already holds a model. Choose another folder, or add --overwrite.")
        unfinished = {*self.root.glob("checkpoint-*.pt"), *self.root.glob("study-*.sqlite")}
        if not overwrite and unfinished - {self.checkpoint, self.study}:
            raise UsageError(
                f"{model} holds an unfinished run with other labels or options. Repeat that command to "
                "resume it, or add --overwrite."
            )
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
