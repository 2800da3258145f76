"""What the bench's process and its client say to each other."""

from pathlib import Path
from typing import NamedTuple

from console.settings.device_profile import Profile
from console.workflows.bench.calibration import CalibrationStep
from console.workflows.bench.limits import PassLimits
from console.workflows.bench.request import BenchRequest
from console.workflows.bench.results import BenchResults, DeviceInfo
from drivers.traffic import FAULTS, TrafficEntry

_SHOWN_BYTES = 48


class RunTests(NamedTuple):
    request: BenchRequest
    limits: PassLimits
    earlier: BenchResults | None


class MeasureStep(NamedTuple):
    step: CalibrationStep
    draft: Profile


class LoadProfile(NamedTuple):
    path: Path | None


class Live(NamedTuple):
    """Sent several times a second, from the moment that the port is open."""

    now_s: float
    counts: dict[str, int]
    log: list[TrafficEntry]  # Both are empty in most reports.
    faults: list[TrafficEntry]
    trace: list[tuple[float, float, float, float]]  # Time, x, y and z of each sample since the last.
    rate_hz: float
    round_trip_ms: float
    armed: bool
    force_n: float
    share: float
    doing: str

    def after(self, earlier: "Live") -> "Live":
        """Both as one, with no sample left out."""
        logs = self if self.log else earlier
        return self._replace(trace=earlier.trace + self.trace, log=logs.log, faults=logs.faults)


class Done(NamedTuple):
    result: BenchResults | list[float] | DeviceInfo


class Refused(NamedTuple):
    cause: str


class Lost(NamedTuple):
    """The last message: the port is closed."""

    cause: str


Job = RunTests | MeasureStep | LoadProfile
News = DeviceInfo | Live | Done | Refused | Lost


def entry_text(entry: TrafficEntry) -> str:
    """A line of the monitor. Bytes are shown as text if that is all they hold."""
    content = entry.content
    if isinstance(content, bytes):
        shown = content[:_SHOWN_BYTES]
        more = " …" if len(content) > _SHOWN_BYTES else ""
        is_text = all(32 <= byte < 127 or byte in b"\t\r\n" for byte in shown)
        content = (repr(shown)[2:-1] if is_text else shown.hex(" ")) + more
    return f"{entry.t_s:9.4f} {'⚠' if entry.kind in FAULTS else ' '} {entry.kind:<11} {content}"
