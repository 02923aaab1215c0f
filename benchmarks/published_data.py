"""The data of the published systems, each split by group and by the paper's protocol.

No paper keeps related pictures together, so its protocol is a split at random.
"""

import csv
import io
import json
import zipfile
from collections import defaultdict
from dataclasses import replace
from itertools import product
from pathlib import PurePosixPath

import cv2
import numpy as np
from common import DATA

import shoalwatch
from shoalwatch.core.image_set import LabelledInterval, build_image_set
from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.behaviour import build_behaviour_dataset
from shoalwatch.formats.intervals import read_intervals
from shoalwatch.formats.label_sets import read_splits
from shoalwatch.imaging.drawing import crop
from shoalwatch.simulation.scenery import SCENERIES
from shoalwatch.training.detection.examples import store_examples
from shoalwatch.video.writer import write_video

FIVE_STATES = "normal", "feeding", "hypoxia", "hypothermia", "frightened"
SCENES, TRAINING_SCENES = 40, 30
"""Of each simulated state."""


def at_random(count, share):
    return np.random.default_rng(0).permutation(count) < share * count


def both_splits(images, tests, test_share):
    """`tests` mark the test pictures of each fold of the split by group."""
    alone, test = images.regrouped(np.arange(len(images))), at_random(len(images), test_share)
    return {"grouped": [(images[~own], images[own]) for own in tests], "paper": [(alone[~test], alone[test])]}


def zipped_pictures(name, group_of):
    with zipfile.ZipFile(DATA / "species" / f"{name}.zip") as archive:
        paths = [PurePosixPath(path) for path in sorted(archive.namelist()) if path.endswith(".webp")]
        files = [np.frombuffer(archive.read(str(path)), np.uint8) for path in paths]
    return build_image_set(
        [
            (cv2.imdecode(file, cv2.IMREAD_COLOR_RGB), path.parent.name, group_of(path), str(path))
            for file, path in zip(files, paths, strict=True)
        ]
    )


def reef():
    images = zipped_pictures("reef", lambda path: path.stem.split("_")[1])
    return both_splits(images, [np.array(["/val/" in origin for origin in images.origins])], 0.2)


def market():
    with zipfile.ZipFile(DATA / "species" / "market.zip") as archive:
        rows = csv.DictReader(io.StringIO(archive.read("market-groups.csv").decode()))
    groups = {f"market/{row['path']}": row["group"] for row in rows}
    images = zipped_pictures("market", lambda path: groups[str(path)])
    return both_splits(images, [np.array([int(group[-2:]) % 5 == 0 for group in images.groups])], 0.2)


def key_frames(intervals, given):
    """One a second."""
    settings = {"side": int(given.get("side", 128)), "flow": given.get("flow") == "on"}
    return build_behaviour_dataset(intervals, settings, SILENT)


def feeding(given):
    """Each video is left out in turn."""
    images = key_frames(read_intervals(DATA / "behaviour" / "feeding")[0], given)
    return both_splits(images, [images.groups == video for video in sorted(set(images.groups))], 0.3)


def simulated_states(folder, given):
    intervals = []
    for (number, state), take in product(enumerate(FIVE_STATES), range(SCENES)):
        scene = {"seed": 100 * number + take, "scenery": [*SCENERIES][take % 3], "state": state}
        frames = shoalwatch.simulate(4 + take % 5, 6, size=(320, 180), fps=5, arriving=False, **scene)
        write_video(path := folder / f"{state} {take}.mp4", ((each.time_s, each.image) for each in frames), 5)
        intervals.append(LabelledInterval(path, state, path.stem))
    images = key_frames(intervals, given)
    return both_splits(
        images, [np.array([int(each.split()[1]) >= TRAINING_SCENES for each in images.groups])], 0.3
    )


def seagrass(folder):
    """Stored examples for the detectors. By group, the test is of other days."""
    train, val = (
        store_examples(
            replace(labels, frames=[frame for frame in labels.frames if frame.source == "seagrass"]),
            folder / name,
            mixture=True,
        )
        for name, labels in zip(("train", "val"), read_splits(DATA / "detect"), strict=True)
    )
    test = at_random(len(train), 0.1)
    return {
        "grouped": (train, val),
        "paper": [[train[row] for row in np.flatnonzero(own)] for own in (~test, test)],
    }


def species_boxes():
    """The boxes of each species, by clip and frame. The label reader keeps only COCO's category, `fish`."""
    boxes = defaultdict(lambda: defaultdict(list))
    for name in "train", "val":
        coco = json.loads((DATA / "detect" / f"{name}.json").read_bytes())
        images, clips = ({each["id"]: each for each in coco[key]} for key in ("images", "videos"))
        for fish in (each for each in coco["annotations"] if each.get("species")):
            image, (left, top, width, height) = images[fish["image_id"]], fish["bbox"]
            frame = clips[image["video_id"]]["name"].split("/")[-1], image["frame_index"]
            boxes[fish["species"]][frame].append((left, top, left + width, top + height))
    return boxes


def boxes_in(example, boxes_by_frame):
    return np.reshape(boxes_by_frame[example.labels.path.name, example.labels.index], (-1, 4))


def species_crops(examples, boxes):
    return build_image_set(
        [
            (crop(example.views.image, box).copy(), species, example.labels.path.name, "")
            for example in examples
            for species, by_frame in boxes.items()
            for box in boxes_in(example, by_frame)
        ]
    )
