"""Simulated footage of a stereo drop: two videos, and the rig that filmed them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from shoalwatch.core.frame import Size
from shoalwatch.simulation.stereo_scene import StereoScene, simulated_rig
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.rig_file import save_rig
from shoalwatch.video.writer import SOUND_RATE, write_video

FLASH_S = 0.3
CLICKS_A_SECOND = 6


@dataclass(frozen=True)
class StereoClip:
    left: Path
    right: Path
    rig: Path
    scene: StereoScene
    """It knows the true lengths, points and times."""


def write_stereo_clip(
    folder: str | Path,
    fish: int = 5,
    seconds: float = 6,
    *,
    seed: int = 0,
    size: Size = (960, 540),
    fps: float = 25,
    offset_s: float = 0.4,
    drift: float = 0,
    sound: bool = True,
    flash_s: float | None = None,
) -> StereoClip:
    """Write `Left_0001.mp4`, `Right_0001.mp4` and `rig.json`. One seed always gives one scene.

    Args:
        offset_s: How much sooner the right camera was started.
        drift: How many seconds the right camera's clock gains in a second.
        sound: Both cameras hear the same snapping shrimp, each over its own noise.
        flash_s: When a light flashes, on the left camera's clock.
    """
    rig, rng, folder = simulated_rig(size), np.random.default_rng([seed, 1]), Path(folder)
    scene = StereoScene(rig, fish, seed, offset_s, drift)
    clip = StereoClip(folder / "Left_0001.mp4", folder / "Right_0001.mp4", folder / "rig.json", scene)
    span_s = seconds + 2 * abs(offset_s)
    clicks_s = rng.uniform(0, span_s, round(CLICKS_A_SECOND * span_s)) - abs(offset_s)
    noise = rng.normal(128, 2, (size[1] + 32, size[0], 3)).astype(np.uint8)

    def frames(camera: Camera, left_time: Callable[[float], float]) -> Iterator[tuple[float, np.ndarray]]:
        for index in range(round(seconds * fps)):
            left_s = left_time(index / fps)
            gain = 1.4 if flash_s is not None and 0 <= left_s - flash_s < FLASH_S else 1
            grain = noise[rng.integers(32) :][: size[1]]
            yield index / fps, cv2.addWeighted(scene.render(left_s, camera), gain, grain, 1, -128)

    for path, camera, left_time, heard_s in (
        (clip.left, rig.left, float, clicks_s),
        (clip.right, rig.right, scene.left_time, np.vectorize(scene.right_time, [float])(clicks_s)),
    ):
        write_video(
            path, frames(camera, left_time), fps, shrimp_sound(rng, heard_s, seconds) if sound else None
        )
    save_rig(rig, clip.rig)
    return clip


def shrimp_sound(rng: np.random.Generator, clicks_s: np.ndarray, seconds: float) -> np.ndarray:
    """Clicks at these times over noise. Each microphone's housing rings in its own way."""
    sound = rng.normal(0, 0.01, round(seconds * SOUND_RATE))
    ring = rng.standard_normal(400) * np.exp(-np.arange(400) / 80)
    for start in np.round(clicks_s[clicks_s >= 0] * SOUND_RATE).astype(int):
        heard = sound[start : start + len(ring)]
        heard += rng.uniform(0.07, 0.2) * ring[: len(heard)]
    return sound
