import subprocess
import threading

import av
import numpy as np
import pytest
from PIL import Image
from support import DATA, ffmpeg, needs_data, program, squares, squares_clip

from shoalwatch import InputError
from shoalwatch.core.threads import parallel_map, prefetch
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.stills import read_still
from shoalwatch.video.writer import write_video

PATTERN = "-f", "lavfi", "-i", "testsrc2=size=320x240:rate=25:duration=4"
SOUND = "-f", "lavfi", "-i", "sine=duration=6"


def read(path, rate=None, **window):
    with VideoReader(path) as video:
        return list(video.frames(lambda size: size, FrameSampler(rate), **window)), video


def as_ffmpeg_shows(path, size, out):
    ffmpeg("-i", path, "-vf", f"scale={size[0]}:{size[1]}", "-frames:v", 1, out)
    return np.asarray(Image.open(out).convert("RGB"), float)


@pytest.mark.parametrize(
    ("name", "options", "size"),
    [
        ("sound and timecode.MOV", [*SOUND, "-timecode", "01:00:00:00", "-pix_fmt", "yuv420p"], (320, 240)),
        ("longer sound.mkv", [*SOUND], (320, 240)),
        (
            "00001.MTS",
            ["-vf", "setfield=tff,setsar=4/3", "-flags", "+ilme+ildct", "-c:v", "libx264"],
            (427, 240),
        ),
        (
            "ten bits.mp4",
            ["-c:v", "libx265", "-pix_fmt", "yuv420p10le", "-x265-params", "log-level=0"],
            (320, 240),
        ),
        ("motion jpeg.AVI", ["-c:v", "mjpeg", "-q:v", 3], (320, 240)),
        ("b frames.avi", ["-c:v", "libx264"], (320, 240)),
        ("grey.mkv", ["-c:v", "ffv1", "-pix_fmt", "gray"], (320, 240)),
        ("récif 珊瑚 100%: a.webm", ["-deadline", "realtime", "-b:v", "1M"], (320, 240)),
    ],
)
def test_reads_what_cameras_write(tmp_path, name, options, size):
    path = tmp_path / name
    ffmpeg(*PATTERN, *options, path)
    frames, video = read(path)
    assert [frame.index for frame in frames] == list(range(100))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(100) / 25, abs=0.005)
    assert (frames[0].size, video.damage, video.gaps) == (size, None, [])
    assert video.read_to_s == pytest.approx(4, abs=0.1)
    assert np.abs(frames[0].image - as_ffmpeg_shows(path, size, tmp_path / "first.png")).mean() < 6


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_flag_is_obeyed_as_ffmpeg_obeys_it(tmp_path, degrees):
    path = tmp_path / "phone.mp4"
    with av.open(squares_clip(tmp_path / "plain.mp4", [2])) as plain, av.open(path, "w") as turned:
        stream = turned.add_stream_from_template(plain.streams.video[0])
        stream.set_display_rotation(degrees)
        for packet in plain.demux():
            if packet.size:
                packet.stream = stream
                turned.mux(packet)
    first = read(path)[0][0]
    assert first.size == ((320, 180) if degrees == 180 else (180, 320))
    assert np.abs(first.image - as_ffmpeg_shows(path, first.size, tmp_path / "first.png")).mean() < 1


def test_interlaced_fish_shows_once(tmp_path):
    woven = squares(0)
    woven[40:80:2, 20:60] = woven[41:80:2, 200:240] = 255
    Image.fromarray(woven).save(tmp_path / "woven.png")
    path = tmp_path / "woven.MTS"
    ffmpeg(
        "-loop",
        1,
        "-i",
        tmp_path / "woven.png",
        "-t",
        1,
        "-vf",
        "setfield=tff",
        "-flags",
        "+ilme+ildct",
        "-c:v",
        "libx264",
        path,
    )
    image = read(path)[0][0].image
    assert image[45:75, 25:55].min() > 200
    assert image[45:75, 205:235].max() < 60


def test_variable_frame_rate_keeps_true_times(tmp_path):
    times = np.r_[np.arange(0, 2, 0.04), np.arange(2, 5, 0.5), np.arange(5, 6, 0.1)]
    write_video(tmp_path / "vfr.mp4", ((time, squares(1)) for time in times), 25)
    assert [frame.time_s for frame in read(tmp_path / "vfr.mp4")[0]] == pytest.approx(times, abs=1e-4)
    sampled, video = read(tmp_path / "vfr.mp4", rate=1)
    assert [frame.time_s for frame in sampled] == pytest.approx(range(6), abs=1e-4)
    assert (video.damage, video.gaps) == (None, [])


def test_a_pause_in_recording_is_a_gap(tmp_path):
    write_video(tmp_path / "paused.mp4", ((time, squares(1)) for time in np.r_[0:2:0.1, 30:32:0.1]), 10)
    _, video = read(tmp_path / "paused.mp4")
    assert [(gap.start_s, gap.end_s) for gap in video.gaps] == [pytest.approx((2, 30), abs=0.01)]
    assert video.damage is None


