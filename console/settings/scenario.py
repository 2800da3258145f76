"""Scenario files and overrides."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

import tomli_w

from console.errors import InputError
from console.files.output import replacing
from console.files.tables import read_text
from console.settings.fields import checked
from console.settings.model import LINK_WAYS, Scenario
from resources import bundled

_FILE_KEYS = (
    ("master", "file"),
    ("master", "profile"),
    ("link", "trace"),
    ("robot", "model"),
    ("prediction", "weights"),
)
_LARGEST_CHARACTERS = 1_000_000


def load(source: str | Path = "default", overrides: Iterable[str] = ()) -> Scenario:
    """A TOML file or a bundled name, with `key=value` overrides."""
    names = bundled("scenarios")
    path = Path(source) if Path(source).is_file() else names.get(str(source))
    if path is None:
        raise InputError(f"{source}: no such file, and not one of the bundled {', '.join(names)}")
    text = read_text(path)
    if len(text) > _LARGEST_CHARACTERS or (not text and path.stat().st_size > 4):
        raise InputError(f"{source}: a scenario is TOML text of at most {_LARGEST_CHARACTERS:,} characters")
    try:
        values = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source}: {error}") from error
    scenario = validated(values, str(source), path.parent)
    return changed(scenario, dict(map(override, overrides)), "--set")


def changed(scenario: Scenario, changes: Mapping[str, Any], source: str = "") -> Scenario:
    """The scenario with new values for dotted keys. Relative paths start from the working folder."""
    return validated(merged(scenario.model_dump(mode="json"), changes), source)


def merged(values: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    values = deepcopy(values)
    ways = [way for way in LINK_WAYS if any(changes.get(f"link.{key}") is not None for key in way)]
    if ways:  # A link given in one way replaces one given in another.
        values["link"].update({key: None for way in LINK_WAYS if way not in ways for key in way})
    if "prediction.command" in changes and changes["prediction.command"] != values["prediction"]["command"]:
        values["prediction"]["weights"] = None  # They were for the other one.
    for key, value in changes.items():
        *sections, name = key.split(".")
        table = values
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"{key}: no such key")
        table[name] = value
    return values


def differences(old: Scenario, new: Scenario) -> dict[str, Any]:
    """The new value of each dotted key that differs."""
    before = dict(flattened(old.model_dump(mode="json")))
    return {key: value for key, value in flattened(new.model_dump(mode="json")) if before.get(key) != value}


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def save(scenario: Scenario, path: Path) -> None:
    """Writes every key, so that a later change of defaults cannot change the scenario."""
    values = scenario.model_dump(mode="json", exclude_none=True)
    for section, key in _FILE_KEYS:
        with suppress(KeyError, ValueError):  # Files beside the scenario move with it.
            values[section][key] = Path(values[section][key]).relative_to(path.resolve().parent).as_posix()
    with replacing(path) as partial:
        partial.write_text(tomli_w.dumps(values), encoding="utf-8")


def input_files(scenario: Scenario) -> list[Path]:
    """The user's files that a run of this scenario reads."""
    motion = scenario.master.file if scenario.master.driver == "replay" else None
    arm = None if scenario.robot.model in bundled("robots") else Path(scenario.robot.model)
    return [path for path in (motion, scenario.link.trace, arm, scenario.prediction.weights) if path]


def parse_value(text: str) -> Any:
    """TOML if it is that, a list if it has commas, and otherwise plain text. "none" is only a word."""
    for candidate in (text, f"[{text}]") if "," in text else (text,):
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            return tomllib.loads(f"value = {candidate}")["value"]
    return text


def override(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text}: write it as key=value")
    return key.strip(), parse_value(value.strip())


def validated(values: dict[str, Any], source: str = "", folder: Path = Path()) -> Scenario:
    """Files named in `values` are made absolute, starting from `folder`."""
    for section, key in _FILE_KEYS:
        table = values.get(section)
        name = table.get(key) if isinstance(table, dict) else None
        if isinstance(name, str) and "\0" not in name and (key != "model" or name not in bundled("robots")):
            values[section][key] = str((folder / os.path.expanduser(name)).resolve())
    return checked(Scenario, values, source)
