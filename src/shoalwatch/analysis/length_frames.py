"""Choose, from a track's boxes alone, the frames in which to outline its fish."""

import numpy as np

from shoalwatch.core.detections import box_sizes, intersection_over_area
from shoalwatch.results.corrections import Corrections

EDGE_PX = 2
MAX_CONSIDERED = 40


def clearest_rows(corrections: Corrections, rows: np.ndarray, count: int) -> np.ndarray:
    """Of one track's rows, those whose box is whole, clear of other fish, and longest, as it is side-on."""
    rows = rows[:: len(rows) // MAX_CONSIDERED + 1]
    boxes, samples = corrections["box"][rows], corrections.base.samples[corrections["sample"][rows]]
    sizes = np.c_[samples["width"], samples["height"]]
    whole = (boxes[:, :2] > EDGE_PX).all(1) & (boxes[:, 2:] < sizes - EDGE_PX).all(1)
    covered = np.array([_covered_share(corrections, row) for row in rows.tolist()])
    quality = np.hypot(*box_sizes(boxes).T) / (1 + 2 * covered)
    return rows[np.lexsort((-quality, ~whole))[:count]]


def _covered_share(corrections: Corrections, row: int) -> float:
    others = corrections.rows_at(corrections["sample"][row])
    others = others[corrections["counted"][others] & (others != row)]
    return float(intersection_over_area(corrections["box"][[row]], corrections["box"][others]).sum())
