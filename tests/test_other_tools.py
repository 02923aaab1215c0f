"""Label files shaped as DIVE, CVAT, Roboflow, BORIS and EventMeasure write them."""

import csv
import json
import shutil
from collections import Counter

import numpy as np
import openpyxl
import pytest
from PIL import Image
from pycocotools import mask as run_lengths
from support import DATA, needs_data, squares_clip

from shoalwatch import InputError
from shoalwatch.core.listener import Listener
from shoalwatch.formats.crops import read_crops
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.formats.label_sets import read_splits


class Messages(Listener):
    def __init__(self):
        self.said = []

    def say(self, message):
        self.said.append(message)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def still(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (100, 60)).save(path)


def write_coco(path, images, annotations, **more):
    path.parent.mkdir(exist_ok=True)
    annotations = [{"id": n, "image_id": 1, "category_id": 1, **each} for n, each in enumerate(annotations)]
    categories = [{"id": 1, "name": "cod"}]
    path.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories, **more})
    )
    return path


@pytest.fixture(scope="module")
def reef_video(tmp_path_factory):
    return squares_clip(tmp_path_factory.mktemp("dive") / "reef.mp4", [1] * 5, fps=30)


def dive_export(folder, frame=40, **more):
    info = {"description": "DIVE export for reef", "dive_extensions": ["dive_notes"]}
    image = {"id": 1, "file_name": f"frame_{frame:06}.jpg", "frame_index": frame, "video_id": 1}
    box = {"bbox": [20, 30, 32, 24], "iscrowd": 0, "track_id": 7}
    return write_coco(folder / "export.json", [image], [box], **{"info": info, **more})


@pytest.mark.parametrize(
    ("more", "index"),
    [
        ({"videos": [{"id": 1, "name": "reef", "annotation_fps": 10}]}, 120),
        ({"videos": [{"id": 1, "name": "a name typed in DIVE", "fps": 10}]}, 120),
        ({"videos": [{"id": 5, "annotation_fps": 30}]}, 40),
        ({"videos": [{"id": 1, "name": "reef.mp4", "annotation_fps": 15}], "info": {}}, 80),
        ({"videos": [{"id": 1, "name": "reef.mp4", "fps": 29}], "info": {}}, 40),
    ],
)
def test_dive_counts_frames_at_the_rate_of_its_annotations(reef_video, more, index):
    (frame,) = read_splits(dive_export(reef_video.parent, **more))[0].frames
    assert (frame.path, frame.index, frame.size) == (reef_video, index, (320, 180))


def test_a_dive_export_with_no_rate_or_the_wrong_one_is_refused(reef_video):
    with pytest.raises(InputError, match="at what rate"):
        read_splits(dive_export(reef_video.parent))
    with pytest.raises(InputError, match=r"frame 40, at 5 a second, is outside reef\.mp4"):
        read_splits(dive_export(reef_video.parent, videos=[{"id": 1, "annotation_fps": 5}]))


def test_a_dive_export_of_stills_needs_no_rate(tmp_path):
    still(tmp_path / "frame_000040.jpg")
    (frame,) = read_splits(dive_export(tmp_path))[0].frames
    assert (frame.path.name, frame.index) == ("frame_000040.jpg", 0)


def masked(left, **more):
    mask = np.zeros((60, 100), np.uint8, order="F")
    mask[10:20, left : left + 30] = 1
    runs = run_lengths.encode(mask)
    segmentation = {"size": runs["size"], "counts": runs["counts"].decode()}
    return {"bbox": [left, 10, 30, 10], "segmentation": segmentation, "iscrowd": 1, **more}


def cvat_frame(folder, annotations):
    still(folder / "images" / "default" / "a.jpg")
    image = {"id": 1, "file_name": "a.jpg", "width": 100, "height": 60}
    write_coco(folder / "annotations" / "instances_default.json", [image], annotations)
    labels = read_splits(folder)[0]
    return labels.frames[0], labels.repairs


