"""Gathers a run's input files, an arm's meshes included, for a study's folder or for a worker on another disk."""

import hashlib
import os
import re
from collections.abc import Iterator
from html import escape, unescape
from itertools import product
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from console.core.errors import InputError

LARGEST_BYTES = 256 * 2**20  # For one run.
MODELS = (".xml", ".urdf", ".mjcf")
_NAMED = re.compile(r"""\b(file\w*|meshdir|texturedir|assetdir)\s*=\s*(["'])(.*?)\2""")


class Bundle(NamedTuple):
    files: dict[str, bytes]  # By their places below the worker's folder, which mirror ours.
    keys: dict[str, str]  # The place of the file that each scenario key names.
    absolute: dict[str, dict[str, str]]  # For each model file, the place of each absolute name in it.

    def unpack(self, folder: Path) -> dict[str, Any]:
        """Returns the scenario keys' new values."""
        for place, data in self.files.items():
            for old, new in self.absolute.get(place, {}).items():
                name = escape((folder / new).as_posix()).encode()
                for quote in (b'"', b"'"):
                    data = data.replace(quote + old.encode() + quote, quote + name + quote)
            (folder / place).parent.mkdir(parents=True, exist_ok=True)
            (folder / place).write_bytes(data)
        return {key: str(folder / place) for key, place in self.keys.items()}


def pack(named: dict[str, Path], parts: list[Path], digests: dict[Path, str]) -> Bundle:
    """`parts` are the files that the arm's own file names."""
    files = {}
    absolute = {}
    for path in (*named.values(), *parts):
        data = _read(path)
        files[_place(path)] = data
        if hashlib.sha256(data).hexdigest() != digests[path]:
            raise InputError(f"{path}: it changed while the sweep ran")
        if path == named.get("robot.model") or path.suffix.lower() in MODELS:
            names = (name for _, name in _names(data) if os.path.isabs(unescape(name)))
            absolute[_place(path)] = {name: _place(Path(os.path.normpath(unescape(name)))) for name in names}
    return Bundle(files, {key: _place(path) for key, path in named.items()}, absolute)


def arm_parts(model: Path) -> list[Path]:
    """Included files, meshes and textures. Where MuJoCo might look in several places, each that exists is taken."""
    found = {model: None}
    models = [model]
    while True:
        names = [(path.parent, kind, unescape(name)) for path in models for kind, name in _names(_read(path))]
        folders = dict.fromkeys(["", *(name for _, kind, name in names if kind.endswith("dir"))])
        for home, kind, name in names:
            if kind.startswith("file"):
                places = (Path(os.path.normpath(place)) for place in _places(model, home, list(folders), name))
                found |= dict.fromkeys(place for place in places if os.path.isfile(place))
        more = [path for path in found if path == model or path.suffix.lower() in MODELS]
        if len(more) == len(models):
            return list(found)[1:]
        models = more


def arm_root(model: Path, parts: list[Path]) -> Path:
    """The folder to mirror, for a copy that works wherever it is moved."""
    models = (path for path in (model, *parts) if path.suffix.lower() in MODELS)
    names = [(kind.endswith("dir"), unescape(name)) for path in models for kind, name in _names(_read(path))]
    for _, name in names:
        if os.path.isabs(name) and os.path.exists(name):
            raise InputError(f"{model}: a copy would still depend on {name}; name that relative to the arm's file")
    # A name may climb above all the files, and come down again.
    folder_climb = max((name.count("..") for is_folder, name in names if is_folder), default=0)
    file_climb = max((name.count("..") for is_folder, name in names if not is_folder), default=0)
    highest = model.parent.joinpath(*(".." for _ in range(folder_climb + file_climb)))
    return Path(os.path.commonpath([os.path.normpath(highest), *parts]))


def _places(model: Path, home: Path, folders: list[str], name: str) -> Iterator[Path]:
    if name.startswith("package:"):  # As console.robot.arm finds them.
        whole = PurePosixPath(name.removeprefix("package:").lstrip("/"))
        yield from (folder / tail for folder in model.parents for tail in (whole, Path(*whole.parts[1:])))
    for start, folder, tail in product((model.parent, home), folders, (name, PurePosixPath(name).name)):
        yield start / folder / tail


def _names(data: bytes) -> list[tuple[str, str]]:
    """By pattern, since MuJoCo reads files that a strict XML parser refuses."""
    return [(kind, name) for kind, _, name in _NAMED.findall(data.decode(errors="replace"))]


def _place(path: Path) -> str:
    return PurePosixPath(re.sub(r"\W", "", path.anchor), *path.parts[1:]).as_posix()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
