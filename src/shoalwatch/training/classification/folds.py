"""Keep related images on one side of every split."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from shoalwatch.core.image_set import ImageSet
from shoalwatch.core.listener import Listener
from shoalwatch.imaging.near_duplicates import find_near_duplicates

NEVER_HELD_OUT = -1


def merge_duplicate_groups(images: ImageSet, listener: Listener) -> ImageSet:
    """Groups that hold copies of one picture become one. Only a copy in the same class is a leak."""
    pairs = np.concatenate(
        [rows[find_near_duplicates([images.images[row] for row in rows])] for rows in images.by_class()]
    )
    names, groups = np.unique(images.groups, return_inverse=True)
    links = coo_array((np.ones(len(pairs)), tuple(groups[pairs].T)), (len(names), len(names)))
    count, merged = connected_components(links, directed=False)
    if count < len(names):
        listener.say(f"Turned, mirrored or near-identical copies join {len(names)} groups into {count}.")
    return images.regrouped(merged[groups])


def remove_leakage(
    train: ImageSet, val: ImageSet, listener: Listener, merge_duplicates: bool
) -> tuple[ImageSet, ImageSet, list[str]]:
    """Leave out of training what is related to validation, unless too little would be left."""
    both = merge_duplicate_groups(train.joined(val), listener) if merge_duplicates else train.joined(val)
    train, val = both[: len(train)], both[len(train) :]
    related = np.isin(train.groups, val.groups)
    if not related.any():
        return train, val, []
    if related.mean() > 0.5 or set(train.labels[~related]) != set(train.labels):
        return (
            train,
            val,
            ["Validation shares recordings or pictures with training, so its scores flatter the model."],
        )
    listener.say(f"Leaving out {related.sum()} training picture(s) that share a group with validation.")
    return train[~related], val, []


def group_kfold(labels: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each image's fold. Rare classes are assigned first, so that each is spread over the folds.

    Unlike scikit-learn's `StratifiedGroupKFold`, no fold holds all of a class, which could then not be
    learned: such a group is never held out. And the first fold has every class that can be tested.
    """
    _, groups = np.unique(groups, return_inverse=True)
    sizes = np.zeros((groups.max() + 1, labels.max() + 1), int)
    np.add.at(sizes, (groups, labels), 1)
    totals = sizes.sum(0)
    rarest = np.where(sizes > 0, (sizes > 0).sum(0), len(labels) + 1).argmin(1)
    order = np.random.default_rng(0).permutation(len(sizes))
    order = order[np.argsort((sizes > 0).sum(0)[rarest[order]], kind="stable")]
    folds, held = np.full(len(sizes), NEVER_HELD_OUT), np.zeros((count, len(totals)), int)
    for group in order:
        allowed = np.flatnonzero(((held + sizes[group] < totals) | (sizes[group] == 0)).all(1))
        if len(allowed):
            folds[group] = allowed[held[allowed, rarest[group]].argmin()]
            held[folds[group]] += sizes[group]
    return folds[groups]
