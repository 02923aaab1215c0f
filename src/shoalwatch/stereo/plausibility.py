"""Refuse a calibration that no real pair of cameras could have."""

import numpy as np

from shoalwatch.core.errors import InputError
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.rig import Rig

BASELINES_MM = 10, 5000
FIELDS_OF_VIEW_DEG = 5, 150
MAX_CENTRE_SHIFT = 0.2
"""Of the principal point from the middle, as a share of the picture's size."""
MAX_ASPECT_ERROR = 0.05
MAX_CONVERGENCE_DEG = 100


def check_plausible(rig: Rig, subject: str) -> None:
    faults = _camera_fault(rig.left, "left"), _camera_fault(rig.right, "right"), _pair_fault(rig)
    if fault := next(filter(None, faults), None):
        raise InputError(f"{subject} give an impossible rig: {fault}.")


def _camera_fault(camera: Camera, side: str) -> str | None:
    view_deg = np.degrees(2 * np.arctan(max(camera.size) / 2 / camera.focal_px))
    if not FIELDS_OF_VIEW_DEG[0] < view_deg < FIELDS_OF_VIEW_DEG[1]:
        return f"the {side} camera would have a field of view of {view_deg:.0f} degrees"
    if np.abs(np.divide(camera.centre_px, camera.size) - 0.5).max() > MAX_CENTRE_SHIFT:
        return f"the {side} lens's axis would lie far from the middle of the picture"
    if abs(camera.aspect - 1) > MAX_ASPECT_ERROR:
        return f"the {side} camera's pixels would not be square, as in a picture that has been stretched"
    if not camera.models(np.mgrid[0.2:0.8:5j, 0.2:0.8:5j].reshape(2, -1).T * camera.size).all():
        return f"the {side} lens would fold its picture over on itself"
    return None


def _pair_fault(rig: Rig) -> str | None:
    if not BASELINES_MM[0] < rig.baseline_mm < BASELINES_MM[1]:
        return f"the cameras would be {rig.baseline_mm:.1f} mm apart"
    angle_deg = np.degrees(np.arccos(np.clip(rig.left.axes[:, 2] @ rig.right.axes[:, 2], -1, 1)))
    if angle_deg > MAX_CONVERGENCE_DEG:
        return f"the cameras would look in directions {angle_deg:.0f} degrees apart"
    return None
