"""Fish are counted from touchdown to the haul, unless the person says otherwise."""

import cv2
import numpy as np
import pytest
from support import ffmpeg, square

import shoalwatch
from shoalwatch.analysis.recount import recount
from shoalwatch.analysis.rest import Rest
from shoalwatch.analysis.soak import find_soak
from shoalwatch.core.actions import SetWindow
from shoalwatch.core.listener import SILENT
from shoalwatch.imaging.camera_motion import HEIGHT, WIDTH, View
from shoalwatch.report.publishing import publish
from shoalwatch.results.record import open_record
from shoalwatch.results.window import windows_to_recount
from shoalwatch.video.seeking import SparseReader
from shoalwatch.video.writer import write_video

FPS, LENGTH_S, DOWN_S, UP_S = 5, 44, 12, 36
_noise = np.random.default_rng(0).random((24, 40), "f4")
BED = (cv2.resize(_noise, (320, 180), interpolation=cv2.INTER_CUBIC)[..., None] * 60 + (5, 50, 60)).astype(
    "u1"
)
DECK = np.ascontiguousarray(BED[::-1, :, ::-1])


def shifted(x, y=0):
    return np.roll(BED, (round(y), round(x)), (0, 1))


def drop(time_s):
    """Hands on deck look like three fish. There is one on the bottom, where a shark turns the rig."""
    away_s, turned = max(DOWN_S - time_s, time_s - UP_S, 0), np.clip(time_s - 20, 0, 2)
    image = DECK.copy() if away_s > 5 else shifted(40 * turned, 30 * away_s)
    image[150:170, round(15 * time_s) % 300 :][:, :20] = 115  # or it would be taken for a frozen picture
    for left, top, right, bottom in map(square, range(3 if away_s > 5 else 0 if away_s else 1)):
        image[top:bottom, left:right] = 255
    return image


def clip(path, picture):
    write_video(path, ((step / FPS, picture(step / FPS)) for step in range(LENGTH_S * FPS)), FPS)
    return path


def soak(*paths):
    with SparseReader(paths) as video:
        return find_soak(video)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return clip(tmp_path_factory.mktemp("footage") / "drop.mp4", drop)


def test_touchdown_is_found_across_pieces_with_no_index(footage, card):
    ffmpeg(
        "-i",
        footage,
        *["-g", "10", "-preset", "ultrafast", "-f", "segment", "-segment_time", "16"],
        card / "%05d.ts",
    )
    assert soak(*sorted(card.iterdir())) == pytest.approx((DOWN_S, UP_S), abs=1)


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(
            lambda at_s: shifted(3 * np.sin(at_s) + 30 * np.clip(at_s - 4, 0, 2)), id="surge and a bump"
        ),
        pytest.param(lambda at_s: (BED * np.clip((35 - at_s) / 10, 0, 1)).astype("u1"), id="nightfall"),
        pytest.param(lambda at_s: shifted(20 * (min(at_s, 20) + max(at_s - 26, 0))), id="a diver who pauses"),
    ],
)
def test_a_camera_that_is_fixed_or_moves_throughout_is_counted_whole(card, picture):
    assert soak(clip(card / "a.mp4", picture)) == (None, None)


def test_a_soak_time_runs_from_touchdown_and_what_the_haul_cuts_off_is_a_gap(finder, footage, out):
    results = shoalwatch.analyse(footage, out, rate=1, duration=30)
    (row,), (gap,) = results.summary, results.problems
    assert (row.max_n, row.status) == (1, "partial")
    assert (row.window_start_s, gap.start_s, gap.end_s) == pytest.approx((DOWN_S, UP_S, DOWN_S + 30), abs=1)
    with open_record(out) as record:
        assert [each.time_s for each in record.window_pictures("drop")] == pytest.approx(
            [9, 12, 36, 39], abs=1.5
        )
    with pytest.raises(shoalwatch.UsageError, match="from touchdown for 30 s"):
        shoalwatch.analyse(footage, out, rate=1, start=0, duration=30)
    (row,) = shoalwatch.analyse(footage, out, rate=1, start=0, duration=30, overwrite=True).summary
    assert (row.max_n, row.window_start_s, row.analysed_s) == (3, 0, 30)


def test_a_window_that_is_moved_outwards_is_a_gap_until_it_is_counted(finder, footage, out):
    def window(results):
        (row,) = results.summary
        return row.max_n, row.status, row.window_start_s, row.analysed_s

    given = 1, "complete", 14, pytest.approx(UP_S - 14, abs=1)
    assert window(shoalwatch.analyse(footage, out, rate=1, start=14)) == given
    with open_record(out) as record:
        record.reviews.add({"drop": [SetWindow(value=(2.5, 8))]})
        assert window(publish(record, out, SILENT))[1:] == ("unreadable", 2.5, None)
        assert window(recount(record, out)) == (3, "complete", 2.5, 5.5)
        assert not windows_to_recount(record)
        record.reviews.add({"drop": [SetWindow(value=None)]})
    assert window(shoalwatch.analyse(footage, out, rate=1, start=14)) == given


def test_a_swaying_rig_is_at_rest_though_sparse_frames_all_show_one_point_of_the_swell():
    def view(time_s):
        return View(time_s, cv2.resize(shifted(8 * np.sin(time_s * np.pi / 2.5)), (WIDTH, HEIGHT)))

    steps = [view(0.4 * step) for step in range(30)]
    rest = Rest.among([view(85.0 * sample) for sample in range(20)])
    assert rest.last_stay(steps, steps[0]) == []
    assert rest.with_sway(steps).last_stay(steps, steps[0])[-1].time_s > 10
