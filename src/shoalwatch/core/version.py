"""Which release, and exactly which code, is running."""

import hashlib
from functools import cache
from importlib import import_module
from pathlib import Path

VERSION = "0.1.0"


@cache
def code_checksum(*libraries: str) -> str:
    """A checksum of our source and these libraries' versions. Unlike `VERSION`, any upgrade changes it."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted(package.rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text("utf-8").encode())
    for library in libraries:
        digest.update(import_module(library).__version__.encode())
    return digest.hexdigest()
