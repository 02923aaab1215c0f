"""What CheckEM and OBIS are told, and what they are never told."""

import shutil

import numpy as np
import pytest
from support import DATA, needs_data, square, squares_clip, table
from test_export import anchors, review
from test_other_tools import Messages

import shoalwatch
from shoalwatch import InputError
from shoalwatch.core.actions import ConfirmEmpty, MeasureLength, Rename, SetFrame, SetScale
from shoalwatch.exports.metadata import value_of
from shoalwatch.exports.taxonomy import lineage_of
from shoalwatch.formats.species_list import Species
from shoalwatch.video.writer import write_video

TITLES = "deployment;Latitude;Longitude;Date time;Status;Depth (m)"
PLACE = "58,2;11,3;1 June 2025 09:30 +02:00;no take;18,5"
SPECIES = "taxon,family,genus,species,aphia_id\ncod,Gadidae,Gadus,morhua,126436\n"


@pytest.fixture
def sheet(tmp_path):
    def write(*names, more_titles="", more_cells=""):
        lines = [TITLES + more_titles, *(f"{name};{PLACE}{more_cells}" for name in names)]
        (tmp_path / "sheet.csv").write_text("\n".join(lines))
        return tmp_path / "sheet.csv"

    return write


class Archives:
    """Both exports of a results folder, read back."""

    def __init__(self, results, **options):
        self.messages, to = Messages(), results.parent / "archives"
        shutil.rmtree(to, ignore_errors=True)
        for kind in "checkem", "darwin-core":
            self.files = shoalwatch.export(results, to, format=kind, listener=self.messages, **options)
        self.metadata = {row["opcode"]: row for row in table(*to.glob("*_Metadata.csv"))}
        self.counts, self.occurrences = table(*to.glob("*_Count.csv")), table(to / "occurrence.csv")
        self.lengths = [row for file in to.glob("*_Length.csv") for row in table(file)]

    @property
    def successful(self):
        return {name: row["successful_count"] for name, row in self.metadata.items()}

    def counted(self):
        return [
            tuple(row[key] for key in ("opcode", "family", "genus", "species", "count"))
            for row in self.counts
        ]

    def stated(self, *more):
        keys = "fieldNumber", "scientificName", "individualCount", *more
        return [tuple(row[key] for key in keys) for row in self.occurrences]


@pytest.fixture
def drop(finder, card, out):
    """Three fish at once, in the results folder's first deployment."""
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 3]), out)
    return out


def test_archives_ask_for_what_they_lack(drop, sheet, tmp_path):
    with pytest.raises(
        InputError, match=r"(?s)latitude_dd.*longitude_dd.*date_time.*status.*depth_m.*drop has none"
    ):
        shoalwatch.export(drop, tmp_path / "to", format="checkem")
    (path := sheet("drop")).write_text(path.read_text().replace(" +02:00", "").replace("58,2", "158"))
    with pytest.raises(InputError, match=r"(?s)drop has 158.*with its zone"):
        shoalwatch.export(drop, tmp_path / "to", format="checkem", deployments=path)
    assert not list((tmp_path / "to").iterdir())


def test_a_named_and_measured_fish(drop, sheet, tmp_path):
    length = MeasureLength(fish=anchors(1), points=[0, 0, 30, 0])
    review(drop, Rename(fish=anchors(0, 1), taxon="cod"), SetScale(value=1), length)
    (tmp_path / "species.csv").write_text(SPECIES)
    found = Archives(drop, deployments=sheet("DROP"), species_list=tmp_path / "species.csv")
    row, (occurrence,) = found.metadata["drop"], found.occurrences
    assert [*row.values()][1:8] == [
        "58.2",
        "11.3",
        "2025-06-01T09:30:00+02:00",
        "No-take",
        "18.5",
        "Yes",
        "Yes",
    ]
    assert ("person" in row["observer_length"], "squares" in row["observer_length"]) == (True, False)
    assert "squares" in row["observer_count"]
    assert found.counted() == [
        ("drop", "Gadidae", "Gadus", "morhua", "2")
    ]  # the third fish is no further species
    assert [(each["code"], each["length_mm"]) for each in found.lengths] == [("126436", "300.0")]
    expected = {
        "scientificName": "Gadus morhua",
        "scientificNameID": "urn:lsid:marinespecies.org:taxname:126436",
        "identificationVerificationStatus": "PredictedByMachine",
        "identificationRemarks": "named by a person",
        "occurrenceRemarks": "unnamed fish were also seen, up to 1 at once; count not confirmed by a person",
        "minimumDepthInMeters": "18.5",
        "samplingEffort": "0.03 minutes of video observed",
    }
    assert {term: occurrence[term] for term in expected} == expected
    assert all(occurrence[term] for term in ("identifiedBy", "identificationReferences", "samplingProtocol"))


