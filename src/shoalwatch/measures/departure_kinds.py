"""The ways in which a camera's fish can depart from their usual day, and the words for each."""

from typing import Literal, NamedTuple

WEAK_RESPONSE, STRONG_RESPONSE = "weak feeding response", "strong feeding response"
SLUGGISH, AT_SURFACE = "sluggishness", "crowding at the surface"
BROKEN_UP, PANIC = "school broken up", "panic"


class Kind(NamedTuple):
    seen: str
    sign_of: str


KINDS = {
    WEAK_RESPONSE: Kind(
        "The fish stirred much less than usual at feeding time.",
        "It can be a sign that feed was late or did not come, or of full fish, low oxygen, a change of "
        "temperature, stress or illness.",
    ),
    STRONG_RESPONSE: Kind(
        "The fish stirred much more than usual at feeding time.",
        "It can be a sign of hunger, as after a missed meal or too small a ration, or of a disturbance.",
    ),
    SLUGGISH: Kind(
        "There is much less movement than is usual at this time of day.",
        "It can be a sign of cold water, low oxygen or illness, or that the fish are out of view or the "
        "water is murky.",
    ),
    AT_SURFACE: Kind(
        "The fish are keeping much higher in the water than is usual at this time of day.",
        "It can be a sign of low oxygen, gill trouble or hunger, or that the camera has moved.",
    ),
    BROKEN_UP: Kind(
        "The fish are further apart, or less aligned, than is usual at this time of day.",
        "It can be a sign of a change in the current or the light, of stress or of illness.",
    ),
    PANIC: Kind(
        "The fish are startling again and again.",
        "It can be a sign of a predator, people, noise, a sudden light or an irritant in the water, or of "
        "feed at an unusual time.",
    ),
}

Ending = Literal["recovered", "unseen", "accepted"]
ENDINGS: dict[Ending, str] = {
    "recovered": "The fish are back to what is usual.",
    "unseen": "It can no longer be judged, as too little is seen. It may still be going on.",
    "accepted": "It has lasted so many days that it now counts as usual. The fish have not changed back.",
}


class Departure(NamedTuple):
    """Its times are Unix times. `end_s` is when it was last seen."""

    kind: str
    start_s: float
    end_s: float
    score: float
    """From 0.5, where it only just counts, towards 1. It is no probability."""
    detail: str
    """A sentence with the measurement and its usual value."""
    ended: Ending | None = None

    @property
    def message(self) -> str:
        kind = KINDS[self.kind]
        return ENDINGS[self.ended] if self.ended else f"{kind.seen} {self.detail} {kind.sign_of}"
