"""Give each stereo deployment its calibration, from the sheet or from `--calibration`."""

from dataclasses import replace
from pathlib import Path

from shoalwatch.analysis.config import AnalysisConfig
from shoalwatch.core.analysis import Deployment
from shoalwatch.core.errors import InputError, UsageError
from shoalwatch.formats.media import portable
from shoalwatch.stereo.rig_file import find_rig

RIG_ENDINGS = ".json", ".txt"
NO_PAIR = (
    "--calibration is for stereo pairs, but no right camera was recognised. Put Left and Right in the names "
    "of the files or of their folders, or give a sheet with the columns `left file` and `right file`."
)


def with_rigs(
    deployments: list[Deployment], listed: dict[str, list[str]], config: AnalysisConfig
) -> tuple[list[Deployment], dict[str, list[Path]], dict[str, str]]:
    """Also gives, by deployment, where its rig was found, or else why it has none.

    `listed` has the calibration files that the sheet names for each deployment.
    """
    for path in config.calibration:
        if not path.exists():
            raise UsageError(f"--calibration: {path} does not exist.")
    if config.calibration and not any(each.right_parts for each in deployments):
        raise UsageError(NO_PAIR)
    rigs, sources, lacking = {}, {}, {}
    for name in (each.name for each in deployments if each.right_parts):
        written = listed.get(name, [])
        paths = [file for cell in written if (file := _locate(cell, name, config))] or [*config.calibration]
        if paths and (rig := find_rig(paths, name)):
            rigs[name], sources[name] = rig.model_dump(mode="json"), paths
        elif paths or written:
            cause = f"{paths[0]} holds no rig for it" if paths else f"there is no rig called {written[0]}"
            lacking[name] = f"{cause}, so its fish will not be measured"
    return [replace(each, rig=rigs.get(each.name)) for each in deployments], sources, lacking


def _locate(written: str, deployment: str, config: AnalysisConfig) -> Path | None:
    """Beside the sheet, here, or in the folder of `--calibration`. A cell such as `yes` means no file."""
    assert config.deployments
    path = Path(portable(written))
    folders = [config.deployments.parent, Path(), *filter(Path.is_dir, config.calibration)]
    for name in path, Path(f"{path}.json"), Path(path.name):
        if found := next(
            (folder / name for folder in folders if name.name and (folder / name).exists()), None
        ):
            return found
    if path.suffix.lower() in RIG_ENDINGS:
        raise InputError(
            f"The sheet gives {written} as the calibration of {deployment}, but it is not in "
            f"{config.deployments.absolute().parent}. Correct the cell, or give its folder as --calibration."
        )
    return None