def test_joined_recordings_keep_one_clock(tmp_path):
    ffmpeg(*PATTERN, "-c:v", "libx264", tmp_path / "one.MTS")
    (tmp_path / "two.MTS").write_bytes((tmp_path / "one.MTS").read_bytes() * 2)
    times = [frame.time_s for frame in read(tmp_path / "two.MTS")[0]]
    assert times[-1] == pytest.approx(7.96, abs=0.05)
    assert (np.diff(times) > 0).all()
    assert read(tmp_path / "two.MTS", start_s=times[150], numbered=False)[0][0].time_s == times[150]


@pytest.mark.parametrize("ending", ["mp4", "mkv", "MTS", "avi", "mjpeg.avi"])
@pytest.mark.parametrize("start_s", [0.04, 1.0, 2.37, 3.96])
def test_a_late_start_gives_the_frames_of_a_whole_read(tmp_path, ending, start_s):
    path = tmp_path / f"clip.{ending}"
    ffmpeg(
        *PATTERN,
        "-c:v",
        "mjpeg" if "mjpeg" in ending else "libx264",
        "-g",
        12,
        "-x264-params",
        "open-gop=1",
        path,
    )
    expected = [frame for frame in read(path)[0] if frame.time_s >= start_s - 1e-6]
    frames, video = read(path, start_s=start_s)
    assert [(frame.index, frame.time_s) for frame in frames] == [
        (frame.index, frame.time_s) for frame in expected
    ]
    assert np.array_equal(frames[0].image, expected[0].image)
    again = read(path, start_s=start_s, numbered=False)[0][0]
    assert (again.time_s, again.image.tobytes()) == (expected[0].time_s, expected[0].image.tobytes())
    assert (video.damage, video.gaps) == (None, [])


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", ["-movflags", "faststart"]), ("a.mkv", []), ("a.avi", ["-c:v", "mjpeg"])]
)
def test_a_file_cut_short_keeps_its_start(tmp_path, name, options):
    path = tmp_path / name
    ffmpeg(*PATTERN, *options, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    frames, video = read(path)
    assert 30 < len(frames) < 75
    assert video.damage
    assert (video.gaps[-1].start_s, video.gaps[-1].end_s) == pytest.approx((frames[-1].time_s, 4), abs=0.1)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "MTS"])
def test_damage_in_the_middle_is_a_gap(tmp_path, ending):
    path = tmp_path / f"a.{ending}"
    ffmpeg(*PATTERN, "-c:v", "libx264", "-g", 10, path)
    data = bytearray(path.read_bytes())
    data[len(data) * 4 // 10 : len(data) * 6 // 10] = bytes(len(data) * 6 // 10 - len(data) * 4 // 10)
    path.write_bytes(data)
    frames, video = read(path)
    assert frames[-1].time_s > 3.8
    assert video.damage
    assert any(gap.start_s < 2 < gap.end_s for gap in video.gaps)


def test_unreadable_files_name_the_cause(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("not a video")
    ffmpeg(*SOUND, tmp_path / "sound.mp4")
    for name, cause in (
        ("empty", "empty"),
        ("text", "not a video"),
        ("sound", "no video track"),
        ("gone", "No such"),
    ):
        with pytest.raises(InputError, match=cause):
            VideoReader(tmp_path / f"{name}.mp4")


@needs_data
def test_empty_packets_do_not_end_a_video():
    for path in sorted((DATA / "behaviour" / "startle").glob("*.ogg")):
        frames, video = read(path, rate=5)
        probe = [
            program("ffprobe"),
            "-v",
            "error",
            "-show_entries",
            "format=duration",
            "-of",
            "csv=p=0",
            path,
        ]
        assert frames[-1].time_s == pytest.approx(float(subprocess.check_output(probe)), abs=0.5), path
        assert (video.damage, video.gaps) == (None, []), path


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 1), (8, 3)])
def test_stills_are_turned_upright(tmp_path, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(squares(2), turns)).save(tmp_path / "a.JPG", exif=exif, quality=95)
    frame = read_still(tmp_path / "a.JPG", lambda size: (160, 90))
    assert frame.size == (320, 180)
    assert np.abs(frame.image - squares(2)[::2, ::2].astype(float)).mean() < 2


def test_sixteen_bit_stills_keep_their_greys(tmp_path):
    Image.fromarray(np.full((20, 30), 100 * 257, np.uint16)).save(tmp_path / "a.png")
    assert (read_still(tmp_path / "a.png", lambda size: size).image == 100).all()


def test_the_decoding_thread_is_bounded_joined_and_passes_on_errors():
    made, threads = [], threading.active_count()
    stream = prefetch((made.append(number) or number for number in range(1000)), 4)
    assert next(stream) == 0
    stream.close()
    assert len(made) <= 8
    assert threading.active_count() == threads
    with pytest.raises(ZeroDivisionError):
        list(prefetch((1 / number for number in (1, 0)), 4))
    assert list(parallel_map(abs, range(0, -50, -1), 3)) == [(-number, number) for number in range(50)]
