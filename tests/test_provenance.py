"""Who stands behind each name and count, and what a zero means."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from reviewer import Reviewer
from support import squares_clip, table

import shoalwatch
from shoalwatch import InputError, Listener
from shoalwatch.core.actions import Accept, Reject
from shoalwatch.core.analysis import ModelInfo, SpeciesPrediction
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN
from shoalwatch.datasets.labels import labelled_crops
from shoalwatch.measures.matrix import accumulation
from shoalwatch.results.record import open_record
from shoalwatch.results.suggestions import save_suggestions


@pytest.fixture
def person(finder, card, out):
    """Of `drop`, whose three tracks share the frames from sample 5 on. `other` has one fish, `empty` none."""
    for name, counts in ("drop", [1, 3]), ("other", [1]), ("empty", [0]):
        squares_clip(card / f"{name}.mp4", counts)
    shoalwatch.analyse(card, out)
    return Reviewer(out)


def rows(person):
    summary = person.publish().summary
    return [
        (row.taxon, row.max_n, row.named_by, row.validated)
        for row in summary
        if row.deployment == person.name
    ]


def matrix(person):
    person.publish()
    return sorted((person.folder / "matrix.csv").read_text().splitlines())


def name_by_model(folder, *names):
    with open_record(folder) as record:
        record.update_settings(
            replace(record.settings, species=ModelInfo("mine", "0", ["cod", "ling", NOT_FISH]))
        )
        record.add_names(
            "drop", {track: SpeciesPrediction(name, 1, name) for track, name in enumerate(names, 1)}
        )
        record.add_names("other", {1: SpeciesPrediction("cod", 1, "cod")})


def suggest(folder, **suggestions):
    with open_record(folder) as record:
        return save_suggestions(record, suggestions)


def test_accepting_a_fish_does_not_confirm_the_name_that_a_model_gives_it_later(person, out):
    person.tracks(Accept, 1)
    person.confirm(5)
    name_by_model(out, "cod", "cod", UNKNOWN)
    assert person.peaks() == [("cod", 2, False), ("ling", 0, False), (UNKNOWN, 1, False)]
    assert rows(person)[:2] == [("cod", 2, "mine", False), ("ling", 0, "mine", False)]
    assert {
        (row["named_by"], row["confirmed"]) for row in table(out / "detections.csv") if row["taxon"] == "cod"
    } == {("mine", "false")}
    with pytest.raises(InputError, match="never taken as truth"):
        labelled_crops(out, None, Listener())
    person.frame(5, taxon="cod")
    assert rows(person)[0] == ("cod", 2, "person", True)


def test_what_a_species_model_calls_no_fish_is_no_taxon_and_counts_only_if_accepted(person, out):
    name_by_model(out, "cod", NOT_FISH, NOT_FISH)
    person.tracks(Accept, 3)
    assert person.peaks() == [("cod", 1, False), ("ling", 0, False), (UNKNOWN, 1, False)]
    with open_record(out) as record:
        record.reviews.rename_taxon("cod", "ling")
    assert rows(person)[:2] == [("ling", 1, "mine", False), (UNKNOWN, 1, None, False)]


def test_a_zero_means_that_the_taxon_was_looked_for(person, out):
    assert matrix(person) == ["deployment,fish", "drop,3", "empty,0", "other,1"]
    person.name_as("cod", 1, 2)
    Reviewer(out, "other").confirm(0)
    assert matrix(person) == ["deployment,cod", "drop,2", "empty,0", "other,"]
    assert rows(Reviewer(out, "other")) == [("fish", 1, None, False)]
    Reviewer(out, "other").name_as("ling", 1)
    assert matrix(person) == ["deployment,cod,ling", "drop,2,", "empty,0,0", "other,0,1"]
    person.tracks(Reject, 3)
    assert matrix(person)[1] == "drop,2,0"
    assert rows(person) == [("cod", 2, "person", False)]


def test_a_suggestion_counts_but_is_never_a_persons_word(person, out):
    person.name_as("cod", 1)
    suggestions = {"drop": {1: "ling", 2: "cod", 3: NOT_FISH}, "other": {1: UNKNOWN}}
    assert (suggest(out, **suggestions), suggest(out, **suggestions)) == ({"drop", "other"}, set())
    assert rows(person) == [("cod", 2, "suggestion", False)]
    assert matrix(person) == ["deployment,cod", "drop,2", "empty,0", "other,"]
    boxes = [row for row in table(out / "detections.csv") if row["deployment"] == "drop"]
    assert {tuple(row[key] for key in ("track", "counted", "named_by", "confirmed")) for row in boxes} == {
        ("1", "true", "person", "true"),
        ("2", "true", "suggestion", "false"),
        ("3", "false", "", "false"),
    }
    person.frame(5, ([200, 100, 240, 130], UNKNOWN))
    assert rows(person)[1] == ("cod", 2, "suggestion", False)
    assert {crop.box[0] for crop in labelled_crops(out, None, Listener())[0]} == {20}
    assert "rejected" not in (out / "report.html").read_text("utf-8")
    assert "removed" not in (out / "report.html").read_text("utf-8")

    person.frame(5, taxon="cod")
    suggest(out, drop={2: "ling", 3: NOT_FISH})
    assert rows(person) == [("fish", 1, None, False), ("cod", 2, "person", True)]
    suggest(out, drop={3: "cod"})
    assert rows(person)[1] == ("cod", 3, "suggestion", False)


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_box_that_a_suggestion_hid_from_an_edit_returns_with_its_track(person, out, confirmed):
    suggest(out, drop={3: NOT_FISH})
    person.frame(5, ([200, 100, 240, 130], ""), confirmed=confirmed)
    assert person.peaks() == [("fish", 3, confirmed)]
    suggest(out, drop={})
    assert person.peaks() == [("fish", 3, True) if confirmed else ("fish", 4, False)]
    person.tracks(Accept, 3)
    assert person.peaks() == [("fish", 4, False)]


def test_a_max_n_that_only_the_fast_detector_saw_is_marked_until_it_is_verified(person, out):
    with open_record(out) as record:
        record.update_settings(replace(record.settings, fast_detector=ModelInfo("fast", "0", ["fish"])))
        analysis = record.load("drop")
        analysis.samples["verified"] = np.arange(10) == 5
        record.save(analysis)
    person.name_as("cod", 1)
    assert [row.counted_by for row in person.publish().summary[:2]] == ["squares", "fast"]
    assert "1 MaxN rests on such a frame" in (out / "report.html").read_text("utf-8")
    with open_record(out) as record:
        record.verify_sample("drop", 0, analysis.tracked.at(0))
    assert [row.counted_by for row in person.publish().summary[:2]] == ["squares", "squares"]


def test_a_crowded_frame_says_so_and_is_never_zero(person, out):
    with open_record(out) as record:
        for name in "drop", "empty":
            (analysis := record.load(name)).samples["crowded"][2] = True
            record.save(analysis)
    assert matrix(person) == ["deployment,fish", "drop,3", "empty,", "other,1"]
    assert [(row["max_n"], row["crowded"]) for row in table(out / "summary.csv")] == [
        ("3", "true"),
        ("", "true"),
        ("1", "false"),
    ]
    assert "too crowded to count" in table(out / "problems.csv")[0]["cause"]


def test_accumulation_is_the_mean_over_every_order_of_the_deployments():
    counts = np.random.default_rng(0).poisson(0.5, (5, 8))
    orders = [(counts[list(order)].cumsum(0) > 0).sum(1) for order in permutations(range(5))]
    assert accumulation(counts.tolist()) == pytest.approx(np.mean(orders, 0))
