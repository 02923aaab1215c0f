"""Stereo and one-camera lengths, against the simulator's true fish."""

import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import SquareFinder, table

import shoalwatch
import shoalwatch.analysis.models
from shoalwatch import UsageError
from shoalwatch.analysis.lengths import propose_lengths
from shoalwatch.analysis.stereo_pair import StereoPair
from shoalwatch.core.actions import MeasureStereo, RejectLength, Rename, SetSync
from shoalwatch.core.detections import Detections, iou
from shoalwatch.core.listener import SILENT
from shoalwatch.formats.eventmeasure_tables import EventMeasureExport
from shoalwatch.report.publishing import publish
from shoalwatch.results.checks import check_action
from shoalwatch.results.lengths import fish_lengths, load_sync
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import open_record
from shoalwatch.simulation.stereo import write_stereo_clip
from shoalwatch.stereo.sync import Anchor, Sync
from shoalwatch.stereo.sync_correction import corrected_sync

FISH = 3


class TrueBoxes(SquareFinder):
    def __init__(self, scene):
        super().__init__()
        self.scene = scene

    def predict(self, frame, floor):
        return Detections(self.scene.boxes(frame.time_s), np.full(FISH, 0.9), np.zeros(FISH, int))


def analyse(clip, inputs, results, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shoalwatch.analysis.models, "load_detector", lambda *_: TrueBoxes(clip.scene))
        return shoalwatch.analyse(inputs, results, **options)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stereo")
    made = write_stereo_clip(folder / "drop", FISH, 2, size=(800, 450), fps=10, offset_s=0.33)
    (folder / "weights.csv").write_text("species,a,b\nfish,0.01,3\nGadus morhua,0.02,3\n")
    analyse(made, folder / "drop", folder / "out", calibration=made.rig, length_weight=folder / "weights.csv")
    return made


class Survey:
    """A copy of the analysed drop, to edit."""

    def __init__(self, clip, folder):
        self.clip, self.folder = clip, shutil.copytree(clip.rig.parents[1] / "out", folder)

    def fish(self):
        """In the order of the scene's."""
        with open_record(self.folder) as record:
            found = fish_lengths(record, open_corrections(record, "drop"))
        return sorted(found, key=self.number)

    def number(self, fish):
        return iou(np.array([fish.fish[1:]]), self.clip.scene.boxes(fish.fish[0])).argmax()

    def clicks(self, fish, lower_px=0):
        """On the true snout and tail."""
        time_s, scene = fish.left.time_s, self.clip.scene
        left, right = (view[self.number(fish)] for view in scene.pixels(time_s))
        with open_record(self.folder) as record:
            pair = StereoPair(record, "drop")
        return MeasureStereo(
            fish=[fish.fish],
            left=pair.view("left", time_s, left),
            right=pair.view("right", scene.right_time(time_s), right + np.array([0, lower_px])),
        )

    def edit(self, *actions):
        with open_record(self.folder) as record:
            for action in actions:
                check_action(open_corrections(record, "drop"), action)
                record.reviews.add({"drop": [action]})
            return publish(record, self.folder, SILENT)

    def export(self, kind):
        sheet = self.folder.parent / "sheet.csv"
        sheet.write_text(
            "opcode,latitude,longitude,date_time,status,depth\ndrop,1,2,2025-06-01T09:30Z,Fished,9"
        )
        shoalwatch.export(self.folder, self.folder.parent / kind, format=kind, deployments=sheet)
        return self.folder.parent / kind


@pytest.fixture
def survey(clip, out):
    return Survey(clip, out)


def test_every_max_n_fish_is_proposed_with_no_clicks(survey, clip):
    fish = survey.fish()
    assert [(each.state, each.doubts) for each in fish] == [("proposal", ())] * FISH
    assert [each.length_mm for each in fish] == pytest.approx(clip.scene.lengths_mm, rel=0.08)  # 7 px
    rows, (total,) = table(survey.folder / "lengths.csv"), table(survey.folder / "biomass.csv")
    assert {row["measured_by"] for row in rows} == {"proposal"}
    assert float(total["biomass_g"]) == pytest.approx(sum(0.01 * (clip.scene.lengths_mm / 10) ** 3), rel=0.15)
    report = (survey.folder / "report.html").read_text("utf-8")
    assert "3 fish from automatic points that no person checked" in report
    assert "length frequencies of fish" in report
    with open_record(survey.folder) as record:
        assert not propose_lengths(record, "drop")


def test_a_persons_work_outlives_renaming_and_a_new_analysis(survey, clip):
    first, second, third = survey.fish()
    accept = MeasureStereo(fish=[second.fish], left=second.left, right=second.right, accepted=True)
    rename = Rename(fish=[first.fish, second.fish, third.fish], taxon="Gadus morhua")
    survey.edit(survey.clicks(first), accept, RejectLength(fish=[third.fish]), rename)
    results = analyse(clip, clip.left.parent, survey.folder, rate=10, overwrite=True)
    assert [each.state for each in survey.fish()] == ["clicks", "accepted", "rejected"]
    lengths = {row.measured_by: row.length_mm for row in results.lengths}
    assert lengths["accepted"] == pytest.approx(second.length_mm, abs=0.06)
    assert lengths["clicks"] == pytest.approx(clip.scene.lengths_mm[0], rel=0.01)
    (total,) = results.biomass
    assert (total.taxon, total.measured, total.by_person, total.max_n) == ("Gadus morhua", 2, 2, 3)
    assert total.biomass_g == pytest.approx(
        3 * np.mean([0.02 * (mm / 10) ** 3 for mm in lengths.values()]), 1e-3
    )


