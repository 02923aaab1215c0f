"""A review laid over a model's output, and what is learned from it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reviewer import Reviewer
from support import square, squares_clip, table

import shoalwatch
from shoalwatch import InputError, Listener, UsageError
from shoalwatch.core.actions import (
    Accept,
    ConfirmEmpty,
    MarkInterval,
    MeasureLength,
    Merge,
    Reject,
    Rename,
    SetFrame,
    SetIgnoredRegions,
    SetScale,
    SetWindow,
    Split,
)
from shoalwatch.datasets.labels import labelled_crops, labelled_frames, labelled_intervals
from shoalwatch.results.checks import side_effects
from shoalwatch.results.corrections import Corrections
from shoalwatch.results.record import open_record

NEW = [200, 100, 240, 130], "fish"
OVER_THE_FIRST = SetIgnoredRegions(value=[[0, 0, 60, 180]])


@pytest.fixture
def person(finder, card, out):
    """Tracks 1 to 3 arrive in seconds 1, 1 and 2, and leave in reverse. There are five samples a second."""
    shoalwatch.analyse(squares_clip(card / "drop.mp4", [0, 2, 3, 2, 1]), out)
    return Reviewer(out)


def test_a_max_n_is_confirmed_only_when_no_unchecked_frame_is_fuller(person, out):
    before = table(out / "detections.csv")
    person.confirm(10, keep=slice(2))
    assert person.peaks() == [("fish", 3, False)]
    person.confirm(12, NEW)
    assert person.peaks() == [("fish", 4, True)]
    (row,), boxes = table(out / "summary.csv"), table(out / "detections.csv")
    assert [row[key] for key in ("confirmed", "max_n_frame", "counted_by", "named_by")] == [
        "true",
        "24",
        "person",
        "",
    ]
    assert [(box["left"], box["confirmed"]) for box in boxes if box["frame"] == "24"][-1] == ("200.0", "true")
    assert [path.name for path in out.glob("maxn/*")] == ["drop+12.jpg"]
    with open_record(out) as record:
        assert len(record.load("drop").tracked) == len(before)
        for _ in range(2):
            record.reviews.undo()
    assert person.peaks() == [("fish", 3, False)]
    assert [{key: box[key] for key in before[0]} for box in table(out / "detections.csv")] == before


def test_an_edit_that_changes_a_confirmed_number_unconfirms_it(person):
    person.confirm(12)
    person.tracks(Reject, 1, sample=20)
    assert person.peaks() == [("fish", 2, False)]
    person.tracks(Accept, 1)
    assert person.peaks() == [("fish", 3, True)]
    person.name_as("cod", 3)
    assert person.peaks() == [("fish", 2, False), ("cod", 1, False)]


def test_one_taxon_is_confirmed_alone_and_edits_of_another_leave_it(person):
    person.name_as("cod", 1)
    person.name_as("ling", 2, 3)
    person.frame(12, taxon="cod")
    person.frame(12, (NEW[0], "ling"))
    assert person.peaks() == [("cod", 1, True), ("ling", 3, False)]
    assert not person.state().confirmed_frames()


def test_the_fish_of_a_removed_region_return_to_a_confirmed_frame(person):
    person.do(OVER_THE_FIRST)
    person.confirm(12)
    assert person.peaks() == [("fish", 2, True)]
    person.do(SetIgnoredRegions(value=[]))
    assert person.peaks() == [("fish", 3, False)]
    assert person.state().counted(person.state().rows_at(12)).sum() == 3


def test_an_empty_deployment_can_be_confirmed(person):
    empty = ConfirmEmpty(start_s=0, end_s=5)
    with pytest.raises(UsageError, match="still counted"):
        person.do(empty)
    person.tracks(Reject, 1, 2, 3)
    assert person.peaks() == [("fish", 0, False)]
    person.do(SetWindow(value=(1, 3)))
    start_s, end_s = person.state().span_s
    person.do(ConfirmEmpty(start_s=start_s, end_s=end_s))
    assert person.peaks() == [("fish", 0, True)]
    person.do(SetWindow(value=None))
    assert person.peaks() == [("fish", 0, False)]
    person.do(empty)
    assert person.publish().summary[0].validated
    person.tracks(Accept, 3)
    assert person.peaks() == [("fish", 1, False)]


def test_neither_renaming_nor_drawing_revives_a_rejected_track(person):
    person.tracks(Reject, 2)
    person.name_as("=1+1", 1, 2, 3)
    assert person.peaks() == [("=1+1", 2, False)]
    assert table(person.folder / "summary.csv")[0]["taxon"] == "'=1+1"
    person.frame(12, (square(1), "=1+1"))
    state = person.state()
    assert state["track"][state.counted() & (state["box"][:, 0] == square(1)[0])].tolist() == [4]
    person.tracks(Reject, 4)
    person.tracks(Accept, 2)
    assert person.publish().summary[0].mean_count == 40 / 25


def test_a_merge_keeps_the_name_and_never_drops_a_fish(person):
    person.tracks(Split, 1, sample=20)
    person.name_as("cod", 4)
    with pytest.raises(UsageError, match=r"together at 0:02\.0"):
        person.tracks(Merge, 1, 3)
    person.name_as("ling", 3)
    with pytest.raises(UsageError, match="named cod and ling"):
        person.tracks(Merge, 3, 4)
    person.tracks(Reject, 3)
    with pytest.raises(UsageError, match="is rejected"):
        person.tracks(Merge, 3, 4)
    person.tracks(Merge, 1, 4)
    summary = person.publish().summary
    assert [(row.taxon, row.tracks, row.mean_count, row.named_by) for row in summary] == [
        ("fish", 1, 15 / 25, None),
        ("cod", 1, 20 / 25, "person"),
    ]


@pytest.mark.parametrize(
    ("slip", "refusal"),
    [
        (lambda person: person.frame(12, ([200, 100, 205, 102], "")), "too small"),
        (lambda person: person.frame(12, (square(1), "")), "already a box"),
        (lambda person: person.frame(12, ([5, 100, 45, 130], "")), "ignored region"),
        (lambda person: person.frame(22), "outside the window"),
        (lambda person: person.tracks(MeasureLength, 2, sample=5, points=[0, 0, 9, 0]), "outside the window"),
        (lambda person: person.do(MarkInterval(start_s=4, end_s=5, behaviour="a")), "outside the window"),
        (lambda person: person.do(SetWindow(value=(7, 9))), "some of the video"),
        (lambda person: person.name_as("Not a fish", 2), "reject it"),
    ],
)
def test_a_slip_that_would_vanish_is_refused(person, slip, refusal):
    person.do(OVER_THE_FIRST, SetWindow(value=(2, 4)))
    with pytest.raises(UsageError, match=refusal):
        slip(person)


def test_what_a_window_or_an_interval_hides_is_said(person):
    person.do(MarkInterval(start_s=0, end_s=2, behaviour="feeding"))
    person.tracks(MeasureLength, 3, points=[0, 0, 30, 0])
    assert "until a scale is set" in person.publish().problems[0].cause
    assert side_effects(person.state(), MarkInterval(start_s=1, end_s=3, behaviour="resting")) == [
        "“feeding” no longer holds from 0:01.0 to 0:02.0."
    ]
    person.do(SetScale(value=1), SetWindow(value=(3, 5)))
    assert [problem.cause for problem in person.publish().problems[:2]] == [
        "the window leaves out 1 length",
        "the window leaves out 1 marked interval",
    ]


def test_a_window_and_an_ignored_region_need_no_new_detection(person, card, tmp_path):
    person.do(SetWindow(value=(2, 4.5)))
    assert person.publish().summary == shoalwatch.analyse(card, tmp_path / "b", start=2, duration=2.5).summary
    person.do(OVER_THE_FIRST)
    assert person.peaks() == [("fish", 2, False)]


def test_status_follows_the_share_of_a_narrowed_window_that_was_observed(finder, card, out):
    (row,) = shoalwatch.analyse(squares_clip(card / "drop.mp4", [0] * 4), out, duration=10).summary
    assert (row.status, row.observed_share, table(out / "matrix.csv")[0]["fish"]) == ("partial", 0.4, "")
    for end_s, expected in (5, ("partial", 0.8, "")), (4, ("complete", 1, "0")):
        Reviewer(out).do(SetWindow(value=(0, end_s)))
        (row,) = Reviewer(out).publish().summary
        assert (row.status, row.observed_share, table(out / "matrix.csv")[0]["fish"]) == expected
    with open_record(out) as record:  # as when the footage is analysed again, and has a gap there
        record.reviews.add({"drop": [SetWindow(value=(5, 9))]})
    (row,) = Reviewer(out).publish().summary
    assert (row.status, row.max_n) == ("unreadable", None)


def test_undoing_an_action_leaves_no_trace(person):
    base, fish = person.state().base, person.fish(1, 2, 3) + person.fish(1, sample=20) + [[2.4, *NEW[0]]]
    anchors = st.lists(st.sampled_from(fish), min_size=1, max_size=3)
    any_action = st.one_of(
        *(st.builds(kind, fish=anchors) for kind in (Accept, Reject, Merge, Split)),
        st.builds(Rename, fish=anchors, taxon=st.sampled_from(["a", "b", "unknown"])),
        st.builds(
            SetFrame,
            time_s=st.sampled_from([0, 2.4]),
            boxes=st.just([square(0), NEW[0]]),
            taxa=st.lists(st.sampled_from(["", "a", "fish"]), min_size=2, max_size=2),
            confirmed=st.booleans(),
        ),
    )

    def shown(state):
        analysis = state.analysis()
        fish, names = analysis.tracked, np.array(analysis.taxa)[analysis.tracked.detections.classes]
        boxes = np.c_[fish.samples, fish.tracks, fish.counted, fish.detections.boxes]
        return boxes.tolist(), names.tolist(), analysis.review.marks.tolist(), state.peaks()

    @given(st.lists(any_action, max_size=6))
    @settings(derandomize=True, deadline=None, max_examples=40)
    def check(steps):
        state = Corrections(base, steps)
        for left in reversed(range(len(steps))):
            state.undo()
            assert shown(state) == shown(Corrections(base, steps[:left]))

    check()


def test_only_what_a_person_checked_is_learned_from(person, out):
    person.frame(6, NEW)
    person.tracks(Accept, 1)
    for read in labelled_frames, labelled_intervals, lambda data: labelled_crops(data, None, Listener()):
        with pytest.raises(InputError, match="never taken as truth"):
            read(out)
    person.confirm(0)
    person.confirm(20, NEW)
    person.name_as("cod", 3)
    for start_s, end_s, behaviour in (0, 4, "normal"), (1, 2.2, "feeding"), (3, 4, ""), (4.2, 5, "Feeding"):
        person.do(MarkInterval(start_s=start_s, end_s=end_s, behaviour=behaviour))
    assert [(frame.index, len(frame.fish)) for frame in labelled_frames(out)[0].frames] == [(0, 0), (40, 2)]
    crops = labelled_crops(out, None, Listener())[0]
    assert {(each.name, each.box, each.group) for each in crops} == {("cod", (132, 30, 164, 54), "drop")}
    assert [each.name for each in labelled_intervals(out)[0]] == ["normal", "feeding", "normal", "feeding"]
    person.do(SetWindow(value=(0.1 + 0.2, 5)))
    person.publish()
    assert [[*row.values()][1:] for row in table(out / "events.csv") if row["confirmed"] == "true"][:2] == [
        ["0.3", "1.0", "normal", "1.0", "true"],
        ["1.0", "2.2", "feeding", "1.0", "true"],
    ]