@pytest.mark.parametrize(
    ("name", "taxon"), [(None, ("Unknown", "spp")), ("Gadus morhua", ("Gadus", "morhua"))]
)
def test_no_row_is_one_that_checkem_drops(drop, sheet, name, taxon):
    if name:
        review(drop, Rename(fish=anchors(0, 1, 2), taxon=name))
    found = Archives(drop, deployments=sheet("drop"))
    assert (found.counted(), found.successful) == ([("drop", "Pisces", *taxon, "3")], {"drop": "Yes"})
    assert "code" not in found.counts[0]
    assert found.stated() == [("drop", name or "Pisces", "3")]


def test_only_observed_footage_is_a_sample_or_an_absence(finder, card, out, sheet):
    squares_clip(card / "drop.mp4", [0, 0, 0, 3])
    squares_clip(card / "empty.mp4", [0] * 4)
    squares_clip(card / "short.mp4", [0])
    squares_clip(card / "short-with-fish.mp4", [2])
    write_video(card / "black.mp4", ((n / 10, np.zeros((180, 320, 3), np.uint8)) for n in range(40)), 10)
    (card / "lost.mp4").touch()
    path = sheet(*(file.stem for file in card.iterdir()), more_titles=";Duration (s)", more_cells=";4")
    shoalwatch.analyse(card, out, deployments=path)
    found = Archives(out)
    assert {name for name, flag in found.successful.items() if flag == "Yes"} == {"drop", "empty"}
    assert found.counted() == [("drop", "Pisces", "Unknown", "spp", "3")]
    assert sorted(found.stated("occurrenceStatus")) == [
        ("drop", "Pisces", "3", "present"),
        ("empty", "Pisces", "0", "absent"),
        ("short-with-fish", "Pisces", "2", "present"),
    ]
    assert "lower bound, as 25.0% of its window" in " ".join(
        row["occurrenceRemarks"] for row in found.occurrences
    )


def test_a_soak_that_only_the_exports_sheet_gives(drop, sheet):
    found = Archives(drop, deployments=sheet("drop", more_titles=";Soak (min)", more_cells=";60"))
    assert (found.successful, found.counts) == ({"drop": "No"}, [])
    assert found.metadata["drop"]["sample_comment"] == "2 s of the sheet's 3600 s soak were observed"


@pytest.mark.parametrize(
    ("window", "comment"),
    [("0;1", "a MaxN lies outside"), ("1;1", ""), ("1;2", "1 s of the sheet's 2 s soak")],
)
def test_a_count_must_be_of_the_window_that_the_exports_sheet_gives(drop, sheet, window, comment):
    path = sheet("drop", more_titles=";Start (s);Duration (s)", more_cells=f";{window}")
    row = Archives(drop, deployments=path).metadata["drop"]
    assert row["sample_comment"].startswith(comment)
    assert row["successful_count"] == ("No" if comment else "Yes")


def test_a_corrected_sheet_replaces_what_had_another_title(finder, card, out, sheet, tmp_path):
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [1]), out, deployments=sheet("drop"))
    for day, stamp in ("2025-06-01", "2025-06-01T09:30:00+02:00"), ("2025-06-02", "2025-06-02"):
        (path := tmp_path / "new.csv").write_text(f"deployment,lat,date\ndrop,58.9,{day}")
        (file,) = shoalwatch.export(out, tmp_path / day, format="darwin-core", deployments=path)
        assert [(row["decimalLatitude"], row["eventDate"]) for row in table(file)] == [("58.9", stamp)]


