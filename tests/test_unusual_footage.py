"""Footage that is joined, deep, oddly tagged, oddly named or out of reach."""

import os
from datetime import UTC, datetime
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest
from PIL import Image
from support import ffmpeg

from shoalwatch import InputError, ShoalwatchError
from shoalwatch.core.analysis import Part
from shoalwatch.core.files import fingerprint
from shoalwatch.video import camera
from shoalwatch.video.camera import Camera, CameraAddress
from shoalwatch.video.colour import to_rgb
from shoalwatch.video.folders import files_below, media_below, scan_folder
from shoalwatch.video.metadata import recorded_at
from shoalwatch.video.reader import FrameSampler, VideoReader
from shoalwatch.video.reread import reread_frames
from shoalwatch.video.stills import is_still, read_still, still_notes, still_size

H264 = "-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p", "-g", 10


def pattern(seconds=2, size="160x120", rate=25):
    return "-f", "lavfi", "-i", f"testsrc2=size={size}:rate={rate}:duration={seconds}"


def unscaled(size):
    return size


def read(path, interval_s=None, **window):
    with VideoReader(path, frame_interval_s=interval_s) as video:
        return list(video.frames(unscaled, FrameSampler(None), **window)), video


def times(frames):
    return [frame.time_s for frame in frames]


def picture():
    """Smooth colours that span all 256 levels."""
    coarse = np.random.default_rng(0).integers(256, size=(6, 8, 3), dtype=np.uint8)
    return cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC)


def difference(ours, theirs):
    return np.abs(ours.astype(float) - theirs).mean()


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "clip.mp4"
    ffmpeg(*pattern(), *H264, "-metadata", "creation_time=2025-06-01T09:30:00Z", path)
    return path


def join(clip, path, offsets_s, *options):
    data = b""
    for offset_s in offsets_s:
        ffmpeg("-i", clip, *(options or ("-c", "copy")), "-output_ts_offset", offset_s, path)
        data += path.read_bytes()
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    "offsets_s", [(0, 0), (5000, 0), (0, 5000), (30, 0), (0, 100), (10, 11.5), (900, 0, 40_000, 900)], ids=str
)
def test_joined_recordings_are_read_whole_on_one_clock(clip, tmp_path, offsets_s):
    path, count = join(clip, tmp_path / "joined.ts", offsets_s), len(offsets_s)
    with VideoReader(path) as unread:
        assert unread.duration_s == pytest.approx(2 * count)
    frames, video = read(path)
    assert times(frames) == pytest.approx(np.arange(50 * count) / 25)
    assert video.breaks_s == pytest.approx(np.arange(1, count) * 2)
    assert (video.damage, video.gaps, video.read_to_s) == (None, [], pytest.approx(2 * count))
    assert f"{count} recordings" in video.notes[0]
    late, video = read(path, start_s=frames[77].time_s, numbered=False)
    assert times(late) == times(frames[77:])
    assert np.array_equal(late[0].image, frames[77].image)
    assert len(video.breaks_s) == count - 1


def test_joined_program_streams_are_read_whole(clip, tmp_path):
    frames, video = read(join(clip, tmp_path / "joined.mpg", (3000, 0, 0), "-c:v", "mpeg2video"))
    assert times(frames) == pytest.approx(np.arange(150) / 25, abs=0.09)
    assert (len(video.breaks_s), video.damage, video.gaps) == (2, None, [])


def test_a_clock_that_runs_on_or_wraps_round_is_one_recording(clip, tmp_path):
    for offsets_s in (10, 12), ((1 << 33) / 90_000 - 2.4,):
        frames, video = read(join(clip, tmp_path / "one.ts", offsets_s))
        assert times(frames) == pytest.approx(np.arange(50 * len(offsets_s)) / 25)
        assert (video.breaks_s, video.notes, video.damage) == ([], [], None)


def test_a_pause_within_one_transport_stream_stays_a_gap(tmp_path):
    ffmpeg(
        *pattern(), "-vf", "setpts='PTS+gte(N,30)*60/TB'", "-vsync", "vfr", *H264, "-bf", 0, tmp_path / "a.ts"
    )
    _, video = read(tmp_path / "a.ts")
    assert [(gap.start_s, gap.end_s) for gap in video.gaps] == [pytest.approx((1.2, 61.2))]
    assert video.breaks_s == []


