"""Species classifiers on the reef and market sets. Each part prints one table."""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch
from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.crops import CropReader
from shoalwatch.formats.crops import read_crops
from shoalwatch.models.card import locate
from shoalwatch.models.classifier import Classifier, infer_image

VARIANTS = {
    "dinov2": ("dinov2", {"side": 112}),
    "mobilenet": ("mobilenet", {"epochs": 12}),
    "mobilenet, taught by dinov2": ("mobilenet", {"epochs": 12}),
    "shufflenet-se": ("shufflenet-se", {"epochs": 12}),
    "shufflenet-se, no unsharp mask": ("shufflenet-se", {"epochs": 12, "unsharp": False}),
    "shufflenet-se, no SE": ("shufflenet-se", {"epochs": 12, "se": False}),
    "fusion": ("fusion", {"epochs": 3, "batch": 16}),
}


class Datasets:
    """Rows of file, species and group, and sheets made of them."""

    def __init__(self, folder):
        self.folder, self.sheets = folder, 0
        for name in "reef", "market":
            zipfile.ZipFile(DATA / "species" / f"{name}.zip").extractall(folder)
        self.reef = [
            [
                (path, path.parent.name, path.stem.split("_")[1])
                for path in sorted(folder.glob(f"reef/{split}/*/*"))
            ]
            for split in ("train", "val")
        ]
        with (folder / "market-groups.csv").open() as file:
            self.photos = [
                (folder / "market" / row["path"], row["path"].split("/")[0], row["group"])
                for row in csv.DictReader(file)
            ]
        self.market = [
            [row for row in self.photos if (int(row[2][-2:]) % 5 == 0) == held] for held in (False, True)
        ]

    def sheet(self, rows):
        self.sheets += 1
        with (path := self.folder / f"sheet{self.sheets}.csv").open("w") as file:
            csv.writer(file).writerows([("file", "species", "group"), *rows])
        return path

    def train_model(self, rows, name, **options):
        shoalwatch.train_species(self.sheet(rows), self.folder / name, overwrite=True, **options)
        return self.folder / name

    def scores(self, rows, model):
        return shoalwatch.evaluate(self.sheet(rows), self.folder / "scores", model=model)


def cap_per_species(rows, count):
    by_species = defaultdict(list)
    for row in np.random.default_rng(0).permutation(len(rows)):
        by_species[rows[row][1]].append(rows[row])
    return [row for own in by_species.values() for row in own[:count]]


def milliseconds(model):
    network, image = Classifier(locate(model)).network, np.zeros((96, 96, 3), np.uint8)
    started = time.thread_time()
    for _ in range(20):
        infer_image(network, image)
    return 50 * (time.thread_time() - started)


def best_snapshot_alone(datasets, rows, model):
    import torch
    from safetensors.torch import load_file

    from shoalwatch.core.frame import resized
    from shoalwatch.metrics.classification import balanced_error
    from shoalwatch.training.methods import SPECIES
    from shoalwatch.training.methods.classifier import ValidationBatch

    card = Classifier(model).card
    network = SPECIES["fusion"].build(len(card.labels), card.settings, None).for_export(None)
    network.load_state_dict(load_file(model / "weights.safetensors"))
    del network.tops[1:]
    pictures = CropReader("", None, SILENT, 320).read(
        read_crops(datasets.sheet(rows), None, SILENT)[0], card.labels
    )
    stack = torch.from_numpy(np.stack([resized(image, (160, 160)) for image in pictures.images]))
    best = ValidationBatch(stack, None).logits(network).argmax(1).numpy()
    return 100 * (best == pictures.labels).mean(), 100 * (1 - balanced_error(pictures.labels, best))


