"""Fish of known length that swim in three dimensions, as any calibrated camera would see them."""

from functools import lru_cache

import cv2
import numpy as np

from shoalwatch.core.frame import Size
from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.simulation.sprites import SIDE, draw_fish, paste
from shoalwatch.simulation.swimming import WATER_LIGHT
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.rig import Rig

BACKDROP_MM = 6000
MAX_BEND = 0.12
"""How far a tail swings to the side, as a share of the fish's length."""


def simulated_rig(size: Size = (960, 540), baseline_mm: float = 400) -> Rig:
    """Two slightly different action cameras in housings, turned inwards."""
    width, height = size
    left = Camera(
        size=size,
        focal_px=0.76 * width,
        centre_px=(0.504 * width, 0.496 * height),
        distortion=(-0.12, 0.1, -0.002, 0.002, 0),
        position_mm=(-baseline_mm / 2, 0, 0),
        rotation=(0.005, -0.08, -0.012),
    )
    right = Camera(
        size=size,
        focal_px=0.755 * width,
        centre_px=(0.495 * width, 0.507 * height),
        distortion=(-0.14, 0.13, -0.001, 0.003, 0),
        position_mm=(baseline_mm / 2, 0, 0),
        rotation=(-0.005, 0.09, 0.015),
    )
    return Rig(left=left, right=right, source="It is simulated.")


