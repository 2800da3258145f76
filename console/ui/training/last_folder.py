"""Remembers which training folder was open."""

from contextlib import suppress
from pathlib import Path

_LAST_FOLDER = "last-training-folder.txt"


def last_folder(home: Path) -> Path:
    """The one last opened, or else the usual one within `home`."""
    with suppress(OSError, ValueError):
        return Path((home / _LAST_FOLDER).read_text("utf-8").strip("\r\n"))
    return home / "Training"


def remember_folder(home: Path, folder: Path) -> None:
    """Note it in `home`, if that can be written in."""
    with suppress(OSError, ValueError):  # It only saves choosing the folder again.
        home.mkdir(parents=True, exist_ok=True)
        (home / _LAST_FOLDER).write_text(str(folder), "utf-8")
