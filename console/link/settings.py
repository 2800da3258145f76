"""The link: a round trip, a preset, a measured trace, or each direction in netem's syntax."""

from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import field_validator, model_validator

from console.core.errors import InputError
from console.core.fields import Section, one_of, setting
from console.link import netem
from console.link.impairment import LONGEST_DELAY_MS, Impairment
from console.link.presets import PRESETS

LINK_WAYS = (("round_trip_ms",), ("preset",), ("trace",), ("command", "feedback"))
_DEFAULT_ROUND_TRIP_MS = 400.0
# The panel works out the way.
_TRACE = ("way", "trace")
_EACH = ("way", "command")
TRACE_FILES = "*.txt *.log *.csv *.tsv *.xlsx *.json *.gz *.parquet"
_TimeUnits = Literal["s", "ms", "us", "ns"]


class TraceFormat(NamedTuple):
    """For whatever a trace does not say itself. Each is the key of `LinkSettings` that has "trace_" before it."""

    column: int | str | None = None
    units: str | None = None
    one_way: bool = False
    time_column: int | str | None = None
    time_units: str | None = None
    rate_hz: float | None = None


AS_WRITTEN = TraceFormat()


class LinkSettings(Section):
    round_trip_ms: float | None = setting(
        None, "Round trip", "Half each way.", 0, 2 * LONGEST_DELAY_MS, when=("way", "round_trip_ms"), spin=True
    )
    preset: str | None = setting(None, "Preset", "A typical link.", choices=PRESETS.keys, when=("way", "preset"))
    trace: Path | None = setting(
        None, "Trace", "A log of ping, fping or irtt, or a table. Half goes each way.", files=TRACE_FILES, when=_TRACE
    )
    trace_column: int | str | None = setting(
        None, "Delay column", "A heading, a number from 1, or one of fping's hosts. Unset: found.", when=_TRACE
    )
    trace_units: _TimeUnits | None = setting(None, "Delay units", "Unset: from the heading, or else ms.", when=_TRACE)
    trace_one_way: bool = setting(False, "Delays are one-way", "Off: round trips, unless headed one_way.", when=_TRACE)
    trace_time_column: int | str | None = setting(None, "Time column", "Unset: found by heading.", when=_TRACE)
    trace_time_units: _TimeUnits | None = setting(
        None, "Time units", "Unset: from the heading, or else s.", when=_TRACE
    )
    trace_rate_hz: float | None = setting(
        None, "Trace rate", "Replaces the trace's own times.", 0.001, 1e6, when=_TRACE
    )
    trace_start_percent: float = setting(0.0, "Start at", "How far into the trace to begin.", 0, 100, when=_TRACE)
    command: str | None = setting(
        None, "Command, one-way", "Master to slave, in netem's syntax.", when=_EACH, netem=True
    )
    feedback: str | None = setting(
        None, "Feedback, one-way", "Slave to master, in netem's syntax.", when=_EACH, netem=True
    )
    both: str = setting(
        "",
        "Also, each way",
        "Netem words for both directions, such as loss 5%. A delay adds; others replace.",
        netem=True,
    )
    outage_after_ms: float = setting(
        500.0, "Outage after", "A gap in arrivals this long, or of 3 packets, is an outage.", 20, 10_000
    )
    seed: int | None = setting(None, "Link seed", "Unset: the scenario's, which also lays out the task.", 0, 2**31 - 1)
    clock_offset_s: float = setting(0.0, "Slave clock offset", "How far the slave's clock is ahead.", -2e9, 2e9)

    @model_validator(mode="before")
    @classmethod
    def _one_way(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        given = [way for way in LINK_WAYS if any(values.get(key) is not None for key in way)]
        if len(given) > 1:
            names = " and ".join("/".join(way) for way in given)
            raise ValueError(f"{names} are different ways to give the link; keep one")
        return values if given else values | {"round_trip_ms": _DEFAULT_ROUND_TRIP_MS}

    @field_validator("preset")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        return name if name is None else one_of("preset", name, PRESETS)

    @model_validator(mode="after")
    def _parses(self) -> Self:
        self.impairments()
        return self

    @property
    def trace_reading(self) -> tuple[Path | None, TraceFormat]:
        """Everything that decides what is read, as the arguments of `read_trace`."""
        return self.trace, TraceFormat(*(getattr(self, f"trace_{key}") for key in TraceFormat._fields))

    def impairments(self) -> tuple[Impairment, Impairment]:
        """For commands and for feedback. A trace adds to these."""
        return self._impairment("command", self.command), self._impairment("feedback", self.feedback)

    def _impairment(self, key: str, text: str | None) -> Impairment:
        if self.round_trip_ms is not None:
            text = f"delay {self.round_trip_ms / 2!r}ms"
        elif self.preset:
            text = PRESETS[self.preset].netem
        try:
            netem.parse(text or "")
            key = "both"
            return netem.parse(text or "", self.both)
        except InputError as error:
            raise ValueError(f"{key}: {error}") from error
