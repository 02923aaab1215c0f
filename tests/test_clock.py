"""When footage was filmed, and by which camera."""

import os
from datetime import UTC, datetime
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from shoalwatch import UsageError
from shoalwatch.analysis.clocks import with_clock_times
from shoalwatch.core.analysis import Deployment, FileSpan, Part
from shoalwatch.measures.timeline import Timeline

OSLO = "Europe/Oslo"


def timeline_of(paths, length_s=60.0, timezone=None, metadata=None, **options):
    """A deployment for each path, or for each list of paths. The files need not exist."""
    groups = [each if isinstance(each, list) else [each] for each in paths]
    deployments = [
        Deployment(str(number), [Part(Path(path), str(path), "x") for path in own], metadata=metadata or {})
        for number, own in enumerate(groups)
    ]
    deployments, question = with_clock_times(deployments, timezone=timezone, **options)
    spans = [FileSpan(number, number * length_s, length_s) for number in range(3)]
    return Timeline([(each, spans[: len(each.parts)]) for each in deployments], timezone), question


def starts(*paths, **options):
    timeline = timeline_of(paths, **options)[0]
    return [(time := timeline.start(str(number))) and time.isoformat(" ") for number in range(len(paths))]


def tagged_clip(path, created=None, **stream_tags):
    with av.open(path, "w") as container:
        container.metadata.update({"creation_time": created} if created else {})
        stream = container.add_stream("mpeg4", 5, width=32, height=32)
        stream.metadata.update(stream_tags)
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize(
    "path",
    [
        "192.168.1.64_01_20250614093015000.mp4",
        "NVR_ch1_main_20250614093015_20250614100000.dav",
        "2025-06-14/001/dav/09/09.30.15-09.45.00[M][0@0][0].dav",
        "20250614/09/20250614_090000_AB12/20250614_09/20250614_093015_9F3C_ACCC8E123456.mkv",
        "RecM01_20250614_093015_093115_6D28808_1A468F9.mp4",
        "Weir_00_20250614093015.mp4",
        "Cam1.20250614_093015.mp4",
        "CAM1_07-20250614093015.mkv",
        "2025-06-14T09:30:15.h264",
        "2025_0614_093015_001.MOV",
        "DJI_20250614093015_0001_D.MP4",
        "WhatsApp Video 2025-06-14 at 09.30.15.mp4",
        "pass 2025-6-14 9h30m15s.avi",
        "Weir 6-14-2025, 9.30.15am.mp4",
        "14.06.2025 09-30-15.mp4",
        "14062025_093015.mp4",
        "14Jun2025_093015.mp4",
        "June 14 2025 09-30-15.mp4",
        "2025-06-14_north_09-30-15.mp4",
        "093015_20250614.mp4",
        "2024-05-01 survey/Camera1/2025-06-14/09-30-15.mp4",
        "2025/06/14/cam1_093015.mp4",
        "20250614/09/30M15S.mp4",
        "2025-06-14_093015/clip.mp4",
    ],
)
def test_names_that_recorders_write(path):
    assert starts(path, timezone=OSLO) == ["2025-06-14 09:30:15+02:00"]


@pytest.mark.parametrize(
    "path",
    [
        "Cam1.20250614_073015Z.mp4",
        "2025-06-14T03-30-15-0400.mp4",
        "2025-06-14 083015+0100.mp4",
        "Weir 6-14-2025, 8.30.15am GMT+1.mp4",
        "PXL_20250614_073015000.mp4",
        "weir-1749886215.000000-x7k2p9.mp4",
        "1749886215000.mp4",
        "recordings/2025-06-14/07/weir/30.15.mp4",
    ],
)
def test_names_that_have_a_zone_of_their_own(path):
    assert starts(path, timezone=OSLO) == ["2025-06-14 09:30:15+02:00"]


@pytest.mark.parametrize(
    "paths",
    [
        ["2025-06-14/GX010007.MP4"],
        ["2025-06-14/MAH00354.MP4", "2025-06-14/00012.MTS", "2025-06-14/IMG_0930.MOV"],
        ["2025-06-14_0001.mp4", "2025-06-14_0002.mp4"],
        ["2025-06-14_0159.mp4", "2025-06-14_0160.mp4"],
        ["2025-06-14.mp4", "00010000123000000.mp4", "L031_14_MAH01390.MP4", "7398_F1_f000120.jpg"],
        ["2025-06-14_093015/a.mp4", "2025-06-14_093015/b.mp4"],
    ],
)
def test_numbers_are_not_taken_for_times(paths):
    assert timeline_of(paths)[1] is None
    assert starts(*paths) == [None] * len(paths)


def test_a_date_with_two_readings_is_asked_about_unless_something_settles_it(tmp_path):
    name = "03-04-2025_10-00-00.mp4"
    timeline, question = timeline_of([name])
    assert timeline.start("0") is None
    assert all(choice in question for choice in ("dmy  3 April 2025", "mdy  4 March 2025"))
    assert starts(name, date_order="mdy") == ["2025-03-04 10:00:00"]
    assert starts(name, "13-04-2025_10-00-00.mp4")[0] == "2025-04-03 10:00:00"
    assert starts(tagged_clip(tmp_path / name, "2025-03-04T15:00:01Z")) == ["2025-03-04 10:00:00"]
    assert timeline_of([name], metadata={"date_time": "2025-04-03T10:00"})[1] is None
    with pytest.raises(UsageError, match="13-04-2025"):
        starts("13-04-2025_10-00-00.mp4", date_order="mdy")


