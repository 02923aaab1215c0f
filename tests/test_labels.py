"""One fish in a 1000x400 picture, at left 100, top 50, 200 wide and 100 high, in every format."""

import json

import numpy as np
import pytest
from PIL import Image
from support import DATA, needs_data

from shoalwatch import InputError, UsageError
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.training.detection.splitting import check_apart, split
from shoalwatch.video.writer import write_video

BOX = [100, 50, 300, 150]
VOC = (
    "<annotation><object><bndbox><ymin>51</ymin><xmin>101.0</xmin><xmax>300</xmax><ymax>150</ymax></bndbox>"
    "<name>cod</name></object><filename>old name.jpg</filename><size><width>0</width></size></annotation>"
)
YAML = "train: images/train\nnames: [cod]\n"


def coco(file="a.jpg", image=None, **annotation):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": file, "width": 1000, "height": 400, **(image or {})}],
            "videos": [{"id": 1, "name": "clips/a.mp4"}],
            "categories": [{"id": 0, "name": "heading"}, {"id": 3, "name": "cod"}],
            "annotations": [{"image_id": 7, "category_id": 3, "bbox": [100, 50, 200, 100], **annotation}],
        }
    )


def write_files(folder, files):
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".mp4":
            write_video(path, ((index / 25, np.zeros((400, 1000, 3), np.uint8)) for index in range(55)), 25)
        elif text is None:
            Image.new("RGB", (1000, 400)).save(path)
        else:
            path.write_bytes(text.encode())
    return folder


def yolo(row, config=YAML):
    return {"data.yaml": config, "images/train/a.jpg": None, "labels/train/a.txt": row}


def viame(text):
    return {"a.mp4": None, "a.csv": text}


def mot(text):
    return {"a.mp4": None, "a.gt.txt": text}


