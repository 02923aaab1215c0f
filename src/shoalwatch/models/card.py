"""A saved model is a folder. Its card says what the model is and how to run it."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from shoalwatch.core.errors import ModelError, UsageError
from shoalwatch.core.files import atomic_write, sha256

FORMAT_VERSION = 3
"""Format 1 had only detectors, and no `settings` or `curves`. Format 2 had no `outlier_weights` in
`known.npz`. The defaults of those fields stand for them."""
MODEL_FILES = "card.json", "network.onnx", "gpu.onnx", "weights.safetensors", "known.npz", "study.sqlite"
CARD, GRAPH, GPU_GRAPH, WEIGHTS, KNOWN, STUDY = MODEL_FILES
SHIPPED = Path(__file__).parent / "shipped"


@dataclass(frozen=True)
class Card:
    name: str
    method: str
    labels: list[str]
    threshold: float
    """The default for `--min-score`: the lowest score that counts, or that gives a name."""
    pixels: int
    """A detector's frames are scaled to about this area, keeping their shape. Crops become squares of it."""
    multiple: int
    """Both sides of the scaled frame are multiples of this."""
    precision: str
    backbone: str | None
    """The published weights that the graph needs besides its own."""
    checksums: dict[str, str]
    about: str = ""
    data: list[str] = field(default_factory=list)
    """What it was trained on, with credits."""
    scores: dict[str, Any] = field(default_factory=dict)
    limits: list[str] = field(default_factory=list)
    """Where it fails."""
    task: str = "detector"
    settings: dict[str, Any] = field(default_factory=dict)
    """The method's settings, as it was trained."""
    curves: list[dict[str, float]] = field(default_factory=list)
    """Losses and accuracy in the course of training."""
    format_version: int = FORMAT_VERSION

    @property
    def checksum(self) -> str:
        """Changes whenever the model's output could. The GPU's graph is the same network in another form."""
        files = {name: checksum for name, checksum in self.checksums.items() if name != GPU_GRAPH}
        facts = files, self.labels, self.threshold, self.pixels, self.multiple
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        with atomic_write(folder / CARD) as path:
            path.write_text(json.dumps(asdict(self), indent=2, ensure_ascii=False) + "\n", "utf-8")


def shipped_names() -> list[str]:
    return sorted(card.parent.name for card in SHIPPED.glob(f"*/{CARD}"))


def locate(model: str | Path) -> Path:
    """A shipped name's folder, or else the path itself."""
    if model in shipped_names():
        return SHIPPED / model
    if not Path(model).exists():
        raise ModelError(
            f"There is no model {model}. Give a model's folder, an .onnx file, or a shipped name: "
            f"{', '.join(shipped_names())}."
        )
    return Path(model)


def read_card(folder: Path, *tasks: str) -> Card:
    """The card, once the files that it lists have been checked against it. It must be for one of `tasks`."""
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{folder} was saved by a newer shoalwatch. Upgrade to use it.")
        card = Card(**fields)
        for name, checksum in card.checksums.items():
            if sha256(folder / name) != checksum:
                raise ModelError(
                    f"{folder / name} is damaged: its checksum is not the card's. Copy it again."
                )
    except OSError as error:
        raise ModelError(
            f"{folder} is not a whole model folder: {error.filename}: {error.strerror}"
        ) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelError(f"{folder / CARD} is not a model card: {error}") from error
    if tasks and card.task not in tasks:
        raise ModelError(
            f"{card.name} is a {card.task} model, but a {' or '.join(tasks)} model is needed here."
        )
    return card


def checked_score(asked: float | None, default: float) -> float:
    if asked is not None and not 0 <= asked <= 1:
        raise UsageError(f"--min-score is {asked}; it must lie between 0 and 1.")
    return default if asked is None else asked
