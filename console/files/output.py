"""Writing files so that a failure, a kill or a second writer leaves the old ones whole."""

import os
import platform
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from console.core.errors import InputError

_PART = re.compile(r"\..+?\.(?:([\da-f]{8})-)?(\d{1,9})\.part")  # With the writer's computer and process.
_ABANDONED_S = 86_400
_COMPUTER = f"{zlib.crc32(platform.node().encode()):08x}"


def clear_parts(folder: Path) -> None:
    """Deletes what killed writers left. Another computer's processes cannot be seen, so its files get a day."""
    with suppress(OSError):
        for part in filter(None, map(_PART.fullmatch, os.listdir(folder))):
            with suppress(OSError):
                path = folder / part[0]
                old = time.time() - path.stat().st_mtime > _ABANDONED_S
                abandoned = not _running(int(part[2])) if part[1] == _COMPUTER else old
                if abandoned:
                    path.unlink()


_clear_parts_once = cache(clear_parts)  # A study writes thousands of files in one folder.


def _running(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A path to write to, which becomes `path` once the block succeeds."""
    _clear_parts_once(path.parent)
    partial = path.with_name(f".{path.name}.{_COMPUTER}-{os.getpid()}.part")
    try:
        try:
            partial.write_bytes(b"")
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def write_through(data: bytes, path: Path) -> None:
    """On the disk when this returns, and until then the old file is whole."""
    with replacing(path) as partial:
        append_through(data, partial)
    with suppress(OSError):  # Windows cannot open a folder, and has no need to.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def append_through(data: bytes, path: Path) -> None:
    """Adds to the end of a file, and returns once that is on the disk."""
    with path.open("ab") as file:
        file.write(data)
        flush_to_disk(file)


def flush_to_disk(file: IO[bytes]) -> None:
    """Returns once what was written would outlast a power cut."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Turns an OSError within the block into an InputError that names the folder."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror or error}") from error


def made(folder: Path) -> Path:
    """The folder, made if it was not there."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Keeps other writers out of `path`'s folder. The lock goes with the process, however that ends."""
    from filelock import FileLock, Timeout

    with writing(path.parent):
        try:
            held = FileLock(path, blocking=False, thread_local=False).acquire()
        except Timeout as error:
            raise InputError(f"{path.parent}: {refusal}") from error
    with held:
        yield
