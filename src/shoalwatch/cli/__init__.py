"""The command line. Each command is a thin call of one function of the package."""

import sys

from shoalwatch.cli.commands import app
from shoalwatch.core.errors import ShoalwatchError, UsageError


def main() -> None:
    """Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but for some named inputs."""
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="shoalwatch")
    except (ShoalwatchError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
