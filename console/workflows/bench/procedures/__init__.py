"""The bench's tests, a file each. `run` drives the force gate, and then reads its findings from the raw data."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from console.settings.device_profile import ProfileLimits
from console.workflows.bench.force_gate import ForceGate
from console.workflows.bench.raw import RawLog, Rows
from console.workflows.bench.settings import BenchSettings


class ProcedureRun(NamedTuple):
    """What a test is given."""

    gate: ForceGate
    plan: BenchSettings
    limits: ProfileLimits
    log: RawLog
    progress: Callable[[float, str], None]

    def lasting(self, duration_s: float, doing: str, shares: tuple[float, float] = (0.0, 1.0)) -> Iterator[float]:
        """The time since it began, for each tick."""
        first, last = shares
        began_s = self.gate.t_s
        while (t_s := self.gate.t_s - began_s) < duration_s:
            self.progress(first + (last - first) * t_s / duration_s, doing)
            yield t_s

    def rows(self) -> Rows:
        """Slow, so force goes off first."""
        self.gate.pause()
        return self.log.rows()