def methods(datasets):
    """Small samples and a fixed number of passes, so that the variants of a method do equal work."""
    some = [row for row in datasets.photos if int(row[2][-2:]) < 15]
    leaky = cap_per_species(some, len(some))
    splits = {
        "reef": (cap_per_species(datasets.reef[0], 40), cap_per_species(datasets.reef[1], 20)),
        "market": [[row for row in some if (int(row[2][-2:]) % 5 == 0) == held] for held in (False, True)],
        "market, split at random": [
            [(*row[:2], row[0].stem) for place, row in enumerate(leaky) if (place % 5 == 0) == held]
            for held in (False, True)
        ],
    }
    print_header("Set", "Method", "Trained on", "Tested on", "Top-1", "Macro recall", "MB", "ms a crop")
    for title, (train, val) in splits.items():
        for name, (method, settings) in VARIANTS.items():
            if "," in name and "random" in title:
                continue
            teacher = {"teacher": datasets.folder / "dinov2"} if "taught" in name else {}
            model = datasets.train_model(train, name, method=method, settings=settings | teacher, budget="2h")
            scores, size = (
                datasets.scores(val, model),
                sum(file.stat().st_size for file in model.iterdir()) / 1e6,
            )
            print_row(
                title,
                name,
                len(train),
                len(val),
                100 * scores.top1,
                100 * scores.macro_recall,
                size,
                milliseconds(model),
            )
            if method == "fusion" and "random" not in title:
                print_row(
                    title,
                    "fusion, best snapshot alone",
                    len(train),
                    len(val),
                    *best_snapshot_alone(datasets, val, model),
                )


def few(datasets):
    print_header("Set", "Seconds", "Top-1", "Macro recall", "Given a name")
    for title, (train, val) in ("reef", datasets.reef), ("market", datasets.market):
        started, model = (
            time.monotonic(),
            datasets.train_model(cap_per_species(train, 20), "few", budget="5m"),
        )
        seconds, scores = round(time.monotonic() - started), datasets.scores(val, model)
        print_row(title, seconds, 100 * scores.top1, 100 * scores.macro_recall, 100 * scores.named_share)


def strangers(datasets):
    train, val = datasets.reef
    left_out = np.random.default_rng(0).choice(sorted({row[1] for row in train}), 5, replace=False).tolist()
    tested = [row for row in val if row[1] not in left_out][::3] + cap_per_species(
        [row for row in train + val if row[1] in left_out], 100
    )
    model = datasets.train_model(
        cap_per_species([row for row in train if row[1] not in left_out], 200), "strangers", budget="20m"
    )
    scores = datasets.scores(tested, model)
    print_header("Left out", "Their crops", "Called unknown", "Known crops", "Given a name", "Rightly")
    print_row(
        ", ".join(left_out),
        scores.strangers,
        100 * scores.strangers_unknown,
        scores.pictures,
        100 * scores.named_share,
        100 * scores.named_top1,
    )


def copies(datasets):
    from shoalwatch.training.classification.folds import merge_duplicate_groups

    pictures = CropReader("", None, SILENT, 160).read(read_crops(datasets.folder / "market", None, SILENT)[0])
    found, true = defaultdict(set), defaultdict(set)
    for origin, group in zip(pictures.origins, merge_duplicate_groups(pictures, SILENT).groups, strict=True):
        found[group].add(origin)
    for path, _, group in datasets.photos:
        true[group].add(str(path))
    print_header("True groups", "Found", "Recovered exactly", "Kept whole")
    exact, whole = (
        sum(any(test(own, other) for other in found.values()) for own in true.values())
        for test in (set.__eq__, set.__le__)
    )
    print_row(len(true), len(found), exact, whole)


def reef23(datasets):
    val, started = datasets.folder / "reef" / "val", time.perf_counter()
    command = "classify", val, "--model", "reef23", "-o", datasets.folder / "names.csv"
    subprocess.run([sys.executable, "-m", "shoalwatch", *command], check=True, stdout=subprocess.DEVNULL)
    seconds, scores = (
        time.perf_counter() - started,
        shoalwatch.evaluate(val, datasets.folder / "scores", model="reef23"),
    )
    print_header(
        "Top-1", "Macro recall", "Given a name", "Rightly", "Crops a second", "The same, whole command"
    )
    shares = scores.top1, scores.macro_recall, scores.named_share, scores.named_top1
    print_row(
        *(100 * share for share in shares), round(scores.pictures_a_second), round(scores.pictures / seconds)
    )


def main():
    parts = {part.__name__: part for part in (reef23, few, strangers, copies, methods)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    with tempfile.TemporaryDirectory() as scratch:
        options, datasets = parser.parse_args(), Datasets(Path(scratch))
        for name in options.parts:
            parts[name](datasets)


if __name__ == "__main__":
    main()
