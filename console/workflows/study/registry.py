"""The studies that have been made or opened on this computer, wherever they lie."""

import json
from contextlib import suppress
from pathlib import Path

from console.core.errors import InputError
from console.core.folders import config_folder
from console.files.output import made, write_through
from console.workflows.study.folder import MANIFEST

_FILE = "studies.json"


def known_studies(home: Path) -> list[Path]:
    """Those in `home` first. Any other stays listed while it is out of reach, as on a drive that is not connected."""
    own = sorted(path.parent for path in home.resolve().glob(f"*/{MANIFEST}"))
    return own + [folder for folder in _remembered() if folder.parent != home.resolve()]


def remember(folder: Path) -> None:
    folder = folder.resolve()
    others = _remembered()
    if folder not in others:
        _keep([*others, folder])


def forget(folder: Path) -> None:
    _keep([other for other in _remembered() if other != folder])


def _remembered() -> list[Path]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        return list(map(Path, json.loads((config_folder() / _FILE).read_bytes())["folders"]))
    return []


def _keep(folders: list[Path]) -> None:
    with suppress(InputError):  # It only saves choosing a folder again.
        listing = {"version": 1, "folders": list(map(str, folders))}
        write_through(json.dumps(listing, indent=1).encode(), made(config_folder()) / _FILE)
