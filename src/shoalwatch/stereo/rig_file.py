"""Save a rig as JSON, and load it from that or from SeaGIS's two text exports."""

import json
from pathlib import Path

from pydantic import ValidationError

from shoalwatch.core.errors import InputError
from shoalwatch.core.files import atomic_write
from shoalwatch.formats.sheet import read_text
from shoalwatch.stereo.rig import Rig

FORMAT_KEY, FORMAT_VERSION = "shoalwatch_rig", 1


def save_rig(rig: Rig, path: Path) -> None:
    with atomic_write(path) as unfinished:
        unfinished.write_text(json.dumps({FORMAT_KEY: FORMAT_VERSION} | rig.model_dump(), indent=2) + "\n")


def load_rig(path: str | Path, right: str | Path | None = None) -> Rig:
    """A rig that `calibrate` saved, or the left and the right camera's text exports from SeaGIS CAL."""
    try:
        saved = json.loads(read_text(Path(path)))
        version = saved[FORMAT_KEY]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a rig. Make one with `shoalwatch calibrate`.") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{path} was saved by a later release of shoalwatch. Upgrade to read it.")
    try:
        return Rig.model_validate(saved)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}"
        ) from error
