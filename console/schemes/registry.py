"""The installed schemes, and the settings that choose and tune one."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from numba import NumbaError
from pydantic import field_validator

from console.core.compiled import Record, is_kernel, kernel, ready
from console.core.fields import Section, setting
from console.core.plugins import Plugins
from console.protocol.signals import MASTER_SCHEME, MOST_SCHEME_SIGNALS, SLAVE_SCHEME, Signal, columns, layout
from console.schemes.base import MOST_OWN_SIGNALS, OwnSignals, Plot, Scheme


def _signals_of(schemes: Collection[type[Scheme]]) -> dict[str, list[Signal]]:
    declared = {
        MASTER_SCHEME: [signal for scheme in schemes for signal in scheme.master_signals],
        SLAVE_SCHEME: [signal for scheme in schemes for signal in scheme.slave_signals],
    }
    return {site: list(dict.fromkeys(signals)) for site, signals in declared.items()}


def _check_declarations(scheme: type[Scheme], others: list[type[Scheme]]) -> None:
    if not hasattr(getattr(scheme, "Master", None), "step") or not hasattr(scheme.Slave or scheme.Master, "step"):
        raise TypeError("it needs a class Master with a step, and so does its Slave if it has one")
    if not isinstance(scheme.plot, Plot) or not scheme.plot.curves:
        raise TypeError("its plot must be a farhand.Plot with a curve")
    layout(0, own=_signals_of([*others, scheme]))  # Its signals must fit, under names that are free.


SCHEMES = Plugins("farhand.schemes", Scheme, "scheme", _check_declarations)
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
                with suppress(NumbaError):  # Choosing that scheme will show the error.
                    ready(half.__new__(half).step)


@cache
def scheme_signals() -> dict[str, list[Signal]]:
    """Those of all installed schemes, by site, since a recording's columns cannot change when its scheme does."""
    return _signals_of(SCHEMES.values())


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
