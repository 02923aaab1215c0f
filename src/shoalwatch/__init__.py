"""Find, track and count fish in underwater and fish-farm video.

Each name loads on first use, so that importing the package is instant.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from shoalwatch.core.errors import InputError, ModelError, ShoalwatchError, UsageError
from shoalwatch.core.listener import Listener
from shoalwatch.core.version import VERSION as __version__

# Both libraries report usage to their makers unless these are set before they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from shoalwatch.analysis.api import analyse
    from shoalwatch.analysis.classify import classify
    from shoalwatch.analysis.demo import demo
    from shoalwatch.analysis.exclusion import exclude, include
    from shoalwatch.analysis.plan import plan
    from shoalwatch.app.serve import open_app, review
    from shoalwatch.dashboard.serve import run_farm
    from shoalwatch.dashboard.service import farm_service
    from shoalwatch.evaluation.api import evaluate
    from shoalwatch.exports.export import export
    from shoalwatch.live.watch import watch
    from shoalwatch.models.backbone import fetch
    from shoalwatch.models.loading import list_models
    from shoalwatch.simulation.simulator import simulate
    from shoalwatch.stereo.calibration import calibrate
    from shoalwatch.stereo.rig_file import load_rig
    from shoalwatch.training.behaviour import train_behaviour
    from shoalwatch.training.detector import train_detector
    from shoalwatch.training.species import train_species

_HOMES = {
    "analyse": "analysis.api",
    "calibrate": "stereo.calibration",
    "classify": "analysis.classify",
    "demo": "analysis.demo",
    "evaluate": "evaluation.api",
    "exclude": "analysis.exclusion",
    "include": "analysis.exclusion",
    "fetch": "models.backbone",
    "list_models": "models.loading",
    "load_rig": "stereo.rig_file",
    "plan": "analysis.plan",
    "simulate": "simulation.simulator",
    "train_detector": "training.detector",
    "train_species": "training.species",
    "train_behaviour": "training.behaviour",
    "watch": "live.watch",
    "run_farm": "dashboard.serve",
    "farm_service": "dashboard.service",
    "export": "exports.export",
    "open_app": "app.serve",
    "review": "app.serve",
}

__all__ = [
    "InputError",
    "Listener",
    "ModelError",
    "ShoalwatchError",
    "UsageError",
    "__version__",
    "analyse",
    "calibrate",
    "classify",
    "demo",
    "evaluate",
    "exclude",
    "export",
    "farm_service",
    "fetch",
    "include",
    "list_models",
    "load_rig",
    "open_app",
    "plan",
    "review",
    "run_farm",
    "simulate",
    "train_behaviour",
    "train_detector",
    "train_species",
    "watch",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