def test_rows_for_two_cards_with_one_file_name_are_not_guessed_at(drop, card, sheet):
    shoalwatch.analyse([squares_clip(card / "drop.mp4", [1]), squares_clip(card / "b.mp4", [1])], drop)
    path = sheet("S01", "S02", "S03", more_titles=";File", more_cells=";drop.mp4")
    path.write_text(path.read_text().removesuffix("drop.mp4") + "b.mp4")
    found = Archives(drop, deployments=path)
    assert [*found.metadata] == ["b"]
    assert "2 row(s) of the sheet fit no single deployment: S01, S02." in found.messages.said


def test_no_taxon_is_absent_beside_a_fish_that_could_not_be_named(drop, card, sheet):
    shoalwatch.analyse(squares_clip(card / "other.mp4", [0, 2]), drop)
    review(drop, Rename(fish=anchors(0, 1, 2), taxon="Gadus morhua"))
    names = Rename(fish=anchors(0), taxon="Molva molva"), Rename(fish=anchors(1), taxon="unknown")
    review(drop, *names, name="other")
    stated = Archives(drop, deployments=sheet("drop", "other")).stated()
    assert [each for each in stated if each[0] == "other"] == [("other", "Molva molva", "1")]


def test_exporting_again_leaves_no_file_of_what_has_gone(drop, card, tmp_path):
    shoalwatch.analyse([squares_clip(card / name, [1]) for name in ("deck.mp4", "edited.mp4")], drop)
    shoalwatch.export(drop, to := tmp_path / "to", format="mot")
    (to / "edited.txt").write_text("mine")
    shoalwatch.exclude(drop, ["deck", "edited"])
    shoalwatch.export(drop, to, format="mot", overwrite=True)
    assert sorted(path.name for path in to.glob("*.txt")) == ["drop.txt", "edited.txt"]


def test_a_taxon_that_nobody_looked_for_is_not_absent(drop, card, sheet):
    squares_clip(card / "empty.mp4", [0])
    squares_clip(card / "unnamed.mp4", [1])
    shoalwatch.analyse(card, drop)
    review(drop, Rename(fish=anchors(0, 1, 2), taxon="Gadus morhua"))
    found = Archives(drop, deployments=sheet("drop", "empty", "unnamed"))
    assert found.stated() == [
        ("drop", "Gadus morhua", "3"),
        ("empty", "Gadus morhua", "0"),
        ("unnamed", "Pisces", "1"),
    ]
    assert found.successful == {"drop": "Yes", "empty": "Yes", "unnamed": "No"}


def test_one_name_among_many_fish_is_no_count_of_the_sample(drop, sheet):
    review(drop, Rename(fish=anchors(0), taxon="Gadus morhua"))
    assert Archives(drop, deployments=sheet("drop")).successful == {"drop": "No"}


def test_one_deployment_without_metadata_does_not_block_the_rest(drop, card, sheet):
    shoalwatch.analyse(squares_clip(card / "deck.mp4", [1]), drop)
    found = Archives(drop, deployments=sheet("drop"))
    assert ([*found.metadata], [each.deployment for each in found.files.problems]) == (["drop"], ["deck"])
    assert any(line.startswith("Left out deck") for line in found.messages.said)


def test_identifiers_follow_the_campaign_and_the_footage(drop, card, sheet, tmp_path):
    def identifiers(results, name="drop"):
        return [row["occurrenceID"] for row in Archives(results, deployments=sheet(name)).occurrences]

    first = identifiers(drop)
    shoalwatch.analyse(card, other := tmp_path / "another campaign" / drop.name)
    assert identifiers(other) != first
    (card / "drop.mp4").rename(card / "S01.mp4")
    shoalwatch.analyse(card, moved := drop.rename(tmp_path / "moved"))
    assert identifiers(moved, "S01") == first


@needs_data
def test_a_real_field_sheet_needs_only_its_zone(finder, card, out):
    shoalwatch.analyse(squares_clip(card / "35.mp4", [1]), out)
    real = DATA / "stereo" / "2023-03_SwC_stereo-BRUVs_Metadata.csv"
    row = Archives(out, deployments=real, timezone="Australia/Perth").metadata["35"]
    assert [*row.values()][1:7] == [
        "-34.13155",
        "114.923645",
        "2023-03-14T23:36:00+08:00",
        "No-take",
        "39.6",
        "Yes",
    ]


