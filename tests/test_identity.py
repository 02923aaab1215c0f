"""Footage is known by its content: it is counted once, never lost, and keeps its review."""

import shutil

import pytest
from support import cli, ffmpeg, reject_first_track, squares_clip, table, tables

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.results.record import open_record

pytestmark = pytest.mark.usefixtures("finder")


def counts(results):
    return {row.deployment: row.max_n for row in results.summary}


def sheet(folder, *rows, header="deployment,files"):
    (folder / "sheet.csv").write_text("\n".join([header, *rows]))
    return folder / "sheet.csv"


def cut_copy(whole, path, share=0.5):
    path.write_bytes(whole.read_bytes()[: int(whole.stat().st_size * share)])


def avi_clip(path, counts):
    ffmpeg("-i", squares_clip(path.with_suffix(".mp4"), counts), "-c:v", "mjpeg", path)
    path.with_suffix(".mp4").unlink()
    return path


@pytest.mark.parametrize("overwrite", [False, True])
def test_a_second_card_with_the_same_names_is_kept_beside_the_first(card, out, finder, overwrite):
    shoalwatch.analyse(squares_clip(card / "GX010001.MP4", [3]), out)
    reject_first_track(out, "GX010001")
    squares_clip(card / "GX010001.MP4", [5])
    assert counts(shoalwatch.analyse(card, out, overwrite=overwrite)) == {"GX010001": 2, "GX010001-2": 5}
    finder.calls = 0
    assert counts(shoalwatch.analyse(card, out)) == {"GX010001": 2, "GX010001-2": 5}
    assert not finder.calls


def test_a_second_card_does_not_replace_a_partial_first(card, out, tmp_path):
    cut_copy(avi_clip(tmp_path / "whole.avi", [3] * 6), card / "a.avi")
    shoalwatch.analyse(card, out)
    avi_clip(card / "a.avi", [1] * 6)
    assert [(row.deployment, row.max_n, row.status) for row in shoalwatch.analyse(card, out).summary] == [
        ("a", 3, "partial"),
        ("a-2", 1, "complete"),
    ]


def test_a_whole_copy_replaces_a_cut_one_and_takes_its_review(card, out, tmp_path):
    whole = avi_clip(tmp_path / "whole.avi", [3] * 6)
    cut_copy(whole, card / "a.avi")
    shoalwatch.analyse(card, out)
    reject_first_track(out, "a")
    for inputs in whole, card, [card, whole]:
        assert [(row.max_n, row.analysed_s) for row in shoalwatch.analyse(inputs, out).summary] == [(2, 6)]


def test_renamed_footage_is_one_deployment_and_is_not_analysed_again(card, out, finder, tmp_path):
    squares_clip(card / "GX010007.MP4", [3])
    shoalwatch.analyse(card, out)
    reject_first_track(out, "GX010007")
    finder.calls = 0
    assert counts(shoalwatch.analyse(tmp_path, out)) == {"card/GX010007": 2}
    named = sheet(tmp_path, "S01,GX010007.MP4,North", header="deployment,file,site")
    assert counts(shoalwatch.analyse(card, out, deployments=named)) == {"S01": 2}
    assert counts(shoalwatch.analyse(card, out)) == {"S01": 2}
    assert table(out / "summary.csv")[0]["site"] == "North"
    assert not finder.calls
    assert [path.name[:3] for path in out.glob("maxn/*")] == ["S01"]


def test_a_corrected_sheet_swaps_names_and_each_review_stays_with_its_footage(card, out, tmp_path):
    squares_clip(card / "a.mp4", [2]), squares_clip(card / "b.mp4", [5])
    shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,a.mp4", "S02,b.mp4"))
    reject_first_track(out, "S01")
    swapped = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,b.mp4", "S02,a.mp4"))
    assert counts(swapped) == {"S01": 5, "S02": 1}


def test_regrouped_footage_is_counted_once_and_its_review_follows(card, out, tmp_path):
    squares_clip(card / "a.mp4", [4, 4]), squares_clip(card / "b.mp4", [5])
    shoalwatch.analyse(card, out)
    reject_first_track(out, "b")
    for files, time_s in ("a.mp4;b.mp4", 0), ("b.mp4;a.mp4", 0):
        (row,) = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, f"day,{files}")).summary
        assert (row.deployment, row.max_n, row.max_n_time_s, row.analysed_s) == ("day", 4, time_s, 3)
    assert counts(shoalwatch.analyse(card, out)) == {"day": 4}
    assert counts(shoalwatch.analyse(card, out, overwrite=True)) == {"a": 4, "b": 4}


def test_part_of_a_recording_does_not_replace_the_whole(card, out, tmp_path):
    first = squares_clip(card / "GX010001.MP4", [1])
    second = squares_clip(card / "GX020001.MP4", [4])
    shoalwatch.analyse(card, out)
    assert counts(shoalwatch.analyse(first, out)) == {"GX010001": 4}
    with pytest.raises(UsageError, match="GX010001, whose footage it was not given"):
        shoalwatch.analyse(first, out, overwrite=True)
    later = shoalwatch.analyse([second, squares_clip(card / "GX030001.MP4", [5])], out)
    assert (counts(later), later.incomplete) == ({"GX010001": 4}, ["GX020001"])
    whole = shoalwatch.analyse(card, out)
    assert (counts(whole), whole.problems) == ({"GX010001": 5}, [])


