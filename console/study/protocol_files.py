"""Protocol files, and the other files that a protocol names."""

import os
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from console.errors import InputError
from console.files.output import replacing
from console.files.tables import read_text
from console.settings import scenario as scenarios
from console.settings.fields import checked
from console.settings.model import LINK_WAYS
from console.study.device import is_device_key
from console.study.order import Balance, balance
from console.study.plan import Design
from console.study.protocol import Protocol, scenario_keys
from resources import bundled

_FILE_KEYS = ("master.file", "master.profile", "link.trace", "robot.model", "prediction.weights")
_LARGEST_BYTES = 1_000_000


def load(source: str | Path) -> Protocol:
    """A TOML file or a bundled name."""
    names = bundled("protocols")
    path = Path(source) if Path(source).is_file() else names.get(str(source))
    if path is None:
        raise InputError(f"{source}: no such file, and not one of the bundled {', '.join(names)}")
    if path.stat().st_size > _LARGEST_BYTES or not (text := read_text(path)).strip():
        raise InputError(f"{source}: a protocol is TOML text, not empty and of at most {_LARGEST_BYTES:,} bytes")
    try:
        return validated(tomllib.loads(text), str(source), path.parent)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{source}: {error}") from error


def validated(values: dict[str, Any], source: str = "", folder: Path = Path()) -> Protocol:
    """Checks every condition too. Files become absolute, and a scenario file is folded into the settings."""
    protocol = checked(Protocol, values, source)
    try:
        protocol = with_files(protocol, lambda name: str((folder / os.path.expanduser(name)).resolve()))
        if protocol.scenario not in bundled("scenarios"):
            if not (path := folder / protocol.scenario).is_file():
                raise InputError(f"scenario: no file {path}, and not one of {', '.join(bundled('scenarios'))}")
            shared = scenarios.changed(scenarios.load(path), protocol.settings, "settings")
            settings = {key: v for key, v in settings_of(shared, "default").items() if key not in _varied(protocol)}
            settings |= protocol.settings
            protocol = protocol.model_copy(update={"scenario": "default", "settings": settings})
        Design(protocol).check()
    except (InputError, ValueError, OSError) as error:  # The last two are from names that no file can have.
        raise InputError(": ".join(filter(None, (source, str(error))))) from error
    return protocol


def reviewed(source: dict[str, Any] | Path, progress: Callable[[float], None]) -> tuple[Protocol, Balance, list[str]]:
    """For the window, which has this done in another process."""
    protocol = validated(source) if isinstance(source, dict) else load(source)
    return protocol, balance(protocol), Design(protocol).score_names


def settings_of(scenario: scenarios.Scenario, start: str) -> dict[str, Any]:
    """What turns a bundled scenario into this one, but for the device, which comes from the Console tab."""
    keys, changes = scenario_keys(), scenarios.differences(scenarios.load(bundled("scenarios")[start]), scenario)
    return {
        key: value for key, value in changes.items() if key in keys and value is not None and not is_device_key(key)
    }


def _varied(protocol: Protocol) -> set[str]:
    """Keys whose value in a scenario file no trial would use. A warm-up would, so then none can be passed over."""
    keys = {factor.key for factor in protocol.factors} | ({protocol.staircase.key} if protocol.adaptive else set())
    if protocol.traces or any(f"link.{key}" in keys for way in LINK_WAYS for key in way):
        keys.add("link.round_trip_ms")
    return set() if protocol.warm_up else keys


def save(protocol: Protocol, path: Path) -> None:
    def beside(name: str) -> str:
        with suppress(ValueError):  # Files beside the protocol move with it.
            return Path(name).relative_to(path.resolve().parent).as_posix()
        return name

    values = with_files(protocol, beside).model_dump(mode="json", exclude=None if protocol.adaptive else {"staircase"})
    try:
        text = tomli_w.dumps(values, multiline_strings=True)
    except TypeError as error:
        raise InputError(f"{path}: TOML cannot hold a setting or a level that is unset") from error
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8")


def with_files(protocol: Protocol, change: Callable[[str], str]) -> Protocol:
    """The protocol with each file's name put through `change`."""

    def moved(key: str, value: Any) -> Any:
        is_file = key in _FILE_KEYS and isinstance(value, str) and value not in bundled("robots")
        return change(value) if is_file else value

    factors = (f.model_copy(update={"levels": tuple(moved(f.key, v) for v in f.levels)}) for f in protocol.factors)
    return protocol.model_copy(
        update={
            "settings": {key: moved(key, value) for key, value in protocol.settings.items()},
            "traces": tuple(map(change, protocol.traces)),
            "factors": tuple(factors),
        }
    )
