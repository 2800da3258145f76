"""Measured round trips, from a tool's log or a table, played back by send time."""

import re
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.files import clock_jumps
from console.files.archives import read_workbook
from console.files.arrays import read_columns
from console.files.file_types import FileType, data_text, file_type, text_table
from console.files.tables import check_shape
from console.link import fping, irtt, ping, windows_ping
from console.link.delay_table import from_table
from console.link.impairment import LONGEST_DELAY_MS
from console.link.probes import Probes
from console.link.settings import AS_WRITTEN, TraceFormat

_HEAD_CHARACTERS = 100_000
_HEAD_LINES = 200
_LONGEST_LINE = 500
_TOOLS = (fping, irtt, ping, windows_ping)
# Of a table: a number or a date, alone or before a separator. After a space, another number must follow.
_ROW = re.compile(r'[\s"]*+-?\d[-\d.,:TZ+e]*+"?(([;|\t]|(?<=,)| ++[-\d])[^=<]*+|\s*)')
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LIKE_A_LOG = re.compile(r"(?i)\b(seq|ttl|time|rtt) ?[=<] ?\d|(bytes|reply) from|traceroute to|loss%|is alive")


class Trace:
    """Each measurement holds until the next, and the trace repeats. A lost one is infinite."""

    def __init__(
        self,
        t_s: NDArray[np.float64],
        round_trips_s: NDArray[np.float64],
        source: str = "",
        notes: tuple[str, ...] = (),
    ) -> None:
        """`source` says what was read, and `notes` what was left out or taken for a loss."""
        self.t_s = t_s
        self.source = source
        self.notes = notes
        steps_s = np.diff(t_s)
        lengths_s = np.append(steps_s, np.median(steps_s) if len(steps_s) else 1.0)
        self._ends_s = np.cumsum(lengths_s)
        self.round_trips_s = round_trips_s
        self.digest = zlib.crc32(round_trips_s.tobytes() + self._ends_s.tobytes())
        self.duration_s = float(self._ends_s[-1])
        answered = np.isfinite(round_trips_s)
        self.loss = float(lengths_s[~answered].sum() / self.duration_s)
        self.mean_s = float(np.average(round_trips_s[answered], weights=lengths_s[answered]))
        self.std_s = float(np.average((round_trips_s[answered] - self.mean_s) ** 2, weights=lengths_s[answered]) ** 0.5)
        self.median_s = float(np.median(round_trips_s[answered]))
        self.shortest_s = float(round_trips_s.min())

    def round_trip_s(self, t_s: float) -> float:
        """That of a packet which is sent at this time."""
        return self.round_trips_s.item(self._ends_s.searchsorted((t_s + 1e-7) % self.duration_s))


def read_trace(path: Path, form: TraceFormat = AS_WRITTEN) -> Trace:
    """From a log of ping, fping or irtt, or from a table. `form` gives what the file does not say."""
    t_s, round_trips_s, source, notes = _probes(path, form)
    answered = round_trips_s[np.isfinite(round_trips_s)]
    if not len(answered):
        raise InputError(f"{path}: every probe was lost, so there is no delay to play")
    longest_s = 2 * LONGEST_DELAY_MS / 1000
    if answered.max() > longest_s:
        raise InputError(f"{path}: a round trip of {answered.max():g} s is over {longest_s:g} s")
    if form.rate_hz:
        t_s = np.arange(len(t_s)) / form.rate_hz
        source = source.partition(", taken as")[0]
    t_s, about_leaps = clock_jumps.closed(t_s, clock_jumps.long_steps(t_s, clock_jumps.LONGEST_PAUSE_S))
    return Trace(t_s, round_trips_s, source, (*notes, *about_leaps))


def _probes(path: Path, form: TraceFormat) -> Probes:
    match file_type(path):
        case FileType.TEXT:
            return _from_text(data_text(path), path, form)
        case FileType.WORKBOOK:
            return from_table(read_workbook(path), form)
        case FileType.MAT | FileType.NUMPY | FileType.PARQUET as kind:
            return from_table(read_columns(path, kind), form)
    raise InputError(f"{path}: delays are not read from a ROS bag or an MCAP file; export them as CSV")


def _from_text(text: str, path: Path, form: TraceFormat) -> Probes:
    probes = _from_log(text, path, form)
    if probes is None:
        try:
            return from_table(text_table(text, path, never_zero=True), form)
        except InputError as error:
            lines = [line for line in text[:_HEAD_CHARACTERS].split("\n") if not line.startswith("#")]
            like = next(filter(_LIKE_A_LOG.search, lines), None)
            if like is None or _rows(lines) > len(lines) / 2:
                raise
            forms = "only ping's, fping's and irtt's lines for each probe are"
            raise InputError(f"{path}: a log like {like.strip()!r:.100} is not read; {forms}") from error
    if form.units or form.one_way or form.time_column or form.time_units:
        probes.notes.append("A log gives its own round trips, units and times, so the settings for those are not used.")
    return probes


def _from_log(text: str, path: Path, form: TraceFormat) -> Probes | None:
    """None unless some tool's lines outnumber a table's rows."""
    if irtt.is_json(text):
        return irtt.read_json(text, path)
    text = _COLOUR.sub("", text).replace("\xa0", " ")  # As copied from a terminal or a web page.
    head = [line[:_LONGEST_LINE] for line in text[:_HEAD_CHARACTERS].split("\n") if not line.startswith("#")]
    head = head[:: len(head) // _HEAD_LINES + 1]
    if _rows(head) > 0.9 * len(head):
        return None
    counts = [sum(map(tool.is_line, head)) for tool in _TOOLS]
    if max(counts) <= _rows([line for line in head if not any(tool.is_line(line) for tool in _TOOLS)]):
        return None
    check_shape(path, rows=text.count("\n"))
    lines = text.rstrip().split("\n")
    tool = _TOOLS[counts.index(max(counts))]
    if tool is fping:  # With -C, one line holds every probe.
        return fping.read(lines, path, form.column)
    return tool.read([line if len(line) < _LONGEST_LINE and line[:1] != "#" else "" for line in lines], path)


def _rows(lines: list[str]) -> int:
    return sum(bool(_ROW.fullmatch(line)) and " : " not in line and not line.endswith((".", "。")) for line in lines)