def test_lengths_follow_a_new_calibration(survey):
    survey.edit(survey.clicks(survey.fish()[0]))
    before = survey.fish()[0].length_mm
    with open_record(survey.folder) as record:
        deployment = record.deployment("drop")
        for side in "left", "right":
            deployment.rig[side]["position_mm"] = [2 * each for each in deployment.rig[side]["position_mm"]]
        record.update_deployment(deployment)
    assert [each.state for each in survey.fish()] == ["clicks", "pending", "pending"]
    assert survey.fish()[0].length_mm == pytest.approx(2 * before)
    assert any("2 fish are not measured yet" in each.cause for each in survey.edit().problems)


def test_a_doubtful_length_is_listed_but_not_used(survey):
    results = survey.edit(survey.clicks(survey.fish()[0], lower_px=25))
    (doubtful,) = (row for row in results.lengths if row.doubt)
    assert ("rays miss" in doubtful.doubt, doubtful.rms_mm > 20, doubtful.weight_g) == (True, True, None)
    assert (results.biomass[0].measured, results.biomass[0].doubtful) == (2, 1)
    used = sorted(row.length_mm for row in results.lengths if not row.doubt)
    assert (
        sorted(float(row["length_mm"]) for row in table(*survey.export("checkem").glob("*_Length.csv")))
        == used
    )
    archive = survey.export("darwin-core")
    facts, (occurrence,) = table(archive / "extendedmeasurementorfact.csv"), table(archive / "occurrence.csv")
    assert sorted(float(row["measurementValue"]) for row in facts if row["measurementUnit"] == "mm") == used
    assert float(facts[-1]["measurementValue"]) == results.biomass[0].biomass_g
    assert {row["occurrenceID"] for row in facts} == {occurrence["occurrenceID"]}
    assert len({row["measurementID"] for row in facts}) == len(facts) == 5


def test_points_that_cannot_be_one_fish_are_refused(survey):
    action = survey.clicks(survey.fish()[0])
    with pytest.raises(UsageError, match="outside"):
        survey.edit(replace(action, right=replace(action.right, ends=((-50, 0), (9, 9)))))
    with pytest.raises(UsageError, match="one place"):
        survey.edit(replace(action, left=replace(action.left, ends=((9, 9), (9, 9)))))


def test_a_corrected_sync_outdates_what_was_measured_under_the_old_one(survey, clip):
    survey.edit(survey.clicks(survey.fish()[0]), SetSync(time_s=1, right_time_s=1.3))
    assert [each.state for each in survey.fish()] == ["clicks", "proposal", "proposal"]  # within half a frame
    survey.edit(SetSync(time_s=1, right_time_s=1.6))
    assert [(each.state, bool(each.doubts)) for each in survey.fish()] == [
        ("clicks", True),
        *[("pending", False)] * 2,
    ]
    with open_record(survey.folder) as record:
        assert load_sync(record, open_corrections(record, "drop")).right_time(0.5) == pytest.approx(
            1.1, abs=0.01
        )
        record.reviews.undo()
    assert [(each.state, each.doubts) for each in survey.fish()] == [("clicks", ()), *[("proposal", ())] * 2]


def test_a_correction_keeps_the_drift_that_was_found_unless_it_is_far_out():
    found = Sync((Anchor(0, 1.0, 0.001), Anchor(1000, 1.05, 0.001)), "sound", 0.04)
    assert corrected_sync(found, [(0, 1.2), (1, 2.08)]).offset_at(1000) == pytest.approx(1.13, abs=1e-3)
    assert corrected_sync(found, [(0, 9)]).offset_at(1000) == 9
    assert corrected_sync(Sync(), [(0, 2), (100, 102.2)]).offset_at(50) == pytest.approx(2.1)


def test_eventmeasure_tables_give_back_the_max_n_and_the_lengths(survey, clip):
    fish = survey.fish()
    survey.edit(Rename(fish=[each.fish for each in fish], taxon="Gadus morhua"))
    folder = survey.export("eventmeasure")
    assert EventMeasureExport(folder).counts()["drop"].max_n == {"Gadus morhua": FISH}
    lengths, pixels = (
        list(
            csv.DictReader((folder / f"out_{name}.txt").read_text("utf-8").splitlines(), dialect="excel-tab")
        )
        for name in ("Lengths", "ImagePtPair")
    )
    assert sorted(float(row["Length"]) for row in lengths) == pytest.approx(
        sorted(each.length_mm for each in fish)
    )
    for row in lengths:
        own = [each for each in pixels if each["ImagePtPair"] == row["ImagePtPair"]]
        left, right = ([[float(each[side + axis]) for axis in "xy"] for each in own] for side in "LR")
        assert shoalwatch.load_rig(clip.rig).measure(left, right).length_mm == pytest.approx(
            float(row["Length"])
        )
        assert (row["FilenameLeft"], row["FilenameRight"]) == (clip.left.name, clip.right.name)
        assert int(row["FrameRight"]) - 3 == int(row["FrameLeft"]) == round(float(row["Time"]) * 600)


def test_one_camera_measures_a_detectors_boxes(clip, out):
    results = analyse(clip, clip.left, out, pixels_per_cm=2, rate=10)
    times_s = np.arange(0, 2, 0.1)
    to_fork = np.array(
        [np.linalg.norm(np.diff(clip.scene.pixels(t)[0], axis=1), axis=2)[:, 0] for t in times_s]
    )
    true_cm = np.sort(to_fork, axis=0)[-3] * clip.scene.total_lengths_mm / clip.scene.lengths_mm / 2
    assert {row.measured_by for row in results.lengths} == {"mask"}
    assert sorted(row.length_cm for row in results.lengths) == pytest.approx(sorted(true_cm), rel=0.1)