def test_long_damage_in_a_transport_stream_is_not_taken_for_a_join(tmp_path):
    ffmpeg(*pattern(60, rate=2), "-c:v", "libx264", "-g", 1, "-crf", 35, path := tmp_path / "a.ts")
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 3 * 2] = bytes(len(data) // 3)
    path.write_bytes(data)
    frames, video = read(path)
    assert (frames[-1].time_s, video.breaks_s) == (59.5, [])
    assert sum(gap.end_s - gap.start_s for gap in video.gaps) == pytest.approx(20, abs=2)


@pytest.mark.parametrize("ending", ["mp4", "mkv", "avi", "ts", "h264"])
def test_time_lapse_frames_are_an_interval_apart(clip, tmp_path, ending):
    ffmpeg("-i", clip, *H264, path := tmp_path / f"lapse.{ending}")
    frames, video = read(path, 30)
    assert [(frame.index, frame.time_s) for frame in frames] == [(n, 30 * n) for n in range(50)]
    assert (video.duration_s, video.read_to_s) == pytest.approx((1500, 1500))
    assert (video.damage, video.gaps, video.notes) == (None, [], [])
    with VideoReader(path, frame_interval_s=30) as video:
        video.decode_only(FrameSampler(5))
        late = list(video.frames_from(33, 990, unscaled, FrameSampler(5), 1200))
    assert [(frame.index, frame.time_s) for frame in late] == [(n, 30 * n) for n in range(33, 40)]
    part = SimpleNamespace(**vars(Part(path, path.name, fingerprint(path))) | {"frame_interval_s": 30})
    samples = np.array([(0, 30 * n) for n in range(50)], [("part", int), ("file_time_s", float)])
    for row, frame in reread_frames([part], samples, [0, 12, 13, 49]):
        assert np.array_equal(frame.image, frames[row].image)


def test_every_colour_tag_converts():
    expected = picture()
    for tag, codes in ("colorspace", range(18)), ("color_trc", range(16)), ("color_primaries", range(23)):
        for code in codes:
            av_frame = av.VideoFrame.from_ndarray(expected).reformat(format="yuv420p")
            setattr(av_frame, tag, code)
            image = to_rgb(av_frame, 160, 120, av.video.reformatter.VideoReformatter())
            assert difference(image, expected) < 12, (tag, code)


def test_a_frame_that_cannot_be_converted_is_an_error_of_its_file():
    with pytest.raises(InputError, match="cannot be converted"):
        to_rgb(av.VideoFrame(16, 16, "bgr4"), 16, 16, av.video.reformatter.VideoReformatter())


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_video_looks_like_the_picture_it_was_made_from(tmp_path, transfer):
    Image.fromarray(expected := picture()).save(tmp_path / "sdr.png")
    tags = "-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc"
    to_hdr = f"zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv444p10le"
    ffmpeg("-i", tmp_path / "sdr.png", "-vf", to_hdr, *tags, "-c:v", "ffv1", tmp_path / "hdr.mkv")
    assert difference(read(tmp_path / "hdr.mkv")[0][0].image, expected) < 3


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize(
    ("name", "factor", "dtype"),
    [
        ("10.png", 4, "u2"),
        ("12.tif", 16, "u2"),
        ("14.png", 64, "u2"),
        ("16.tif", 257, "u2"),
        ("unit.tif", 1 / 255, "f4"),
        ("levels.tif", 1, "f4"),
    ],
)
def test_deep_stills_read_as_the_8_bit_picture(tmp_path, name, factor, dtype, colour):
    expected = picture() if colour else picture()[..., :1].repeat(3, 2)
    stored = (expected[..., ::-1] if colour else expected[..., 0]) * float(factor)
    cv2.imwrite(
        str(tmp_path / name), stored.astype(dtype), [cv2.IMWRITE_TIFF_COMPRESSION, 1] * ("tif" in name)
    )
    assert np.array_equal(read_still(tmp_path / name, unscaled).image, expected)
    assert still_size(tmp_path / name) == (160, 120)


@pytest.mark.parametrize("ending", ["tif", "png", "webp", "avif"])
def test_other_formats_of_still_are_turned_upright(tmp_path, ending):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture())).save(tmp_path / f"a.{ending}", exif=exif)
    frame = read_still(tmp_path / f"a.{ending}", unscaled)
    assert frame.size == (160, 120)
    assert difference(frame.image, picture()) < 4


@pytest.mark.parametrize("ending", ["tif", "png", "webp", "mpo"])
def test_a_still_with_more_pictures_says_so(tmp_path, ending):
    first, *rest = (Image.fromarray(np.roll(picture(), 9 * n, 1)) for n in range(3))
    first.save(tmp_path / f"three.{ending}", save_all=True, append_images=rest)
    first.save(tmp_path / f"one.{ending}")
    assert "3 pictures" in still_notes(tmp_path / f"three.{ending}")[0]
    assert still_notes(tmp_path / f"one.{ending}") == []


def test_heic_is_named_unless_it_is_another_format_inside(tmp_path):
    (tmp_path / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(500))
    with pytest.raises(InputError, match="Export it as JPEG"):
        read_still(tmp_path / "phone.HEIC", unscaled)
    Image.fromarray(picture()).save(tmp_path / "exported.heic", "JPEG")
    assert difference(read_still(tmp_path / "exported.heic", unscaled).image, picture()) < 4


def test_a_cameras_preview_is_not_a_further_picture(tmp_path):
    image = Image.fromarray(picture())
    image.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[image.resize((40, 30))])
    assert still_notes(tmp_path / "a.jpg") == []


