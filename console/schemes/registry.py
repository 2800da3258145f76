"""The installed schemes, and the settings that choose and tune one."""

from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import field_validator

from console.core.compiled import Record, is_kernel, kernel, ready
from console.core.fields import Section, setting
from console.core.plugins import Plugins
from console.protocol.signals import MASTER_SCHEME, MOST_SCHEME_SIGNALS, SLAVE_SCHEME, Signal, columns
from console.schemes.base import MOST_OWN_SIGNALS, OwnSignals, Scheme

SCHEMES = Plugins("farhand.schemes", Scheme, "scheme")
DEFAULT_SCHEME = "model-mediated"


class _ControlSettings(Section):
    scheme: str = setting(DEFAULT_SCHEME, "Scheme", choices=SCHEMES.keys)
    compensator: bool = setting(True, "Neural compensator", "Learns the tool and friction that the model lacks.")
    kp: float = setting(1600.0, "Position gain Kp", "In 1/s². The control paper has 800.", 100, 5000)
    kv: float = setting(120.0, "Velocity gain Kv", "In 1/s. The control paper has 40.", 20, 300)

    @field_validator("scheme")
    @classmethod
    def _known(cls, name: str) -> str:
        return SCHEMES.check(name)

    def own(self) -> Any:
        """The chosen scheme's own settings, if it has any."""
        return SCHEMES.settings_of(self.scheme, self)


if TYPE_CHECKING:
    ControlSettings = _ControlSettings
else:
    ControlSettings = SCHEMES.extend(_ControlSettings, "scheme", "Settings of {}")


def compile_schemes() -> None:
    """Any of them may be chosen while the loop runs, when compiling would stall it."""
    for scheme in SCHEMES.values():
        for half in (scheme.Master, scheme.Slave):
            if half is not None and is_kernel(half.step):
                ready(half.__new__(half).step)


@cache
def scheme_signals() -> dict[str, list[Signal]]:
    """Those of all installed schemes, by site, since a recording's columns cannot change when its scheme does."""
    declared = {
        MASTER_SCHEME: [signal for scheme in SCHEMES.values() for signal in scheme.master_signals],
        SLAVE_SCHEME: [signal for scheme in SCHEMES.values() for signal in scheme.slave_signals],
    }
    return {site: list({signal.name: signal for signal in signals}.values()) for site, signals in declared.items()}


class SignalPlaces(Record):
    """Where the running scheme's own signals go among all schemes'."""

    places: Annotated[list[int], MOST_OWN_SIGNALS]
    count: int

    def __init__(self, site: str, own: tuple[Signal, ...]) -> None:
        every = [column.name for column in columns(0, 0, scheme_signals()[site])]
        places = [every.index(column.name) for column in columns(0, 0, own)]
        self.places[: len(places)] = places
        self.count = len(places)

    @kernel
    def copy(self, own: OwnSignals, row: Annotated[list[float], MOST_SCHEME_SIGNALS]) -> None:
        for i in range(len(row)):
            row[i] = 0.0
        for i in range(self.count):
            row[self.places[i]] = own[i]
