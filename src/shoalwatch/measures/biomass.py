"""Lengths from clicks or masks, and weights from lengths. With no scale there are neither."""

import math
from typing import NamedTuple

import cv2
import numpy as np
import scipy

from shoalwatch.core.analysis import Analysis
from shoalwatch.core.review import LengthWeightRelation
from shoalwatch.core.taxa import name_key

LENGTH_PERCENTILE = 90
"""A fish that turns looks shorter, so its length is this percentile of its masks' lengths."""


class LengthRow(NamedTuple):
    deployment: str
    track: int
    taxon: str
    length_cm: float
    measured_by: str
    weight_g: float | None = None
    weight_low_g: float | None = None
    weight_high_g: float | None = None


class BiomassRow(NamedTuple):
    """MaxN times the mean weight of the fish that were measured."""

    deployment: str
    taxon: str
    measured: int
    mean_length_cm: float
    max_n: int
    mean_weight_g: float | None = None
    biomass_g: float | None = None
    biomass_low_g: float | None = None
    biomass_high_g: float | None = None


def sizes(
    analysis: Analysis, pixels_per_cm: float, relations: list[LengthWeightRelation], max_n: dict[str, int]
) -> tuple[list[LengthRow], list[BiomassRow]]:
    name, known = analysis.deployment.name, {name_key(each.taxon): each for each in relations}
    fish = analysis.tracked[analysis.tracked.counted]
    tracks, rows = np.unique(fish.tracks, return_index=True)
    taxa = {
        track: analysis.taxa[label]
        for track, label in zip(tracks.tolist(), fish.detections.classes[rows], strict=True)
    }
    clicked = analysis.review.lengths_px if analysis.review else {}
    lengths = []
    for track, pixels in sorted((_mask_lengths(analysis) | clicked).items()):
        if track in taxa:
            relation, length = known.get(name_key(taxa[track])), round(pixels / pixels_per_cm, 2)
            weights = weight(relation, length) if relation else ()
            lengths.append(
                LengthRow(
                    name,
                    track,
                    taxa[track],
                    length,
                    "clicks" if track in clicked else "mask",
                    *map(_rounded, weights),
                )
            )
    biomass = []
    for taxon in dict.fromkeys(row.taxon for row in lengths):
        own, relation = (
            np.array([row.length_cm for row in lengths if row.taxon == taxon]),
            known.get(name_key(taxon)),
        )
        totals = (
            (mean := mean_weight(relation, own))[:1] + tuple(max_n[taxon] * each for each in mean)
            if relation
            else ()
        )
        biomass.append(
            BiomassRow(
                name, taxon, len(own), round(float(own.mean()), 2), max_n[taxon], *map(_rounded, totals)
            )
        )
    return lengths, biomass


def weight(relation: LengthWeightRelation, length_cm: float) -> tuple[float, ...]:
    """The expected weight of one fish, and a 95% interval for it."""
    return mean_weight(relation, np.array([length_cm]))


def mean_weight(relation: LengthWeightRelation, lengths_cm: np.ndarray) -> tuple[float, ...]:
    """The same for the mean of fish like these. It is the weights that are averaged, never the lengths.

    The interval takes in their scatter about the relation, the relation's own doubt, and how few they are.
    """
    weights, count = relation.a * lengths_cm**relation.b, len(lengths_cm)
    doubt = relation.scatter**2 / count + (
        weights.var(ddof=1) / weights.mean() ** 2 / count if count > 1 else 0
    )
    reach, expected = 1.96, weights.mean()
    if relation.samples:  # a fit to logarithms gives the median weight, which is below the mean
        leverage = (np.log(lengths_cm).mean() - relation.mean_log_length) ** 2 / relation.log_length_squares
        doubt += relation.scatter**2 * (1 / relation.samples + leverage)
        reach, expected = (
            scipy.special.stdtrit(relation.samples - 2, 0.975),
            expected * math.exp(relation.scatter**2 / 2),
        )
    return expected, *weights.mean() * np.exp(np.array([-reach, reach]) * math.sqrt(doubt))


def _mask_lengths(analysis: Analysis) -> dict[int, float]:
    """The width of the smallest circle around each mask that the frame's edge does not cut."""
    fish, lengths = analysis.tracked[analysis.tracked.counted], dict[int, list[float]]()
    if fish.detections.outlines is None:
        return {}
    frames = analysis.samples[["width", "height"]][fish.samples].tolist()
    for track, outline, size in zip(fish.tracks.tolist(), fish.detections.outlines, frames, strict=True):
        if len(outline) and outline.min() > 1 and (outline < np.subtract(size, 1)).all():
            lengths.setdefault(track, []).append(2 * cv2.minEnclosingCircle(outline.astype(np.float32))[1])
    return {track: float(np.percentile(own, LENGTH_PERCENTILE)) for track, own in lengths.items()}


def _rounded(grams: float) -> float:
    return float(f"{grams:.5g}")
