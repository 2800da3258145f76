"""The signal table as a record that kernels fill by name: "hand_*_m" is the field `hand_m`."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from console.compiled import Record
from console.signals import MOST_JOINTS, SIGNALS
from console.vec import Quat, Vec

_KINDS = {"*": Vec, "?": Quat, "#": Annotated[list[float], MOST_JOINTS]}


class Telemetry(Record):
    """All doubles, in the table's order."""

    __annotations__ = {
        re.sub(r"_\*|[?#]", "", signal.name): next((_KINDS[m] for m in _KINDS if m in signal.name), float)
        for signal in SIGNALS
    }

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

        def __setattr__(self, name: str, value: Any) -> None: ...
