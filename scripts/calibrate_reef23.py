"""Fit again, in place, when `reef23` says `unknown`, with real crops of other fish. Its network is kept.

The network itself comes from `shoalwatch train species --method mobilenet`, as docs/figures.md describes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from other_fish import other_fish

from shoalwatch.core.listener import SILENT
from shoalwatch.datasets.crops import CropReader
from shoalwatch.datasets.labels import labelled_crops
from shoalwatch.evaluation.classification import predict_classes
from shoalwatch.metrics.classification import score_predictions
from shoalwatch.models.card import FORMAT_VERSION, KNOWN, SHIPPED
from shoalwatch.models.classifier import Classifier, infer_images
from shoalwatch.training.classification.calibration import HeldOutOutputs, calibrate, fit_prototypes
from shoalwatch.training.classification.fine_tuning import FineTuningRun, typical_images
from shoalwatch.training.classification.folds import group_kfold, remove_leakage
from shoalwatch.training.classification.other_fish import other_fish_credit
from shoalwatch.training.export import checksums

MODEL = SHIPPED / "reef23"
LIMITS = [
    "It knows one reef. Elsewhere it says unknown, even of its own species, or misnames a close look-alike.",
    "Validation is of other trajectories from the same cameras, so its scores flatter it elsewhere.",
    "Several species have under twenty training crops and under ten to test on.",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reef", type=Path, help="the reef set, with train and val folders")
    parser.add_argument("data", type=Path, help="the folder that holds baited/ and detect/")
    options, model, reader = parser.parse_args(), Classifier(MODEL), CropReader("fast", None, SILENT, 128)
    train, val = (
        reader.read(each, model.labels) for each in labelled_crops(options.reef, r"fish_(\d+)", SILENT)
    )
    train, val, _ = remove_leakage(train, val, SILENT, merge_duplicates=True)
    held = group_kfold(train.labels, train.groups, FineTuningRun.folds_with_val) == 0  # as in its training

    typical, outliers = typical_images(train[~held]), other_fish(options.data)
    prototypes = fit_prototypes(
        infer_images(model.network, typical.images).embeddings,
        typical.labels,
        infer_images(model.network, outliers).embeddings,
    )
    logits, embeddings, _ = infer_images(model.network, train[held].images)
    held_out = HeldOutOutputs(np.flatnonzero(held), logits, prototypes.similarity(embeddings, logits))
    model.calibration = calibrate(prototypes, held_out, train.labels[held], open_set=True)
    model.calibration.save(MODEL / KNOWN)

    scores = score_predictions(predict_classes(model, val), model.labels)
    replace(
        model.card,
        checksums=checksums(MODEL),
        data=[*model.card.data[:3], other_fish_credit(len(outliers))],
        scores=model.card.scores | scores.summary(),
        limits=LIMITS,
        format_version=FORMAT_VERSION,
    ).write(MODEL)
    print(scores.summary())


if __name__ == "__main__":
    main()
