"""A duration of 5 with no unit is seconds in a short clip, but in hours of footage it has to be asked."""

from pathlib import Path

from shoalwatch.analysis.sources.video import declared_length
from shoalwatch.core.analysis import Deployment
from shoalwatch.formats.deployment_sheet import DeploymentSheet
from shoalwatch.formats.sheet_meanings import SheetQuestionError

LONG_FOOTAGE_S = 240


def check_short_windows(path: Path, sheet: DeploymentSheet, deployments: list[Deployment]) -> None:
    """Raise the sheet's questions about units, if some footage could hold its window in minutes."""
    for deployment in deployments if sheet.short_window_questions else []:
        if deployment.from_sheet and deployment.duration_s:
            footage_s = sum(filter(None, map(declared_length, deployment.parts)))
            if footage_s >= max(LONG_FOOTAGE_S, 0.9 * 60 * deployment.duration_s):
                raise SheetQuestionError(path, sheet.short_window_questions, sheet.columns)
