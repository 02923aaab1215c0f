"""A drop made from a real clip: deck, descent, soak and haul, with known times."""

from dataclasses import dataclass

import cv2
import numpy as np

SIZE = WIDTH, HEIGHT = 384, 216


def _smooth_noise(rng, columns, rows, size=SIZE):
    return cv2.resize(rng.normal(size=(rows, columns)).astype("f4"), size, interpolation=cv2.INTER_CUBIC)


def _moved(image, x, y, degrees=0.0, zoom=1.0):
    """`x` and `y` are shares of the width."""
    matrix = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), degrees, 1.1 * zoom)
    matrix[:, 2] += x * WIDTH, y * WIDTH
    return cv2.warpAffine(image, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)


@dataclass
class MadeDrop:
    """The clip plays to and fro. With no touchdown or no haul, the rig is at rest at that end."""

    frames: list[np.ndarray]
    length_s: float
    touchdown_s: float | None
    haul_s: float | None
    descent_s: float = 10.0
    """Before it and after as long a haul, the rig stands on deck."""
    approach: str = "sinks"
    """It `sinks`, `swings` or `zooms` towards the bottom, or `slows` to a stop."""
    arm: bool = False
    surge: float = 0.0
    """How far the rig sways, as a share of the width."""
    bumps_s: tuple[float, ...] = ()
    """Each shakes the rig for three seconds, and leaves it turned."""
    silt: bool = False
    fps: float = 10.0
    seed: int = 0

    def __post_init__(self):
        rng = np.random.default_rng(self.seed)
        self._water = np.mean(self.frames[0][: HEIGHT // 3], (0, 1)) * (0.8, 1, 1.05)
        self._cloud = _smooth_noise(rng, 10, 6)
        self._snow = rng.random((80, 2)) * SIZE
        planks = 12 * np.sign(np.sin(np.arange(WIDTH) / 7)) + 14 * _smooth_noise(rng, 40, 24)
        self._deck = (
            (planks[..., None] + rng.choice([(190, 185, 178), (150, 120, 90)])).clip(0, 255).astype("u1")
        )
        depths = np.linspace(1.2, 0.8, HEIGHT)[:, None, None].repeat(WIDTH, 1)
        self._open_water = (self._water * depths).clip(0, 255).astype("u1")

    def picture(self, time_s):
        before_s = (self.touchdown_s or -1) - time_s
        away_s = max(before_s, time_s - (self.haul_s or np.inf))
        if away_s > self.descent_s:
            image = self._on_deck(time_s)
        elif away_s > 0:
            image = self._in_water(time_s, away_s)
        else:
            image = self._on_bottom(time_s)
            if self.silt and self.touchdown_s and before_s > -8:
                cloud = (0.5 + 0.2 * _moved(self._cloud, before_s / 30, before_s / 20)) * (1 + before_s / 8)
                silt = np.full_like(image, (self._water * (1.3, 1.1, 0.9)).clip(0, 255))
                image = cv2.blendLinear(silt, image, cloud := cloud.clip(0, 1).astype("f4"), 1 - cloud)
        if self.arm:
            cv2.line(image, (WIDTH // 2, HEIGHT), (WIDTH // 2 + 8, HEIGHT * 3 // 5), (150, 170, 170), 7)
            cv2.rectangle(image, (170, 110), (235, 140), (25, 35, 35), -1)
        return image

    def _on_bottom(self, time_s, x=0.0, y=0.0, degrees=0.0, zoom=1.0):
        last = len(self.frames) - 1
        frame = self.frames[abs((round(time_s * self.fps) + last) % (2 * last) - last)]
        x += self.surge * np.sin(time_s * np.pi / 2.5)
        degrees += 30 * self.surge * np.sin(time_s * np.pi / 5)
        for bump_s in self.bumps_s:
            done = np.clip((time_s - bump_s) / 3, 0, 1)
            x += 0.25 * done + 0.05 * np.sin(done * 6 * np.pi)
            degrees += 5 * np.sin(done * 4 * np.pi)
        return _moved(frame, x, y, degrees, zoom)

    def _in_water(self, time_s, away_s):
        x, y, degrees, zoom = {
            "sinks": (0.02 * np.sin(2 * away_s), 0.09 * away_s, 0, 1),
            "swings": (0.08 * np.sin(2.6 * away_s), 0.04 * np.sin(3.7 * away_s), 6 * np.sin(2 * away_s), 1),
            "zooms": (0, 0.01 * away_s, 2 * away_s, 1 / (1 + 0.08 * away_s)),
            "slows": (0.002 * away_s**2, 0.008 * away_s**2, 0, 1),
        }[self.approach]
        haze = min(away_s / 7, 1)
        bottom, light = self._on_bottom(time_s, x, y, degrees, zoom), 1 + away_s / self.descent_s / 3
        image = cv2.addWeighted(bottom, 1 - haze, self._open_water, haze * light, 0)
        for left, top in self._snow[: round(80 * haze)]:
            cv2.circle(
                image, (int(left), int(top - 60 * time_s) % HEIGHT), 1, (self._water + 40).tolist(), -1
            )
        return image

    def _on_deck(self, time_s):
        """The sea rolls behind the rail, and someone walks by."""
        image = self._deck.copy()
        horizon = round(HEIGHT * (0.2 + 0.05 * np.sin(time_s)))
        image[: HEIGHT // 3], image[:horizon] = (40, 80, 120), (170, 200, 240)
        cv2.circle(image, (round(40 * time_s) % (2 * WIDTH), HEIGHT // 2), 45, (220, 110, 40), -1)
        return image
