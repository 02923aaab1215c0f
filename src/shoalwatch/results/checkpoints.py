"""A checkpoint's bytes: compressed JSON, which may hold arrays and pictures. Nothing is pickled."""

import io
import json
import zlib
from base64 import b64decode, b64encode
from typing import Any

import numpy as np


def serialise(state: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(state, default=_as_text).encode(), 1)


def deserialise(blob: bytes) -> dict[str, Any]:
    return json.loads(zlib.decompress(blob), object_hook=_from_text)


def _as_text(value: bytes | np.ndarray | np.generic) -> object:
    if isinstance(value, bytes):
        return {"bytes": b64encode(value).decode()}
    if isinstance(value, np.generic):
        return value.item()
    np.save(file := io.BytesIO(), value, allow_pickle=False)
    return {"array": file.getvalue()}


def _from_text(fields: dict[str, Any]) -> object:
    if "bytes" in fields:
        return b64decode(fields["bytes"])
    return np.load(io.BytesIO(fields["array"])) if "array" in fields else fields
