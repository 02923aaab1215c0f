"""Save what naming has learned as a model folder, for `--species`."""

import json
import shutil
from pathlib import Path

import numpy as np

from shoalwatch.core.errors import UsageError
from shoalwatch.core.files import atomic_write, sha256
from shoalwatch.models import backbone, embedder
from shoalwatch.models.card import GRAPH, KNOWN, WEIGHTS, Card
from shoalwatch.models.open_set import OpenSetCalibration
from shoalwatch.naming.campaign import FIRST_TAXON, UNKNOWN_LABEL, Campaign
from shoalwatch.naming.learner import DIMENSIONS, MAX_RISK, RISK, Projection

MAX_TAXA = 1000
HEAD = {
    "axes": (embedder.WIDTH, DIMENSIONS),
    "offset": (DIMENSIONS,),
    "weights": (DIMENSIONS, MAX_TAXA),
    "taxon_count": (1,),
}
"""The shipped graph reads these from fixed places in the weights file, so their shapes never vary."""
TEMPERATURE, THRESHOLD = 0.08, 0.7
TYPICAL_RUNNER_UP = 0.15


def save_model(campaign: Campaign, projection: Projection | None, folder: Path) -> list[str]:
    """Returns its labels. What a person could not tell is no label: such fish stay unfamiliar."""
    learner = campaign.learner
    if not (projection and (learner.labels >= FIRST_TAXON).any()):
        raise UsageError("Name some fish first: nothing has been learned yet.")
    places = np.flatnonzero(learner.labels != UNKNOWN_LABEL)
    if len(places) > MAX_TAXA:
        raise UsageError(f"A model can hold {MAX_TAXA} names, and this campaign has {len(places)}.")
    labels, counts = [campaign.taxa[label] for label in learner.labels[places]], learner.counts[places]
    weights = np.pad(learner.weights[:, places], [(0, 0), (0, MAX_TAXA - len(places))])
    with atomic_write(folder / GRAPH) as path:
        shutil.copyfile(embedder.FOLDER / embedder.CLASSIFIER_GRAPH, path)
    with atomic_write(folder / WEIGHTS) as path:
        write_head(path, [projection.axes, projection.offset, weights, np.array([len(places)])])
    with atomic_write(folder / KNOWN) as path:
        _calibration([learner.prototypes[place] for place in places], counts).save(path)
    Card(
        name=folder.name,
        method="naming",
        task="species",
        labels=labels,
        threshold=THRESHOLD,
        pixels=embedder.SIDE**2,
        multiple=embedder.SIDE,
        precision="INT8",
        backbone=backbone.REPOSITORY,
        checksums={name: sha256(folder / name) for name in (GRAPH, WEIGHTS, KNOWN)},
        about="Ridge regression on frozen DINOv2-small, from the tracks that a person named in the app.",
        data=[f"{label}: {count} track(s)." for label, count in zip(labels, counts, strict=True)],
        limits=["It has not been tested on other footage. Check its names before you publish them."],
    ).write(folder)
    return labels


def write_head(path: Path, tensors: list[np.ndarray]) -> None:
    """A safetensors file, with the tensors in the order of `HEAD`."""
    blobs = [tensor.astype("<f4").tobytes() for tensor in tensors]
    ends = np.cumsum([len(blob) for blob in blobs]).tolist()
    entries = {
        name: {"dtype": "F32", "shape": shape, "data_offsets": [end - len(blob), end]}
        for (name, shape), blob, end in zip(HEAD.items(), blobs, ends, strict=True)
    }
    header = json.dumps(entries).encode().ljust(504)
    path.write_bytes(b"".join([len(header).to_bytes(8, "little"), header, *blobs]))


def _calibration(prototypes: list[np.ndarray], counts: np.ndarray) -> OpenSetCalibration:
    """A fish is familiar about where its risk is `MAX_RISK`, for a typical taxon and runner-up."""
    fixed = (
        RISK.bias
        - RISK.margin * TYPICAL_RUNNER_UP
        + RISK.log_named_of_taxon * np.average(np.log(counts), weights=counts)
        + RISK.log_named * np.log(counts.sum())
    )
    return OpenSetCalibration(
        centre=np.zeros(DIMENSIONS, np.float32),
        scale=np.ones(DIMENSIONS, np.float32),
        prototypes=np.vstack(prototypes),
        owners=np.arange(len(prototypes)).repeat([len(each) for each in prototypes]),
        temperature=TEMPERATURE,
        logit_weight=(RISK.score + RISK.margin) / RISK.similarity,
        floor=(np.log(MAX_RISK / (1 - MAX_RISK)) - fixed) / RISK.similarity,
    )
