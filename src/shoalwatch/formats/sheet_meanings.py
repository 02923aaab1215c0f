"""What a column of the deployment sheet can mean, and how a person is asked when that is in doubt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from shoalwatch.core.errors import InputError, UsageError

TIME_ROLES = {
    "start": "how far into the footage the window opens",
    "duration": "the window's length",
    "end": "how far into the footage the window closes",
    "interval": "the time between the frames of a time-lapse",
}
ROLES = {
    "deployment": "the deployment's name",
    "file": "the files to analyse",
    "right-file": "the files of a stereo pair's right camera",
    "side": "whether the row's files are the left or the right camera's",
    "calibration": "the stereo pair's calibration",
    **TIME_ROLES,
    "date": "the date",
    "time": "the time of day, which sets no window",
    "zone": "the time zone",
    "metadata": "metadata, copied to the results",
}
TIME_FORMS = {
    "s": "in seconds",
    "min": "in minutes",
    "h": "in hours",
    "mm:ss": "as minutes:seconds",
    "h:mm": "as hours:minutes",
    "h:mm:ss": "as hours:minutes:seconds",
    "days": "as a spreadsheet's fraction of a day",
}
DATE_FORMS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
DECIMAL_MARKS = {"decimal-point": ".", "decimal-comma": ","}
_FORMS_OF = {"date": DATE_FORMS, **dict.fromkeys(TIME_ROLES, TIME_FORMS)}


class Meaning(NamedTuple):
    """Typed as `role`, `role:form` or `role:form+decimal-comma`."""

    role: str
    form: str = ""
    decimals: str = ""

    @classmethod
    def parse(cls, text: str) -> Self:
        rest, _, decimals = text.strip().lower().partition("+")
        role, _, form = rest.partition(":")
        if role not in ROLES:
            raise UsageError(f"--column: a column cannot mean '{text}'. Choose from {', '.join(ROLES)}.")
        if form and form not in _FORMS_OF.get(role, {}):
            choices = [role, *(f"{role}:{each}" for each in _FORMS_OF.get(role, {}))]
            raise UsageError(f"--column: a column cannot mean '{text}'. Choose from {', '.join(choices)}.")
        if decimals and decimals not in DECIMAL_MARKS:
            raise UsageError(f"--column: '{text}' may end in +{' or +'.join(DECIMAL_MARKS)}.")
        return cls(role, form, decimals)

    def __str__(self) -> str:
        return self.role + f":{self.form}" * bool(self.form) + f"+{self.decimals}" * bool(self.decimals)

    @property
    def description(self) -> str:
        form = _FORMS_OF.get(self.role, {}).get(self.form, "")
        decimals = self.decimals and f"with a {self.decimals.replace('-', ' ')}"
        return ", ".join(filter(None, (ROLES[self.role], form, decimals)))


Answers = Mapping[str, str] | Mapping[str, Meaning] | Iterable[str] | None
"""What the person says that columns mean: by title, or as the command line's `TITLE=meaning`."""


def parse_answers(answers: Answers) -> dict[str, Meaning]:
    if isinstance(answers, Mapping):
        return {title: Meaning.parse(str(meaning)) for title, meaning in answers.items()}
    parsed = {}
    for text in [answers] if isinstance(answers, str) else answers or []:
        title, _, meaning = text.rpartition("=")
        if not title:
            raise UsageError(f'--column takes "TITLE=meaning", such as "Duration=duration:min", not {text}.')
        parsed[title.strip()] = Meaning.parse(meaning)
    return parsed


@dataclass(frozen=True)
class Choice:
    meaning: str
    description: str

    @classmethod
    def of(cls, meaning: Meaning) -> Self:
        return cls(str(meaning), meaning.description)


CHOICES = [Choice.of(Meaning(role, form)) for role in ROLES for form in ("", *_FORMS_OF.get(role, {}))]


@dataclass(frozen=True)
class ColumnReading:
    """What one column was taken for. The meaning is empty while a question about it is open."""

    title: str
    meaning: str
    description: str
    example: str
    answered: bool
    """Whether the person gave its meaning."""

    def __str__(self) -> str:
        return f"Column '{self.title}': {self.description}"


@dataclass(frozen=True)
class Question:
    """It is answered by giving one choice's meaning for this column."""

    column: str
    line: int
    cause: str
    choices: list[Choice]

    def __str__(self) -> str:
        title = (
            self.column.replace('"', " ").replace("$", " ").replace("`", " ")
        )  # safe to paste into a shell
        options = [f'--column "{title}={choice.meaning}"' for choice in self.choices]
        width = max(map(len, options))
        lines = [
            f"  {option:{width}}  {choice.description}"
            for option, choice in zip(options, self.choices, strict=True)
        ]
        request = f"Say what the column '{self.column}' holds, by adding one of:"
        return "\n".join([f"line {self.line}: {self.cause}. {request}", *lines])


class SheetQuestionError(InputError):
    """The sheet has more than one reading, and only its keeper knows which is right."""

    def __init__(self, path: Path, questions: list[Question], columns: list[ColumnReading]) -> None:
        super().__init__("\n".join(f"{path}, {question}" for question in questions))
        self.questions, self.columns = questions, columns
