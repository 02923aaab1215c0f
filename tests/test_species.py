"""Training classifiers, and naming pictures and tracks with them."""

import json
import re
import shutil
import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image
from support import DATA, cli, needs_data, square, squares, squares_clip, table
from torch import nn

import shoalwatch
from shoalwatch import InputError, ModelError, UsageError
from shoalwatch.core.image_set import build_image_set
from shoalwatch.imaging.drawing import crop
from shoalwatch.models.classifier import Classifier, infer_images
from shoalwatch.training.classification.feature_table import FeatureTable
from shoalwatch.training.classification.linear_probe import affordable_side
from shoalwatch.training.methods import fusion
from shoalwatch.training.methods.method import timm_model
from shoalwatch.video.writer import write_video

COLOURS = {"=1+1": (255, 215, 0), "<b>blue": (0, 215, 255), "lone": (60, 255, 60)}


def painted(colours, rng):
    image = squares(0)
    for place, colour in enumerate(colours):
        left, top, right, bottom = square(place)
        grain = cv2.resize(rng.normal(0, 25, (6, 8, 1)).repeat(3, 2), (right - left, bottom - top))
        image[top:bottom, left:right] = (colour + grain).clip(0, 255)
    return image


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Two species in many tracks, and one in a single track."""
    root, rng = tmp_path_factory.mktemp("species"), np.random.default_rng(0)
    for number, (name, colour) in enumerate(COLOURS.items()):
        (root / name).mkdir()
        for picture in range(4 if name == "lone" else 24):
            image = Image.fromarray(crop(painted([colour], rng), square(0) + rng.uniform(-3, 3, 4)))
            image.save(
                root / name / f"track{number}{0 if name == 'lone' else picture // 2}_{picture}.jpg",
                quality=int(rng.integers(30, 90)),
            )
    return root


@pytest.fixture(scope="module")
def model(folders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "mine"
    done = cli(
        "train", "species", folders, "-o", folder, "--set", "side=56", "--tune", "miwo", "--trials", "6"
    )
    assert "miwo chose" in done.stderr
    assert "--species" in done.stdout
    return folder


def test_the_card_says_what_was_tested_and_what_was_not(model):
    card = json.loads((model / "card.json").read_text())
    assert card["labels"] == ["<b>blue", "=1+1", "lone"]
    assert card["scores"]["top-1"].startswith("100.0%")
    assert "untested" in card["limits"][0]
    assert "lone" in card["limits"][0]
    assert "only 2 of the 3" in card["scores"]["tested on"]
    assert (model / "study.sqlite").exists()


def test_the_card_tells_of_a_short_budget_and_of_species_that_are_each_in_one_video(folders, tmp_path):
    rows = [
        f"{file},{name},{name} video"
        for name in [*COLOURS][:2]
        for file in sorted((folders / name).iterdir())[:4]
    ]
    (tmp_path / "sheet.csv").write_text("\n".join(["file,species,group", *rows]))
    settings = {"side": 32, "epochs": 10_000, "width": 0.5, "units": 2, "se": False}
    card = shoalwatch.train_species(
        tmp_path / "sheet.csv", tmp_path / "model", method="shufflenet-se", settings=settings, budget=1
    )
    assert re.search(r"% of the training that shufflenet-se needs.*--budget \d+[mh]", card.limits[0])
    assert card.scores == {}
    assert "untested: <b>blue, =1+1" in card.limits[1]


@pytest.mark.parametrize(
    ("per_species", "width", "core_minutes", "side"),
    [(20, 90, 10, 168), (150, 400, 10, 224), (150, 400, 2, 168), (5000, 90, 10, 168), (150, 90, 0.5, 112)],
)
def test_the_input_is_as_large_as_the_budget_and_the_pictures_allow(per_species, width, core_minutes, side):
    picture = np.zeros((60, width, 3), np.uint8)
    images = build_image_set([(picture, name, "", "") for name in "abcdefg" * per_species])
    assert affordable_side(images, 60 * core_minutes) == side


def test_early_features_that_only_tell_the_video_lose_in_cross_validation():
    rng, videos = np.random.default_rng(0), np.arange(100) // 10
    labels = videos % 2
    early, late = rng.normal(size=(10, 60))[videos], rng.normal(size=(100, 20)) + labels[:, None]
    table = FeatureTable(
        image_rows=np.arange(100),
        is_original=np.ones(100, bool),
        labels=labels,
        groups=videos,
        folds=videos // 2,
        classes=2,
        features=np.hstack([early, late]),
        is_early=np.arange(80) < 60,
        outliers=None,
    )
    settings = {"balance": "none", "penalty": 0.1}
    without, whole = (table.cross_validation_loss(settings | {"markings": weight}) for weight in (0, 1))
    assert without < whole


def test_classify_names_pictures_and_reports_the_rest(model, folders, card, tmp_path):
    shutil.copy(next((folders / "=1+1").iterdir()), card / "a.jpg")
    Image.fromarray(next(shoalwatch.simulate(3, arriving=False)).image).save(card / "b.png")
    (card / "c.jpg").write_text("broken")
    command = "classify", card, "--model", model, "-o", tmp_path / "names.csv"
    assert cli(*command, "--explain", card / "why").returncode == 3
    rows = table(tmp_path / "names.csv")
    assert [*rows[0]][:3] == ["file", "taxon", "score"]
    assert [row["taxon"] for row in rows] == ["'=1+1", "unknown", ""]
    assert "not an image" in rows[2]["problem"]
    assert all(Image.open(card / "why" / row["explanation"]).width > 400 for row in rows[:2])
    shoalwatch.classify(card / "a.jpg", tmp_path / "names.csv", model=model)
    assert table(tmp_path / "names-earlier-1.csv") == rows
    with pytest.raises(UsageError, match="an input"):
        shoalwatch.classify(card, card / "a.jpg", model=model)


def test_max_n_by_species_and_naming_what_was_counted_before(model, finder, card, out):
    rng, (gold, blue, _) = np.random.default_rng(1), COLOURS.values()
    scenes = [
        painted(colours, rng)
        for colours in ([gold, blue], [gold, blue, gold], [gold, blue, gold, (255, 255, 255)])
    ]
    write_video(card / "a.mp4", ((index / 10, scenes[index // 10]) for index in range(30)), 10)
    assert [(row.taxon, row.max_n) for row in shoalwatch.analyse(card, out).summary] == [("fish", 4)]
    calls, summary = finder.calls, shoalwatch.analyse(card, out, species=model).summary
    assert finder.calls == calls
    assert [(row.taxon, row.max_n, row.max_n_time_s) for row in summary] == [
        ("<b>blue", 1, 0),
        ("=1+1", 2, 1),
        ("lone", 0, None),
        ("unknown", 1, 2),
    ]
    assert {(row["track"], row["taxon"]) for row in table(out / "detections.csv")} == {
        (row["track"], row["taxon"]) for row in table(out / "names.csv")
    }
    assert "<b>blue" not in (out / "report.html").read_text()
    with pytest.raises(UsageError, match="named by mine"):
        shoalwatch.analyse(card, out)
    assert [row.taxon for row in shoalwatch.analyse(card, out, overwrite=True).summary] == ["fish"]
    assert not (out / "names.csv").exists()


def test_fish_whose_footage_is_gone_are_not_zeros(model, finder, card, out):
    shoalwatch.analyse(squares_clip(card / "gone.mp4", [2]), out)
    (card / "gone.mp4").unlink()
    results = shoalwatch.analyse(squares_clip(card / "here.mp4", [0]), out, species=model)
    assert [(row.taxon, row.max_n, row.status) for row in results.summary if row.deployment == "gone"] == [
        ("fish", 2, "partial")
    ]
    assert "not named yet" in results.problems[0].cause


def shallow_backbone(name, imagenet):
    """Without the blocks that keep their input's shape, which take most of the time to export."""
    network = timm_model(name, imagenet)
    if name == fusion.EFFICIENTNET:
        network.blocks = nn.Sequential(*(stage[:1] for stage in network.blocks))
    else:
        for block in "5d", "6b", "6c", "6d", "6e", "7c":
            setattr(network, f"Mixed_{block}", nn.Identity())
    return network


