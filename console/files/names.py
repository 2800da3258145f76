"""The names of other files, as a scenario, a protocol or a sweep gives them."""

import os
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from resources import bundled

FILE_KEYS = ("master.file", "master.profile", "link.trace", "robot.model", "prediction.weights")


def numbered(stem: str, separator: str) -> Iterator[str]:
    """Names to try until one is free: the stem itself, and then with 2, 3 and so on."""
    yield stem
    for number in count(2):
        yield f"{stem}{separator}{number}"


def renamed(key: str, value: Any, change: Callable[[str], str]) -> Any:
    """A scenario key's value, put through `change` if it names a file of the user's."""
    is_file = key in FILE_KEYS and isinstance(value, str) and not (key == "robot.model" and value in bundled("robots"))
    return change(value) if is_file else value


def located(name: str, folder: Path) -> str:
    """Absolute, starting from `folder`. A name that no file can have is left for its reader to refuse."""
    try:
        path = os.path.join(folder, os.path.expanduser(name))
        from_windows = path.replace("\\", "/")
        if not os.path.exists(path) and os.path.exists(from_windows):
            path = from_windows
        return os.path.realpath(path)
    except ValueError:
        return name


def beside(name: str, document: Path) -> str:
    """Relative if the file lies in or below the document's folder, so that the two can move together."""
    try:
        near = Path(name).relative_to(document.resolve().parent)
    except ValueError:
        return name
    return near.as_posix() if near.suffix else f"./{near.as_posix()}"  # Or it might read as a bundled name.