@lru_cache(2)
def pixel_rays(camera: Camera) -> np.ndarray:
    """The ray of each pixel's centre: height x width x 3."""
    width, height = camera.size
    step = 4  # rays change so smoothly that they can be interpolated
    x, y = ((np.arange(-1, side // step + 2) + 0.5) * step for side in camera.size)
    coarse = camera.rays(np.dstack(np.meshgrid(x, y))).reshape(len(y), len(x), 3).astype(np.float32)
    return cv2.resize(coarse, None, fx=step, fy=step)[step : step + height, step : step + width]


class StereoScene:
    """Every pose is a function of time, on the left camera's clock, so the cameras need share no frame."""

    def __init__(self, rig: Rig, fish: int, seed: int = 0, offset_s: float = 0, drift: float = 0) -> None:
        rng = np.random.default_rng(seed)
        self.rig, self.offset_s, self.drift = rig, offset_s, drift
        species = [cv2.transform(draw_fish(rng), WATER_LIGHT) for _ in range(3)]
        self._sprites = [species[number] for number in rng.integers(3, size=fish)]
        midlines = [np.flatnonzero(sprite[SIDE // 2, :, 3] > 100) for sprite in self._sprites]
        self._ends = np.reshape([(each[-1] + 1, each[0]) for each in midlines], (-1, 2)) / SIDE - 0.5
        self.total_lengths_mm = rng.uniform(220, 380, fish)
        """From the snout to the tips of the tail."""
        self.lengths_mm = self.total_lengths_mm * (self._ends[:, 0] - self._ends[:, 1])
        """From the snout to the fork of the tail."""
        lanes = np.linspace(-0.2, 0.24, fish + 2)[1:-1] * 1.3
        ranges = rng.uniform(1600, 2600, fish)
        self._homes = np.c_[rng.uniform(-0.1, 0.1, fish), rng.permutation(lanes), -np.ones(fish)]
        self._homes *= ranges[:, None]
        self._reach = ranges[:, None, None] * np.array([[0.28, 0.04], [0.03, 0.01], [0.1, 0.02]])
        self._pace = rng.uniform(0.35, 0.7, (fish, 1, 1)) * rng.uniform((1, 1.7), (1.2, 2.6), (fish, 3, 2))
        self._phase = rng.uniform(0, 2 * np.pi, (fish, 3, 2))
        self._phase[:, 2, 0], self._pace[:, 2, 0] = self._phase[:, 0, 0] + np.pi / 2, self._pace[:, 0, 0]
        self._beat_pace = rng.uniform(6, 10, fish)
        water = SCENERIES["sea"](rng, (rig.left.size[0] * 3 // 2, rig.left.size[1] * 3 // 2))
        self._backdrops = {camera: _backdrop(water, camera) for camera in (rig.left, rig.right)}

    def right_time(self, left_s: float) -> float:
        return self.offset_s + (1 + self.drift) * left_s

    def left_time(self, right_s: float) -> float:
        return (right_s - self.offset_s) / (1 + self.drift)

    def ends(self, left_s: float) -> np.ndarray:
        """Each fish's snout and the fork of its tail, in millimetres: fish x 2 x 3."""
        return self._on_bodies(left_s, self._ends, np.zeros_like(self._ends))

    def pixels(self, left_s: float) -> tuple[np.ndarray, np.ndarray]:
        """The same in the left and the right view: fish x 2 x 2."""
        left, right = self.rig.project(self.ends(left_s))
        return left.reshape(-1, 2, 2), right.reshape(-1, 2, 2)

    def boxes(self, left_s: float) -> np.ndarray:
        """Each fish's box in the left view, hidden or not. It is NaN if the fish is out of view."""
        boxes = np.full((len(self._sprites), 4), np.nan)
        for number, picture, corner in self._pictures(left_s, self.rig.left):
            x, y, width, height = cv2.boundingRect((picture[..., 3] > 40).view(np.uint8))
            boxes[number] = np.tile(corner, 2) + np.array([x, y, x + width, y + height]) if width else np.nan
        return boxes

    def render(self, left_s: float, camera: Camera) -> np.ndarray:
        image = self._backdrops[camera].copy()
        for _, picture, corner in self._pictures(left_s, camera):
            paste(image, picture, corner)
        return image

    def _poses(self, left_s: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each fish's centre, its axes (forwards, up and sideways, each as long as it is) and its bend."""
        angles = self._pace * left_s + self._phase
        centres = self._homes + (self._reach * np.sin(angles)).sum(2)
        forwards = (self._reach * self._pace * np.cos(angles)).sum(2) * (1, 0.5, 1)
        sideways = np.cross(forwards, (0, 1, 0))
        axes = np.stack([forwards, np.cross(sideways, forwards), sideways], 1)
        bends = MAX_BEND * np.sin(self._beat_pace * left_s)
        reach = self.total_lengths_mm / (1 + bends**2 * 2 / 3)  # a bent fish reaches less far
        return centres, axes / np.linalg.norm(axes, axis=2, keepdims=True) * reach[:, None, None], bends

    def _on_bodies(self, left_s: float, along: np.ndarray, up: np.ndarray) -> np.ndarray:
        """Points of each fish's flat body, which runs from -0.5 at the tail to 0.5 at the snout."""
        centres, axes, bends = self._poses(left_s)
        return centres[:, None] + np.dstack([along, up, bends[:, None] * (along - 0.5) ** 2]) @ axes

    def _pictures(self, left_s: float, camera: Camera) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """From far to near: each fish's number, its picture, and that picture's top left corner."""
        centres, axes, bends = self._poses(left_s)
        along, up = np.tile([[[-0.5, 0, 0.5] * 2], [[-0.36] * 3 + [0.36] * 3]], (1, len(centres), 1))
        frames = camera.project(self._on_bodies(left_s, along, up)).reshape(-1, 6, 2)
        pictures = []
        for number in np.argsort(centres[:, 2]).tolist():
            seen = frames[number][~np.isnan(frames[number, :, 0])]
            if not len(seen):
                continue
            margin = 2 if len(seen) == 6 else camera.size[0] // 5
            low, high = np.clip([seen.min(0) - margin, seen.max(0) + margin], 0, camera.size).astype(int)
            if (high > low).all():
                to_body = np.linalg.inv(axes[number]).astype(np.float32)
                origin = (camera.position_mm - centres[number]) @ to_body
                rays = pixel_rays(camera)[low[1] : high[1], low[0] : high[0]] @ to_body
                pictures.append((number, _traced(self._sprites[number], origin, rays, bends[number]), low))
        return pictures


def _traced(sprite: np.ndarray, origin: np.ndarray, rays: np.ndarray, bend: float) -> np.ndarray:
    """What rays see of a sprite that lies on the surface z = bend (x - 0.5)^2."""
    x, y, z = np.moveaxis(rays, 2, 0)
    behind = origin[0] - 0.5
    a, b, c = bend * x * x, 2 * bend * behind * x - z, bend * behind**2 - origin[2]
    with np.errstate(all="ignore"):
        half = -(b + np.copysign(np.sqrt(b * b - 4 * a * c), b)) / 2
        roots = c / half, half / a
        distance = np.where(np.abs(origin[0] + roots[1] * x) < np.abs(origin[0] + roots[0] * x), *roots[::-1])
        maps = origin[0] + distance * x + 0.5, 0.5 - origin[1] - distance * y
    columns, rows = (np.nan_to_num(each, nan=-1).clip(-1, 2).astype(np.float32) * SIDE - 0.5 for each in maps)
    return cv2.remap(sprite, columns, rows, cv2.INTER_LINEAR)


def _backdrop(water: np.ndarray, camera: Camera) -> np.ndarray:
    rays = pixel_rays(camera)
    wall = (camera.position_mm[:2] + rays[..., :2] * BACKDROP_MM / -rays[..., 2:]) / BACKDROP_MM
    size = np.array(water.shape[1::-1])
    x, y = np.moveaxis(size / 2 + wall * (1, -1) * size[0] / 2, 2, 0).astype(np.float32, order="C")
    return cv2.remap(water, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
