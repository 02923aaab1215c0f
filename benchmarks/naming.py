"""How many tracks are rightly named after so many decisions of a simulated reviewer who is never wrong.

FOLDER has a folder for each species, and a picture for each track. Without it, reef `val` and market are
scored, with one picture for each trajectory or photo. The last line is JSON.

A decision names a group of up to 24 after its commonest species, and each odd one taken out is one more.
An odd one stays unnamed until it is asked about again. A track is right if the reviewer named it or the
suggestion is its species; `unknown` is wrong. A species is found once the reviewer has named it.
"""

import argparse
import csv
import json
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

from shoalwatch.core.frame import max_area
from shoalwatch.imaging.drawing import THUMBNAIL_PX, downscale, from_jpeg, to_jpeg
from shoalwatch.models.backbone import backbone_file
from shoalwatch.models.embedder import Embedder
from shoalwatch.naming.campaign import UNKNOWN_LABEL, UNNAMED, Campaign
from shoalwatch.naming.learner import Projection
from shoalwatch.naming.peaks import RUN
from shoalwatch.video.stills import is_still, read_still

SHOWN = 0, 5, 10, 25, 50, 75, 100, 150, 200, 300


def embed(files):
    """As analysis does, from a thumbnail."""
    images = (downscale(read_still(file, max_area(1e6)).image, THUMBNAIL_PX) for file in files)
    return Embedder(backbone_file()).embed(from_jpeg(to_jpeg(image)) for image in images)


def campaign_of(embeddings):
    """Each track is alone in its deployment, so that every name is a MaxN of 1."""
    campaign, rows = Campaign(), np.arange(len(embeddings))
    campaign.set_tracks(rows, Projection.fit(embeddings).features(embeddings), rows)
    runs = np.array([(row, 0, 1) for row in rows], RUN)
    campaign.set_review(np.full(len(rows), UNNAMED, np.int16), np.zeros(len(rows), bool), runs)
    return campaign


def scores(campaign, species):
    named, suggested = campaign.labels >= 0, campaign.suggestions()
    right = np.array(campaign.taxa)[np.where(named, campaign.labels, suggested)] == species
    return {
        "accuracy": round(right.mean(), 4),
        "species_found": len(set(species[named])),
        "named_by_person": round(named.mean(), 4),
        "wrongly_suggested": round((~right & (suggested != UNKNOWN_LABEL)).mean(), 4),
        "settled": campaign.progress().settled,
    }


def review(campaign, species, decisions):
    """The scores after each number of decisions from 0. A group that costs too many is left undecided."""
    curve = [scores(campaign, species)]
    while len(curve) <= decisions and (group := campaign.next_group()):
        name = Counter(species[group.rows].tolist()).most_common(1)[0][0]
        odd = species[group.rows] != name
        campaign.decide(group.rows[~odd], group.rows[odd], name)
        if campaign.is_stale:
            campaign.refit()
        curve += [curve[-1]] * odd.sum() + [scores(campaign, species)]
    return (curve + [curve[-1]] * decisions)[: decisions + 1]


def report(title, files, decisions):
    files = [files[row] for row in np.random.default_rng(0).permutation(len(files))]
    species = np.array([file.parent.name for file in files])
    curve = review(campaign_of(embed(files)), species, decisions)
    print(f"\n{title}: {len(files)} tracks of {len(set(species))} species")
    print_header(
        "Decisions", "Right, %", "Species found", "By a person, %", "Wrongly suggested, %", "Settled"
    )
    for count in sorted({*(each for each in SHOWN if each < decisions), decisions}):
        accuracy, found, named, wrong, settled = curve[count].values()
        print_row(count, f"{100 * accuracy:.1f}", found, f"{100 * named:.1f}", f"{100 * wrong:.1f}", settled)
    print(
        json.dumps({"decisions": decisions, "tracks": len(files), "species": len(set(species)), **curve[-1]})
    )


def one_of_each(files, group_of):
    """Drawn at random, with a fixed seed."""
    order = np.random.default_rng(0).permutation(len(files))
    return sorted({group_of(files[row]): files[row] for row in order}.values())


def report_shared_data(decisions):
    with tempfile.TemporaryDirectory() as scratch:
        for name in "market", "reef":
            with zipfile.ZipFile(DATA / "species" / f"{name}.zip") as archive:
                archive.extractall(scratch, [each for each in archive.namelist() if "/train/" not in each])
        market, reef = Path(scratch, "market"), Path(scratch, "reef", "val")
        with Path(scratch, "market-groups.csv").open() as table:
            photos = {market / row["path"]: row["group"] for row in csv.DictReader(table)}
        report("Market", one_of_each(sorted(photos), photos.get), decisions)
        crops = one_of_each(sorted(reef.glob("*/*")), lambda file: (file.parent, file.name.split("_")[1]))
        report("Reef", crops, decisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--decisions", type=int, default=100)
    arguments = parser.parse_args()
    if not arguments.folder:
        report_shared_data(arguments.decisions)
    elif files := sorted(file for file in arguments.folder.glob("*/*") if is_still(file)):
        report(arguments.folder.name, files, arguments.decisions)
    else:
        sys.exit(f"{arguments.folder} has no folders of pictures.")


if __name__ == "__main__":
    main()
