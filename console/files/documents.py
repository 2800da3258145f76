"""Reads and writes a versioned file of settings, as TOML or JSON."""

import json
import tomllib
from pathlib import Path

import tomli_w

from console.errors import InputError
from console.files.output import replacing
from console.files.tables import read_text
from console.settings.fields import Kind, Section, checked

_LARGEST_BYTES = 16 * 2**20


def read_document(kind: type[Kind], path: Path) -> Kind:
    if path.is_file() and path.stat().st_size > _LARGEST_BYTES:
        raise InputError(f"{path}: larger than the limit of {_LARGEST_BYTES // 2**20} MB")
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path}: empty, or not text")
    try:
        values = json.loads(text) if path.suffix == ".json" else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error
    return checked(kind, values, str(path))


def write_document(document: Section, path: Path) -> None:
    is_json = path.suffix == ".json"
    values = document.model_dump(mode="json", exclude_none=not is_json)
    with replacing(path) as partial:
        partial.write_text(json.dumps(values) if is_json else tomli_w.dumps(values), encoding="utf-8")
