"""Save a rig as JSON, and load it from that or from SeaGIS's two text exports."""

import json
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.core.files import atomic_write
from shoalwatch.formats.eventmeasure import alike_drops
from shoalwatch.formats.seagis import is_seagis_export
from shoalwatch.formats.sheet import read_text
from shoalwatch.stereo.camera import Camera
from shoalwatch.stereo.plausibility import check_plausible
from shoalwatch.stereo.rig import Rig
from shoalwatch.stereo.seagis import partner_of, seagis_rig

FORMAT_KEY, FORMAT_VERSION = "shoalwatch_rig", 1


def save_rig(rig: Rig, path: Path) -> None:
    with atomic_write(path) as unfinished:
        unfinished.write_text(json.dumps({FORMAT_KEY: FORMAT_VERSION} | rig.model_dump(), indent=2) + "\n")


def is_rig_file(path: Path) -> bool:
    with path.open("rb") as file:
        return FORMAT_KEY.encode() in file.read(100)


def load_rig(path: str | Path, right: str | Path | None = None) -> Rig:
    """A rig that `calibrate` saved, or the two cameras' text exports from SeaGIS CAL.

    Given one export, the other is looked for beside it.
    """
    path = Path(path)
    if path.suffix.lower() in (".cam", ".camcal"):
        raise InputError(f"{path} is in SeaGIS's own format. Export both cameras from CAL as text.")
    if right is not None or is_seagis_export(path):
        return seagis_rig(path, Path(right) if right else partner_of(path))
    try:
        saved = json.loads(read_text(path))
        version = saved[FORMAT_KEY]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(
            f"{path} is not a rig, nor a camera's text export from SeaGIS CAL. "
            "Make a rig with `shoalwatch calibrate`."
        ) from error
    if str(version) != str(FORMAT_VERSION):
        raise InputError(f"{path} was saved by a later release of shoalwatch. Upgrade to read it.")
    try:
        rig = Rig.model_validate(saved)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}"
        ) from error
    for camera in rig.left, rig.right:
        if missing := sorted(Camera.model_fields.keys() - camera.model_fields_set):
            raise InputError(f"{path} is damaged: a camera's {missing[0]} is missing.")
    check_plausible(rig, f"The values in {path}")
    return rig


def find_rig(calibration: Path | Sequence[Path], deployment: str) -> Rig | None:
    """The rig in a file, in two SeaGIS exports, or in a folder. None if the folder has none for it.

    In a folder, files are named after their deployments. One pair of exports alone serves them all.
    """
    paths = [calibration] if isinstance(calibration, Path) else list(calibration)
    if len(paths) > 2:
        raise UsageError("--calibration takes one rig, one folder of rigs, or two SeaGIS exports.")
    if len(paths) == 2 or not paths[0].is_dir():
        return load_rig(*paths)
    files = sorted(file for file in paths[0].iterdir() if file.is_file() and not file.name.startswith("."))
    saved = [file for file in files if file.suffix.lower() == ".json"]
    exports = [file for file in files if file.suffix.lower() in (".txt", ".csv") and is_seagis_export(file)]
    if not saved and not exports:
        raise InputError(f"{paths[0]} holds no rigs. Make them with `shoalwatch calibrate`.")
    if own := _named_after(deployment, saved):
        if len(own) > 1:
            raise InputError(f"Both {own[0]} and {own[1].name} could be the rig of {deployment}. Remove one.")
        return load_rig(own[0])
    pair = _named_after(deployment, exports) or ([] if saved or len(exports) != 2 else exports)
    if len(pair) > 2:
        raise InputError(f"{paths[0]} holds {len(pair)} camera files for {deployment}. Keep one pair.")
    return load_rig(*pair) if pair else None


def _named_after(deployment: str, files: list[Path]) -> list[Path]:
    names = alike_drops(deployment, [file.stem for file in files])
    return [file for file in files if file.stem in names]