@pytest.mark.parametrize(
    ("files", "index", "name"),
    [
        ({"a.json": coco(), "images/a.jpg": None}, 0, "cod"),
        ({"annotations/a.json": "\ufeff" + coco("C:\\old\\A.JPG"), "pictures/a.jpg": None}, 0, "cod"),
        ({"a.json": coco(image={"video_id": 1, "frame_index": 9}), "clips/a.mp4": None}, 9, "cod"),
        ({"a.json": coco(image={"video_id": 1, "frame_index": 9}), "a.jpg": None}, 0, "cod"),
        (
            {"a.json": coco(bbox=[], segmentation=[[100, 100, 200, 50, 300, 100, 200, 150]]), "a.jpg": None},
            0,
            "cod",
        ),
        (yolo("0 0.2 0.25 0.2 0.25"), 0, "cod"),
        (yolo("\ufeff\r\n0\t0,2\t0,25\t0,2\t0,25\r\n0 0.2 0.25 0.2 0.25\r\n"), 0, "cod"),
        (yolo("0;0,2;0,25;0,2;0,25;\n"), 0, "cod"),
        (yolo("0.0 0.2 0.25 0.2 0.25 0.93"), 0, "cod"),
        (yolo("0 0.1 0.25 0.2 0.125 0.3 0.25 0.2 0.375"), 0, "cod"),
        (yolo("0 0.2 0.25 0.2 0.25 0.9 0.9 1 0.1 0.1 1", YAML + "kpt_shape: [2, 3]"), 0, "cod"),
        (
            yolo("0 0.2 0.25 0.2 0.25", "path: D:\\reef\ntrain: ..\\images\\train\nnc: 1\nnames: {0: cod}"),
            0,
            "cod",
        ),
        (
            {
                **yolo("0 0.2 0.25 0.2 0.25", "train: list.txt\nnames: [cod]"),
                "list.txt": "data/images/train/a.jpg",
            },
            0,
            "cod",
        ),
        ({"a.png": None, "A.TXT": "1 0.2 0.25 0.2 0.25", "classes.txt": "ling\ncod\n"}, 0, "cod"),
        ({"Annotations/a.xml": VOC, "JPEGImages/a.jpg": None}, 0, "cod"),
        (
            viame("# metadata,fps: 5\n7,00:00:02.0,10,100,50,300,150,0.9,-1,ling,0.1,cod,0.9,(atr) a b\n"),
            50,
            "cod",
        ),
        (
            viame("Reef 3;;;\r\n# metadata;fps: 2,5;;\r\n;;;\r\n7;;5;100,0;50;300;150;0,9;-1;cod;0,9;;\r\n"),
            50,
            "cod",
        ),
        (viame("7,00:00:02.000000,10,100,50,300,150,1,0\n"), 50, "unknown"),
        ({"a.csv": "7,frames\\a.jpg,3,100,50,300,150,1,-1,cod,1", "frames/a.jpg": None}, 0, "cod"),
        (mot("11,7,101,51,200,100,1,-1,-1,-1"), 10, "fish"),
        (mot("frame;id;x;y;w;h\r\n\r\n11;7;101,0;51;200;100\r\n"), 10, "fish"),
        (mot("11 7 101 51 200 100 -1 1 1"), 10, "fish"),
        (
            {
                "s/gt/gt.txt": "1,7,101,51,200,100,1,2,1",
                "s/gt/labels.txt": "ling\ncod",
                "s/img1/000001.jpg": None,
            },
            0,
            "cod",
        ),
    ],
)
def test_every_format_gives_the_same_fish(tmp_path, files, index, name):
    labels, val = read_splits(write_files(tmp_path, files))
    (frame,) = labels.frames
    assert (labels.names, frame.index, frame.size, val.frames) == ([name], index, (1000, 400), [])
    assert frame.fish.boxes.tolist() == [pytest.approx(BOX)]
    assert frame.path.is_file()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (yolo("\n0 0.2 0.25 0.2"), r"a\.txt, line 2: it has 4 numbers"),
        (yolo("0 200 100 200 100"), "line 1: .* mostly outside"),
        (yolo("1 0.2 0.25 0.2 0.25"), "line 1: class 1 is not among"),
        (yolo("0 0.2 nan 0.2 0.25"), "line 1: .* shares of the image"),
        (yolo("0 0.2 x 0.2 0.25"), "line 1: .*'x'"),
        (yolo("", YAML + "nc: 2"), "nc is 2"),
        (yolo("", "train: [unclosed"), r"data\.yaml"),
        (yolo("", "train: elsewhere"), "elsewhere is not in"),
        ({"a.json": coco()}, r"image 1: a\.jpg is not in"),
        ({"a.json": coco(category_id=9), "a.jpg": None}, "annotation 1: its category_id is 9"),
        ({"a.json": coco(bbox=[1, 2, -3, 4]), "a.jpg": None}, "annotation 1: .* no proper width"),
        ({"a.json": coco()[:-9], "a.jpg": None}, r"a\.json: .*line 1"),
        ({"a.xml": VOC.replace("<ymin>51</ymin>", ""), "a.jpg": None}, "object 1: <bndbox/ymin> is missing"),
        ({"a.xml": VOC[:-5], "a.jpg": None}, r"a\.xml: .*line 1"),
        (viame("7,a.mp4,10,100,50,300,150,1,-1"), "does not say at what rate"),
        (viame("# metadata,fps: 5\n7,,99,100,50,300,150,1,-1"), "line 2: frame 99"),
        (viame("# metadata,fps: 5\n7,,1,100,50"), "line 2: it has 5 columns"),
        (mot("0,7,101,51,200,100"), "line 1: frame 0 is outside"),
        (mot("1,7,101,51,200,100\n2,7,x,51,200,100"), "line 2"),
        ({"a.jpg": None}, "found no labelled frames"),
    ],
)
def test_faults_are_named_by_file_and_line(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read_splits(write_files(tmp_path, files))


def test_small_overshoots_are_clipped_and_reported_and_empty_images_are_negatives(tmp_path):
    files = {
        **yolo("0 0.09 0.25 0.2 0.25"),
        "images/train/b.jpg": None,
        "images/train/c.jpg": None,
        "labels/train/c.txt": "",
    }
    labels, _ = read_splits(write_files(tmp_path, files))
    assert [frame.fish.boxes.round().tolist() for frame in labels.frames] == [[[0, 50, 190, 150]], [], []]
    assert labels.repairs == [
        f"{tmp_path / 'labels/train/a.txt'}, line 1: clipped a box that ran 10 px past the edge"
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": coco(iscrowd=1), "a.jpg": None},
        mot("1,7,101,51,200,100,0,1,1"),
        {"a.xml": VOC.replace("<name>", "<difficult>1</difficult><name>"), "a.jpg": None},
    ],
)
def test_regions_to_ignore(tmp_path, files):
    (frame,) = read_splits(write_files(tmp_path, files))[0].frames
    assert (len(frame.fish), frame.ignore.tolist()) == (0, [BOX])