@pytest.mark.parametrize("change", [{"rate": 2}, {"species": None}])
def test_overwrite_drops_other_footage_only_when_told_to(card, out, change):
    first, second = squares_clip(card / "a.mp4", [1]), squares_clip(card / "b.mp4", [2])
    options = {"species": "reef23"} if "species" in change else {}
    shoalwatch.analyse(card, out, **options)
    before = tables(out)
    first.unlink()
    with pytest.raises(UsageError, match=r"of a, whose footage.*--discard-others"):
        shoalwatch.analyse(second, out, overwrite=True, **change)
    assert tables(out) == before
    results = shoalwatch.analyse(second, out, overwrite=True, discard_others=True, **change)
    assert counts(results) == ({"a": 1, "b": 2} if options else {"b": 2})


def test_copies_in_one_run_are_counted_once_and_named(card, out):
    for name in "GX010001.MP4", "GX020001.MP4":
        squares_clip(card / "drop" / name, [2])
    (card / "backup").mkdir()
    shutil.copy(card / "drop" / "GX020001.MP4", card / "backup" / "x.mp4")
    results = shoalwatch.analyse(card, out)
    assert (counts(results), results.incomplete) == ({"drop/GX010001": 2}, [])
    assert [str(each) for each in results.problems] == [
        "backup/x.mp4: it is a copy of drop/GX020001.MP4, which is counted"
    ]


def test_one_file_may_hold_two_drops_but_not_be_counted_twice(card, out, tmp_path):
    squares_clip(card / "a.mp4", [1, 1, 3, 3])
    header = "deployment,file,start_s,duration_s"
    with pytest.raises(UsageError, match="S01 and S02 would both count"):
        shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,a,0,3", "S02,a,2,2", header=header))
    for row in "S01,a,0,2", "S02,a,2,2":
        results = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, row, header=header))
    assert counts(results) == counts(shoalwatch.analyse(card, out)) == {"S01": 1, "S02": 3}


@pytest.mark.parametrize(
    "names",
    [
        ("Left/a.mp4", "Right/b.mp4"),
        ("L/a.mp4", "R/a.mp4"),
        ("Left_MAH00354.MP4", "Right_MAH00343.MP4"),
        ("L031_14_MAH01390.MP4", "R032_14_MAH01388.MP4"),
    ],
)
def test_a_folder_of_two_cameras_is_counted_in_the_left(card, out, tmp_path, names):
    for name, count in zip(names, (2, 3), strict=True):
        squares_clip(card / "Right whale bay" / "S01" / name, [count])
    results = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,North", header="opcode,site"))
    assert [(row.deployment, row.max_n, row.analysed_s) for row in results.summary] == [("S01", 2, 1)]
    with open_record(out) as record:
        assert record.paired() == list(counts(results))


def test_a_repeated_file_name_is_found_in_the_deployments_own_folder(card, out, tmp_path):
    squares_clip(card / "S01" / "a.mp4", [1]), squares_clip(card / "S02" / "a.mp4", [2])
    results = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "S01,a.mp4", "S02,a.mp4"))
    assert counts(results) == {"S01": 1, "S02": 2}


@pytest.mark.parametrize(("second_at", "tracks"), [("08:00:02", 2), ("14:00:00", 4), (None, 4)])
def test_tracks_run_on_only_into_a_file_that_was_recorded_next(card, out, tmp_path, second_at, tracks):
    for name, time in ("a", "08:00:00"), ("b", second_at):
        stamp = ["-metadata", f"creation_time=2025-06-01T{time}Z"] if time else []
        ffmpeg(
            "-i", squares_clip(tmp_path / f"{name}.mp4", [2, 2]), "-c", "copy", *stamp, card / f"{name}.mp4"
        )
    (row,) = shoalwatch.analyse(card, out, deployments=sheet(tmp_path, "day,a.mp4;b.mp4")).summary
    assert row.tracks == tracks


def test_an_export_among_the_footage_is_not_footage(card, out):
    shoalwatch.analyse(squares_clip(card / "a.mp4", [1]), out)
    shoalwatch.export(out, card / "labels", format="yolo")
    assert counts(shoalwatch.analyse(card, out)) == {"a": 1}


def test_a_deployment_can_be_left_out_and_brought_back(card, out):
    squares_clip(card / "deck.mp4", [3]), squares_clip(card / "drop.mp4", [1])
    shoalwatch.analyse(card, out)
    reject_first_track(out, "deck")
    assert cli("exclude", out, "deck").returncode == 0
    assert {row["deployment"] for row in table(out / "detections.csv")} == {"drop"}
    (card / "deck.mp4").rename(card / "boat.mp4")
    for options in {}, {"rate": 2, "overwrite": True}:
        assert counts(shoalwatch.analyse(card, out, **options)) == {"drop": 1}
    for names, message in (["drop"], "every deployment"), (["nonesuch"], "no deployment called nonesuch"):
        with pytest.raises(UsageError, match=message):
            shoalwatch.exclude(out, names)
    assert counts(shoalwatch.include(out, "boat")) == {"boat": 2, "drop": 1}


def test_inputs_that_cannot_be_read_are_named_and_the_rest_finish(card, out):
    squares_clip(card / "a.mp4", [1])
    (card / "loop.mp4").symlink_to(card / "loop.mp4")
    (card / "IMG_1.CR2").write_bytes(b"raw")
    for inputs in card, list(card.iterdir()):
        results = shoalwatch.analyse(inputs, out)
        assert (counts(results), sorted(results.incomplete)) == ({"a": 1}, ["IMG_1.CR2", "loop.mp4"])
        assert {row["file"] for row in table(out / "problems.csv")} == {"IMG_1.CR2", "loop.mp4"}
    (card / "loop.mp4").unlink(), (card / "IMG_1.CR2").unlink()
    assert not shoalwatch.analyse(card, out).problems
