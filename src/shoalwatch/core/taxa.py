"""The names of fish."""

FISH, UNKNOWN = "fish", "unknown"


def name_key(name: str) -> str:
    """`Gadus_morhua` and `gadus  morhua` are one name."""
    return " ".join(name.replace("_", " ").casefold().split())
