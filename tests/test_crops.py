"""Reading named fish, and keeping related pictures on one side of a split."""

import json
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import DATA, SquareFinder, needs_data, square, squares_clip, table

import shoalwatch.datasets.crops
from shoalwatch import InputError, Listener, UsageError
from shoalwatch.core.image_set import build_image_set, round_robin
from shoalwatch.datasets.crops import CropReader
from shoalwatch.formats.crops import read_crops
from shoalwatch.simulation.sprites import smooth_noise
from shoalwatch.training.classification.folds import group_kfold, merge_duplicate_groups, remove_leakage
from shoalwatch.training.classification.ridge import fit_ridge

QUIET = Listener()


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8)).save(folder / name, "PNG")
    return folder


def partition(crops):
    groups = {}
    for each in crops:
        groups.setdefault(each.group, set()).add(each.path.stem)
    return sorted(map(sorted, groups.values()))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["cod/fish_07_1", "cod/fish_07_2", "cod/fish_08_3"], [["fish_07_1", "fish_07_2"], ["fish_08_3"]]),
        (["cod/IMG_1", "cod/IMG_2", "ling/IMG_3"], [["IMG_1"], ["IMG_2"], ["IMG_3"]]),
        (["cod/dive3_1", "ling/dive3_2", "ling/dive4_1"], [["dive3_1", "dive3_2"], ["dive4_1"]]),
        (["cod/north/a", "cod/north/b", "cod/south/c", "ling/d"], [["a", "b"], ["c"], ["d"]]),
    ],
)
def test_names_and_folders_give_groups(tmp_path, names, expected):
    train, _ = read_crops(touch(tmp_path, *(f"{name}.png" for name in names)), None, QUIET)
    assert partition(train) == expected


def test_splits_spellings_and_a_pattern(tmp_path):
    touch(
        tmp_path / "set",
        "train/Gadus morhua/a-x.png",
        "train/ling/a-y.png",
        "valid/gadus_morhua/b-x.png",
        "test/ling/c-z.png",
    )
    (tmp_path / "notes.txt").write_text("collected in June")
    train, val = read_crops(tmp_path, "^(.)-", QUIET)
    assert [[each.name for each in side] for side in (train, val)] == [
        ["Gadus morhua", "ling"],
        ["Gadus morhua"],
    ]
    assert partition(train) == [["a-x", "a-y"]]
    with pytest.raises(UsageError, match="matches nothing"):
        read_crops(tmp_path, "q", QUIET)


@pytest.mark.parametrize(
    "text",
    [
        "file,species,video\npics/a.png,cod,1\npics/b.png,cod,1\npics/c.png,ling,2\n",
        "\ufeffFish of 2025\r\n\r\nFile name;Video;Species\r\n"
        "C:\\pics\\A.PNG;1;cod\r\n;;\r\nb.png;1;Cod \r\nc.png;2;ling",
        ",image,label,group\n0,a.png,cod,x\n1,b.png,cod,X\n2,c.png,ling,y\n",
    ],
)
def test_a_sheet_as_people_save_it(tmp_path, text):
    touch(tmp_path, "pics/a.png", "pics/b.png", "pics/c.png")
    (tmp_path / "names.csv").write_text(text, "utf-8")
    for data in tmp_path, tmp_path / "names.csv":
        train, _ = read_crops(data, None, QUIET)
        assert [each.name for each in train] == ["cod", "cod", "ling"]
        assert partition(train) == [["a", "b"], ["c"]]


def test_a_bad_row_is_named_and_a_bad_picture_left_out(tmp_path):
    touch(tmp_path, "cod/a.png", "ling/b.png")
    (tmp_path / "cod" / "broken.png").write_text("no picture")
    said = []
    listener = type("Recorder", (Listener,), {"say": lambda _, words: said.append(words)})()
    assert len(CropReader("", None, listener, 64).read(read_crops(tmp_path, None, QUIET)[0])) == 2
    assert "broken.png" in said[0]
    (tmp_path / "names.csv").write_text("file,species\na.png,cod\ngone.png,ling\n")
    with pytest.raises(InputError, match=r"line 3: gone\.png is not in"):
        read_crops(tmp_path, None, QUIET)


def test_boxes_far_apart_in_a_video_are_cut_from_the_right_frames(tmp_path):
    squares_clip(tmp_path / "a.mp4", [0] * 6 + [1] + [0] * 6 + [2, 0])
    images = [{"id": index, "video_id": 1, "frame_index": index} for index in (59, 60, 139)]
    boxes = [{"image_id": each["id"], "category_id": 1, "bbox": [20, 30, 32, 24]} for each in images]
    coco = {"videos": [{"id": 1, "name": "a.mp4"}], "images": images, "annotations": boxes}
    (tmp_path / "labels.json").write_text(json.dumps(coco | {"categories": [{"id": 1, "name": "cod"}]}))
    pictures = CropReader("", None, QUIET, 64).read(read_crops(tmp_path, None, QUIET)[0])
    assert [image[17, 22, 0] > 200 for image in pictures.images] == [False, True, True]


