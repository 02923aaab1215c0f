"""The folder in which a model is made, so that a killed run resumes and a finished model is never lost."""

import hashlib
import shutil
from pathlib import Path

from shoalwatch.core.errors import UsageError
from shoalwatch.core.labels import LabelSet
from shoalwatch.models.card import CARD, GRAPH, WEIGHTS
from shoalwatch.training.examples import release_files


class Workspace:
    def __init__(self, model: Path, labels: LabelSet, recipe: str, overwrite: bool) -> None:
        self.model, self.root = model, model / ".training"
        self.pictures, self.staged = self.root / "pictures", self.root / "model"
        self.checkpoint = self.root / f"checkpoint-{_digest(labels, recipe)}.pt"
        if not overwrite and any((model / name).exists() for name in (CARD, GRAPH, WEIGHTS)):
            raise UsageError(f"{model} already holds a model. Choose another folder, or add --overwrite.")
        if not overwrite and set(self.root.glob("checkpoint-*.pt")) - {self.checkpoint}:
            raise UsageError(
                f"{model} holds an unfinished run with other labels or options. Repeat that command to "
                "resume it, or add --overwrite."
            )
        self.staged.mkdir(parents=True, exist_ok=True)

    def discard_pictures(self) -> None:
        release_files()
        shutil.rmtree(self.pictures, ignore_errors=True)

    def publish(self) -> None:
        for name in GRAPH, WEIGHTS, CARD:
            (self.staged / name).replace(self.model / name)
        shutil.rmtree(self.root)


def _digest(labels: LabelSet, recipe: str) -> str:
    digest = hashlib.sha256(f"{recipe} {labels.names}".encode())
    for frame in labels.frames:
        digest.update(f"{frame.path.name!a} {frame.index}".encode())
        digest.update(frame.fish.boxes.tobytes() + frame.fish.classes.tobytes())
    return digest.hexdigest()[:16]
