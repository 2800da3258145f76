"""SHA-256 digests of values, of files and of Farhand itself."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from resources import FOLDER


def digest(*values: Any) -> str:
    """Of values that JSON can hold. The order of a dict's keys makes no difference."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


@cache
def software() -> str:
    """The version, and a digest of the code, since a checkout changes without a new version."""
    total = hashlib.sha256()
    patterns = ("console/**/*.py", "drivers/**/*.py", "predictors/**/*.py", "resources/robots/*", "resources/weights/*")
    for path in sorted((path for pattern in patterns for path in FOLDER.parent.glob(pattern)), key=Path.as_posix):
        total.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('farhand')}+{total.hexdigest()[:8]}"
