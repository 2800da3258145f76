"""What irtt's client prints, and the JSON that it saves."""

import json
import re
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from console.core.errors import InputError
from console.files.tables import check_shape
from console.link.probes import ELISION, ProbeRun, Probes, ProbeSummary, not_in_form

_PART = re.compile(r"(\d{1,12}(?:\.\d+)?)(h|ms|m|s|ns|us|[^\x00-\x7f]{1,3}s)")  # A code page garbles µ.
_DURATION = rf"(?:{_PART.pattern})+"
_SIZES_S = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 1e-3, "ns": 1e-9}
_REPLY = re.compile(rf"\bseq=(?P<counter>\d{{1,9}}) rtt=(?P<time>{_DURATION})(?: [rs]d=\S+)* ipdv=")
_COUNTS = re.compile(r"packets sent/received: (\d{1,9})/(\d{1,9})")
_TOOK = re.compile(rf"duration: (?P<whole>{_DURATION}) \(wait (?P<wait>{_DURATION})\)")


def is_line(line: str) -> bool:
    """Whether this tool prints such a line."""
    return bool(_REPLY.search(line) or _COUNTS.search(line))


def read(lines: list[str], path: Path) -> Probes:
    """The probes of one run. `path` is for error messages."""
    run = ProbeRun(path, "irtt", 0)
    span_s = None
    for line_number, line in enumerate(lines, 1):
        if reply := _REPLY.search(line):
            run.add(line_number, int(reply["counter"]), _seconds(reply["time"]), line[: reply.start()])
        elif " rtt=" in line and line_number < len(lines):
            raise not_in_form(path, line_number, line, "irtt")
        elif took := _TOOK.search(line):
            span_s = _seconds(took["whole"]) - _seconds(took["wait"])
        elif counts := _COUNTS.search(line):
            run.summary = ProbeSummary(int(counts[1]), int(counts[2]), span_s)
        elif ELISION.fullmatch(line):
            run.mark_cut()
    return run.probes()


def _seconds(duration: str) -> float:
    """As Go writes it, such as 850µs or 1m2.5s."""
    return sum(float(value) * _SIZES_S.get(unit, 1e-6) for value, unit in _PART.findall(duration))


def is_json(text: str) -> bool:
    return bool(re.match(r'\s*\{\s*"', text)) and ('"irtt"' in text[:1000] or '"round_trips"' in text)


def read_json(text: str, path: Path) -> Probes:
    """The probes in the file that `irtt client -o` saves."""
    try:
        results = json.loads(text)
        trips = results["round_trips"]
        check_shape(path, rows=len(trips))
        round_trips_s = np.array([_round_trip_s(trip) for trip in trips], np.float64)
        sent_ns = np.array([_sent_ns(trip, results) for trip in trips], np.int64)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path}: this is not the whole of irtt's JSON ({error!r:.100})") from error
    if not len(trips) or (np.diff(sent_ns) <= 0).any() or not (round_trips_s >= 0).all():
        raise InputError(f"{path}: it has no round trips, or they are out of order or negative")
    return Probes((sent_ns - sent_ns[0]) / 1e9, round_trips_s, "irtt", [])


def _round_trip_s(trip: dict[str, Any]) -> float:
    """A loss is "true", "true_up" or "true_down"."""
    return trip["delay"]["rtt"] / 1e9 if trip["lost"] in ("false", False) else inf


def _sent_ns(trip: dict[str, Any], results: dict[str, Any]) -> int:
    if "timestamps" not in trip:
        return trip["seqno"] * results["config"]["params"]["interval"]
    sent = trip["timestamps"]["client"]["send"]
    return sent["monotonic" if "monotonic" in sent else "wall"]
