"""Learn the farm tank from a few frames of every other clip, and score on the clips that gave no labels.

The scored clips choose nothing: training sees only its own frames, and holds some of those out as usual.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA, print_header, print_row

import shoalwatch


def subset(coco, images, path):
    ids = {image["id"] for image in images}
    annotations = [annotation for annotation in coco["annotations"] if annotation["image_id"] in ids]
    path.write_text(json.dumps({**coco, "images": images, "annotations": annotations}))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", nargs="*", type=int, default=[0, 10, 30, 100])
    parser.add_argument("--method", default="general")
    parser.add_argument("--budget", default="5m")
    options = parser.parse_args()
    coco = json.loads((DATA / "detect" / "val.json").read_text())
    clips = [video["id"] for video in coco["videos"] if video["source"] == "farmtank"]
    pool, unseen = (
        [image for image in coco["images"] if image.get("video_id") in clips[side::2]] for side in (0, 1)
    )
    print_header("Labelled frames", "Seconds", "AP50", "MaxN error, %")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "clips").symlink_to(DATA / "detect" / "clips")
        for count in options.frames:
            model, started = options.method, time.perf_counter()
            if count:
                model, chosen = folder / f"model{count}", np.linspace(0, len(pool) - 1, count).astype(int)
                labels = subset(coco, [pool[row] for row in chosen], folder / "labels.json")
                settings = "--method", options.method, "--budget", options.budget, "-o", model
                subprocess.run(
                    [sys.executable, "-m", "shoalwatch", "train", "detector", labels, *settings],
                    check=True,
                    stdout=sys.stderr,
                )
            seconds = time.perf_counter() - started
            part = shoalwatch.evaluate(
                subset(coco, unseen, folder / "unseen.json"), folder, model=model
            ).parts["farmtank"]
            print_row(count, round(seconds), 100 * part.ap50, 100 * part.max_n.relative)


if __name__ == "__main__":
    main()
