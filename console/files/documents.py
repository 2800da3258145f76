"""The one reader and writer of settings files, as TOML or JSON."""

import json
import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import tomli_w

from console.core.errors import InputError
from console.core.fields import Kind, Section, checked
from console.files.output import replacing
from console.files.text import read_text
from resources import bundled

LARGEST_TOML_BYTES = 4 * 2**20
LARGEST_JSON_BYTES = 16 * 2**20
DEEPEST = 32
_TOO_DEEP = f"nested deeper than the limit of {DEEPEST}"
_LARGEST_INTEGER_BITS = 128
# tomllib's time and memory grow as the square of a dotted key's length.
_LONG_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}""")
_SLIPS = {
    r"^\s*```": "remove the code fence",
    r"=\s*[“”„‘’]": "use straight quotes",
    r"[\xa0\u202f\u3000\u200b]": "retype its spaces, since one is not a plain space",
    r'"[^"]*\\': "write a path with / or in single quotes",
    r"=\s*-?\d+,\d": "use a decimal point, and put a list in [ ]",
    r"=\s*(True|False|TRUE|FALSE)\b": "write true and false in lower case",
    r"=\s*-?[\d.]+ *[a-zA-Z%]+\s*$": "leave out the unit, which the key's name gives",
    r"=\s*(?!true|false)[^\W\d]": "put text in quotes",
}


def find_document(source: str | Path, kind: str) -> Path:
    """A file, or else the bundled one of that name among `kind`, such as "scenarios"."""
    if os.path.isfile(source):  # Unlike Path's test, it never raises.
        return Path(source)
    names = bundled(kind)
    if str(source) not in names:
        raise InputError(f"{source}: no such file, and not one of the bundled {', '.join(names)}")
    return names[str(source)]


def read_document(kind: type[Kind], path: Path) -> Kind:
    """The file's settings, checked as a `kind`."""
    return checked(kind, read_values(path), str(path))


def read_values(path: Path) -> dict[str, Any]:
    """The file's keys and values, unchecked. It is JSON if its name says so, and otherwise TOML."""
    text = read_text(path, LARGEST_JSON_BYTES if _is_json(path) else LARGEST_TOML_BYTES, exact=True)
    try:
        return parsed(text, _is_json(path))
    except ValueError as error:
        raise InputError(f"{path}: {error}{_slip(text, error)}") from error


def parsed(text: str, is_json: bool = False) -> dict[str, Any]:
    """The keys and values in this text. Raises ValueError, and nothing else."""
    if not is_json and _LONG_KEY.search(text):
        raise ValueError(_TOO_DEEP)
    try:
        values = json.loads(text) if is_json else tomllib.loads(text)
    except RecursionError as error:
        raise ValueError(_TOO_DEEP) from error
    if not isinstance(values, dict):
        raise ValueError("it should hold keys and their values")
    level: list[Any] = [values]
    for _ in range(DEEPEST):
        if any(type(value) is int and value.bit_length() > _LARGEST_INTEGER_BITS for value in level):
            raise ValueError("a whole number is past the limit of 38 digits")
        level = [inner for value in level for inner in _contents(value)]
        if not level:
            return values
    raise ValueError(_TOO_DEEP)


def _contents(value: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def write_document(document: Section, path: Path) -> None:
    write_values(document.model_dump(mode="json", exclude_none=not _is_json(path)), path)


def write_values(values: dict[str, Any], path: Path) -> None:
    """As JSON if the name says so, and otherwise as TOML. A failure leaves the old file whole."""
    try:
        data = (json.dumps(values) if _is_json(path) else tomli_w.dumps(values, multiline_strings=True)).encode()
    except TypeError as error:
        raise InputError(f"{path}: TOML cannot hold a setting or a level that is unset") from error
    except UnicodeError as error:
        raise InputError(f"{path}: a name in it is not valid Unicode") from error
    with replacing(path) as partial:
        partial.write_bytes(data)


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _slip(text: str, error: ValueError) -> str:
    """The line at fault, and what people usually meant by one like it."""
    place = re.search(r"\(at (?:line (\d+)|end)", str(error))
    if not isinstance(error, tomllib.TOMLDecodeError) or not place:
        return ""
    line = text.split("\n")[int(place[1] or 0) - 1][:200]
    advice = next((f"; {advice}" for pattern, advice in _SLIPS.items() if re.search(pattern, line)), "")
    return f", in {line.strip()!r:.70}{advice}" if line.strip() else ""
