"""From analysis on: the decisions until the species MaxN table is right, against naming each track.

Each clip is a deployment. A track's true name is that of the labelled boxes that it overlaps most. The
labels leave out many real fish, so the simulated reviewer says "I cannot tell" of a track that matches
none, and such tracks are in no species' MaxN. The table is right when it equals the one that naming every
track would give. Decisions are counted as in naming.py. Give a folder to keep the analyses in, and a second
run skips them.
"""

import json
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch
from shoalwatch.app.naming_session import NamingSession
from shoalwatch.app.session import ReviewSession
from shoalwatch.core.detections import iou
from shoalwatch.core.taxa import UNKNOWN, is_unnamed
from shoalwatch.results.loading import open_corrections
from shoalwatch.results.record import open_record

SETS = {"seagrass": DATA / "detect" / "val.json", "taxa": DATA / "taxa" / "labels.json"}
SAME_FISH_IOU = 0.4


def labelled_clips(name):
    """For each clip, by frame, a list of boxes with their species."""
    coco = json.loads(SETS[name].read_text())
    clips = {each["id"]: SETS[name].parent / each["name"] for each in coco["videos"]}
    frames = {each["id"]: each for each in coco["images"] if each.get("source", name) == name}
    classes = {each["id"]: each["name"] for each in coco["categories"]}
    labels = {clips[frame["video_id"]]: defaultdict(list) for frame in frames.values()}
    for fish in coco["annotations"]:
        species = fish.get("species") or classes[fish["category_id"]]
        if (frame := frames.get(fish["image_id"])) and not is_unnamed(species):
            left, top, width, height = fish["bbox"]
            box = left, top, left + width, top + height
            labels[clips[frame["video_id"]]][frame["frame_index"]].append((box, species))
    return labels


def true_names(analysis, labels):
    votes, fish = defaultdict(Counter), analysis.tracked[analysis.tracked.counted]
    for sample, track, box in zip(fish.samples, fish.tracks.tolist(), fish.detections.boxes, strict=True):
        matches = [(SAME_FISH_IOU, UNKNOWN)] + [
            (iou(box[None], np.array([other]))[0, 0], species)
            for other, species in labels[analysis.samples["frame"][sample]]
        ]
        votes[track][max(matches)[1]] += 1
    return {track: own.most_common(1)[0][0] for track, own in votes.items()}


def table(record, names=None):
    """Each species' MaxN as the record stands, or else under these names."""
    cells = {}
    for deployment in record.statuses():
        review = open_corrections(record, deployment)
        if names:
            review.set_suggestions(names[deployment])
        cells |= {
            (deployment, each.taxon): each.max_n for each in review.peaks() if not is_unnamed(each.taxon)
        }
    return cells


def review(naming, names, wanted):
    """After each group: the decisions so far, the wrong cells, and whether the page says to stop."""
    steps, decisions = [], 0
    while group := naming.next_group()["group"]:
        truth = {card["id"]: names[card["deployment"]][card["track"]] for card in group["cards"]}
        name = Counter(truth.values()).most_common(1)[0][0]
        odd = [key for key in truth if truth[key] != name]
        naming.decide([key for key in truth if key not in odd], odd, name)
        naming.wait()
        decisions, cells = decisions + 1 + len(odd), table(naming.record)
        wrong = sum(cells.get(key) != wanted.get(key) for key in cells.keys() | wanted.keys())
        steps.append((decisions, wrong, naming.progress()["settled"]))
    return steps


def score(name, kept, scratch):
    labels = labelled_clips(name)
    if not (kept / name).exists():
        shoalwatch.analyse([*labels], kept / name)
    folder = shutil.copytree(kept / name, scratch / f"{name}-named")
    with open_record(folder) as record:
        by_file = {clip.name: own for clip, own in labels.items()}
        names = {
            each: true_names(record.load(each), by_file[record.deployment(each).parts[0].path.name])
            for each in record.statuses()
        }
        wanted, session = table(record, names), ReviewSession(record, folder)
        naming = NamingSession(session)
        naming.wait()
        steps = review(naming, names, wanted)
        session.close()
    right = steps[max((place + 1 for place, (_, wrong, _) in enumerate(steps) if wrong), default=0)][0]
    stop, wrong_at_stop, _ = next(step for step in steps if step[2])
    tracks, count = sum(map(len, names.values())), len(names)
    first = next(decisions for decisions, wrong, _ in steps if not wrong)
    print_row(
        name, count, len(wanted), tracks, first, right, right / count, tracks / count, stop, wrong_at_stop
    )


def main():
    print_header(
        *("Clips", "Deployments", "MaxNs", "Tracks", "Decisions until first right", "Until right for good"),
        *("A deployment", "Naming each track", "Until it says to stop", "Wrong MaxNs then"),
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in SETS:
            score(name, Path(sys.argv[1] if sys.argv[1:] else scratch), Path(scratch))


if __name__ == "__main__":
    main()
