"""Reading labelled behaviour, the published networks, and every method on simulated states."""

import shutil

import numpy as np
import pytest
import timm
import torch
import torchvision
from PIL import Image
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from support import simulated_clip, squares, squares_clip, table

import shoalwatch
from shoalwatch import InputError, UsageError
from shoalwatch.analysis.behaviour import MEASURES
from shoalwatch.core.image_set import ImageSet, LabelledInterval
from shoalwatch.datasets.behaviour import build_behaviour_dataset
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.simulation.swimming import STATES
from shoalwatch.training.behaviour_measures import with_chosen_measures
from shoalwatch.training.methods import BEHAVIOURS
from shoalwatch.training.methods.classifier import Batch
from shoalwatch.training.methods.ensemble import hard_vote, shallow_vgg
from shoalwatch.training.options import defaults
from shoalwatch.training.trainer import Trainer, TrainerConfig

TABLES = {
    "ours": "video,start_s,end_s,behaviour\ntank.mp4,0,1.5,normal\ntank.mp4,1.5,3,Feeding\n",
    "typed": "Trial 4\n\nBehavior;Video;Start;End (min)\n"
    "normal;TANK;0:00;0,025\n;;;\nFeeding;C:\\x\\tank.mp4;1,5;0,05\n",
    "aggregated": "Observation id\tMedia file name\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
    "1\t/v/tank.mp4\t\tnormal\tSTATE\t0.000\t1.500\n1\t/v/tank.mp4\t\tjump\tPOINT\t1.000\t1.000\n"
    "1\t/v/tank.mp4\t\tFeeding\tSTATE\t1.500\t3.000\n",
    "tabular": "Observation id,1\n\nMedia file(s)\n\nPlayer #1,/v/tank.mp4\n\n"
    "Time,Media file path,Behavior,Status\n"
    "0.000,/v/tank.mp4,normal,START\n1.500,/v/tank.mp4,Feeding,START\n1.500,/v/tank.mp4,normal,STOP\n"
    "3.000,/v/tank.mp4,Feeding,STOP\n",
}


@pytest.mark.parametrize("kind", TABLES)
def test_interval_tables(tmp_path, kind):
    (tmp_path / "tank.mp4").touch()
    (tmp_path / "labels.csv").write_text(TABLES[kind])
    found = [(each.path.name, each.name, each.start_s, each.end_s) for each in read_intervals(tmp_path)[0]]
    assert found == [("tank.mp4", "normal", 0, 1.5), ("tank.mp4", "Feeding", 1.5, 3)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TABLES["ours"].replace("1.5,3", "3,1.5"), "line 3: its end is not after"),
        (TABLES["ours"].replace("tank.mp4,0", "pond.mp4,0"), "line 2: pond.mp4 is not in"),
        (TABLES["tabular"].rpartition("3.000")[0], "line 9: Feeding starts, but never stops"),
        (TABLES["ours"].replace("normal", "feeding"), "only one behaviour"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, out, text, cause):
    (tmp_path / "tank.mp4").touch()
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        shoalwatch.train_behaviour(tmp_path / "labels.csv", out)


def test_the_shallow_vgg_is_vgg19s_first_layers():
    with torch.device("meta"):
        ours, theirs = shallow_vgg(False), torchvision.models.vgg19().features[:16]
        assert ours(torch.empty(1, 3, 256, 256)).shape == (1, 256, 64, 64)
    assert str(ours) == str(theirs)
    assert sum(each.numel() for each in ours.parameters()) == 1_735_488


def test_the_vote_is_scikit_learns():
    logits = torch.randn(3, 30, 4, generator=torch.Generator().manual_seed(0))
    assert torch.equal(hard_vote(logits, torch.tensor([1.0, 0, 0])).argmax(1), logits[0].argmax(1))
    weights = [0.2, 0.45, 0.35]
    for ours, votes in zip(
        hard_vote(logits, torch.tensor(weights)).argmax(1), logits.argmax(2).T.tolist(), strict=True
    ):
        members = [
            (str(place), DummyClassifier(strategy="constant", constant=vote))
            for place, vote in enumerate(votes)
        ]
        assert VotingClassifier(members, weights=weights).fit(np.zeros((4, 1)), range(4)).predict(
            [[0]]
        ) == int(ours)


@pytest.mark.parametrize("pools", [True, False])
@pytest.mark.parametrize(("layers", "parameters"), [(2, 4_269_458), (3, 5_319_058)])
def test_each_shallow_variant_has_its_size_and_learns_sixteen_pictures(pools, layers, parameters):
    torch.manual_seed(0)
    method = BEHAVIOURS["shallow-cnn"]
    network = method.build(2, defaults(method.options) | {"pools": pools, "layers": layers, "side": 32}, None)
    assert sum(each.numel() for each in network.parameters()) == parameters
    blotches = (
        torch.randint(256, (16, 4, 4, 3), dtype=torch.uint8).repeat_interleave(8, 1).repeat_interleave(8, 2)
    )
    trainer, batch = (
        Trainer(network, TrainerConfig(3e-4, use_ema=False)),
        Batch(blotches, torch.arange(16) % 2),
    )
    for step in range(25):
        trainer.progress = step / 40
        trainer.step(batch)
    assert torch.equal(network.eval()(blotches)[0].argmax(1), batch.labels)
    assert torch.equal(network(blotches)[0], network(blotches)[0])


