"""What a later run makes of corrected sheets, stopped runs, second cameras and options that are left out."""

from dataclasses import replace

import pytest
from support import Hook, checkpoints, reject_first_track, squares_clip, table
from test_identity import counts, sheet

import shoalwatch
from shoalwatch.analysis.sources import video
from shoalwatch.results.record import open_record

pytestmark = pytest.mark.usefixtures("finder")
WINDOWS = "deployment,file,start_s,duration_s"


def stop(card, out, share=0.0, **options):
    with pytest.raises(KeyboardInterrupt):
        shoalwatch.analyse(card, out, listener=Hook(share), **options)


@pytest.mark.parametrize("window", ["", "1"])
def test_a_row_that_is_given_other_footage_takes_its_name_and_site_along(card, out, tmp_path, window):
    squares_clip(card / "a.mp4", [3]), squares_clip(card / "b.mp4", [5])
    header = "deployment,file,site,duration_s"
    shoalwatch.analyse(card, out, deployments=sheet(tmp_path, f"S01,a.mp4,North,{window}", header=header))
    reject_first_track(out, "S01")
    results = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,b.mp4,North,", header=header))
    assert {row.deployment: (row.max_n, row.metadata) for row in results.summary} == {
        "S01": (5, {"site": "North"}),
        "a": (2, {}),
    }


def test_a_mistyped_file_does_not_cost_a_deployment_its_name(card, out, tmp_path):
    squares_clip(card / "a.mp4", [3])
    for file in "a.mp4", "aa.mp4":
        assert counts(shoalwatch.analyse(card, out, deployments=sheet(tmp_path, f"S01,{file}"))) == {"S01": 3}


@pytest.mark.parametrize(("rows", "stays"), [(["S01,a.mp4", "S02,b.mp4"], False), (["S02,b.mp4"], True)])
def test_a_row_without_footage_goes_when_its_sheet_is_corrected(card, out, tmp_path, rows, stays):
    first = squares_clip(card / "a.mp4", [1])
    shoalwatch.analyse(first, out, deployments=sheet(tmp_path, "S01,a.mp4", "SO2,bb.mp4"))
    results = shoalwatch.analyse(squares_clip(card / "b.mp4", [2]), out, deployments=sheet(tmp_path, *rows))
    assert counts(results) == {"S01": 1, "S02": 2} | ({"SO2": None} if stays else {})


def test_a_renamed_row_with_one_more_file_is_not_a_second_drop(card, out, tmp_path):
    first = squares_clip(card / "a.mp4", [1, 1])
    shoalwatch.analyse(first, out, deployments=sheet(tmp_path, "S1,a,0,3", header=WINDOWS))
    squares_clip(card / "b.mp4", [4, 4])
    results = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,a;b,0,3", header=WINDOWS))
    assert counts(results) == {"S01": 4}


def test_a_second_camera_stays_uncounted_whether_the_sheet_comes_first_or_last(card, out, tmp_path):
    squares_clip(card / "S01" / "Cam1" / "a.mp4", [2]), squares_clip(card / "S01" / "Cam2" / "b.mp4", [3])
    drops = sheet(tmp_path, "S01,S01")
    shoalwatch.analyse(card, out / "sheet last")
    for folder in out / "sheet first", out / "sheet last":
        for options in {"deployments": drops}, {}, {"rate": 2, "overwrite": True}:
            results = shoalwatch.analyse(card, folder, **options)
            assert counts(results) == {"S01": 2}
            assert [problem.file for problem in results.problems] == ["S01/Cam2/b.mp4"]


def test_cameras_that_were_joined_end_to_end_are_parted_by_a_better_sheet(card, out, tmp_path):
    squares_clip(card / "a.mp4", [2]), squares_clip(card / "b.mp4", [3])
    shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,a.mp4;b.mp4"))
    better = sheet(tmp_path, "S01,a.mp4,b.mp4", header="deployment,left file,right file")
    assert counts(shoalwatch.analyse(card, out, deployments=better)) == {"S01": 2}


