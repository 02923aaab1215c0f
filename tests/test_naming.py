"""Naming a campaign through the gallery's routes, with real embeddings of drawn fish."""

import shutil
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient
from reviewer import Reviewer
from support import squares_clip, table

import shoalwatch.analysis.embedding
from shoalwatch.analysis.embedding import embed_tracks
from shoalwatch.analysis.models import Models
from shoalwatch.app import naming_routes
from shoalwatch.app.naming_session import NamingSession
from shoalwatch.app.session import ReviewSession, StaleEdit
from shoalwatch.core import actions
from shoalwatch.core.analysis import SAMPLE, Analysis, Deployment, Part, RunSettings, TrackedDetections
from shoalwatch.core.detections import Detections
from shoalwatch.core.errors import UsageError
from shoalwatch.core.listener import SILENT, Listener
from shoalwatch.core.taxa import NOT_FISH, UNKNOWN
from shoalwatch.imaging.drawing import from_jpeg, to_jpeg
from shoalwatch.models.embedder import Embedder, embedder_checksum
from shoalwatch.naming import campaign
from shoalwatch.report.publishing import publish
from shoalwatch.results.embeddings import embedding_counts
from shoalwatch.results.record import open_record
from shoalwatch.results.suggestions import load_suggestions
from shoalwatch.video.writer import write_video

BREAM, WRASSE, GOBY = "Sparus aurata", "Labrus mixtus", "Gobius niger"
DROPS = {
    "north": [(BREAM, 0), (BREAM, 0), (BREAM, 0), (BREAM, 4), (WRASSE, 0), (WRASSE, 4), (NOT_FISH, 0)] * 2,
    "south": [(BREAM, 0), (BREAM, 4), (WRASSE, 4), (WRASSE, 4), (NOT_FISH, 4)] * 2 + [(GOBY, 8)],
}
"""What each track is, and the first of its three samples."""
TABLE = {
    ("north", BREAM): 6,
    ("north", WRASSE): 2,
    ("south", BREAM): 2,
    ("south", WRASSE): 4,
    ("south", GOBY): 1,
}


@cache
def drawing(taxon, seed):
    rng = np.random.default_rng(seed)
    image = rng.normal((40, 110, 130), 5, (96, 160, 3)).clip(0, 255).astype(np.uint8)
    x, y = (rng.integers(-4, 5, 2) + np.array([80, 48])).tolist()
    if taxon == NOT_FISH:
        for left in range(x - 50, x + 50, 12):
            cv2.rectangle(image, (left, y - 34), (left + 12, y + 34), (250, 250, 250), 2)
        return to_jpeg(image)
    colour, depth = {BREAM: ((240, 210, 60), 34), WRASSE: ((220, 60, 50), 22), GOBY: ((15, 15, 15), 9)}[taxon]
    cv2.ellipse(image, (x, y), (56, depth), 0, 0, 360, colour, cv2.FILLED)
    for step in range(x - 30, x + 40, 20):
        if taxon == BREAM:
            cv2.line(image, (step, y - 26), (step, y + 26), (0, 0, 0), 5)
        elif taxon == WRASSE:
            cv2.circle(image, (step, y), 6, (255, 255, 255), cv2.FILLED)
    return to_jpeg(image)


def save_drop(record, name, tracks, seed=0):
    rows = np.array(
        sorted((first + step, track) for track, (_, first) in enumerate(tracks, 1) for step in range(3))
    )
    boxes = rows[:, 1:] * [100.0, 0, 100, 0] + [0, 10, 80, 60]
    found = Detections(boxes, np.full(len(rows), 0.9), np.zeros(len(rows), int))
    record.save(
        Analysis(
            deployment=Deployment(name, [Part(Path(f"{name}.mp4"), f"{name}.mp4", name)]),
            status="complete",
            analysed_s=12.0,
            taxa=["fish"],
            samples=np.array([(0, n, n, n, 1920, 1080, True, False) for n in range(12)], SAMPLE),
            tracked=TrackedDetections(found, rows[:, 0], rows[:, 1], np.ones(len(rows), bool)),
            problems=[],
            thumbnails={n: drawing(taxon, seed + n) for n, (taxon, _) in enumerate(tracks, 1)},
        )
    )


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("naming")
    with open_record(folder) as record:
        record.restart(RunSettings("general", "", ["fish"], 1, 0.4, "", ""))
        for seed, (name, tracks) in enumerate(DROPS.items()):
            save_drop(record, name, tracks, 100 * seed)
        embed_tracks(record)
    return folder


