"""Errors whose messages are written for the user. The command line prints them with no traceback."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ShoalwatchError(Exception):
    """The job cannot be done. The message gives the cause and, where there is one, the remedy."""


class UsageError(ShoalwatchError):
    """An option is wrong, or does not fit the results that are already in the folder."""


class InputError(ShoalwatchError):
    """A video, image, sheet or label file cannot be read."""


class ModelError(ShoalwatchError):
    """A model is missing, damaged or of a kind that this release cannot run."""


@contextmanager
def parse_errors(path: Path, where: str = "") -> Iterator[None]:
    """Turn a failure to parse a user's file into an `InputError` that names the file and the place."""
    place = f"{path}, {where}" if where else str(path)
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{place}: this is not UTF-8 text. Save it as UTF-8 and try again.") from error
    except OSError as error:
        raise InputError(f"{place}: {error.strerror or error}") from error
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing") from error
    except RecursionError as error:
        raise InputError(f"{place}: its brackets are nested too deeply") from error
    except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError, SyntaxError) as error:
        raise InputError(f"{place}: {error}") from error


@contextmanager
def prefix_errors(path: Path) -> Iterator[None]:
    """Put a file's path in front of an `InputError` that gives only the cause."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