BOX = {"bbox": [40, 30, 20, 10], "iscrowd": 0, "segmentation": []}


@pytest.mark.parametrize(
    ("annotations", "fish", "ignored"),
    [
        ([masked(5, attributes={"occluded": False}), BOX], 2, 0),
        ([masked(5), masked(50)], 2, 0),
        ([masked(5), BOX], 1, 1),
    ],
    ids=["CVAT", "only masks", "a true crowd"],
)
def test_iscrowd_on_a_mask_may_only_say_how_it_is_encoded(tmp_path, annotations, fish, ignored):
    frame, repairs = cvat_frame(tmp_path, annotations)
    assert (len(frame.fish), len(frame.ignore), len(repairs)) == (fish, ignored, ignored)
    assert (frame.ignore if ignored else frame.fish.boxes)[0].tolist() == [5, 10, 35, 20]


def test_a_box_that_was_turned_in_cvat(tmp_path):
    frame, _ = cvat_frame(tmp_path, [BOX | {"attributes": {"occluded": False, "rotation": 90.0}}])
    assert frame.fish.boxes[0] == pytest.approx([45, 25, 55, 45])


@pytest.mark.parametrize(
    "polygon",
    [[10, 20, 30, 10, 50, 40], {"exterior": [[10, 20], [30, 10], [50, 40]], "interiors": []}],
    ids=["bare", "with an exterior"],
)
def test_kwcoco_polygons(tmp_path, polygon):
    frame, _ = cvat_frame(tmp_path, [{"segmentation": polygon}])
    assert frame.fish.outlines[0].tolist() == [[10, 20], [30, 10], [50, 40]]


@pytest.mark.parametrize("has_valid", [True, False])
def test_roboflow_means_its_own_folders_and_not_a_neighbours(tmp_path, has_valid):
    for split in "train", "valid":
        still(tmp_path / split / "images" / "unrelated.jpg")
        if has_valid or split == "train":
            still(tmp_path / "set" / split / "images" / f"{split}.jpg")
    (config := tmp_path / "set" / "data.yaml").write_text(
        "train: ../train/images\nval: ../valid/images\ntest: ../test/images\n\nnc: 1\nnames: ['cod']\n"
    )
    train, val = read_splits(config)
    assert [frame.path.name for frame in train.frames + val.frames] == ["train.jpg", "valid.jpg"][
        : 1 + has_valid
    ]


def test_a_yaml_in_a_folder_of_its_own_still_looks_above_it(tmp_path):
    still(tmp_path / "train" / "images" / "a.jpg")
    touch(tmp_path, "config/data.yaml")
    (config := tmp_path / "config" / "data.yaml").write_text("train: ../train/images\nnames: [cod]\n")
    assert len(read_splits(config)[0].frames) == 1


SOURCE = "Media file(s),player #1:C:/v/a.mp4;C:/v/b.mp4|player #2:C:/v/top.mp4,100.0,60.000;60.000|120.000"
BORIS_TITLES = (
    "Observation id,Observation type,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type"
)
BORIS = {
    "aggregated": f"{BORIS_TITLES},Start (s),Stop (s),Duration (s),Media file name\n"
    f"o,{SOURCE},No focal subject,calm,STATE,150.000,161.000,11.000,Not found\n"
    f"o,{SOURCE},No focal subject,bite,POINT,161.500,161.500,NA,Not found\n"
    f"o,{SOURCE},No focal subject,feeding,STATE,162.000,170.000,8.000,Not found\n",
    "tabular": f"{BORIS_TITLES},Time,Media file name\n"
    f"o,{SOURCE},,calm,START,150.000,C:/v/a.mp4\no,{SOURCE},,calm,STOP,161.000,C:/v/b.mp4\n"
    f"o,{SOURCE},,feeding,START,162.000,C:/v/b.mp4\no,{SOURCE},,feeding,STOP,170.000,C:/v/b.mp4\n",
}


