"""The review store: it follows footage, undoes whole steps, and spells each taxon one way."""

import sqlite3
from contextlib import closing

import pytest
from PIL import Image
from reviewer import Reviewer
from support import ROOT, squares, squares_clip, table

import shoalwatch
from shoalwatch import UsageError
from shoalwatch.core.actions import MarkInterval, Reject, Rename, SetIgnoredRegions, SetLine, SetWindow
from shoalwatch.core.taxa import Taxon, TaxonList
from shoalwatch.formats.species_list import Species
from shoalwatch.results.record import open_record
from shoalwatch.results.retiming import Clock, Span, retiming

NEW = [200, 100, 240, 130], "fish"


@pytest.fixture
def regroup(finder, card, out, tmp_path):
    """Analyses clips a, b and c, of 2, 3 and 1 fish, under the rows of a sheet."""
    for name, counts in ("a", [2, 1]), ("b", [3, 0, 1]), ("c", [1]):
        squares_clip(card / f"{name}.mp4", counts)

    def analyse(*rows, header="deployment,file"):
        (tmp_path / "sheet.csv").write_text("\n".join([header, *rows]))
        return shoalwatch.analyse(
            card, out, deployments=tmp_path / "sheet.csv" if rows else None, overwrite=True
        )

    analyse()
    return analyse


def found(results):
    return {
        (row.deployment, row.taxon): (row.max_n, row.max_n_file, row.confirmed) for row in results.summary
    }


def test_a_review_outlives_another_detector_rate_and_name(finder, card, out, monkeypatch):
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 2, 3, 2, 1]), out)
    Reviewer(out).name_as("cod", 3)
    Reviewer(out).confirm(5, NEW, ([9, 100, 49, 130], "fish"))
    detect = finder.detect
    monkeypatch.setattr(
        finder, "detect", lambda *given: detect(*given)[::-1].rescaled((100, 100), (101, 101))
    )
    finder.checksum = "1" * 64
    (card / "drop.mp4").rename(card / "renamed.mp4")
    expected = {("renamed", "fish"): (4, "renamed.mp4", True), ("renamed", "cod"): (1, "renamed.mp4", False)}
    assert found(shoalwatch.analyse(card, out, overwrite=True, rate=10)) == expected
    (problem,) = shoalwatch.analyse(card, out, overwrite=True, rate=0.5).problems
    assert "1 action(s) of its review are kept" in problem.cause
    assert found(shoalwatch.analyse(card, out, overwrite=True)) == expected


def test_other_footage_of_the_same_name_takes_no_review(finder, card, out):
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 2]), out)
    Reviewer(out).tracks(Reject, 1)
    Reviewer(out).do(SetIgnoredRegions(value=[[0, 0, 320, 180]]))
    squares_clip(card / "drop.mp4", [0, 3])
    assert shoalwatch.analyse(card, out, overwrite=True).summary[-1].max_n == 3


def test_a_review_follows_its_files_when_they_are_grouped_reordered_and_parted(regroup, out):
    Reviewer(out, "a").name_as("cod", 2)
    Reviewer(out, "b").confirm(0, NEW)
    Reviewer(out, "a").do(SetLine(value=[0.5, 0, 0.5, 1]))
    expected = {("day", "fish"): (4, "b.mp4", True), ("day", "cod"): (1, "a.mp4", False)}
    assert found(regroup("day,a.mp4", "day,b.mp4", "day,c.mp4")) == expected
    assert "set the counting line again" in table(out / "problems.csv")[-1]["cause"]
    assert not (out / "passage.csv").exists()

    Reviewer(out, "day").do(MarkInterval(start_s=1, end_s=3, behaviour="feeding"))
    assert found(regroup("day,c.mp4", "day,b.mp4", "day,a.mp4")) == expected
    assert Reviewer(out, "day").state().annotations.intervals == ((1, 2, "feeding"), (5, 6, "feeding"))

    assert found(regroup("x,a.mp4", "y,b.mp4", "z,c.mp4")) == {
        ("x", "fish"): (1, "a.mp4", False),
        ("x", "cod"): (1, "a.mp4", False),
        ("y", "fish"): (4, "b.mp4", True),
        ("z", "fish"): (1, "c.mp4", False),
    }
    marked = [row for row in table(out / "events.csv") if row["confirmed"] == "true"]
    assert sorted((row["deployment"], row["start_s"], row["end_s"]) for row in marked) == [
        ("x", "1.0", "2.0"),
        ("y", "0.0", "1.0"),
    ]
    assert {row["deployment"] for row in table(out / "passage.csv")} == {"x"}


def test_of_two_deployments_on_one_file_the_one_reviewed_keeps_the_review(regroup, out):
    regroup("early,b.mp4,0s,0.6s", "late,b.mp4,0.6s,2.4s", header="deployment,file,start,duration")
    Reviewer(out, "early").tracks(Reject, 1, sample=2)
    Reviewer(out, "early").do(SetIgnoredRegions(value=[[60, 0, 120, 180]]))
    results = Reviewer(out).publish()
    assert [found(results)[name, "fish"][0] for name in ("early", "late")] == [1, 3]
    assert results.problems == []


def test_an_action_never_snaps_to_the_next_file(regroup, out, card, tmp_path):
    Reviewer(out, "b").confirm(0, NEW)
    (tmp_path / "sheet.csv").write_text("deployment,file,duration\nday,a.mp4,2s\nday,b.mp4,")
    results = shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv", rate=10, overwrite=True)
    assert found(results)["day", "fish"] == (2, "a.mp4", False)


