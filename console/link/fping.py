"""The output of fping with -c, -l or -C. Addresses in it are only text."""

import re
from math import inf
from pathlib import Path

from console.core.errors import InputError
from console.core.wording import listed
from console.link.probes import DECIMAL, ELISION, ProbeRun, Probes, ProbeSummary, not_in_form, number

_LINE = re.compile(
    r"(?P<stamp>.{0,40}? )??\s*+(?P<host>\S+(?: \(\S+\))?) +: (?:"
    rf"\[(?P<counter>\d{{1,9}})\], (?:\d+ bytes, (?P<time>{DECIMAL}) ms\b.*|timed out.*)"
    r"|xmt/rcv/%(?:loss|return) = (?P<sent>\d{1,9})/(?P<received>\d{1,9})/.*"
    rf"|(?P<all>(?:(?:{DECIMAL}|-) ++)++(?:{DECIMAL}|-)?))"
)


def is_line(line: str) -> bool:
    """Whether this tool prints such a line."""
    return " : " in line and bool(_LINE.fullmatch(line))


def read(lines: list[str], path: Path, host: int | str | None) -> Probes:
    """`host` chooses among several, by name or by its place."""
    runs: dict[str, ProbeRun] = {}
    listings: dict[str, list[str]] = {}
    for line_number, line in enumerate(lines, 1):
        found = _LINE.fullmatch(line)
        if not found:
            if " : [" in line and line_number < len(lines):
                raise not_in_form(path, line_number, line, "fping")
            if ELISION.fullmatch(line):
                for run in runs.values():
                    run.mark_cut()
            continue
        if found["host"] not in runs:
            runs[found["host"]] = ProbeRun(path, "fping", first_number=0)
        run = runs[found["host"]]
        if found["counter"]:
            round_trip_s = number(found["time"]) / 1000 if found["time"] else inf
            run.add(line_number, int(found["counter"]), round_trip_s, found["stamp"] or "")
        elif found["sent"]:
            run.summary = ProbeSummary(int(found["sent"]), int(found["received"]))
        else:
            listings.setdefault(found["host"], []).extend(found["all"].split())
    name = _chosen(path, list(runs), host)
    run = runs[name]
    for counter, word in enumerate(listings.get(name, ())):  # It has the probes whose own lines are missing, too.
        run.round_trips_s.setdefault(counter, inf if word == "-" else number(word) / 1000)
    return run.probes()


def _chosen(path: Path, names: list[str], host: int | str | None) -> str:
    if len(names) == 1:
        return names[0]
    for place, name in enumerate(names, 1):
        if host in (place, name):
            return name
    raise InputError(f"{path}: it has the hosts {listed(names[:10]):.400}; set link.trace_column to one")
