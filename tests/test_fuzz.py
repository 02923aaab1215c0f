"""However a label file or a sheet is mangled, it gives sound values or a message."""

import math
import os
import random
import re

import numpy as np
import pytest
from test_labels import VOC, coco, write_files

from shoalwatch import Listener, ShoalwatchError
from shoalwatch.formats.crops import read_crops
from shoalwatch.formats.deployment_sheet import read_deployment_sheet
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.formats.length_weight import read_relations
from shoalwatch.formats.species_list import read_species_list

ROUNDS = int(os.environ.get("SHOALWATCH_FUZZ", 150))
ODD = [
    "", "0", "-1", "1e308", "1e-320", "1e999", "9" * 400, "1000000000", "nan", "NaN", "null", "true", "[]",
    "{}", '""', "[[1]]", "[" * 2000, "\0", "\n", "\r", '"', ",", ";", ".", "²", "٣", "é" * 300, "#", "1,5",
    "1:2", "2025-13-45", "*", "&a", "<x>", "\\u00e9",
]  # fmt: skip


def mangled(text, rng):
    tokens = re.findall(r'"[^"]*"|[\w.]+|\W', text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(tokens))
        tokens[at : at + rng.choice([0, 1, 1, 1, 1, 5])] = [
            rng.choice(ODD if rng.random() < 0.75 else tokens)
        ]
    data = bytearray("".join(tokens).encode())
    if data and rng.random() < 0.1:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.05 else data


def boxes(path):
    for frame in read_splits(path.parent)[0].frames:
        edges = frame.fish.boxes
        assert ((edges[:, :2] >= 0) & (edges[:, :2] < edges[:, 2:]) & (edges[:, 2:] <= frame.size)).all()
        assert all(np.isfinite(outline).all() for outline in frame.fish.each_outline())


def windows(path):
    assert all(
        0 <= time_s < math.inf
        for entry in read_deployment_sheet(path).entries
        for time_s in entry.times.values()
    )


def stretches(path):
    assert all(0 <= each.start_s < each.end_s < math.inf for each in read_intervals(path)[0])


def relations(path):
    assert all(each.a > 0 and np.isfinite(each[1:]).all() for each in read_relations(path))


def specimens(path):
    assert all(each.path.exists() and each.index >= 0 for each in read_crops(path, None, Listener())[0])


def species(path):
    assert all(each.name for each in read_species_list(path).values())


YOLO = {"images/train/a.jpg": None, "labels/train/a.txt": "0 0.2 0.25 0.2 0.25"}
STILL, VIDEO = {"a.jpg": None}, {"a.mp4": None}
CASES = {
    "coco": ("a.json", coco(segmentation=[[100, 100, 200, 50, 300, 100]]), STILL, boxes),
    "runs": (
        "a.json",
        coco(segmentation={"size": [400, 1000], "counts": [40050, 100, 359850]}),
        STILL,
        boxes,
    ),
    "video": ("a.json", coco(image={"video_id": 1, "frame_index": 9}), {"clips/a.mp4": None}, boxes),
    "yaml": ("data.yaml", "nc: 1\ntrain: images\nnames: [cod]\n", YOLO, boxes),
    "names": ("data.yaml", "train: [images]\nnc: 2\n", YOLO, boxes),
    "yolo": ("a.txt", "0 0.2 0.25 0.2 0.25\n0 0.1 0.25 0.2 0.125 0.3 0.25", STILL, boxes),
    "voc": ("a.xml", VOC, STILL, boxes),
    "viame": (
        "a.csv",
        "# fps: 5\n7,0:02.0,10,100,50,300,150,0.9,-1,cod,0.9,(poly) 1 1 9 1 9 9\n",
        VIDEO,
        boxes,
    ),
    "mot": ("a.gt.txt", "11,7,101,51,200,100,1,1,1\n12,7,101,51,200,100,1,1,1\n", VIDEO, boxes),
    "deployments": (
        "a.csv",
        "deployment,file,start,soak_min,date\nS1,a.mp4,0:02:30,60,13/06/2025\n",
        {},
        windows,
    ),
    "intervals": ("a.csv", "video,start_s,end_s,behaviour\na.mp4,0,1.5,feeding\n", VIDEO, stretches),
    "boris": ("a.csv", "Time,Behavior,Status\n0.5,feeding,START\n1.5,feeding,STOP\n", VIDEO, stretches),
    "published": ("a.csv", "species,a,b,units,scatter\ncod,0.01,3,cm-g,0.1\n", {}, relations),
    "weighed": ("a.csv", "species,length_cm,weight_g\n" + "cod,10,10\ncod,20,80\n" * 3, {}, relations),
    "crops": ("a.csv", "file,species,frame,left,top,right,bottom\na.mp4,cod,3,1,1,9,9\n", VIDEO, specimens),
    "points": (
        "a.txt",
        "Filename\tFrame\tImageCol\tImageRow\tGenus\na.mp4\t3\t10\t10\tGadus\n",
        VIDEO,
        specimens,
    ),
    "species": ("a.csv", "genus,species,family,code\nGadus,morhua,Gadidae,1\n", {}, species),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", CASES)
def test_a_mangled_file(tmp_path, case):
    name, text, others, check = CASES[case]
    path, rng, refused = write_files(tmp_path, others | {name: text}) / name, random.Random(case), 0
    check(path)
    for _ in range(ROUNDS):
        path.write_bytes(data := mangled(text, rng))
        try:
            check(path)
        except ShoalwatchError:
            refused += 1
        except Exception as error:
            error.add_note(re.sub(r"(.{1,8})\1{20,}", r"\1...", repr(bytes(data))))
            raise
    assert 0 < refused < ROUNDS
