"""The output of ping on Linux, BusyBox, BSD and macOS, also translated. Addresses in it are only text."""

import re
from math import inf
from pathlib import Path

from console.core.errors import InputError
from console.link.probes import DECIMAL, ELISION, ProbeRun, Probes, ProbeSummary, not_in_form, number, second_run

# The word before the time is translated, and so is its unit. The unit also shows that the line is whole.
_REPLY = re.compile(
    r"(?:icmp_[rs]eq|seq(?==\d+ ttl))=(?P<counter>\d{1,9})\.?(?: (?:ident|ttl|hlim)=\d+)*"
    rf" [^\s=<]+ ?(?P<sign>[=<])(?P<time>{DECIMAL}) ?"
    r"(?P<unit>(?:[mun]?s(?:ec)?)(?!\w)|[^\x00-\x7f][^\s(]*)(?P<marks>.*)"
)
_MICROSECONDS = re.compile(r"us(ec)?|[^\x00-\x7f]{1,3}s")  # A code page garbles µ.
_PER_SECOND = {"s": 1, "sec": 1, "ns": 1e9, "nsec": 1e9}
_NUMBERED = re.compile(r"\b(?:icmp_[rs]eq[= ]|seq=(?=\d+ ttl))(\d{1,9})\b")
_ANSWERED = re.compile(r"bytes from|\b(ttl|hlim)=|\btime[=<]", re.IGNORECASE)
_BANNER = re.compile(r"(^|[\s\]])PING6?[ (]")
_HEADING = re.compile(r"---.*ping.*---", re.IGNORECASE)
_COUNTS = re.compile(r"(?<![\d.:])(\d{1,9})\s[^\d%]{2,60}(\d{1,9})\s[^%]*%(?:\D*(\d{1,12}) ?\D{1,9}$)?")
_FROM_ZERO = re.compile(r"packets received")  # Linux's own ping counts from 1, and says only "received".
_HOST = re.compile(r"bytes from (\S+)")


def is_line(line: str) -> bool:
    """Whether this tool prints such a line."""
    return bool(_NUMBERED.search(line)) or "packets transmitted" in line


def read(lines: list[str], path: Path) -> Probes:
    """The probes of one run. `path` is for error messages."""
    run = ProbeRun(path, "ping", 1)
    headed = False
    host = None
    for line_number, line in enumerate(lines, 1):
        reply = _REPLY.search(line, max(line.rfind("seq=") - 5, 0))
        if numbered := reply or _NUMBERED.search(line):
            if run.summary:
                raise second_run(path, line_number)
            if reply is None:
                _add_unanswered(run, line, line_number, int(numbered[1]), last=line_number == len(lines))
            elif "DUP" not in reply["marks"]:
                if host is None or host not in line:
                    host = _only_host(path, line, line_number, host)
                run.add(line_number, int(reply["counter"]), _round_trip_s(reply), _stamp_of(line))
        elif _BANNER.search(line) and run.round_trips_s:
            raise second_run(path, line_number)
        elif (headed or "transmitted" in line) and (counts := _COUNTS.search(line)):
            if run.summary:
                raise second_run(path, line_number)
            run.summary = ProbeSummary(int(counts[1]), int(counts[2]), int(counts[3]) / 1000 if counts[3] else None)
            run.first_number = 0 if _FROM_ZERO.search(line) else 1
            headed = False
        elif _HEADING.search(line):
            headed = True
        elif ELISION.fullmatch(line):
            run.mark_cut()
    return run.probes()


def _round_trip_s(reply: re.Match[str]) -> float:
    value = number(reply["time"]) / (2 if reply["sign"] == "<" else 1)
    unit = reply["unit"]
    return value / (1e6 if unit != "ms" and _MICROSECONDS.fullmatch(unit) else _PER_SECOND.get(unit, 1000))


def _stamp_of(line: str) -> str:
    """Empty for a plain line, which starts with the reply's size. Cut short, so that it holds no address."""
    return "" if line[2:3] == " " and line[:2].isdigit() else line.partition(" from ")[0][:45]


def _only_host(path: Path, line: str, line_number: int, known: str | None) -> str:
    found = _HOST.search(line)
    host = found[0] if found else ""
    if known and host:
        raise InputError(f"{path}: line {line_number}: a second host replies; keep one in a file")
    return known or host


def _add_unanswered(run: ProbeRun, line: str, line_number: int, counter: int, last: bool) -> None:
    """A time-out or a router's complaint, unless it is a reply that cannot be read."""
    if not _ANSWERED.search(line) or re.search("unreachable|exceeded|redirect|prohibited", line, re.IGNORECASE):
        run.add(line_number, counter, inf)
    elif not last and "time" in line:
        raise not_in_form(run.path, line_number, line, "ping")
    elif not last:
        raise InputError(f"{run.path}: line {line_number}: this reply has no time, as when ping's -s is under 16")
