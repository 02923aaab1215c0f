"""A calibration board that is moved about before a simulated rig."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from shoalwatch.core.frame import Size
from shoalwatch.simulation.stereo_scene import pixel_rays, simulated_rig
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.rig import Rig

SQUARES, SQUARE_MM, SQUARE_PX = (10, 7), 80, 32
"""So it is calibrated with `--board 9x6 --square 80mm`."""


def board_picture(charuco: bool = False) -> np.ndarray:
    """With a white margin of one square."""
    if charuco:
        dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
        layout = cv2.aruco.CharucoBoard(SQUARES, 4, 3, dictionary)
        squares = layout.generateImage((SQUARES[0] * SQUARE_PX, SQUARES[1] * SQUARE_PX))
    else:
        squares = np.kron(np.indices(SQUARES[::-1]).sum(0) % 2, np.full((SQUARE_PX, SQUARE_PX), 255))
    return cv2.GaussianBlur(np.pad(squares, SQUARE_PX, constant_values=255).astype(np.uint8), (0, 0), 0.8)


def render_board(picture: np.ndarray, camera: Camera, time_s: float, tilt: float = 0.45) -> np.ndarray:
    """What a camera sees of the board at this time, in RGB. It leans by up to `tilt` radians each way."""
    sway = np.sin(np.array([0.9, 1.3, 0.55, 1.1, 0.73, 0.4]) * time_s + np.arange(6))
    centre = sway[:3] * (330, 150, 150) - (0, 0, 1500)
    axes = Rotation.from_rotvec(sway[3:] * (tilt, tilt, 0.25)).as_matrix().astype(np.float32)
    origin, rays = ((camera.position_mm - centre) @ axes).astype(np.float32), pixel_rays(camera) @ axes
    hits = (origin[:2] - origin[2] * rays[..., :2] / rays[..., 2:]) * (SQUARE_PX / SQUARE_MM)
    x, y = (picture.shape[1] - 1) / 2 + hits[..., 0], (picture.shape[0] - 1) / 2 - hits[..., 1]
    grey = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderValue=(110,))
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def write_board_stills(
    folder: str | Path, pairs: int = 10, size: Size = (640, 360), charuco: bool = False
) -> tuple[Path, Path, Rig]:
    """The folders `left` and `right`, and the rig that took them."""
    rig, picture = simulated_rig(size), board_picture(charuco)
    left, right = Path(folder) / "left", Path(folder) / "right"
    for side, camera in (left, rig.left), (right, rig.right):
        side.mkdir(parents=True, exist_ok=True)
        for number in range(pairs):
            image = Image.fromarray(render_board(picture, camera, 1.7 * number))
            image.save(side / f"{side.name}{number + 1:02}.jpg", quality=92)
    return left, right, rig