@pytest.fixture
def folder(embedded, tmp_path):
    return shutil.copytree(embedded, tmp_path / "out")


@contextmanager
def opened(folder, backbone=None):
    with open_record(folder) as record:
        session = ReviewSession(record, folder)
        try:
            naming = NamingSession(session, backbone)
            naming.wait()
            yield naming
            assert not any(worker.failure for worker in session.workers)
        finally:
            session.close()


def truth(card):
    return DROPS[card["deployment"]][card["track"] - 1][0]


def ids(cards):
    return [card["id"] for card in cards]


def unnamed(naming, taxon, deployment=None):
    """The cards that are really of a taxon, whatever is suggested for them."""
    pages = (naming.tracks(each["taxon"], False, 0, deployment) for each in naming.taxa())
    return [card for page in pages for card in page["cards"] if truth(card) == taxon]


def name_north(naming):
    for taxon in BREAM, WRASSE, NOT_FISH:
        naming.decide(ids(unnamed(naming, taxon, "north")), [], taxon)


def summary(naming):
    naming.wait()
    rows = publish(naming.record, naming.session.folder, SILENT).summary
    return {(row.deployment, row.taxon): (row.max_n, row.named_by) for row in rows if row.max_n}


def test_a_few_groups_name_the_campaign(folder):
    with opened(folder) as naming:
        groups = []
        while not (answer := naming.next_group())["progress"]["settled"]:
            groups.append(cards := answer["group"]["cards"])
            assert len({*map(truth, cards)}) == 1
            naming.decide(ids(cards), [], truth(cards[0]))
        assert {key: max_n for key, (max_n, _) in summary(naming).items()} == TABLE
        assert len(groups) <= 7 and len({card["deployment"] for card in groups[0]}) == 2


@pytest.mark.parametrize("at_once", [0, 1000])
def test_suggestions_reach_other_deployments_as_the_models_word(folder, monkeypatch, at_once):
    monkeypatch.setattr(campaign, "REFIT_AT_ONCE", at_once)
    with opened(folder) as naming:
        for taxon in BREAM, WRASSE, NOT_FISH:
            naming.decide(ids(unnamed(naming, taxon, "north")), [], taxon)
            naming.wait()
        assert summary(naming) == {
            ("north", BREAM): (6, "person"),
            ("north", WRASSE): (2, "person"),
            ("south", BREAM): (2, "suggestion"),
            ("south", WRASSE): (4, "suggestion"),
            ("south", "fish"): (1, None),
        }
        assert {row["confirmed"] for row in table(folder / "summary.csv")} == {"false"}
        assert {(card["name"], card["suggestion"]) for card in unnamed(naming, BREAM)} == {(None, BREAM)}
        group = naming.next_group()["group"]
        assert [(truth(card), card["suggestion"]) for card in group["cards"]] == [(GOBY, None)]
        progress = naming.progress()
    with opened(folder) as naming:
        assert naming.progress() == progress
    counts = [progress[key] for key in ("named", "rejected", "suggested", "unsure", "maxns", "maxns_named")]
    assert counts == [12, 2, 10, 1, 4, 2] and not progress["settled"]