def test_a_zone_given_to_the_export_reaches_times_that_the_analysis_kept(finder, card, out, sheet):
    (path := sheet("drop")).write_text(path.read_text().replace(" +02:00", "").replace("58,2", "58.2 S"))
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [1]), out, deployments=path)
    (row,) = Archives(out, timezone="Europe/Stockholm").occurrences
    assert (row["eventDate"], row["decimalLatitude"]) == ("2025-06-01T09:30:00+02:00", "-58.2")


@pytest.mark.parametrize(
    ("name", "status"), [("Gadus morhua", "ValidatedByHuman"), ("", "PredictedByMachine")]
)
def test_a_confirmed_count_is_validated_only_if_a_person_named_the_fish(drop, sheet, name, status):
    review(drop, SetFrame(time_s=1.0, boxes=[*map(square, range(3))], taxa=[name] * 3, confirmed=True))
    found = Archives(drop, deployments=sheet("drop", more_titles=";Observer", more_cells=";A. Diver"))
    assert found.stated("identificationVerificationStatus") == [("drop", name or "Pisces", "3", status)]
    assert (found.occurrences[0]["identifiedBy"] == "A. Diver") == bool(name)


def test_a_deployment_confirmed_empty_is_a_validated_absence(finder, card, out, sheet):
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0]), out)
    assert Archives(out, deployments=sheet("drop")).occurrences == []
    review(out, ConfirmEmpty(start_s=0, end_s=1))
    found = Archives(out, deployments=sheet("drop"))
    assert found.stated("identificationVerificationStatus") == [("drop", "Pisces", "0", "ValidatedByHuman")]


def test_a_crowded_count_says_so(finder, card, out, sheet):
    finder.max_boxes = 3
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 3]), out)
    found = Archives(out, deployments=sheet("drop"))
    assert found.successful == {"drop": "No"}
    assert "too dense" in found.counts[0]["count_comment"]
    assert "lower bound" in found.occurrences[0]["occurrenceRemarks"]


def test_an_excluded_deployment_is_neither_exported_nor_missed(drop, card, sheet):
    shoalwatch.analyse(squares_clip(card / "deck.mp4", [1]), drop)
    shoalwatch.exclude(drop, ["deck"])
    found = Archives(drop, deployments=sheet("drop"))
    assert ([*found.metadata], found.files.problems) == (["drop"], [])


def test_a_genus_is_not_absent_beside_its_species_nor_the_reverse(drop, card, sheet):
    shoalwatch.analyse(squares_clip(card / "other.mp4", [0, 2]), drop)
    review(drop, Rename(fish=anchors(0, 1, 2), taxon="Gadus morhua"))
    review(
        drop,
        Rename(fish=anchors(0), taxon="Gadus spp"),
        Rename(fish=anchors(1), taxon="Molva molva"),
        name="other",
    )
    assert Archives(drop, deployments=sheet("drop", "other")).stated() == [
        ("drop", "Gadus morhua", "3"),
        ("drop", "Molva molva", "0"),
        ("other", "Gadus", "1"),
        ("other", "Molva molva", "1"),
    ]


@pytest.mark.parametrize(
    ("taxon", "ranks", "name"),
    [
        ("Gadus_macrocephalus", ("Gadidae", "Gadus", "macrocephalus"), "Gadus macrocephalus"),
        ("Molva sp.", ("", "Molva", ""), "Molva"),
        ("Labridae sp1", ("Labridae", "", "sp1"), "Labridae"),
        ("Scarus spinus", ("", "Scarus", "spinus"), "Scarus spinus"),
        ("unknown", ("", "", ""), "Pisces"),
    ],
)
def test_ranks_follow_from_a_name(taxon, ranks, name):
    lineage = lineage_of(taxon, {"cod": Species("cod", "Gadus morhua", "Gadidae")})
    assert (lineage[:3], lineage.scientific_name) == (ranks, name)


@pytest.mark.parametrize(
    ("cell", "degrees"),
    [
        ("19°07'30\"S", -19.125),
        ("S 19° 7.5'", -19.125),
        ("19,5 N", 19.5),
        ("-19.5 S", None),
        ("19°75'", None),
    ],
)
def test_a_place_as_a_gps_shows_it(cell, degrees):
    assert value_of({"lat_dd": cell}, "latitude_dd", None) == degrees
