"""A study's own copies of the files that its protocol names. Each lies in a folder named by its digest."""

import os
from pathlib import Path

from console.core.errors import InputError
from console.files.digests import digest, file_digest
from console.files.output import made, write_through, writing
from console.workflows.bundle import MODELS, arm_parts, arm_root

FOLDER = "inputs"


def fingerprint(path: Path, within: Path | None = None) -> str:
    """Of a file, with its meshes and includes if it is an arm. It is the same wherever they lie."""
    files = (each for each in (path, *_parts(path)) if within is None or each.is_relative_to(within))
    return digest(sorted((_name_from(path.parent, each), file_digest(each)) for each in files))[:16]


def copied(study: Path, name: str) -> str:
    """Returns the copy's name, from the study's folder."""
    source = Path(name)
    study = study.resolve()
    if source.is_relative_to(study / FOLDER):
        return source.relative_to(study).as_posix()
    parts = _parts(source)
    root = arm_root(source, parts) if parts else source.parent
    home = study / FOLDER / fingerprint(source)
    for path in (*parts, source):
        copy = home / path.relative_to(root)
        if not copy.exists() or file_digest(copy) != file_digest(path):
            with writing(made(copy.parent)):
                write_through(path.read_bytes(), copy)
    return copy.relative_to(study).as_posix()


def check(study: Path, copy: Path) -> None:
    home = study.joinpath(*copy.relative_to(study).parts[:2])
    if fingerprint(copy, home) != home.name:
        raise InputError(f"{copy}: it, or a file that it names, has changed since it was copied into the study")


def _name_from(folder: Path, path: Path) -> str:
    return Path(os.path.relpath(path, folder) if path.drive == folder.drive else path).as_posix()


def _parts(path: Path) -> list[Path]:
    return arm_parts(path) if path.suffix.lower() in MODELS else []