def test_stills_of_one_second_are_reviewed_apart(finder, card, out, tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2025:06:01 09:30:00"
    for count in 1, 2:
        Image.fromarray(squares(count)).save(card / f"{count}.jpg", exif=exif, quality=95)
    (tmp_path / "sheet.csv").write_text("deployment,file\ndrop,1.jpg\ndrop,2.jpg")
    shoalwatch.analyse(card, out, deployments=tmp_path / "sheet.csv")
    assert Reviewer(out).state().base.samples["time_s"].tolist() == [0, 0]
    Reviewer(out).confirm(1, NEW)
    assert found(Reviewer(out).publish()) == {("drop", "fish"): (3, "2.jpg", True)}


def test_a_window_holds_only_while_its_footage_is_in_one_piece():
    made, window = Clock("day", [("a", 0), ("b", 10), ("c", 20)]), SetWindow(value=(5, 15))

    def carried(*files):
        return [each.value for each in retiming(made, Clock("new", list(files)), None).apply(window)]

    assert carried(("c", 0), ("a", 10), ("b", 20)) == [(15, 25)]
    assert carried(("b", 0)) == [(0, 5)]
    assert carried(("b", 0), ("a", 10)) == carried(("a", 0), ("b", 10), ("other", 20)) == []
    rival, rest = Clock("day", [("a", 0)], Span(0, 4)), Clock("new", [("a", 0)])
    interval = MarkInterval(start_s=2, end_s=6, behaviour="feeding")
    assert [(each.start_s, each.end_s) for each in retiming(made, rest, rival).apply(interval)] == [(4, 6)]


def test_one_step_spans_deployments_and_changes_only_their_versions(regroup, out):
    step = {name: [Rename(fish=Reviewer(out, name).fish(1), taxon="cod")] for name in "ab"}

    def versions():
        return [record.reviews.version(name) for name in "abc"]

    with open_record(out) as record:
        before, saved = versions(), record.reviews.add(step)
        after = versions()
        assert [old != new for old, new in zip(before, after, strict=True)] == [True, True, False]
        assert record.reviews.undo() == saved == record.reviews.next_redo()
        assert (versions(), record.reviews.actions("a"), record.reviews.undo()) == (before, [], None)
    with open_record(out) as record:
        assert (record.reviews.redo(), versions(), record.reviews.actions("b")) == (saved, after, step["b"])
        record.reviews.undo()
        record.reviews.add({"c": [SetLine(value=None)]})
        assert record.reviews.redo() is None
        record.save(record.load("a"))
        assert versions()[0] != before[0]


def test_a_taxon_has_one_spelling_and_is_renamed_or_merged_everywhere(regroup, out):
    Reviewer(out, "a").name_as("Gerres oyena", 1, 2)
    Reviewer(out, "b").name_as("gerres_oyena", 1)
    Reviewer(out, "b").name_as("typo", 2, 3)
    Reviewer(out, "c").name_as("mistake", 1)
    Reviewer(out, "c").name_as("GERRES  oyena", 1)
    Reviewer(out, "a").confirm(0)

    def matrix():
        Reviewer(out).publish()
        return (out / "matrix.csv").read_text().splitlines()

    assert matrix() == ["deployment,Gerres oyena,typo", "a,2,0", "b,1,2", "c,1,0"]
    assert len(table(out / "summary.csv")) == 4
    with open_record(out) as record:
        record.reviews.rename_taxon("typo", "gerres oyena")
        record.reviews.rename_taxon("Gerres oyena", "Gerres spp")
    Reviewer(out, "c").name_as("Gerres oyena", 1)
    assert matrix() == ["deployment,Gerres spp,Gerres oyena", "a,2,0", "b,3,0", "c,0,1"]
    assert table(out / "summary.csv")[0]["confirmed"] == "true"
    with open_record(out) as record:
        assert [record.reviews.undo().renamed for _ in range(3)][2] == ("typo", "Gerres oyena")
        record.reviews.add_species_list([Species("Gerres oyena", family="Gerreidae")])
        assert record.reviews.taxa().get("gerres oyena") == ("Gerres oyena", "species", "Gerreidae", "Gerres")
    assert matrix()[0] == "deployment,Gerres oyena,typo"


def test_a_typed_name_is_completed_only_when_one_is_meant():
    listed = [
        ("Gerres oyena", "Gerreidae"),
        ("Lethrinus miniatus", "Lethrinidae"),
        ("Lethrinus nebulosus", ""),
    ]
    taxa = TaxonList(Taxon.from_name(name, family=family) for name, family in listed)
    meant = {
        "oye": "Gerres oyena",
        "let neb": "Lethrinus nebulosus",
        "gerres": "Gerres spp",
        "lethrinidae": "Lethrinidae",
        "Gadus morhua": "Gadus morhua",
        "Unknown": "unknown",
    }
    assert {typed: taxa.resolve(typed) for typed in meant} == meant
    assert taxa.get("Lethrinus nebulosus").family == "Lethrinidae"
    assert [taxa.get(name).rank for name in ("Labridae spp", "Scarus sp.", "cod")] == [
        "family",
        "genus",
        "species",
    ]
    with pytest.raises(UsageError, match="Several names"):
        taxa.resolve("leth")


def test_a_review_saved_in_format_3_keeps_its_numbers_and_its_undo(out):
    out.mkdir()
    with closing(sqlite3.connect(out / "shoalwatch.sqlite")) as database:
        database.executescript((ROOT / "tests" / "saved" / "review-3.sql").read_text())
    Reviewer(out).publish()
    for name in "summary", "detections", "events", "lengths":
        old, new = table(ROOT / "tests" / "saved" / f"review-3-{name}.csv"), table(out / f"{name}.csv")
        assert [{key: row[key] for key in old[0]} for row in new] == old
    with open_record(out) as record:
        assert record.reviews.next_redo() is None
        assert [action.kind for _, action in record.reviews.undo().actions] == ["accept", "rename"]
