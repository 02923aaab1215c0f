"""Pictures in which no fish could be seen, frozen pictures, and schools too dense to count."""

import cv2
import numpy as np
import pytest
from support import ffmpeg

from shoalwatch.analysis.sources.gaps import GapDetector
from shoalwatch.core.frame import MotionViews, max_area
from shoalwatch.imaging.crowding import is_crowded
from shoalwatch.imaging.freeze import FROZEN
from shoalwatch.imaging.visibility import BLOCKED, BURNT_OUT, DARK, unreadable_cause
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.writer import write_video


def noisy(image, sigma, seed=0):
    return (image + np.random.default_rng(seed).normal(0, sigma, (360, 640, 1))).clip(0, 255).astype(np.uint8)


def seabed():
    coarse = np.random.default_rng(0).integers(40, 130, (36, 64, 1), np.uint8)
    return cv2.resize(coarse.repeat(3, 2), (640, 360), interpolation=cv2.INTER_CUBIC)


def captioned(image, text="2025-06-01 09:30:00", origin=(10, 30)):
    for colour, thickness in ((0, 0, 0), 4), ((255, 255, 255), 2):
        image = cv2.putText(image.copy(), text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.8, colour, thickness)
    return image


def with_logo(image):
    return cv2.circle(captioned(image), (590, 320), 22, (250, 120, 0), -1)


def with_bars(image):
    return captioned(np.pad(image[:, 80:-80], ((0, 0), (80, 80), (0, 0))))


@pytest.mark.parametrize("overlay", [np.copy, with_logo, with_bars])
@pytest.mark.parametrize(
    ("colour", "sigma", "cause"),
    [
        ((0, 0, 0), 0, DARK),
        ((5, 5, 5), 5, DARK),
        ((20, 24, 28), 15, DARK),
        ((255, 255, 255), 2, BURNT_OUT),
        ((90, 70, 40), 3, BLOCKED),
        ((190, 110, 90), 3, BLOCKED),
        ((128, 128, 128), 60, BLOCKED),
        ((0, 0, 255), 0, BLOCKED),
        ((10, 90, 160), 2, None),
        ((105, 120, 80), 2, None),
    ],
)
def test_a_plain_picture_is_readable_only_if_it_is_water(colour, sigma, cause, overlay):
    assert unreadable_cause(overlay(noisy(np.array(colour), sigma))) == cause


def test_a_no_signal_screen_is_unreadable():
    (width, _), _ = cv2.getTextSize("NO SIGNAL", cv2.FONT_HERSHEY_SIMPLEX, 0.8, 2)
    screen = noisy(np.array((0, 0, 200)), 0)
    assert unreadable_cause(captioned(screen, "NO SIGNAL", (320 - width // 2, 190))) == BLOCKED


def test_a_dim_scene_and_a_lit_fish_at_night_are_readable():
    assert unreadable_cause(noisy(seabed() / 4, 2)) is None
    night = cv2.ellipse(noisy(np.zeros(3), 2), (250, 200), (30, 10), 0, 0, 360, (90, 90, 90), -1)
    assert unreadable_cause(night) is None


def gaps_of(tmp_path, images, coding):
    write_video(tmp_path / "source.mp4", ((n / 5, image) for n, image in enumerate(images)), 5)
    ffmpeg("-i", tmp_path / "source.mp4", "-preset", "veryfast", *coding.split(), tmp_path / "coded.mp4")
    detector = GapDetector()
    with VideoReader(tmp_path / "coded.mp4") as video:
        usable = sum(len(detector.add(frame)) for frame in video.frames(max_area(1e6), FrameSampler(5)))
    usable += len(detector.finish(video.read_to_s))
    return [(gap.start_s, gap.end_s, gap.cause) for gap in detector.gaps], usable


@pytest.mark.parametrize("clock", [False, True])
def test_a_freeze_is_a_gap_through_key_frames_and_a_ticking_clock(tmp_path, clock):
    images = (np.roll(seabed(), 4 * (min(n, 10) + max(n - 40, 0)), 1) for n in range(50))
    images = (captioned(image, f"09:30:{n // 5 * clock:02}") for n, image in enumerate(images))
    assert gaps_of(tmp_path, images, "-crf 23 -g 10")[0] == [
        (pytest.approx(2.2, abs=0.5), pytest.approx(8.2), FROZEN)
    ]


def test_a_clip_of_one_picture_is_frozen(tmp_path):
    assert gaps_of(tmp_path, [seabed()] * 25, "-crf 23") == ([(0.2, pytest.approx(5), FROZEN)], 1)


def test_a_still_scene_at_a_low_bitrate_is_not_frozen(tmp_path):
    assert gaps_of(tmp_path, (noisy(seabed(), 3, n) for n in range(75)), "-crf 35 -g 20") == ([], 75)


@pytest.mark.parametrize("shade", [40, 250])
@pytest.mark.parametrize(("count", "crowded"), [(40, False), (500, True)])
def test_a_school_of_hundreds_is_crowded(count, crowded, shade):
    places = np.random.default_rng(0).uniform(0, (640, 360), (count, 2)).astype(int)
    before, now, after = pictures = [noisy(np.array((110, 150, 170)), 2, n) for n in range(3)]
    for step, image in enumerate(pictures):
        for x, y in places.tolist():
            cv2.ellipse(image, (x + 3 * step, y), (7, 2), 0, 0, 360, (shade,) * 3, -1)
    assert is_crowded(MotionViews(now, before, before, after)) == crowded
    assert not is_crowded(MotionViews(now, before, before, after), found=count)
    assert not is_crowded(MotionViews(now, now.copy(), now.copy(), now.copy()))


def test_a_moving_camera_is_not_a_school():
    before, now, after = (np.roll(seabed(), 5 * n, 1) for n in range(3))
    assert not is_crowded(MotionViews(now, before, before, after))
