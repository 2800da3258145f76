"""Scenario files and overrides."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from functools import partial
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.core.fields import checked
from console.core.plugins import EVERY_TABLE
from console.files.documents import DEEPEST, find_document, parsed, read_values, write_values
from console.files.names import FILE_KEYS, beside, located, renamed
from console.link.settings import LINK_WAYS
from console.settings.model import Scenario
from resources import bundled

UNSET = "unset"  # TOML has no null.


def load(source: str | Path = "default", overrides: Iterable[str] = ()) -> Scenario:
    """A checked scenario. Bad input raises InputError, which names the key.

    Args:
        source: A TOML file, or the name of a bundled scenario.
        overrides: Texts such as "link.round_trip_ms=600", as for --set. The value "unset" clears a key.
    """
    path = find_document(source, "scenarios")
    scenario = validated(read_values(path), str(source), path.parent)
    changes = changes_of(overrides)
    return changed(scenario, changes, "--set") if changes else scenario


def changes_of(overrides: Iterable[str]) -> dict[str, Any]:
    """The value for each dotted key in texts such as "link.round_trip_ms=600"."""
    return {key: None if value == UNSET else value for key, value in map(override, overrides)}


def changed(scenario: Scenario, changes: Mapping[str, Any], source: str = "") -> Scenario:
    """The scenario with new values for dotted keys. Relative paths start from the working folder."""
    return validated(merged(scenario.model_dump(mode="json"), changes), source)


def merged(values: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of nested `values`, with new values for dotted keys. It is not checked."""
    values = deepcopy(values)
    _drop_replaced(values, changes)
    for key, value in changes.items():
        *sections, name = key.split(".")
        table = values
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, dict):
                raise InputError(f"{key}: no such key")
        table[name] = value
    return values


def _drop_replaced(values: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Clears the keys that belong to a link, a predictor or a driver that `changes` replaces."""
    ways = [way for way in LINK_WAYS if any(changes.get(f"link.{key}") is not None for key in way)]
    if ways:  # A link given in one way replaces one given in another.
        values["link"].update({key: None for way in LINK_WAYS if way not in ways for key in way})
    if "prediction.command" in changes and changes["prediction.command"] != values["prediction"]["command"]:
        values["prediction"]["weights"] = None
    for prefix, device in (("master.", values.get("master", {})), ("", values)):  # The bench's has no prefix.
        if device.get("options") and changes.get(f"{prefix}driver") not in (None, device.get("driver")):
            device["options"] = {}


def differences(old: Scenario, new: Scenario) -> dict[str, Any]:
    """The new value of each dotted key that differs."""
    before = every_value(old)
    return {key: value for key, value in every_value(new).items() if before.get(key) != value}


def every_value(scenario: Scenario) -> dict[str, Any]:
    """By dotted key. Unlike what is stored, it has the keys of plug-ins that are not in use."""
    return dict(flattened(scenario.model_dump(mode="json", context=EVERY_TABLE)))


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each dotted key of nested `values`, with its value."""
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def save(scenario: Scenario, path: Path) -> None:
    """Writes every key, so that a later change of defaults cannot change the scenario."""
    values = scenario.model_dump(mode="json", exclude_none=True)
    write_values(_with_files(values, partial(beside, document=path)), path)


def input_files(scenario: Scenario) -> list[Path]:
    """The user's files that a run of this scenario reads."""
    motion = scenario.master.file if scenario.master.driver == "replay" else None
    arm = None if scenario.robot.model in bundled("robots") else Path(scenario.robot.model)
    return [path for path in (motion, scenario.link.trace, arm, scenario.prediction.weights) if path]


def parse_value(text: str) -> Any:
    """TOML if it is that, a list if it has commas, and otherwise plain text. "none" is only a word."""
    candidates = [text, f"[{text}]"] if "," in text else [text]
    for candidate in candidates:
        with suppress(ValueError):
            # The brace must close, so that "3#b.csv" is not 3 and a comment.
            values = parsed(f"_ = {{ value = {candidate} }}")["_"]
            if list(values) == ["value"]:
                return values["value"]
    return text


def override(text: str) -> tuple[str, Any]:
    """The key and the value in a `key=value` text."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals) or key.count(".") >= DEEPEST:
        raise InputError(f"--set {text:.100}: write it as key=value")
    if key in FILE_KEYS and not value.startswith(("'", '"')):  # A file may be called 2026-03-04, or 1,2.
        return key, value
    return key, parse_value(value)


def validated(values: dict[str, Any], source: str = "", folder: Path = Path()) -> Scenario:
    """Files named in `values` are made absolute, starting from `folder`."""
    return checked(Scenario, _with_files(values, partial(located, folder=folder)), source)


def _with_files(values: dict[str, Any], change: Callable[[str], str]) -> dict[str, Any]:
    for key in FILE_KEYS:
        section, name = key.split(".")
        table = values.get(section)
        if isinstance(table, dict) and name in table:
            table[name] = renamed(key, table[name], change)
    return values
