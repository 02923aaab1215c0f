"""What a person can say of a crossing, as actions of the review."""

from typing import Literal, cast

from shoalwatch.core.actions import Action, JudgeCrossing, Rename, Side
from shoalwatch.core.errors import UsageError
from shoalwatch.measures.crossings import Crossing
from shoalwatch.measures.line import OPPOSITES
from shoalwatch.results.corrections import Corrections


def crossing_actions(
    corrections: Corrections,
    crossing: Crossing,
    verdict: Literal["accept", "reverse", "reject"],
    taxon: str = "",
) -> list[Action]:
    """`accept` and `reverse` are of the direction that is shown, which a person may already have reversed.

    The actions point at the fish as it crosses, and so find it again after it has been tracked otherwise.
    """
    rows = corrections.rows_at(crossing.sample)
    if not len(rows := rows[corrections["track"][rows] == crossing.track]):
        raise UsageError("That crossing is not there any more.")
    fish, side = corrections.anchors(rows[:1]), crossing.tracked_side
    if (verdict == "reverse") != (crossing.verdict == "reversed"):
        side = OPPOSITES[side]
    judged = JudgeCrossing(fish=fish, side=None if verdict == "reject" else cast(Side, side))
    return [judged, Rename(fish=fish, taxon=taxon)] if taxon else [judged]
