"""A method's settings. One definition serves `--set`, the tuners and the model's card."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from shoalwatch.core.errors import UsageError
from shoalwatch.formats.numbers import decimal_point

Hyperparameters = dict[str, Any]
_SWITCH = {
    **dict.fromkeys(("on", "true", "yes", "1"), True),
    **dict.fromkeys(("off", "false", "no", "0"), False),
}


@dataclass(frozen=True)
class Option:
    default: bool | int | float | str
    """Its type is the option's."""
    choices: tuple[Any, ...] = ()
    limits: tuple[float, float] = 0, math.inf
    tuned: tuple[float, float] | bool = False
    """The range that tuners search, or True for the choices."""

    def parsed(self, given: object) -> bool | int | float | str:
        text = str(given).strip()
        if isinstance(self.default, bool):
            if text.lower() not in _SWITCH:
                raise ValueError("on or off")
            return _SWITCH[text.lower()]
        if self.choices:
            spellings = {
                f"{choice:g}" if isinstance(choice, float) else str(choice): choice for choice in self.choices
            }
            if (spelling := decimal_point(text.lower()).removesuffix(".0")) not in spellings:
                raise ValueError(f"one of {', '.join(spellings)}")
            return spellings[spelling]
        if isinstance(self.default, str):
            return text
        low, high = self.limits
        try:
            number = type(self.default)(decimal_point(text))
        except ValueError:
            number = math.nan
        if not (low <= number <= high and math.isfinite(number)):
            kind = "whole number" if isinstance(self.default, int) else "number"
            raise ValueError(f"a {kind} from {low:g}" + (f" to {high:g}" if high < math.inf else " up"))
        return number


def fraction(default: float, tuned: tuple[float, float] | bool = False) -> Option:
    return Option(float(default), limits=(0, 1), tuned=tuned)


def optimiser_options(
    rate: float, batch: int, tuned_batch: tuple[int, int] | bool = False
) -> dict[str, Option]:
    """What every method has that learns by gradient descent."""
    return {
        "rate": Option(rate, limits=(1e-8, 1), tuned=(1e-4, 1e-2)),
        "batch": Option(batch, limits=(1, 1024), tuned=tuned_batch),
        "weight_decay": Option(0.05, limits=(0, 1), tuned=(1e-4, 0.3)),
    }


def parse_settings(options: dict[str, Option], given: Mapping[str, object]) -> Hyperparameters:
    """The settings that the user gave, in their proper types."""
    settings = {}
    for spelling, value in given.items():
        if (name := spelling.strip().lower().replace("-", "_")) not in options:
            raise UsageError(f"--set: this method has no setting {spelling}. It has {', '.join(options)}.")
        try:
            settings[name] = options[name].parsed(value)
        except ValueError as error:
            raise UsageError(f"--set: {name} is {value}, but must be {error}.") from error
    return settings


def defaults(options: dict[str, Option]) -> Hyperparameters:
    return {name: option.default for name, option in options.items()}