def intervals_in(folder, text):
    (folder / "events.csv").write_text(text)
    return [(each.path.name, each.name, each.start_s, each.end_s) for each in read_intervals(folder)[0]]


@pytest.mark.parametrize("kind", BORIS)
def test_boris_times_run_through_its_videos_and_include_its_offset(tmp_path, kind):
    touch(tmp_path, "a.mp4", "b.mp4")
    assert intervals_in(tmp_path, BORIS[kind]) == [
        ("a.mp4", "calm", 50, 60),
        ("b.mp4", "calm", 0, 1),
        ("b.mp4", "feeding", 2, 10),
    ]
    assert len({each.group for each in read_intervals(tmp_path)[0]}) == 1


@pytest.mark.parametrize("row", ["1,250;1300.5", "1.250;1300,5", "1250,000;1300,500"])
def test_the_times_of_a_table_show_which_mark_is_for_thousands(tmp_path, row):
    touch(tmp_path, "a.mp4")
    found = intervals_in(tmp_path, f"video;start_s;end_s;behaviour\na.mp4;{row};calm\n")
    assert found == [("a.mp4", "calm", 1250, 1300.5)]


def test_boris_7_lists_its_videos_and_offset_above_the_table(tmp_path):
    shutil.copy(squares_clip(tmp_path / "a.mp4", [0, 0]), tmp_path / "b.mp4")
    text = (
        "Observation id,o\n\nMedia file(s)\n\nPlayer #1,/v/a.mp4\nPlayer #1,/v/b.mp4\n\n"
        "Time offset (s),-10.0\n\nTime,Media file path,Total length,FPS,Subject,Behavior,Status\n"
        "-8.500,/v/a.mp4,2.000,10,,calm,START\n-7.000,/v/b.mp4,2.000,10,,calm,STOP\n"
    )
    assert intervals_in(tmp_path, text) == [("a.mp4", "calm", 1.5, 2), ("b.mp4", "calm", 0, 1)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            BORIS["aggregated"].replace("162.000,170.000", "262.000,270.000"),
            "line 4: .* last video ends at 220",
        ),
        (
            BORIS["aggregated"].replace("150.000", "50.000"),
            "line 2: it starts at 50 s, and its footage at 100",
        ),
        (
            "Observation id,Media file,Behavior,Start (s),Stop (s)\no,a.mp4,calm,1,2\no,b.mp4,calm,62,70\n",
            "line 3: the observation has several videos",
        ),
    ],
)
def test_boris_times_that_cannot_be_placed(tmp_path, text, cause):
    touch(tmp_path, "a.mp4", "b.mp4")
    with pytest.raises(InputError, match=cause):
        intervals_in(tmp_path, text)


def points_in(folder, rows):
    titles = "OpCode\tFilename\tFrame\tImageCol\tImageRow\tFamily\tGenus\tSpecies\tCode\tNumber"
    lines = [
        "\t".join([opcode, file, "3", "10.0", "20.0", *taxon.split("|"), "1"]) for opcode, file, taxon in rows
    ]
    (folder / "c_Points.txt").write_text("\n".join([titles, *lines]))
    crops = read_crops(folder, None, messages := Messages())[0]
    return [
        (each.group, each.path.relative_to(folder).as_posix(), each.name) for each in crops
    ], messages.said


COD = "Gadidae|Gadus|morhua|1"


def test_points_go_to_the_video_of_their_own_drop(tmp_path):
    touch(tmp_path, "Drop 02/Left/A.MP4", "12/A.MP4", "B.MP4", "C.MP4", "12/D.MP4")
    rows = ("2", "A"), ("12", "A"), ("3", "A"), ("2", "B"), ("2", "C"), ("3", "C"), ("3", "D")
    found, said = points_in(tmp_path, [(opcode, f"{stem}.MP4", COD) for opcode, stem in rows])
    assert [each[:2] for each in found] == [("2", "Drop 02/Left/A.MP4"), ("12", "12/A.MP4"), ("2", "B.MP4")]
    assert len(said) == 4