def test_one_undo_takes_back_a_decision_and_what_it_taught(folder):
    with opened(folder) as naming:
        before, bream = summary(naming), unnamed(naming, BREAM)
        naming.decide(ids([bream[0], *bream[-3:]]), [], BREAM)
        named = summary(naming)
        assert named["north", BREAM][0] == 6
        naming.session.undo()
        assert naming.progress()["named"] == 0 and summary(naming) == before
        naming.session.redo()
        assert summary(naming) == named


def test_a_decision_on_tracks_that_have_changed_is_refused(folder):
    with opened(folder) as naming:
        cards = unnamed(naming, BREAM, "north")
        naming.decide(ids(cards), [], BREAM)
        with pytest.raises(StaleEdit):
            naming.decide(ids(cards), [], WRASSE)
        cards = unnamed(naming, WRASSE, "south")
        save_drop(naming.record, "south", DROPS["south"][::-1], 500)
        with pytest.raises(StaleEdit):
            naming.decide(ids(cards), [], WRASSE)
        assert naming.record.reviews.actions("south") == []


def test_an_odd_one_is_not_suggested_the_name_until_that_is_undone(folder):
    with opened(folder) as naming:
        odd, first, *rest = unnamed(naming, BREAM)
        naming.decide(ids(rest), [], BREAM)
        naming.decide([first["id"]], [odd["id"]], "sparus_aurata")
        assert [card["suggestion"] for card in unnamed(naming, BREAM)] == [None]
        naming.session.undo()
        assert [card["suggestion"] for card in unnamed(naming, BREAM)] == [BREAM] * 2


def test_a_rejected_track_can_be_named_and_a_renamed_taxon_is_followed(folder):
    with opened(folder) as naming:
        name_north(naming)
        naming.decide(ids(naming.tracks(NOT_FISH, True, 0)["cards"]), [], "Pagrus pagrus")
        naming.session.rename_taxon(WRASSE, BREAM)
        rows = summary(naming)
        assert rows["north", "Pagrus pagrus"] == (2, "person") and rows["south", BREAM] == (6, "suggestion")
        assert WRASSE not in [each["taxon"] for each in naming.taxa()]


def test_it_learns_from_an_earlier_review_but_changes_no_table_unasked(folder):
    reviewer = Reviewer(folder, "north")
    reviewer.name_as(BREAM, 1, 2, 3, 4, 8, 9)
    reviewer.tracks(actions.Accept, 5)
    reviewer.tracks(actions.Split, 10, sample=1)
    reviewer.do(actions.SetIgnoredRegions(value=[[1400, 0, 1500, 99]]))
    with opened(folder) as naming:
        progress = naming.progress()
        assert (progress["tracks"], progress["named"]) == (23, 6)
        assert {card["suggestion"] for card in unnamed(naming, BREAM)} == {BREAM}
        assert load_suggestions(naming.record, "south") == {}


def test_a_track_that_a_person_called_a_fish_is_never_dismissed(folder):
    Reviewer(folder, "south").tracks(actions.Accept, 5)
    with opened(folder) as naming:
        name_north(naming)
        naming.wait()
        suggested = load_suggestions(naming.record, "south")
        assert (suggested[5], suggested[10]) == (UNKNOWN, NOT_FISH)


def test_deployments_come_and_go_while_naming(folder):
    with opened(folder) as naming:
        name_north(naming)
        save_drop(naming.record, "west", [(WRASSE, 0), (WRASSE, 1)], 300)
        naming.record.set_excluded("south", True)
        naming.session.notify(["west", "south"])
        assert summary(naming)["west", WRASSE] == (2, "suggestion")
        assert naming.progress()["tracks"] == 16


def test_without_the_backbone_it_says_how_to_get_it_and_suggests_nothing(folder, tmp_path):
    with open_record(folder) as record:
        save_drop(record, "west", [(WRASSE, 0)], 300)
    with opened(folder, tmp_path) as naming:
        name_north(naming)
        naming.wait()
        assert "shoalwatch fetch" in naming.progress()["message"]
        assert load_suggestions(naming.record, "west") == {}


