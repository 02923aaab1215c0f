import numpy as np
import pytest

from shoalwatch.simulation.stereo import shrimp_sound, write_stereo_clip
from shoalwatch.stereo.recording import Recording
from shoalwatch.stereo.sync import Anchor, Sync
from shoalwatch.stereo.synchronise import synchronise
from shoalwatch.video.writer import write_video


def sounding(path, clicks_s, seconds, seed):
    """A video of nothing, at one frame a second."""
    frames = ((second, np.zeros((16, 16, 3), np.uint8)) for second in range(seconds))
    write_video(path, frames, 1, shrimp_sound(np.random.default_rng(seed), clicks_s, seconds))
    return path


def synchronised(clip, time_s):
    return synchronise(Recording([clip.left]), Recording([clip.right]), clip.scene.rig, [time_s])


def test_sound_is_followed_through_drift_and_a_jump_between_files(tmp_path):
    clicks_s = np.random.default_rng(0).uniform(0, 50, 250)
    heard_s = clicks_s * 1.001 - 6.5
    left = Recording([sounding(tmp_path / "left.mp4", clicks_s, 46, 1)])
    first = sounding(tmp_path / "right1.mp4", heard_s, 24, 2)
    right = Recording([first, sounding(tmp_path / "right2.mp4", heard_s - 26, 14, 3)])  # 2 s are lost
    sync = synchronise(left, right, times_s=[12, 40])
    assert sync.cue == "sound"
    for time_s, lost_s in (12, 0), (20, 0), (40, 2):
        assert sync.right_time(time_s) == pytest.approx(time_s * 1.001 - 6.5 - lost_s, abs=0.01)
        assert sync.is_sure(time_s)
    other = Recording([sounding(tmp_path / "other.mp4", np.random.default_rng(4).uniform(0, 12, 60), 12, 5)])
    assert synchronise(left, other).cue == "none"


def test_one_clap_is_enough_unless_another_could_be_it(tmp_path):
    left = Recording([sounding(tmp_path / "left.mp4", np.array([3.0]), 8, 1)])
    right = Recording([sounding(tmp_path / "right.mp4", np.array([5.25]), 8, 2)])
    assert synchronise(left, right).offset_at(3) == pytest.approx(2.25, abs=0.01)
    twice = Recording([sounding(tmp_path / "twice.mp4", np.array([5.25, 48]), 50, 2)])
    assert synchronise(left, twice).cue == "none"


def test_clips_far_shorter_than_the_search_are_not_matched_to_its_silence(tmp_path):
    clip = write_stereo_clip(tmp_path, 0, 2, size=(64, 36), fps=10, offset_s=0.3)
    assert synchronised(clip, 1).offset_at(1) == pytest.approx(0.3, abs=0.01)


def test_a_flash_synchronises_silent_footage(tmp_path):
    clip = write_stereo_clip(tmp_path, 0, 3, size=(160, 90), offset_s=-0.81, sound=False, flash_s=2)
    sync = synchronised(clip, 1.5)
    assert (sync.cue, sync.is_sure(1.5)) == ("light", True)
    assert sync.offset_at(1.5) == pytest.approx(-0.81, abs=0.03)
    assert "s behind" in sync.summary(1.5)


def test_swimming_fish_synchronise_silent_footage(tmp_path):
    clip = write_stereo_clip(tmp_path, 4, 5, size=(480, 270), offset_s=0.5, sound=False)
    sync = synchronised(clip, 2)
    assert (sync.cue, sync.is_sure(2)) == ("motion", True)
    assert sync.offset_at(2) == pytest.approx(0.5, abs=0.02)


def test_doubt_grows_away_from_anchors_and_across_a_jump():
    steady = Sync(tuple(Anchor(600.0 * n, 0.3 * n, 0.005) for n in range(4)), "sound", 0.02)
    assert (steady.right_time(900), steady.is_sure(900), steady.is_sure(2400)) == (900.45, True, False)
    jumped = Sync((*steady.anchors, Anchor(2400, 2.2, 0.005)), "sound", 0.02)
    assert [jumped.is_sure(time_s) for time_s in (900, 2100, 2400)] == [True, False, True]
    assert not Sync().is_sure(0)
    assert "could not be synchronised" in Sync().summary(0)


def test_a_recording_runs_through_its_files_and_leaves_a_gap_for_a_missing_one(tmp_path):
    for name, first in ("a.mp4", 0), ("c.mp4", 100):
        frames = ((n / 10, np.full((16, 16, 3), first + 10 * n, np.uint8)) for n in range(10))
        write_video(tmp_path / name, frames, 10)
    recording = Recording([tmp_path / name for name in ("a.mp4", "b.mp4", "c.mp4")])
    frames = recording.frames_at([-1, 0.21, 0.22, 0.88, 1.5, 2.3, 9])
    assert [frame and round(frame.image.mean() / 10) for frame in frames] == [None, 2, 2, 9, None, 13, None]
    assert (recording.locate(2.31), recording.locate(1.5)) == ((tmp_path / "c.mp4", 3), None)
