"""Writing the tables and the report: only what changed is redone, and nothing is lost to a lock."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from reviewer import Reviewer
from support import squares, squares_clip, table

import shoalwatch
from shoalwatch import ShoalwatchError
from shoalwatch.core.actions import Reject, SetLine
from shoalwatch.core.analysis import Soak, WindowPicture
from shoalwatch.core.listener import SILENT
from shoalwatch.imaging.drawing import to_jpeg
from shoalwatch.report import incremental
from shoalwatch.report.pages import amount
from shoalwatch.report.publishing import publish
from shoalwatch.results.published import load_findings
from shoalwatch.results.record import Record, open_record


@pytest.fixture
def person(finder, card, out):
    for name, counts in ("drop", [1, 3]), ("other", [2]):
        squares_clip(card / f"{name}.mp4", counts)
    shoalwatch.analyse(card, out)
    return Reviewer(out)


def outputs(folder):
    paths = [*folder.glob("*.csv"), *folder.glob("maxn/*"), folder / "report.html"]
    return {path.name: path.read_bytes() for path in paths}


def test_only_what_changed_is_redone_and_the_result_is_that_of_redoing_all(person, out, monkeypatch):
    person.name_as("cod", 1)
    person.publish()
    person.tracks(Reject, 2)
    person.do(SetLine(value=[0.5, 0, 0.5, 1]))
    loaded, load = [], Record.load
    monkeypatch.setattr(Record, "load", lambda *given: loaded.append(given[1]) or load(*given))
    results, _ = person.publish(), person.publish()
    assert loaded == ["drop"]
    piecemeal = outputs(out)
    shutil.rmtree(out / "maxn")
    with open_record(out) as record, ThreadPoolExecutor(2) as pool:
        assert [
            row for name in record.statuses() for row in load_findings(record, name)[1].summary
        ] == results.summary
        assert list(pool.map(lambda _: publish(record, out, SILENT), range(2))) == [results] * 2
    assert (loaded, outputs(out)) == (["drop", "drop", "other"], piecemeal)


def test_a_frame_that_could_not_be_read_is_shown_once_its_footage_is_back(person, card, out):
    away = card.rename(card.with_name("away"))
    person.frame(2, *(([left, 100, left + 30, 130], "") for left in (0, 50, 100)))
    assert "a frame is not shown" in person.publish().problems[0].cause
    away.rename(card)
    assert (person.publish().problems, (out / "maxn" / "drop+2.jpg").exists()) == ([], True)


def test_a_table_that_is_open_in_excel_is_named_and_the_rest_are_written(person, out, monkeypatch):
    put_in_place = Path.replace

    def refuse(path, target):
        if Path(target).name in ("summary.csv", "problems.csv"):
            raise PermissionError(13, "The process cannot access the file")
        return put_in_place(path, target)

    person.tracks(Reject, 1)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", refuse)
        with pytest.raises(ShoalwatchError, match=r"^summary\.csv could not .* Excel"):
            person.publish()
    assert table(out / "matrix.csv")[0]["fish"] == "2"
    person.tracks(Reject, 2)
    person.publish()
    assert table(out / "summary.csv")[0]["max_n"] == "1"
    assert [*out.glob("*edited*"), *out.glob(".part*")] == []


def test_skipped_inputs_and_deployments_left_out_are_reported(person, card, out):
    (card / "photo.heic").write_bytes(b"\0\0\0\x18ftypheic")
    (card / "loop.mp4").symlink_to("loop.mp4")
    shoalwatch.analyse(card, out)
    with open_record(out) as record:
        skipped = [problem.file for problem in record.skipped()]
    shoalwatch.exclude(out, ["drop", "other"])
    report = (out / "report.html").read_text("utf-8")
    assert skipped
    assert {row["file"] for row in table(out / "problems.csv")} >= set(skipped)
    assert all(text in report for text in (*skipped, "Left out of every table: drop and other"))
    assert [*out.glob("maxn/*")] == []


def test_a_long_campaign_has_one_picture_of_each_deployment_and_links_to_the_rest(person, monkeypatch):
    monkeypatch.setattr(incremental, "MAX_DETAILED", 1)
    person.name_as("cod", 1)
    report = person.publish().report.read_text("utf-8")
    assert report.count("data:image/jpeg") == 2
    assert all(f'href="maxn/drop%2B{sample}.jpg"' in report for sample in (0, 5))


def test_a_window_that_was_found_is_shown_with_its_pictures(person, out):
    with open_record(out) as record:
        analysis = record.load("drop")
        picture = WindowPicture(2.0, "Last at rest", to_jpeg(squares(1)))
        deployment = replace(analysis.deployment, soak=Soak(haul_s=2.0))
        record.save(replace(analysis, deployment=deployment, window_pictures=[picture]))
    report = person.publish().report.read_text("utf-8")
    assert all(
        text in report for text in ("The camera was lifted at 0:02.0", "Last at rest", "In 1 deployment,")
    )


def test_amounts_have_no_exponent():
    assert [*map(amount, [14840.2, 99.96, 12.200000000000001, 0.000123, 0])] == [
        "14,840",
        "100",
        "12.2",
        "0.000123",
        "0",
    ]
