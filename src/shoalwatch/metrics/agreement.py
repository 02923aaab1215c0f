"""How well our MaxN and lengths agree with those of a lab's analysts."""

from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import numpy as np


class CountPair(NamedTuple):
    deployment: str
    opcode: str
    taxon: str
    lab: int
    ours: int | None
    """None where the taxon was not looked for."""


class LengthPair(NamedTuple):
    """The fish of one taxon in one drop. The two sides need not have measured the same individuals."""

    deployment: str
    opcode: str
    taxon: str
    lab_fish: int
    our_fish: int
    lab_mean_mm: float
    our_mean_mm: float

    @property
    def difference(self) -> float:
        return self.our_mean_mm / self.lab_mean_mm - 1


@dataclass(frozen=True)
class CountAgreement:
    pairs: int
    exact: float
    within_one: float
    mean_error: float
    """Absolute, in fish."""
    bias: float
    """Ours less the lab's, in fish."""

    @classmethod
    def of(cls, pairs: list[CountPair]) -> "CountAgreement | None":
        errors = np.array([pair.ours - pair.lab for pair in pairs if pair.ours is not None])
        if not len(errors):
            return None
        return cls(
            pairs=len(errors),
            exact=float(np.mean(errors == 0)),
            within_one=float(np.mean(np.abs(errors) <= 1)),
            mean_error=float(np.abs(errors).mean()),
            bias=float(errors.mean()),
        )

    def __str__(self) -> str:
        return (
            f"{self.pairs} compared: {self.exact:.0%} equal, and {self.within_one:.0%} within one fish. "
            f"Mean error {self.mean_error:.2f}, bias {self.bias:+.2f}"
        )


@dataclass(frozen=True)
class Agreement:
    all_fish: list[CountPair] = field(default_factory=list)
    """A row a drop: the most fish in one frame, whatever their names."""
    by_taxon: list[CountPair] = field(default_factory=list)
    """A row for each taxon that either side saw in a drop."""
    lengths: list[LengthPair] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def summary(self) -> dict[str, str]:
        drops = {pair.deployment for pair in self.all_fish} | {pair.deployment for pair in self.lengths}
        lines = {"drops compared": str(len(drops))}
        for title, pairs in ("counts of all fish", self.all_fish), ("counts by taxon", self.by_taxon):
            if agreement := CountAgreement.of(pairs):
                lines[title] = str(agreement)
        if examined := [pair for pair in self.by_taxon if pair.ours is not None]:
            labs, extra = [pair for pair in examined if pair.lab], sum(not pair.lab for pair in examined)
            found = sum(bool(pair.ours) for pair in labs)
            lines["taxa found"] = f"{found} of the lab's {len(labs)}, drop by drop, and {extra} that it lacks"
        if differences := [pair.difference for pair in self.lengths]:
            lines["mean lengths"] = (
                f"{len(differences)} compared. Median difference {np.median(np.abs(differences)):.1%}, "
                f"bias {np.median(differences):+.1%}"
            )
        return lines

    def as_dict(self) -> dict[str, object]:
        counts = {"all_fish": self.all_fish, "by_taxon": self.by_taxon}
        differences = np.array([pair.difference for pair in self.lengths] or [np.nan])
        facts: dict[str, object] = {
            name: (asdict(scores) if (scores := CountAgreement.of(pairs)) else {})
            | {"rows": [pair._asdict() for pair in pairs]}
            for name, pairs in counts.items()
        }
        facts["lengths"] = {
            "median_error": float(np.median(np.abs(differences))),
            "bias": float(np.median(differences)),
            "rows": [pair._asdict() for pair in self.lengths],
        }
        return facts | {"notes": self.notes}
