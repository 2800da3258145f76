"""The log to attach to a bug report. It is sent to strangers, so it must say nothing of trainees or participants."""

import logging
import os
import platform
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from logging.handlers import RotatingFileHandler
from pathlib import Path
from threading import Thread
from types import TracebackType

from console.core.folders import log_folder
from console.engine.messages import Refused, Started
from console.engine.session import Failed
from console.protocol.signals import Event

LOG = logging.getLogger("farhand")
LOG.addHandler(logging.NullHandler())
_LARGEST_BYTES = 500_000
_OLDER_FILES = 2
_PACKAGES = ("farhand", "PySide6-Essentials", "mujoco-core", "numba", "numpy", "pyserial", "torch")
_FOLDER = re.compile(r"(?:(?<![\w)])~?/(?!dev/)|\b[A-Za-z]:[\\/]|\\\\).*")
_FILE = re.compile(r"(?i).*\.(mcap|csv|tsv|txt|log|xlsx|mat|npz|toml|json|xml|urdf|safetensors)\b.*")
_QUOTED = re.compile(r"""(?<!\w)(['"]).*\1""")
_FRAME = re.compile(r'File ".*?((?:[^\\/"]+[\\/])?[^\\/"]+)"')


def path() -> Path:
    return log_folder() / "farhand.log"


def start() -> None:
    """Farhand runs on without a log if its folder cannot be written."""
    with suppress(OSError):
        path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(path(), "a", _LARGEST_BYTES, _OLDER_FILES, "utf-8", errors="replace")
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        LOG.addHandler(handler)
    LOG.setLevel(logging.INFO)
    LOG.info("Started. %s", versions())
    sys.excepthook = uncaught


def versions() -> str:
    found = []
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found.append(f"{name} {version(name)}")
    system = f"{platform.system()} {platform.release()} {platform.machine()}, {os.cpu_count()} cores"
    return ", ".join([*found, f"Python {platform.python_version()} on {system}"])


def text() -> str:
    """All that is kept, oldest first."""
    parts = []
    for ending in (*(f".{n}" for n in range(_OLDER_FILES, 0, -1)), ""):
        with suppress(OSError):
            parts.append(Path(f"{path()}{ending}").read_text("utf-8", "replace"))
    return "".join(parts)


def scrubbed(message: str) -> str:
    """Without files and quoted values, which people name after people."""
    parts = _QUOTED.sub("<text>", message[:1000]).split(": ")
    return ": ".join(_FILE.sub("<file>", _FOLDER.sub("<file>", part)) for part in parts)


def note(notice: object) -> None:
    """One of a session's notices. A trial's settings stay out, since a study may be blind to them."""
    if isinstance(notice, Started):
        LOG.info("Run with the %s driver, scheduling: %s", notice.scenario.master.driver, notice.header["scheduling"])
    elif isinstance(notice, Refused | Failed):
        LOG.warning("%s: %s", type(notice).__name__, scrubbed(notice.cause))
    elif isinstance(notice, Event) and notice.kind in ("fault", "stop", "overload", "view"):
        LOG.warning("%s at %.3f s: %s", notice.kind.capitalize(), notice.t_s, scrubbed(notice.text))


def described(error: BaseException) -> str:
    """Its kind and its place. Its message could hold anything, so it is left out."""
    stack = _FRAME.sub(r'File "\1"', "".join(traceback.format_tb(error.__traceback__)))
    told = f"{stack}{type(error).__name__}"
    if isinstance(error, AttributeError | NameError | ImportError):
        return f"{told}: {error.name}"
    return f"{told}: {os.strerror(error.errno)}" if isinstance(error, OSError) and error.errno else told


def uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    LOG.error("Uncaught exception\n%s", described(error))
    sys.__excepthook__(kind, error, trace)


@contextmanager
def overhearing(name: str) -> Iterator[None]:
    """Processes started in this block have their error output logged too, from here, so that they never log."""
    if sys.stderr is None:
        yield
        return
    terminal = os.dup(2)
    reader, writer = os.pipe()
    Thread(target=_relay, args=(name, reader), daemon=True).start()
    os.dup2(writer, 2)
    try:
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(writer)
        os.close(terminal)


def _relay(name: str, reader: int) -> None:
    with open(reader, errors="replace") as lines:
        in_frame = False
        for line in lines:
            # Only a traceback's own lines are code. A message of several lines may be indented too.
            in_frame = line.startswith('  File "') or (in_frame and line.startswith("    "))
            LOG.error("%s: %s", name, _FRAME.sub(r'File "\1"', line.rstrip()) if in_frame else scrubbed(line.rstrip()))
            with suppress(OSError):
                sys.stderr.write(line)
