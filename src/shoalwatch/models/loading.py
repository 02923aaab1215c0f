"""From what the user typed to a detector that is ready to run."""

from functools import cache
from pathlib import Path

from shoalwatch.models.card import SHIPPED, Card, locate, read_card, shipped_names
from shoalwatch.models.detector import Detector
from shoalwatch.models.native import NativeDetector
from shoalwatch.models.third_party import third_party_detector


def load_detector(model: str | Path = "general", backbone: str | Path | None = None) -> Detector:
    """Load a shipped name, a model folder, or another tool's `.onnx` export."""
    path = locate(model)
    return NativeDetector(path, backbone) if path.is_dir() else third_party_detector(path)


@cache
def fast_detector() -> Detector:
    """The shipped `fast`, where it helps another model."""
    return load_detector("fast")


def list_models() -> list[Card]:
    """The cards of the models that come with the package."""
    return [read_card(SHIPPED / name) for name in shipped_names()]
