"""Things in water that are not fish, drawn from random numbers: people, vehicles and gear."""

from collections.abc import Sequence

import cv2
import numpy as np

from shoalwatch.simulation.sprites import cropped, overlapping_regions, paste, posed, smooth_noise
from shoalwatch.training.detection.canvas import BACKGROUND, Canvas, log_uniform
from shoalwatch.training.detection.photometric import submerged

SIDE = 256
SKIN = np.array([225, 175, 150])


class _Sketch:
    """An RGBA drawing of shaded rods and flat plates, in units of its side, about its centre."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.pixels = rng, np.zeros((SIDE, SIDE, 4), np.uint8)

    def paint(self, dark: float = 0.4) -> np.ndarray:
        """A random colour, which is nearly black with this probability."""
        if self.rng.random() < dark:
            return self.rng.uniform(5, 50) + self.rng.uniform(0, 12, 3)
        if self.rng.random() < 0.4:
            return self.rng.uniform(110, 240) + self.rng.uniform(0, 15, 3)
        return self.rng.uniform(10, 255, 3)

    def rod(
        self, start: np.ndarray, angle: float, length: float, width: float, colour: np.ndarray
    ) -> np.ndarray:
        """Draw a cylinder with round ends, lit from above. Returns its far end."""
        end = start + length * _direction(angle)
        for share, light in (1, 0.6), (0.75, 0.85), (0.45, 1.05), (0.15, 1.2):
            ends = _in_pixels(np.array([start, end]) - (0, 0.15 * width * (1 - share)))
            thickness = max(round(width * share * SIDE), 1)
            cv2.polylines(self.pixels, [ends], False, (*(colour * light).tolist(), 255), thickness)
        return end

    def plate(
        self,
        start: np.ndarray,
        angle: float,
        length: float,
        widths: list[float] | np.ndarray,
        colour: np.ndarray,
    ) -> None:
        """Draw a flat shape whose width changes along its length."""
        middle = start + np.linspace(0, length, len(widths))[:, None] * _direction(angle)
        half = np.array(widths)[:, None] / 2 * _direction(angle + np.pi / 2)
        outline = np.vstack([middle + half, (middle - half)[::-1]])
        cv2.fillPoly(self.pixels, [_in_pixels(outline)], (*colour.tolist(), 255))

    def fittings(self, centre: np.ndarray, spread: Sequence[float], most: int) -> None:
        """Straps, clips and labels."""
        for _ in range(self.rng.integers(most // 4, most)):
            start, angle = centre + self.rng.normal(0, spread), self.rng.uniform(0, 7)
            self.rod(start, angle, self.rng.uniform(0, 0.06), self.rng.uniform(0.004, 0.02), self.paint(0.6))

    def finished(self) -> np.ndarray:
        soft = cv2.GaussianBlur(cropped(self.pixels), (3, 3), 0)
        soft[..., :3] = cv2.divide(soft, cv2.merge([soft[..., 3]] * 4), scale=255)[..., :3]  # no dark fringe
        return soft


def _direction(angle: float) -> np.ndarray:
    return np.array([np.cos(angle), np.sin(angle)])


def _in_pixels(points: np.ndarray) -> np.ndarray:
    return ((points + 0.5) * SIDE).round().astype(np.int32)


def _diver(sketch: _Sketch, rng: np.random.Generator) -> None:
    """With a cylinder and a suit, or a bare swimmer. The head is to the right."""
    bare, skin, suit, fin = (
        rng.random() < 0.2,
        SKIN * rng.uniform(0.4, 1.1),
        sketch.paint(0.9),
        sketch.paint(0.35),
    )
    limb, girth, hip = skin if bare else suit, rng.uniform(0.85, 1.3), np.array([0.07, 0])
    spread, fin_length = rng.uniform(0.1, 0.6), rng.uniform(0.11, 0.2) * (rng.random() < 0.9)
    for side in -1, 1:
        thigh = np.pi + side * rng.uniform(0, spread) + rng.normal(0, 0.2)
        knee = sketch.rod(hip, thigh, rng.uniform(0.1, 0.18), 0.062 * girth, limb)
        shin = thigh + rng.uniform(-0.2, 1.5) * rng.random()
        ankle = sketch.rod(knee, shin, rng.uniform(0.09, 0.16), 0.042 * girth, limb)
        foot, blade = shin + rng.normal(0, 0.45), rng.uniform(0.015, 0.095)
        widths = [0.03, 0.02 + 0.5 * blade, blade, blade * rng.uniform(0.4, 1.2)]
        sketch.plate(ankle, foot, fin_length, widths, fin * rng.uniform(0.7, 1))
        for rib in rng.uniform(-1.5, 1.5, rng.integers(3)):
            sketch.rod(ankle, foot + rib * blade, fin_length, 0.006, sketch.paint(0.6))
        sketch.rod(ankle, foot, 0.05, 0.03, suit)
    lean = rng.normal(-0.15, 0.25)
    neck = sketch.rod(hip, lean, rng.uniform(0.12, 0.2), 0.115 * girth, limb)
    sketch.rod(hip, lean, 0.02, 0.11 * girth, suit)
    head = neck + 0.085 * _direction(lean + rng.normal(-0.2, 0.3))
    sketch.rod(head, lean, 0.015, 0.07, suit if rng.random() < 0.6 else skin * 0.5)
    sketch.rod(head + 0.015, lean, 0.01, 0.04, skin)
    sketch.plate(head + np.array([0.015, 0.01]), lean, 0.022, [0.05, 0.045], sketch.paint(0.5))
    if not bare:
        colour, offset = sketch.paint(0.25), rng.uniform(-0.08, -0.02)
        for cylinder in range(rng.choice([1, 1, 2])):
            base = hip + (offset + 0.055 * cylinder) * _direction(lean + np.pi / 2)
            valve = sketch.rod(base, lean, 0.17, 0.06, colour)
        for _ in range(3):
            sketch.rod(valve, rng.uniform(0, 3), rng.uniform(0.05, 0.15), 0.007, sketch.paint(0.7))
        sketch.fittings((hip + neck) / 2, (0.06, 0.035), 16)
    for _ in range(2):
        arm = rng.uniform(-0.5, 3.2)
        elbow = sketch.rod(neck, arm, rng.uniform(0.06, 0.12), 0.04 * girth, limb)
        forearm = arm - rng.uniform(0, 2)
        wrist = sketch.rod(elbow, forearm, rng.uniform(0.05, 0.1), 0.03 * girth, limb)
        sketch.rod(wrist, forearm + rng.normal(0, 0.4), 0.03, 0.026, skin if rng.random() < 0.6 else suit)


def _hand(sketch: _Sketch, rng: np.random.Generator) -> None:
    skin = SKIN * rng.uniform(0.4, 1.1) if rng.random() < 0.6 else sketch.paint()
    wrist, fan, curl = np.array([0.08, 0]), rng.uniform(0.02, 0.25), rng.uniform(0, 0.9)
    sketch.rod(wrist, np.pi + rng.normal(0, 0.25), 0.5, 0.13, skin if rng.random() < 0.5 else sketch.paint())
    sketch.rod(np.array([0.12, 0]), 0, 0.07, 0.155, skin)
    for finger in -1.5, -0.5, 0.5, 1.5:
        joint = sketch.rod(np.array([0.23, 0.038 * finger]), fan * finger, 0.1, 0.038, skin)
        sketch.rod(joint, fan * finger + curl, 0.09 - 0.015 * abs(finger), 0.032, skin)
    sketch.rod(wrist + 0.04, rng.uniform(0.4, 1.2), 0.15, 0.045, skin)


def _machine(sketch: _Sketch, rng: np.random.Generator) -> None:
    """A vehicle, a camera housing or a float: a hull with parts fixed along and across it."""
    length, width = rng.uniform(0.25, 0.6), rng.uniform(0.08, 0.28)
    start, colour = np.array([-length / 2, 0]), sketch.paint(0.25)
    if rng.random() < 0.6:
        sketch.rod(start, 0, length, width, colour)
    else:
        sketch.plate(start, 0, length, width * rng.uniform(0.85, 1.1, 2), colour)
    for _ in range(rng.integers(2, 10)):
        place = rng.uniform(-0.55, 0.55, 2) * (length, width)
        angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.1)
        if rng.random() < 0.5:
            sketch.rod(place, angle, rng.uniform(0, 0.18), log_uniform(rng, 0.008, 0.09), sketch.paint(0.6))
        else:
            sketch.plate(
                place, angle, rng.uniform(0.03, 0.2), [rng.uniform(0.02, 0.1)] * 2, sketch.paint(0.6)
            )
    sketch.fittings(np.zeros(2), (length / 4, width / 4), 10)


def _bait(sketch: _Sketch, rng: np.random.Generator) -> None:
    """A canister with holes, or a mesh bag, at the end of a pole."""
    angle, length, width = rng.uniform(0, np.pi), rng.uniform(0.08, 0.28), rng.uniform(0.06, 0.14)
    end = sketch.rod(np.array([-0.5, 0]), 0, 0.65, rng.uniform(0.012, 0.045), sketch.paint(0.2))
    start, colour, marks = end - rng.random() * length * _direction(angle), sketch.paint(), sketch.paint(0.5)
    if rng.random() < 0.5:
        sketch.plate(start, angle, length, width * rng.uniform(0.5, 1.2, 5), colour)
    else:
        sketch.rod(start, angle, length, width, colour)
    slot = rng.uniform(0, 0.7) * width
    for along in np.arange(0, length, rng.uniform(0.015, 0.04)):
        place = start + along * _direction(angle) - 0.35 * width * _direction(angle + np.pi / 2)
        sketch.rod(place, angle + np.pi / 2, slot, 0.008, marks)


def _rope(sketch: _Sketch, rng: np.random.Generator) -> None:
    """A rope, a hose or a branch, with knots or twigs."""
    point, angle, bend = np.array([-0.45, 0]), rng.normal(0, 0.3), rng.normal(0, 0.1)
    colour, width = sketch.paint(), log_uniform(rng, 0.008, 0.05)
    for _ in range(12):
        angle += bend + rng.normal(0, 0.15)
        point = sketch.rod(point, angle, 0.07, width, colour)
        if rng.random() < 0.12:
            sketch.rod(
                point, angle + rng.normal(0, 1), rng.uniform(0, 0.12), width * rng.uniform(0.5, 3), colour
            )


def _drain(sketch: _Sketch, rng: np.random.Generator) -> None:
    sketch.rod(np.zeros(2), 0, 0, 0.6, sketch.paint())
    colour, pitch = sketch.paint(0.7), rng.uniform(0.05, 0.14)
    for y in np.arange(-0.2, 0.21, pitch):
        half = (0.25**2 - y**2) ** 0.5
        sketch.plate(np.array([-half, y]), 0, 2 * half, [pitch / 2] * 2, colour)


_DRAWINGS = _diver, _hand, _machine, _bait, _rope, _drain
_DRAWING_SHARES = 0.4, 0.08, 0.24, 0.14, 0.09, 0.05


def draw_distractor(rng: np.random.Generator) -> np.ndarray:
    sketch = _Sketch(rng)
    _DRAWINGS[rng.choice(len(_DRAWINGS), p=_DRAWING_SHARES)](sketch, rng)
    return sketch.finished()


def paste_distractors(canvas: Canvas, pictures: list[np.ndarray], rng: np.random.Generator) -> None:
    """Paste a few, fixed or moving. Half are drawn, and half are from `pictures` (RGBA), if there are any."""
    covered = np.zeros(canvas.size[::-1], np.uint8)
    for _ in range(rng.integers(1, 4)):
        drawn = not pictures or rng.random() < 0.5
        sprite = draw_distractor(rng) if drawn else pictures[rng.integers(len(pictures))]
        length = log_uniform(rng, 50, 640) if drawn else log_uniform(rng, 28, 340)
        degrees = rng.uniform(0, 360) if rng.random() < 0.5 else rng.normal(0, 25)
        sprite = posed(_mottled(sprite, rng), length, degrees, rng.choice([-1, 1]) * rng.uniform(0.6, 1.2))
        centre = rng.uniform(0, canvas.size)
        gain, haze = log_uniform(rng, 0.5 if drawn else 0.15, 1.3), 0.7 * rng.random() ** 1.5
        sprite = submerged(sprite, canvas.colour_at(centre), gain, haze, rng.uniform(0.3, 1), 0)
        sprite = cv2.blur(sprite, (int(rng.integers(1, 4)),) * 2)
        corner = centre - np.array(sprite.shape[1::-1]) / 2
        if canvas.still or rng.random() < 0.45:
            canvas.paste_fixed(sprite, corner)
        else:
            step = rng.standard_normal(2) * log_uniform(rng, 1, 20)
            canvas.paste_moving(sprite, corner, step)
            if rng.random() < 0.5:  # it sways about one place
                paste(canvas.views[BACKGROUND], sprite, corner + step * rng.standard_normal(2))
        under, over = overlapping_regions(covered, sprite, corner)
        under |= over[..., 3] > 128
    canvas.ignore_occluded(covered)


def _mottled(sprite: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With uneven light and wear, as flat colour would give a drawing away."""
    size = sprite.shape[1], sprite.shape[0]
    light = 1 + rng.uniform(0.05, 0.3) * smooth_noise(rng, size, rng.uniform(15, 60))
    light += rng.uniform(0.02, 0.2) * smooth_noise(rng, size, rng.uniform(2, 8))
    return cv2.multiply(sprite, cv2.merge([light] * 3 + [np.ones_like(light)]), dtype=cv2.CV_8U)
