"""A user's file as bytes or as text, within a limit on its size."""

import stat
from json import detect_encoding
from pathlib import Path

from console.core.errors import InputError

LARGEST_BYTES = 256 * 2**20


def check_file(path: Path, largest_bytes: float | None = None) -> None:
    """Before it is opened, since a port or a pipe would never end."""
    largest_bytes = largest_bytes or LARGEST_BYTES
    try:
        status = path.stat()
    except (OSError, ValueError) as error:  # The second is from a name that no file can have.
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"{path}: {'a folder' if stat.S_ISDIR(status.st_mode) else 'a device or pipe'}, not a file")
    if status.st_size > largest_bytes:
        raise InputError(f"{path}: larger than the limit of {largest_bytes / 2**20:g} MB")


def read_bytes(path: Path, largest_bytes: float | None = None, first: int = -1) -> bytes:
    """All of a regular file, or only its `first` bytes."""
    check_file(path, largest_bytes)
    try:
        with path.open("rb") as file:
            return file.read(first)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def read_text(path: Path, largest_bytes: int | None = None, exact: bool = False) -> str:
    return as_text(read_bytes(path, largest_bytes), path, exact)


def as_text(data: bytes, path: Path, exact: bool = False) -> str:
    """Every line ends in a plain line feed. An empty file is an error, since a failed export leaves one.

    Numbers read the same in every code page, so only `exact` text has to be Unicode.
    """
    encoding = detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if exact:
            raise InputError(f"{path}: not text, or not saved as UTF-8") from error
        if encoding == "utf-8" and b"\0" in data[:1000]:
            raise InputError(f"{path}: not text, nor any binary format that is read") from error
        text = data.decode("latin_1" if encoding == "utf-8" else encoding, "ignore")
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n")