def test_the_sheet_comes_before_the_name_and_the_name_before_what_is_inside(tmp_path):
    named, plain = (
        tagged_clip(tmp_path / each, "2025-01-01T12:00:00Z") for each in ("20250614_0930.mp4", "a.mp4")
    )
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2025:06:14 05:00:00"
    Image.new("RGB", (8, 8)).save(tmp_path / "b.jpg", exif=exif)
    timeline = timeline_of([named, plain, tmp_path / "b.jpg"], timezone=OSLO)[0]
    assert [*map(timeline.describe, "012")] == [
        "2025-06-14 09:30:00+02:00, from the file's name",
        "2025-01-01 13:00:00+01:00, from the file's metadata",
        "2025-06-14 05:00:00+02:00, from EXIF",
    ]
    listed = timeline_of([[named, "20250614_1130.mp4"]], metadata={"date_time": "2025-06-14T10:00"})[0]
    assert listed.describe("0") == "2025-06-14 10:00:00, from the sheet"
    assert [listed.date_time("0", time_s).strftime("%X") for time_s in (59, 61)] == ["10:00:59", "12:00:01"]


@pytest.mark.parametrize(
    ("tags", "options", "hour"),
    [
        ({}, {}, 11),
        ({}, {"camera_clock": "local"}, 9),
        ({}, {"camera_clock": "+01:00"}, 10),
        ({"handler_name": "GoPro AVC", "timecode": "09:30:04:00"}, {}, 9),
        ({"handler_name": "GoPro AVC", "timecode": "11:30:04:00"}, {}, 11),
        ({"handler_name": "Ambarella AVC"}, {}, 9),
    ],
)
def test_local_time_that_a_camera_calls_utc(tmp_path, tags, options, hour):
    clip = tagged_clip(tmp_path / "a.mp4", "2025-06-14T09:30:00Z", **tags)
    assert starts(clip, timezone=OSLO, **options) == [f"2025-06-14 {hour:02}:30:00+02:00"]


@pytest.mark.parametrize(
    ("names", "minutes"),
    [
        (["0130", "0200", "0230", "0200 (1)", "0230 (1)", "0300"], 30),
        (["0150", "0215", "0240", "0205", "0230", "0255", "0320"], 25),
        (["0100", "0200", "0200_2", "0300"], 60),
    ],
)
def test_unbroken_recording_stays_unbroken_when_the_clocks_go_back(names, minutes):
    paths = [f"20251026_{name[:4]}00{name[4:]}.mp4" for name in names]
    timeline = timeline_of(paths, 60.0 * minutes, OSLO)[0]
    instants = [timeline.instant(str(number), 0) for number in range(len(names))]
    assert (np.diff(instants).tolist(), timeline.problems) == ([60 * minutes] * (len(names) - 1), [])


def test_short_clips_of_the_repeated_hour_are_placed_by_number_or_by_when_they_were_saved(tmp_path):
    numbered = starts("9-20251026024000.mp4", "10-20251026021000.mp4", timezone=OSLO)
    assert numbered == ["2025-10-26 02:40:00+02:00", "2025-10-26 02:10:00+01:00"]
    clip = tagged_clip(tmp_path / "20251026_021000.mp4")
    assert "hour that came twice" in timeline_of([clip], timezone=OSLO)[0].problems[0].cause
    os.utime(clip, (datetime(2025, 10, 26, 1, 10, 1, tzinfo=UTC).timestamp(),) * 2)
    assert starts(clip, timezone=OSLO) == ["2025-10-26 02:10:00+01:00"]


def test_a_camera_that_films_in_the_skipped_hour_keeps_winter_time():
    assert starts(*(f"20250330_0{hour}0000.mp4" for hour in "123"), timezone=OSLO) == [
        "2025-03-30 01:00:00+01:00",
        "2025-03-30 03:00:00+02:00",
        "2025-03-30 04:00:00+02:00",
    ]


@pytest.mark.parametrize(
    ("paths", "cameras"),
    [
        (["june/20250614_090000.mp4", "july/20250714_090000.mp4"], ["", ""]),
        (["2025-06-14/09-00-00.mp4", "2025-06-15/09-00-00.mp4"], ["", ""]),
        (["1-20250614090000.mp4", "2-20250614090030.mp4"], ["", ""]),
        (["ch1_20250614090000.mp4", "ch2_20250615090000.mp4"], ["ch1", "ch2"]),
        (["/a/north/2025-06-14/090000.mp4", "/a/south/2025-06-14/090010.mp4"], ["north", "south"]),
        (
            [f"{name}_2025061{day}_090000.mp4" for name in ("east", "west") for day in (4, 5)],
            ["east", "east", "west", "west"],
        ),
    ],
)
def test_cameras_are_told_apart(paths, cameras):
    timeline = timeline_of(paths)[0]
    assert [timeline.camera(str(number)) for number in range(len(paths))] == cameras