def test_a_gif_is_a_video_if_it_moves(tmp_path):
    first, *rest = (Image.fromarray(np.roll(picture(), 9 * n, 1)) for n in range(5))
    first.save(tmp_path / "moving.gif", save_all=True, append_images=rest, duration=200)
    first.save(tmp_path / "still.gif")
    assert (is_still(tmp_path / "moving.gif"), is_still(tmp_path / "still.gif")) == (False, True)
    frames, video = read(tmp_path / "moving.gif")
    assert times(frames) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])
    assert (video.damage, video.notes) == (None, [])


def test_a_second_video_track_is_named(clip, tmp_path):
    ffmpeg("-i", clip, *pattern(size="320x240"), "-map", 0, "-map", 1, *H264, tmp_path / "two.mp4")
    assert read(tmp_path / "two.mp4")[1].notes == [
        "it holds 2 video tracks, and only track 2 (320x240) was read"
    ]
    assert read(clip)[1].notes == []


@pytest.mark.parametrize(
    ("name", "options", "timed"),
    [
        ("pi.h264", "-c copy -f h264", False),
        ("nvr.dav", "-c copy -f h264", False),
        ("a.h265", "-c:v libx265 -preset ultrafast -x265-params log-level=0 -f hevc", False),
        ("a.mjpeg", "-f mjpeg", False),
        ("a.insv", "-c copy -f mp4", True),
        ("a.360", "-c copy -f mp4", True),
        ("FILE0001.CHK", "-c copy -f mp4", True),
        ("no ending", "-c copy -f mpegts", True),
    ],
)
def test_video_under_other_endings_is_found_and_read(clip, tmp_path, name, options, timed):
    ffmpeg("-i", clip, *options.split(), tmp_path / name)
    assert scan_folder(tmp_path).media == [tmp_path / name]
    frames, video = read(tmp_path / name)
    assert times(frames) == pytest.approx(np.arange(50) / 25, abs=1e-3)
    assert video.damage is None
    assert ["25 frames a second" in note for note in video.notes] == ([] if timed else [True])


def test_a_scan_names_what_it_cannot_read_and_nothing_else(clip, tmp_path):
    for name in "a.mp4", "a.LRV", "b.mp4.crdownload":
        (tmp_path / name).write_bytes(clip.read_bytes())
    for name in "both.jpg", "picture.dat":
        Image.fromarray(picture()).save(tmp_path / name, "JPEG")
    for name in "both.CR3", "alone.NEF", "a.braw", "sheet.xlsx", "notes.txt", "README", "a.srt", "drop.nfo":
        (tmp_path / name).write_text("some words\n" * 500)
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    (tmp_path / "card").symlink_to("unplugged")
    (tmp_path / "up").symlink_to(".")
    os.mkfifo(tmp_path / "pipe")
    scan = scan_folder(tmp_path)
    assert [path.name for path in scan.media] == ["a.mp4", "both.jpg"]
    causes = {
        "a.braw": "raw video",
        "alone.NEF": "camera raw",
        "b.mp4.crdownload": "unfinished",
        "card": "not there",
        "loop.mp4": "back to itself",
        "picture.dat": "JPEG",
    }
    assert [path.name for path, _ in scan.skipped] == list(causes)
    assert all(causes[path.name] in cause for path, cause in scan.skipped)
    assert [path.name for path in media_below(tmp_path)] == ["a.mp4", "both.jpg", "loop.mp4"]


def test_a_locked_subfolder_is_named_and_the_rest_is_found(tmp_path, monkeypatch):
    for folder in "locked", "open":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.mp4").touch()
    (tmp_path / "alias").symlink_to("open")
    scandir = os.scandir

    def refuse(path):  # permissions do not bind the root account, which often runs tests
        if path == tmp_path / "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    scan = scan_folder(tmp_path)
    assert scan.media == [tmp_path / "open" / "a.mp4"]
    assert scan.skipped == [(tmp_path / "locked", "it cannot be opened (Permission denied)")]
    with pytest.raises(PermissionError):
        files_below(tmp_path)


def test_the_time_of_recording(clip, tmp_path):
    assert recorded_at(clip) == datetime(2025, 6, 1, 9, 30, tzinfo=UTC)
    ffmpeg(*pattern(0.1), tmp_path / "untimed.mp4")
    assert recorded_at(tmp_path / "untimed.mp4") is recorded_at(tmp_path / "missing.mp4") is None


def test_a_mac_camera_is_opened_at_a_rate_that_it_accepts(monkeypatch):
    def open_at_15(address, mode, format, options, timeout):
        if options["framerate"] != "15":
            raise av.error.OSError(5, "Input/output error")
        return format

    monkeypatch.setattr(camera.platform, "system", lambda: "Darwin")
    monkeypatch.setattr(av, "open", open_at_15)
    assert CameraAddress(0).open() == "avfoundation"


def test_a_failure_in_the_cameras_thread_reaches_the_caller(clip):
    live = Camera(CameraAddress(clip), lambda size: 1 / 0, None)
    with live, pytest.raises(ShoalwatchError, match="ZeroDivisionError"):
        live.take(30)
