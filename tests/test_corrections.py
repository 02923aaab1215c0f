"""A review laid over a model's output, and what is learned from it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import act, squares_clip, table

import shoalwatch
from shoalwatch import InputError, Listener, UsageError
from shoalwatch.app.session import ReviewSession
from shoalwatch.datasets.labels import labelled_crops, labelled_frames, labelled_intervals
from shoalwatch.results.record import open_record

NEW = {"box": [200, 100, 240, 130], "taxon": "fish"}


@pytest.fixture
def analysed(finder, card, out):
    """Tracks 1 to 3 arrive in seconds 1, 1 and 2. The third leaves first."""
    squares_clip(card / "drop.mp4", [0, 2, 3, 2, 1])
    return lambda **options: shoalwatch.analyse(card, out, **options)


def peaks(results):
    return [(row.taxon, row.max_n, row.confirmed) for row in results.summary]


def shown(out, sample):
    with open_record(out) as record:
        return ReviewSession(record).deployment_review(0).frame(sample)["fish"]


def confirm(out, sample, *more, keep=slice(None)):
    act(out, kind="frame", sample=sample, fish=[*shown(out, sample)[keep], *more], confirmed=True)


def test_a_max_n_is_confirmed_only_when_no_unchecked_frame_is_fuller(analysed, finder, out):
    analysed()
    calls, before = finder.calls, table(out / "detections.csv")
    confirm(out, 10, keep=slice(2))
    assert peaks(analysed()) == [("fish", 3, False)]
    confirm(out, 12, NEW)
    assert peaks(analysed()) == [("fish", 4, True)]
    (row,), boxes = table(out / "summary.csv"), table(out / "detections.csv")
    assert (row["confirmed"], row["max_n_frame"], finder.calls) == ("true", "24", calls)
    assert [(box["left"], box["confirmed"]) for box in boxes if box["frame"] == "24"][-1] == ("200.0", "true")
    assert [path.name for path in out.glob("maxn/*")] == ["drop+12.jpg"]
    with open_record(out) as record:
        assert len(record.load("drop").tracked) == len(before)
        for _ in range(2):
            ReviewSession(record).undo()
    assert peaks(analysed()) == [("fish", 3, False)]
    assert [{key: box[key] for key in before[0]} for box in table(out / "detections.csv")] == before


def test_tracks_are_renamed_rejected_split_and_merged(analysed, out):
    analysed()
    act(out, kind="rename", tracks=[1, 3], taxon=" =1+1 ")
    act(out, kind="reject", tracks=[2])
    assert peaks(analysed()) == [("fish", 0, False), ("=1+1", 2, False)]
    act(out, kind="split", tracks=[1], sample=20)
    assert analysed().summary[1].tracks == 3
    act(out, kind="merge", tracks=[3, 1])
    assert [(row.max_n, row.tracks) for row in analysed().summary] == [(0, 0), (1, 2)]
    act(out, kind="accept", tracks=[2])
    assert peaks(analysed())[0] == ("fish", 1, False)
    assert table(out / "summary.csv")[1]["taxon"] == "'=1+1"
    with pytest.raises(UsageError, match="not there"):
        act(out, kind="reject", tracks=[99])


def test_a_window_and_an_ignored_region_need_no_new_detection(analysed, card, tmp_path, out):
    analysed()
    act(out, kind="window", value=[2, 4.5])
    narrowed = shoalwatch.analyse(card, tmp_path / "other", start=2, duration=2.5).summary
    assert analysed().summary == narrowed
    act(out, kind="ignore", value=[[0, 0, 60, 180]])
    assert peaks(analysed()) == [("fish", 2, False)]


def test_a_review_outlives_another_detector_rate_and_name(analysed, finder, card, out, monkeypatch):
    analysed()
    act(out, kind="rename", tracks=[3], taxon="cod")
    confirm(out, 5, NEW, NEW | {"box": [9, 100, 49, 130]})
    expected, detect = peaks(analysed()), finder.detect
    monkeypatch.setattr(
        finder, "detect", lambda *arguments: detect(*arguments)[::-1].rescaled((100, 100), (101, 101))
    )
    finder.checksum = "1" * 64
    (card / "drop.mp4").rename(card / "renamed.mp4")
    assert peaks(analysed(overwrite=True, rate=10)) == expected == [("fish", 4, True), ("cod", 1, False)]
    assert "1 action(s) of its review are kept" in analysed(overwrite=True, rate=0.5).problems[0].cause
    assert peaks(analysed(overwrite=True)) == expected


def test_other_footage_of_the_same_name_takes_no_review(analysed, card, out):
    analysed()
    act(out, kind="reject", tracks=[1])
    squares_clip(card / "drop.mp4", [0, 3])
    assert peaks(analysed(overwrite=True)) == [("fish", 3, False)]


def test_undo_and_reopening_give_the_same_state(analysed, out):
    analysed()
    tracks = st.lists(st.integers(1, 6), min_size=2, max_size=3, unique=True)
    edits = st.one_of(
        st.builds(
            dict,
            kind=st.sampled_from(["accept", "reject", "merge", "rename"]),
            tracks=tracks,
            taxon=st.sampled_from("ab"),
        ),
        st.builds(dict, kind=st.just("split"), tracks=st.just([1]), sample=st.integers(5, 24)),
        st.builds(
            dict,
            kind=st.just("frame"),
            sample=st.integers(0, 24),
            fish=st.just([NEW]),
            confirmed=st.booleans(),
        ),
    )

    def state(session):
        analysis = session.deployment_review(0).state.analysis()
        fish = analysis.tracked
        return analysis.taxa, np.c_[
            fish.samples,
            fish.tracks,
            fish.counted,
            fish.detections.classes,
            fish.detections.boxes,
            analysis.review.checked,
        ].tolist()

    @given(st.lists(edits, max_size=6))
    @settings(derandomize=True, deadline=None, max_examples=30)
    def check(steps):
        with open_record(out) as record:
            session, states = ReviewSession(record), []
            for edit in steps:
                before = state(session)
                try:
                    act(session, **edit)
                    states.append(before)
                except UsageError:
                    assert state(session) == before
            assert state(ReviewSession(record)) == state(session)
            for before in reversed(states):
                session.undo()
                assert state(session) == before

    check()


def test_only_what_a_person_checked_is_learned_from(analysed, out):
    analysed()
    act(out, kind="frame", sample=6, fish=[NEW])
    for read in labelled_frames, labelled_intervals, lambda data: labelled_crops(data, None, Listener()):
        with pytest.raises(InputError, match="never taken as truth"):
            read(out)
    confirm(out, 0)
    confirm(out, 20, NEW)
    act(out, kind="rename", tracks=[3], taxon="cod")
    for start_s, end_s, behaviour in (0, 4, "normal"), (1, 2, "feeding"), (3, 4, ""):
        act(out, kind="interval", start_s=start_s, end_s=end_s, behaviour=behaviour)
    assert [(frame.index, len(frame.fish)) for frame in labelled_frames(out)[0].frames] == [(0, 0), (40, 2)]
    assert {(each.name, each.box) for each in labelled_crops(out, None, Listener())[0]} == {
        ("cod", (132, 30, 164, 54))
    }
    assert [(each.name, each.start_s) for each in labelled_intervals(out)[0]] == [
        ("normal", 0),
        ("feeding", 1),
        ("normal", 2),
    ]
    analysed()
    assert [(row["behaviour"], row["confirmed"]) for row in table(out / "events.csv")][1] == (
        "feeding",
        "true",
    )