@pytest.mark.parametrize(
    ("method", "settings"),
    [
        (
            "shufflenet-se",
            {"side": 48, "epochs": 40, "batch": 16, "width": 0.5, "units": 2, "balance": "loss"},
        ),
        ("mobilenet", {"side": 48, "epochs": 25, "batch": 16}),
        ("fusion", {"side": 80, "epochs": 4, "batch": 8, "snapshots": 2}),
    ],
)
def test_each_method_learns_and_is_scored_from_its_saved_graph(
    folders, model, tmp_path, out, monkeypatch, method, settings
):
    monkeypatch.setattr(fusion, "timm_model", shallow_backbone)
    settings = settings | ({"teacher": model, "start": "reef23"} if method == "mobilenet" else {})
    card = shoalwatch.train_species(folders, tmp_path / "model", method=method, settings=settings)
    scores = shoalwatch.evaluate(folders, out, model=tmp_path / "model")
    assert scores.top1 > 0.9
    strangers = [
        crop(frame.image, box)
        for frame in shoalwatch.simulate(8, 0.04, arriving=False)
        for box in frame.boxes
    ]
    classifier = Classifier(tmp_path / "model")
    assert set(classifier.names(classifier.decisions(infer_images(classifier.network, strangers)))) == {
        "unknown"
    }
    assert card.curves[-1]["loss"] < card.curves[0]["loss"]
    assert "Loss in training" in (out / "evaluation.html").read_text()


def test_wrong_models_and_data_are_refused(model, folders, card, out):
    squares_clip(card / "a.mp4", [0])
    with pytest.raises(ModelError, match="a species model is needed"):
        shoalwatch.analyse(card, out, species="fast")
    with pytest.raises(ModelError, match="a detector model is needed"):
        shoalwatch.analyse(card, out, detector=model)
    with pytest.raises(InputError, match="analyse --species"):
        shoalwatch.classify(card, out / "names.csv", model=model)
    with pytest.raises(InputError, match="no named fish"):
        shoalwatch.train_species(folders / "lone", out)
    with pytest.raises(UsageError, match="Choose from engo"):
        shoalwatch.train_species(folders, out, tune="best")


@needs_data
def test_reef23_on_its_validation_split(tmp_path, out):
    with zipfile.ZipFile(DATA / "species" / "reef.zip") as archive:
        archive.extractall(tmp_path, [name for name in archive.namelist() if "/val/" in name])
    scores = shoalwatch.evaluate(tmp_path / "reef", out, model="reef23")
    assert scores.pictures == 4058
    assert scores.top1 > 0.985
    assert scores.named_share > 0.94
    assert "Phoenix X. Huang" in " ".join(cli("models").stdout.split())


@needs_data
def test_reef23_gives_luderick_no_name(out):
    clip = DATA / "detect" / "clips" / "seagrass-05C1_Luderick_1_d10.mp4"
    summary = shoalwatch.analyse(clip, out, detector="fast", species="reef23").summary
    assert [row.taxon for row in summary if row.max_n] == ["unknown"]