def test_a_tracks_last_row_names_it(tmp_path):
    rows = "# metadata,fps: 25\n1,,0,1,1,9,9,1,-1,ling,1\n1,,1,1,1,9,9,1,-1,cod,1\n"
    rows += "2,,1,20,1,29,9,1,-1,Ray,1\n3,,1,40,1,49,9,1,-1,ray,1"
    labels, _ = read_splits(write_files(tmp_path, viame(rows)))
    assert (labels.names, [frame.fish.classes.tolist() for frame in labels.frames]) == (
        ["cod", "Ray"],
        [[0], [0, 1, 1]],
    )


@pytest.mark.parametrize(
    ("boxed", "taken"), [([1, 2, 3, 6, 7], [1, 2, 3, 4, 5, 6, 7]), ([1, 20, 40], [1, 20, 40])]
)
def test_frames_without_rows_are_negatives_only_in_footage_labelled_throughout(tmp_path, boxed, taken):
    labels, _ = read_splits(write_files(tmp_path, mot("".join(f"{frame},1,5,5,9,9\n" for frame in boxed))))
    assert [frame.index + 1 for frame in labels.frames] == taken


def test_a_sets_own_splits_are_kept(tmp_path):
    files = {
        f"{part}/{name}": text
        for part in ("train", "valid", "test")
        for name, text in (("a.json", coco()), ("a.jpg", None))
    }
    train, val = read_splits(write_files(tmp_path, files))
    assert [frame.path.parent.name for frame in train.frames + val.frames] == ["train", "valid"]
    with pytest.raises(UsageError, match="also training frames"):
        check_apart(train, train)


@pytest.mark.parametrize(("videos", "held"), [(1, 0), (2, 1), (10, 2)])
def test_stills_cut_from_one_video_are_never_split(tmp_path, videos, held):
    stems = [f"dive{video}_frame{frame:03}" for video in range(videos) for frame in range(3)]
    files = {
        f"{stem}.{ending}": text
        for stem in stems
        for ending, text in (("png", None), ("txt", "0 .5 .5 .1 .1"))
    }
    train, val = split(read_splits(write_files(tmp_path, files))[0])
    assert (len(train.frames), len(val.frames)) == (3 * (videos - held), 3 * held)
    assert not {frame.path.name[:5] for frame in train.frames} & {frame.path.name[:5] for frame in val.frames}


@needs_data
def test_real_labels():
    train, val = read_splits(DATA / "detect")
    assert (len(train.frames), len(val.frames), train.names) == (11748, 1857, ["fish"])
    assert check_apart(*split(train)) == []
    tank, _ = read_splits(DATA / "tracks")
    assert [len(frame.fish) for frame in tank.frames] == [10] * 400
    assert len(read_splits(DATA / "taxa")[0].names) == 5
