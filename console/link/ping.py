"""The output of ping on Linux (with or without -D), macOS and Windows. Addresses in it are only text."""

import re
from math import inf
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from console.errors import InputError

_MOST_PROBES = 10_000_000
_SEQUENCE = re.compile(r"\b(?:icmp_[rs]eq|seq)[= ](\d{1,9})\b", re.IGNORECASE)
# The word before the sign is translated on Windows, and the unit shows that the line is whole.
_ROUND_TRIP = re.compile(r"\w ?([=<]) ?(\d{1,9}(?:[.,]\d+)?) ?(?:ms|мс)\b", re.IGNORECASE)
_STAMP = re.compile(r"\s*\[(\d{1,12}[.,]\d+)\]")
_SUMMARY = re.compile(r"(\d{1,9}) packets transmitted(?:.{0,120}time (\d{1,12}) ?ms)?", re.IGNORECASE)
_WINDOWS_START = re.compile(r"32 (bytes|octets)|\bbytes?[=]\d|\bttl=", re.IGNORECASE)


def parse_ping(text: str, path: Path, rate_hz: float | None) -> tuple[NDArray[np.float64], NDArray[np.float64]] | None:
    """Each probe's send time and round trip, infinite if lost. None if this is not ping's output."""
    lines = [line for line in text.splitlines() if len(line) < 500]
    if _SEQUENCE.search(text):
        round_trips_s, period_s = _numbered(lines, path)
    elif _WINDOWS_START.search(text):
        round_trips_s, period_s = np.array(_in_order(lines)), 1.0
    else:
        return None
    return np.arange(len(round_trips_s), dtype=np.float64) * (1 / rate_hz if rate_hz else period_s), round_trips_s


def _round_trip_s(line: str) -> float:
    if not (match := _ROUND_TRIP.search(line)):
        return inf
    return float(match[2].replace(",", ".")) / (2000 if match[1] == "<" else 1000)


def _numbered(lines: list[str], path: Path) -> tuple[NDArray[np.float64], float]:
    """Linux and macOS number their probes, and Linux prints nothing for a lost one."""
    probes: dict[int, float] = {}
    sent_s: dict[int, float] = {}
    count, period_s, previous = 0, 1.0, None
    for line_number, line in enumerate(lines, 1):
        if summary := _SUMMARY.search(line):
            count = int(summary[1])
            # Linux reports the time from the first probe to the last.
            period_s = max(int(summary[2]), 1) / 1000 / (count - 1) if summary[2] and count > 1 else 1.0
        elif match := _SEQUENCE.search(line):
            if count:
                raise InputError(f"{path}: line {line_number}: a second ping run starts; keep one in a file")
            number = int(match[1])
            if previous is not None:  # The counter has 16 bits.
                number = previous + (number - previous + 2**15) % 2**16 - 2**15
            previous, round_trip_s = number, _round_trip_s(line)
            cut_short = line_number == len(lines) and "bytes from" in line and round_trip_s == inf
            if not cut_short and probes.get(number, inf) == inf:  # A late answer undoes a time-out.
                probes[number] = round_trip_s
                if (stamp := _STAMP.match(line)) and round_trip_s < inf:
                    sent_s[number] = float(stamp[1].replace(",", ".")) - round_trip_s
    if not probes:
        return np.array([inf]), period_s
    # A log with no summary may be an excerpt, so it starts at its first line.
    first = min(probes) if not count else min(1, min(probes))
    count = max(count, max(probes) - first + 1)
    if count > _MOST_PROBES:
        raise InputError(f"{path}: over {_MOST_PROBES:,} probes")
    if len(sent_s) > 1:
        low, high = min(sent_s), max(sent_s)
        period_s = max((sent_s[high] - sent_s[low]) / (high - low), 1e-6)
    round_trips_s = np.full(count, inf)
    round_trips_s[np.array(list(probes)) - first] = list(probes.values())
    return round_trips_s, period_s


def _in_order(lines: list[str]) -> list[float]:
    """Windows prints a line for every probe, in the user's language, between a banner and a summary."""
    round_trips_s: list[float] = []
    started = False
    for line in filter(str.strip, lines):
        round_trip_s = _round_trip_s(line)
        if line.rstrip().endswith(":") and round_trip_s == inf:
            if round_trips_s:
                break
            started = True
        elif round_trip_s < inf:
            started = True
            round_trips_s.append(round_trip_s)
        elif started and line.rstrip().endswith((".", "。")):  # A sentence, not a line that was cut.
            round_trips_s.append(inf)
    return round_trips_s
