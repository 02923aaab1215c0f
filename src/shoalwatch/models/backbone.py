"""The published DINOv2-small weights: from a folder, from the cache, or from their hub."""

import os
import shutil
from pathlib import Path

from shoalwatch.core.errors import ModelError
from shoalwatch.core.files import atomic_write, sha256

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FILE = "model.safetensors"
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
FOLDER_VARIABLE = "SHOALWATCH_BACKBONE"
MAX_TIMEOUT_S = 86_400
"""A timeout that was set to mean "never", as for a slow mirror, overflows the hub client's sockets."""

_HOW_TO_GET_IT = (
    "On a computer that is online, run `shoalwatch fetch FOLDER`. Bring that folder here, and add "
    f"`--backbone FOLDER` or set {FOLDER_VARIABLE}. `--detector fast` needs no download."
)


def backbone_file(folder: str | Path | None = None) -> Path:
    """The checked weights. The network is used only if no folder is named and the cache lacks them."""
    if not (folder := folder or os.environ.get(FOLDER_VARIABLE)):
        return _from_hub()
    path = Path(folder) / FILE
    if not path.is_file():
        raise ModelError(f"{folder} does not hold the backbone ({FILE}). {_HOW_TO_GET_IT}")
    if sha256(path) != SHA256:
        raise ModelError(f"{path} is not the backbone: its checksum is wrong. Delete it. {_HOW_TO_GET_IT}")
    return path


def fetch(folder: str | Path) -> Path:
    """Put the backbone into a folder, for a computer that will be offline. Returns the file."""
    target = Path(folder) / FILE
    if target.exists() and sha256(target) != SHA256:
        raise ModelError(f"{target} exists and is not the backbone. Delete it, or choose another folder.")
    with atomic_write(target) as copy:
        shutil.copyfile(_from_hub(), copy)
    return backbone_file(folder)


def configure_hub() -> None:
    """Call before any download of published weights."""
    from huggingface_hub import constants  # slow to import, and not needed with a folder

    constants.HF_HUB_DISABLE_TELEMETRY = True  # in case the caller's program imported it before us
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, MAX_TIMEOUT_S)


def _from_hub() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    configure_hub()
    cached = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    if isinstance(cached, str) and sha256(Path(cached)) == SHA256:
        return Path(cached)
    try:
        path = Path(
            hf_hub_download(REPOSITORY, FILE, revision=REVISION, force_download=bool(cached), token=False)
        )
    except Exception as error:  # the hub's client raises a dozen kinds, and the remedy is the same
        raise ModelError(
            f"The {REPOSITORY} backbone (88 MB) is not on this computer and could not be downloaded "
            f"({type(error).__name__}). Go online and try again, or: {_HOW_TO_GET_IT}"
        ) from error
    if sha256(path) != SHA256:
        raise ModelError(f"The backbone was damaged on its way: the checksum of {path} is wrong. Try again.")
    return path