def test_the_list_of_videos_shows_that_a_drop_without_points_shares_a_name(tmp_path):
    touch(tmp_path, "A.MP4")
    (tmp_path / "c_MovieSeq.txt").write_text("OpCode\tFilename\n1\tA.MP4\n2\tA.MP4\n")
    with pytest.raises(InputError, match=r"several drops have a A\.MP4.* named after its OpCode"):
        points_in(tmp_path, [("1", "A.MP4", COD)])


def test_placeholders_are_not_species(tmp_path):
    touch(tmp_path, "A.MP4")
    names = {
        "SUS|SUS|SUS|": "unknown",
        "Larval|Larval|spp|": "unknown",
        "Baitfish|Baitfish|sp|": "unknown",
        "Clupeidae|Baitfish|spp|": "Clupeidae",
        "Labridae||sp1|": "Labridae sp1",
        "Labridae|Coris|sp.|": "Coris spp",
    }
    found, _ = points_in(tmp_path, [("1", "A.MP4", taxon) for taxon in names])
    assert [name for _, _, name in found] == list(names.values())


@needs_data
def test_a_real_survey(tmp_path):
    for ending in "Points", "MovieSeq":
        shutil.copy(DATA / "stereo" / f"2023-03_SwC_stereo-BRUVs_{ending}.txt", tmp_path)
    with next(tmp_path.glob("*_Points.txt")).open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    touch(tmp_path, *{f"{row['OpCode']}/{row['Filename']}" for row in rows})
    crops = read_crops(tmp_path, None, Messages())[0]
    assert len(crops) == sum(int(row["Number"] or 1) <= 1 for row in rows)
    assert all(each.path.parent.name == each.group for each in crops)
    names = Counter(each.name for each in crops)
    assert not [name for name in names if "SUS" in name or name.endswith("lineolatus")]
    assert names["Ophthalmolepis lineolata"] > 1731


def test_points_that_went_through_a_spreadsheet(tmp_path):
    touch(tmp_path, "7/A.MP4", "8/A.MP4")
    (tmp_path / "points.csv").write_text(
        "Op Code;File name;Frame;Image Col;Image Row;Genus;Species\n7.0;A.MP4;3;10,5;20;Gadus;morhua\0\n"
    )
    (crop,) = read_crops(tmp_path, None, Messages())[0]
    assert (crop.path.parent.name, crop.name, crop.box) == ("7", "Gadus morhua", (10.5, 20))


def test_a_state_may_stop_under_another_spelling(tmp_path):
    touch(tmp_path, "a.mp4")
    text = "Time,Behavior,Status\n1.0,Feeding,START\n2.0,feeding,STOP\n"
    assert intervals_in(tmp_path, text) == [("a.mp4", "feeding", 1, 2)]


def test_a_viame_table_without_boxes_does_not_stop_its_neighbours(reef_video, tmp_path):
    shutil.copy(reef_video, tmp_path)
    (tmp_path / "empty.csv").write_text(header := "# 1: Detection or Track-id,2: Video\n# metadata,fps: 5\n")
    (tmp_path / "reef.csv").write_text(header + "7,,10,20,30,52,54,1,-1,cod,1\n")
    labels = read_splits(tmp_path)[0]
    assert ([frame.index for frame in labels.frames], len(labels.repairs)) == ([60], 1)


def test_a_workbook_of_intervals_is_found_beside_its_video(tmp_path):
    touch(tmp_path, "a.mp4", "~$events.xlsx")
    book = openpyxl.Workbook()
    for row in ("Video", "Start (s)", "Stop (s)", "Behavior"), ("a.mp4", 1.25, 3, "calm"):
        book.active.append(row)
    book.save(tmp_path / "events.xlsx")
    assert [(each.name, each.start_s, each.end_s) for each in read_intervals(tmp_path)[0]] == [
        ("calm", 1.25, 3)
    ]