def shortened(name, _):
    """The ensemble's published members with most blocks left out, which export in a fraction of the time."""
    if name.startswith("densenet"):
        return timm.models.DenseNet(growth_rate=256, block_config=(2,), bn_size=1)
    model = timm.create_model(name)
    for stage in model.blocks:
        del stage[1:]
    return model


@pytest.mark.parametrize(
    ("method", "settings"),
    [("shallow-cnn", {"epochs": 15, "layers": 2}), ("ensemble", {"epochs": 15, "vgg_imagenet": False})],
)
def test_the_published_methods_tell_the_surface_from_the_floor(
    simulated_states, tmp_path, out, monkeypatch, method, settings
):
    monkeypatch.setattr("shoalwatch.training.methods.ensemble.timm_model", shortened)
    data, states = tmp_path / "clips", ["hypothermia", "hypoxia"]
    for state in states:
        shutil.copytree(simulated_states / "train" / state, data / state)
    settings = settings | {"side": 32, "flow": True, "batch": 16, "rate": 1e-3, "augmentation": 0}
    card = shoalwatch.train_behaviour(data, tmp_path / "model", method=method, settings=settings, budget="1h")
    assert card.labels == states
    scores = shoalwatch.evaluate(data, out, model=tmp_path / "model")
    assert [sum(row) for row in scores.confusion] == [20, 20]
    assert scores.macro_recall > 0.7


def test_the_default_reads_the_six_states_in_unseen_scenes(simulated_states, behaviour_model, card, out):
    assert shoalwatch.evaluate(simulated_states, out / "scores", model=behaviour_model).macro_recall > 0.7
    scene = shoalwatch.simulate(
        6, 16, seed=77, size=(320, 180), fps=5, arriving=False, state="feeding", onset_s=7
    )
    simulated_clip(card / "a.mp4", scene, 5)
    shoalwatch.analyse(card, out, detector="fast", behaviour=behaviour_model)
    intervals = [row for row in table(out / "events.csv") if row["behaviour"] in [*STATES, "unknown"]]
    assert [intervals[0]["behaviour"], intervals[-1]["behaviour"]] == ["normal", "feeding"]
    assert [row["start_s"] for row in intervals[1:]] == [row["end_s"] for row in intervals[:-1]]
    with pytest.raises(UsageError, match="--rate of 5"):
        shoalwatch.analyse(card, out, behaviour=behaviour_model, rate=1)


def test_a_tank_unlike_the_training_ones_is_unknown(behaviour_model, card, out):
    squares_clip(card / "a.mp4", [3] * 4)
    shoalwatch.analyse(card, out, detector="fast", behaviour=behaviour_model)
    assert [(row["behaviour"], float(row["score"])) for row in table(out / "events.csv")] == [("unknown", 0)]


def test_measures_that_only_tell_the_recordings_apart_are_dropped():
    rng, groups = np.random.default_rng(0), np.arange(6).repeat(30)
    labels, useful = groups % 2, MEASURES.index("context changed")
    measures = rng.normal(size=(6, len(MEASURES)))[groups] + rng.normal(0, 0.1, (180, len(MEASURES)))
    measures[:, useful] = labels + rng.normal(0, 0.1, 180)
    images = ImageSet(["a", "b"], [None] * 180, labels, groups, groups, measures)
    chosen = with_chosen_measures(images, defaults(BEHAVIOURS["motion"].options)).measures
    assert np.flatnonzero(chosen.any(0)).tolist() == [useful]


def test_one_recording_a_class_gives_a_score_that_is_not_to_be_trusted(tmp_path):
    for name, count in ("normal", 1), ("starved", 4):
        (tmp_path / "frames" / name).mkdir(parents=True)
        for number in range(5):
            Image.fromarray(squares(count)).save(tmp_path / "frames" / name / f"frame_{number}.png")
    settings = {"preset": "paper", "side": 32, "epochs": 2}
    card = shoalwatch.train_behaviour(
        tmp_path / "frames", tmp_path / "model", method="shallow-cnn", settings=settings
    )
    assert "cannot be trusted" in card.limits[0]
    assert [card.settings[key] for key in ("optimiser", "rate", "batch", "dropout")] == ["sgd", 1e-5, 1, 0.3]


def test_behaviours_that_differ_by_case_are_one(tmp_path):
    clip = squares_clip(tmp_path / "tank.mp4", [1] * 6)
    intervals = [
        LabelledInterval(clip, name, "tank", start_s, end_s)
        for name, start_s, end_s in [("feeding", 0, 3), ("Feeding", 1, 4), ("normal", 4, 6)]
    ]
    settings, messages, listener = {"side": 32, "flow": False}, [], shoalwatch.Listener()
    listener.say = messages.append
    assert build_behaviour_dataset(intervals, settings, listener).names == ["feeding", "normal"]
    assert not messages  # their overlap is no conflict


def test_an_interval_past_the_end_of_its_video_is_refused(tmp_path, out):
    squares_clip(tmp_path / "tank.mp4", [1])
    (tmp_path / "labels.csv").write_text(TABLES["ours"])
    with pytest.raises(InputError, match=r"ends at 1\.1 s"):
        shoalwatch.train_behaviour(tmp_path, out, method="shallow-cnn")
