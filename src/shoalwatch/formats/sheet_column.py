"""One column of the deployment sheet: the words of its title, and what its cells look like."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from shoalwatch.formats.dates import ZONE_HOURS
from shoalwatch.formats.numbers import is_missing
from shoalwatch.formats.sheet import column_key
from shoalwatch.formats.sheet_meanings import Choice, Meaning, Question
from shoalwatch.formats.times import UNITS

_UNIT_FORMS = {unit: {1: "s", 60: "min", 3600: "h"}[length] for unit, length in UNITS.items()}
_FORMS = {
    r"(hh?|hr|hours?)_?(mm?|min|minutes?)_?(ss?|sec|seconds?)": "h:mm:ss",
    r"(hh?|hr|hours?)_?(mm?|min|minutes?)": "h:mm",
    r"mm_?ss|m_ss|(mins?|minutes?)_(ss?|secs?|seconds?)": "mm:ss",
    r"dd?_?mm?_?y+": "dmy",
    r"mm?_?dd?_?y+": "mdy",
    r"y+_?mm?_?dd?": "ymd",
}
_ZONE_NAMES = "|".join(sorted(ZONE_HOURS.keys() - {"z", "wet", "west", "eat"}))  # those are also words
_ZONE = re.compile(
    rf"(?<![a-z])((utc|gmt)\s*[-+]\s*\d\d?(:?\d\d)?|{_ZONE_NAMES}|local)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Title:
    """A title, split into the words that name the column and its hints about how the cells are written."""

    words: tuple[str, ...]
    time_form: str = ""
    date_order: str = ""
    zone: str = ""

    @property
    def stem(self) -> str:
        return "_".join(self.words)


def parse_title(text: str) -> Title:
    zone = _ZONE.search(text)
    letters = unicodedata.normalize("NFKD", _ZONE.sub(" ", text))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    plain = re.sub(r"(name|file|video)\(s\)", r"\1s", plain, flags=re.IGNORECASE)
    key = column_key(re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID\b|\d)", "_", plain))
    forms = []
    for pattern, form in _FORMS.items():
        key, found = re.subn(rf"_({pattern})(?=_|$)", "", key)
        forms += [form] * found
    words = key.split("_")
    if len(words) > 1 and words[-1] in UNITS:
        forms.append(_UNIT_FORMS[words.pop()])
    return Title(
        words=tuple(words),
        time_form=next((form for form in forms if "d" not in form), ""),
        date_order=next((form for form in forms if "d" in form), ""),
        zone=zone[0] if zone else "",
    )


class DoubtError(Exception):
    """Carries the question about one column to the reader, which gathers them all."""

    def __init__(self, question: Question) -> None:
        self.question = question


@dataclass
class Column:
    title: str
    key: str
    cells: dict[str, int] = field(default_factory=dict)
    """Each different text in the column, with the first line on which it stands."""

    @cached_property
    def parsed(self) -> Title:
        return parse_title(self.title)

    @cached_property
    def values(self) -> list[str]:
        """Its different texts, apart from `n/a` and the like."""
        return [cell for cell in self.cells if not is_missing(cell)]

    def mostly(self, test: Callable[[str], object]) -> bool:
        """Whether the first values pass a test, but for a few slips."""
        sample = self.values[:50]
        return 2 * sum(bool(test(cell)) for cell in sample) > len(sample)

    def doubt(self, cell: str, cause: str, meanings: list[Meaning]) -> DoubtError:
        choices = [Choice.of(meaning) for meaning in dict.fromkeys(meanings)]
        return DoubtError(Question(self.title, self.cells[cell], cause, choices))
