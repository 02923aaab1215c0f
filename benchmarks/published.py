"""The five published systems, from data to figures: by their papers' protocols, and split by group.

    published.py shufflenet-se --seconds 150

Each training takes at most --seconds, which suits a GPU. A CPU needs about a hundred times as long.
The parts are the two splits, our default method on them, and the paper's tuner beside random search.
"""

import argparse
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import published_classifiers as classifiers
import published_data as data
import published_detectors as detectors
from common import print_header, print_row
from scipy.special import softmax

from shoalwatch.imaging.drawing import crop
from shoalwatch.training.detection.validation import with_truth
from shoalwatch.training.methods.ensemble import vgg_weights_available

PARTS = "grouped", "paper", "default", "tuned"


def classifier_table(options, task, method, splits, tuner=None):
    """A split is a list of pairs of training and test pictures, whose tests are pooled."""
    print_header("Method", "Split", "Search", "Top-1", "Macro recall", "Steps")

    def report(name, split, search=None):
        logits, steps = [], ""
        for train, test in splits[split]:
            if name == "dinov2":
                logits.append(classifiers.default_logits(task, train, test))
            else:
                network, steps = classifiers.fit_classifier(
                    task, name, train, options.seconds, options.set, search
                )
                logits.append(classifiers.outputs(network, test.images))
        labels = np.concatenate([test.labels for _, test in splits[split]])
        scores = classifiers.top1_and_macro_recall(np.concatenate(logits), labels)
        print_row(name, split, search or "none", *scores, steps)

    for split in splits:
        if split in options.parts:
            report(method, split)
        if "default" in options.parts:
            report("dinov2", split)
    if tuner and "tuned" in options.parts:
        for search in options.tuners or (tuner, "random"):
            report(method, "grouped", search)


def shufflenet(options):
    classifier_table(options, "species", "shufflenet-se", data.reef(), "engo")


def fusion(options):
    classifier_table(options, "species", "fusion", data.market())


def shallow_cnn(options):
    splits = data.feeding(options.set)
    for layers, pools in product(("3", "2"), ("on", "off")):
        variant = argparse.Namespace(
            **vars(options) | {"set": {"layers": layers, "pools": pools} | options.set}
        )
        if (variant.set["layers"], variant.set["pools"]) == (layers, pools):
            print(f"\n{layers} dense layers, pools {pools}")
            classifier_table(variant, "behaviour", "shallow-cnn", splits)


def ensemble(options, splits, tuner=None):
    options.set = {"vgg_imagenet": vgg_weights_available()} | options.set
    classifier_table(options, "behaviour", "ensemble", splits, tuner)


def ensemble_feeding(options):
    ensemble(options, data.feeding(options.set))


def ensemble_simulated(options):
    ensemble(options, data.simulated_states(options.folder, options.set), "miwo")


def detector_splits(options):
    print_header("System", "Split", "AP50", "F", "Steps")
    return [(name, *pair) for name, pair in data.seagrass(options.folder).items() if name in options.parts]


def rfcn(options):
    """Alone, and then with the ShuffleNet as one system, in which a box's score is the product of the two."""
    boxes = data.species_boxes()
    for split, train, test in detector_splits(options):
        network, steps = detectors.fit_detector("rfcn", train, options.seconds, options.set)
        found = detectors.detect(network, test)
        print_row("rfcn", split, *detectors.ap50_and_f(found, test), steps)
        crops = data.species_crops(train, boxes)
        classifier, steps = classifiers.fit_classifier(
            "species", "shufflenet-se", crops, options.seconds / 10
        )
        cut = [
            crop(each.views.image, box) for each, own in zip(test, found, strict=True) for box in own.boxes
        ]
        shares = np.split(
            softmax(classifiers.outputs(classifier, cut), 1), np.cumsum([*map(len, found)])[:-1]
        )
        for label, species in enumerate(crops.names):
            named = [
                replace(own, scores=own.scores * share[:, label])
                for own, share in zip(found, shares, strict=True)
            ]
            truths = [data.boxes_in(each, boxes[species]) for each in test]
            print_row(
                f"with shufflenet-se: {species}", split, *detectors.ap50_and_f(named, test, truths), steps
            )


def capsule(options):
    for split, examples, test in detector_splits(options):
        train, for_elm = detectors.hold_out_videos(examples)
        network, steps = detectors.fit_detector("capsule-mask-rcnn", train, options.seconds, options.set)
        print_row(
            "without the ELM", split, *detectors.ap50_and_f(detectors.detect(network, test), test), steps
        )
        name = (
            "with the ELM" if network.fit_verifier(with_truth(network, for_elm, np.inf)) else "no ELM helped"
        )
        print_row(name, split, *detectors.ap50_and_f(detectors.detect(network, test), test), steps)


SYSTEMS = {
    "shufflenet-se": shufflenet,
    "fusion": fusion,
    "shallow-cnn": shallow_cnn,
    "ensemble": ensemble_feeding,
    "ensemble-simulated": ensemble_simulated,
    "rfcn": rfcn,
    "capsule-mask-rcnn": capsule,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("system", choices=SYSTEMS)
    parser.add_argument("--seconds", type=float, default=150)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--tuners", nargs="+", help="in place of the paper's and random search")
    parser.add_argument("--set", nargs="+", default=[], metavar="NAME=VALUE")
    options = parser.parse_args()
    options.set = dict(pair.split("=") for pair in options.set)
    with tempfile.TemporaryDirectory() as folder:
        options.folder = Path(folder)
        SYSTEMS[options.system](options)


if __name__ == "__main__":
    main()