def test_eventmeasure_points_take_the_boxes_under_them(tmp_path, monkeypatch):
    monkeypatch.setattr(shoalwatch.datasets.crops, "load_detector", lambda *_: SquareFinder())
    squares_clip(tmp_path / "videos" / "GX010007.MP4", [0, 4])
    points = [
        (0, "Gadus\tmorhua", 1),
        (1, "Molva\t", 1),
        (2, "Gadus\tmorhua", 1),
        (2, "Molva\tmolva", 1),
        (3, "Gadus\tmorhua", 9),
        (4, "Gadus\tmorhua", 1),
    ]
    rows = [
        f"S01\tgx010007.mp4\t12\t{square(place)[2] - 1}\t40.0\tGadidae\t{name}\t{number}"
        for place, name, number in points
    ]
    header = "OpCode\tFilename\tFrame\tImageCol\tImageRow\tFamily\tGenus\tSpecies\tNumber"
    (tmp_path / "2025_Points.TXT").write_text("\n".join([header, *rows]))
    pictures = CropReader("", None, QUIET, 64).read(read_crops(tmp_path, None, QUIET)[0])
    assert sorted(pictures.names[label] for label in pictures.labels) == ["Gadus morhua", "Molva spp"]
    assert all(image[17, 22, 0] > 200 > image[0, 0, 0] for image in pictures.images)


def scene(seed):
    return (
        (128 + 40 * smooth_noise(np.random.default_rng(seed), (160, 120), 9))
        .clip(0, 255)
        .astype(np.uint8)[..., None]
        .repeat(3, 2)
    )


def copy_of(image, degrees, mirrored):
    turned = cv2.warpAffine(image, cv2.getRotationMatrix2D((79.5, 59.5), degrees, 1), (160, 120))
    return np.ascontiguousarray(turned[:, ::-1] if mirrored else turned)


@pytest.mark.parametrize("size", [(160, 120), (100, 100)], ids=["as turned", "squashed"])
def test_turned_and_mirrored_copies_are_kept_together(size):
    ways = (0, False), (37, False), (0, True), (201, True)
    named = [
        (cv2.resize(copy_of(scene(seed), *way), size), "cod", f"{seed} {way}", "")
        for seed in range(12)
        for way in ways
    ]
    groups = merge_duplicate_groups(build_image_set(named), QUIET).groups.reshape(12, 4)
    assert (groups == groups[:, :1]).all()
    assert len(set(groups[:, 0])) == 12


def test_a_copy_of_a_validation_picture_is_not_trained_on():
    train = build_image_set([(scene(seed), "cod", str(seed), str(seed)) for seed in range(5)])
    val = build_image_set([(copy_of(scene(3), 90, True), "cod", "other", "")])
    assert remove_leakage(train, val, QUIET, merge_duplicates=True)[0].origins.tolist() == [*"0124"]


@needs_data
def test_the_market_sets_copies_are_found(tmp_path):
    zipfile.ZipFile(DATA / "species" / "market.zip").extractall(tmp_path)
    true = {row["path"].split("/")[1]: row["group"] for row in table(tmp_path / "market-groups.csv")}
    pictures = CropReader("", None, QUIET, 160).read(read_crops(tmp_path / "market", None, QUIET)[0])
    found = merge_duplicate_groups(pictures, QUIET)
    pairs = {
        (true[origin.rpartition("/")[2]], group)
        for origin, group in zip(found.origins, found.groups, strict=True)
    }
    assert len(pairs) == 423  # no true group is cut in two
    assert len(set(found.groups)) > 380


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 12)), min_size=1, max_size=60))
@settings(derandomize=True, deadline=None)
def test_no_group_is_split_and_no_fold_takes_a_whole_class(pairs):
    labels, groups = np.array(pairs).T
    folds = group_kfold(labels, groups, 5)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert all(set(labels[folds != fold]) == set(labels) for fold in range(5))
    order = round_robin(labels, groups)
    assert sorted(order) == list(range(len(labels)))
    assert set(labels[order[: len(set(labels))]]) == set(labels)


def test_labels_drawn_at_random_for_each_group_score_at_chance():
    rng = np.random.default_rng(0)
    groups = np.arange(200).repeat(5)
    labels, features = rng.integers(2, size=200)[groups], rng.normal(size=(200, 300))[groups]

    def accuracy(folds):
        rest = folds > 1
        linear = fit_ridge(
            features[rest], labels[rest], groups[rest], 2, {"balance": "none", "penalty": 0.01}
        )
        return (linear(features[~rest]).argmax(1) == labels[~rest]).mean()

    assert accuracy(group_kfold(labels, np.arange(1000), 5)) > 0.95
    assert accuracy(group_kfold(labels, groups, 5)) == pytest.approx(0.5, abs=0.15)
