"""Protocol files, and the other files that a protocol names."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from console.core.errors import InputError
from console.core.fields import checked
from console.files.documents import find_document, read_values, write_values
from console.files.names import beside, located, renamed
from console.link.settings import LINK_WAYS
from console.settings import scenario as scenarios
from console.workflows.study.conditions import Conditions, conditions
from console.workflows.study.counterbalancing import Balance, balance
from console.workflows.study.device import is_device_key
from console.workflows.study.protocol import Protocol, scenario_keys
from console.workflows.study.schedule import Design
from resources import bundled


class Reviewed(NamedTuple):
    protocol: Protocol
    balance: Balance
    score_names: list[str]
    conditions: Conditions


def load(source: str | Path) -> Protocol:
    """A TOML file or a bundled name."""
    path = find_document(source, "protocols")
    return validated(read_values(path), str(source), path.parent)


def validated(values: dict[str, Any], source: str = "", folder: Path = Path()) -> Protocol:
    """Checks every condition too. Files become absolute, and a scenario file is folded into the settings."""
    protocol = checked(Protocol, values, source)
    try:
        protocol = with_files(protocol, partial(located, folder=folder))
        if protocol.scenario not in bundled("scenarios"):
            path = Path(located(protocol.scenario, folder))
            if not path.is_file():
                raise InputError(f"scenario: no file {path}, and not one of {', '.join(bundled('scenarios'))}")
            shared = scenarios.changed(scenarios.load(path), protocol.settings, "settings")
            settings = {key: v for key, v in settings_of(shared, "default").items() if key not in _varied(protocol)}
            settings |= protocol.settings
            protocol = protocol.model_copy(update={"scenario": "default", "settings": settings})
        Design(protocol).check()
    except (InputError, ValueError, OSError) as error:  # The last two are from names that no file can have.
        raise InputError(": ".join(filter(None, (source, str(error))))) from error
    return protocol


def reviewed(source: dict[str, Any] | Path, progress: Callable[[float], None]) -> Reviewed:
    """For the window, which has this done in another process."""
    protocol = validated(source) if isinstance(source, dict) else load(source)
    design = Design(protocol)
    return Reviewed(protocol, balance(protocol), design.score_names, conditions(design))


def settings_of(scenario: scenarios.Scenario, start: str) -> dict[str, Any]:
    """What turns a bundled scenario into this one, but for the device, which comes from the Console tab."""
    keys = scenario_keys()
    changes = scenarios.differences(scenarios.load(bundled("scenarios")[start]), scenario)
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
    protocol = with_files(protocol, partial(beside, document=path))
    unused = None if protocol.adaptive else {"staircase"}
    write_values(protocol.model_dump(mode="json", exclude=unused, exclude_none=True), path)


def with_files(protocol: Protocol, change: Callable[[str], str]) -> Protocol:
    """The protocol with each file's name put through `change`."""
    moved = partial(renamed, change=change)
    factors = (f.model_copy(update={"levels": tuple(moved(f.key, v) for v in f.levels)}) for f in protocol.factors)
    return protocol.model_copy(
        update={
            "settings": {key: moved(key, value) for key, value in protocol.settings.items()},
            "traces": tuple(map(change, protocol.traces)),
            "factors": tuple(factors),
        }
    )