def test_a_row_whose_footage_was_lost_stays_left_out(card, out, tmp_path):
    squares_clip(card / "a.mp4", [1])
    drops = sheet(tmp_path, "S01,a.mp4", "S02,lost.mp4")
    shoalwatch.analyse(card, out, deployments=drops)
    shoalwatch.exclude(out, "S02")
    results = shoalwatch.analyse(card, out, deployments=drops)
    assert (counts(results), results.incomplete) == ({"S01": 1}, [])


def test_an_empty_file_on_a_second_card_is_not_taken_for_the_first_cards(card, out):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out)
    (card / "a.mp4").write_bytes(b"")
    for _ in range(2):
        assert counts(shoalwatch.analyse(card, out)) == {"a": 1, "a-2": None}


def test_a_deployment_stays_left_out_through_a_stopped_run_and_a_renaming(card, out):
    squares_clip(card / "deck.mp4", [3]), squares_clip(card / "drop.mp4", [1])
    shoalwatch.analyse(card, out)
    shoalwatch.exclude(out, "deck")
    stop(card, out, rate=2, overwrite=True)
    (card / "deck.mp4").rename(card / "boat.mp4")
    results = shoalwatch.analyse(card, out, rate=2)
    assert (counts(results), results.problems) == ({"drop": 1}, [])


def test_a_stopped_run_resumes_under_a_new_name(card, out, tmp_path, finder, monkeypatch):
    monkeypatch.setattr(video, "SEGMENT_S", 1), monkeypatch.setattr(video, "SEGMENT_FRAMES", 3)
    stop(squares_clip(card / "a.mp4", [2] * 6), out, share=0.6)
    finder.calls = 0
    results = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,a.mp4"))
    assert (counts(results), results.problems, checkpoints(out)) == ({"S01": 2}, [], 0)
    assert finder.calls < 20


def test_a_stopped_run_keeps_its_sheet(card, out, tmp_path):
    squares_clip(card / "a.mp4", [5, 1])
    stop(card, out, deployments=sheet(tmp_path, "S01,a,1,1", header=WINDOWS))
    assert counts(shoalwatch.analyse(card, out)) == {"S01": 1}


def test_what_a_stopped_run_left_undone_is_named_in_the_tables_and_exports(card, out, tmp_path):
    stop(squares_clip(card / "a.mp4", [2]), out)
    assert counts(shoalwatch.analyse(squares_clip(card / "a.mp4", [3], seed=1), out)) == {"a-2": 3}
    assert [row["deployment"] for row in table(out / "problems.csv")] == ["a"]
    assert [each.deployment for each in shoalwatch.export(out, tmp_path / "to", format="mot").problems] == [
        "a"
    ]
    assert not shoalwatch.exclude(out, "a").problems


def test_a_time_lapse_keeps_its_interval_when_the_option_is_left_out(card, out):
    squares_clip(card / "a.mp4", [1])
    for options in {"time_lapse": 3}, {}:
        assert [row.analysed_s for row in shoalwatch.analyse(card, out, **options).summary] == [30]


def test_a_review_that_another_interval_sets_aside_is_named(card, out):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [2]), out)
    reject_first_track(out, "a")
    assert "review is kept but not used" in shoalwatch.analyse(card, out, time_lapse=3).problems[0].cause
    assert counts(shoalwatch.analyse(card, out, overwrite=True)) == {"a": 1}


def test_footage_that_an_earlier_release_counted_twice_is_named_and_then_made_one(card, out):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [2]), out)
    with open_record(out) as record:
        analysis = record.load("a")
        record.save(replace(analysis, deployment=replace(analysis.deployment, name="S01")))
    assert "same footage as a" in shoalwatch.include(out, "a").problems[0].cause
    reject_first_track(out, "a")
    results = shoalwatch.analyse(card, out)
    assert (counts(results), results.problems) == ({"a": 1}, [])