def test_fast_downloads_nothing_until_the_gallery_is_asked_for(card, out, finder, monkeypatch):
    finder.name, wanted = "fast", []
    squares_clip(card / "drop.mp4", [1])
    with monkeypatch.context() as patch:
        patch.setattr(shoalwatch.analysis.embedding, "_embedder", wanted.append)
        shoalwatch.analyse(card, out)
        with opened(out) as naming:
            assert (naming.progress()["unsure"], naming.taxa(), wanted) == (1, [], [])
    with opened(out) as naming:
        naming.next_group()
        naming.wait()
        assert len(naming.next_group()["group"]["cards"]) == 1


def test_a_run_survives_a_failed_embedding_and_the_next_makes_up_for_it(card, out, finder, monkeypatch):
    monkeypatch.setattr(Models, "has_backbone", True)
    squares_clip(card / "drop.mp4", [2])
    with monkeypatch.context() as patch:
        patch.setattr(Embedder, "embed", Mock(side_effect=MemoryError("out of memory")))
        results = shoalwatch.analyse(card, out, listener=(listener := Mock(Listener)))
    assert ([row.max_n for row in results.summary], results.incomplete) == ([2], [])
    assert "prepared for naming: out of memory" in str(listener.say.mock_calls)
    shoalwatch.analyse(card, out)
    with open_record(out) as record:
        assert embedding_counts(record, embedder_checksum()) == {"drop": (2, 2)}


def test_the_saved_model_names_next_seasons_fish(folder, card, tmp_path, finder, monkeypatch):
    with opened(folder) as naming:
        with pytest.raises(UsageError, match="Name some fish first"):
            naming.save_model()
        name_north(naming)
        saved = naming.save_model()
    image = np.full((240, 400, 3), (40, 110, 130), np.uint8)
    corners = np.array([(20, 10), (220, 10), (20, 130), (220, 130)])
    for (left, top), taxon in zip(corners, (BREAM, WRASSE, NOT_FISH, GOBY), strict=True):
        image[top : top + 96, left : left + 160] = from_jpeg(drawing(taxon, 900))
    boxes = (np.tile(corners, 2) + np.array([16, 10, 144, 86])) / 2
    monkeypatch.setattr(finder, "detect", lambda *_: Detections(boxes, np.full(4, 0.9), np.zeros(4, int)))
    write_video(card / "drop.mp4", ((step / 5, image) for step in range(5)), 5)
    rows = shoalwatch.analyse(card, tmp_path / "next", species=saved["folder"]).summary
    assert {(row.taxon, row.max_n) for row in rows} == {(BREAM, 1), (WRASSE, 1), (UNKNOWN, 1)}
    assert "person" not in {row.named_by for row in rows}


def test_the_routes(folder, monkeypatch):
    with opened(folder) as naming:
        monkeypatch.setattr(naming_routes, "NamingSession", lambda *_: naming)
        app = FastAPI()
        app.include_router(naming_routes.naming_router(naming.session))
        client = TestClient(app)
        first = client.get("/next", params={"deployment": "south"}).json()["group"]["cards"]
        assert {card["deployment"] for card in first} == {"south"}
        second = client.post("/skips", json={"tracks": ids(first)}).json()["group"]["cards"]
        assert not {*ids(first)} & {*ids(second)}
        answer = client.post("/decisions", json={"tracks": ids(second), "taxon": "Fish"}).json()
        assert (answer["taxon"], answer["progress"]["named"]) == (UNKNOWN, len(second))
        assert client.get("/tracks", params={"taxon": UNKNOWN}).json()["count"] == len(second)
        assert client.get("/next", params={"deployment": "nowhere"}).json()["group"] is None
        assert client.post("/decisions", json={"tracks": ["x"], "not_fish": True}).status_code == 422
        with pytest.raises(UsageError, match="Type a name"):
            client.post("/decisions", json={"tracks": ids(first), "taxon": " "})
