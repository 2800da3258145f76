"""The output of Windows's ping: a line for every probe, in the user's language and the console's code page."""

import re
from math import inf
from pathlib import Path

import numpy as np

from console.core.errors import InputError
from console.link.probes import DECIMAL, ELISION, Probes, ProbeSummary, about_excerpt, not_in_form, number, second_run

# Words are translated, and a code page garbles them, so only signs and numbers are relied on.
# A reply over IPv6 has no size and no TTL.
_REPLY = re.compile(
    rf"[:：] ?(?:[^=<:]+= ?\d+ (?:\([^)]*\) )?[^=<:]+|[^=<:\d]+)(?P<sign>[=<]) ?(?P<time>{DECIMAL})"
    r" ?(?:ms|мс|[^\s\d]{2,6}(?= TTL))(?: TTL ?= ?\d+)?$",
    re.IGNORECASE,
)
_BANNER = re.compile(r"(?i)(?=.*[:：]$)(?=.*ping|.*\b32 ).*[\d\]].*\s\d{1,5}\s?\D+[:：]$")
_COUNTS = re.compile(r"= ?(\d{1,9})\D[^=]*= ?(\d{1,9})\D[^=]*= ?\d{1,9}")
_ENGLISH_LOSS = re.compile(
    r"(?i)time[d ]*out|unreachable|expired in transit|failure|transmit failed|hardware error|but DF set"
    r"|no (resources|response|reply|answer)"
)
# A full stop. In a code page, that of Chinese or Japanese is two bytes, of which the last may be a letter.
_SENTENCE_END = re.compile(r"(\.|[^\x00-\x7f].?)$")


def is_line(line: str) -> bool:
    """Whether this tool prints such a line."""
    line = line.rstrip()
    return bool(_REPLY.search(line) or _BANNER.match(line))


def read(lines: list[str], path: Path) -> Probes:
    """The probes of one run. `path` is for error messages."""
    lines = [line.rstrip(" \t") for line in lines]
    english = any("Reply from" in line or "Pinging " in line for line in lines[:1000])
    round_trips_s: list[float] = []
    notes: list[str] = []
    bannered = False
    summed_up: int | None = None  # How many probes came before the summary, unless a reply has followed it.
    for line_number, line in enumerate(lines, 1):
        if reply := _REPLY.search(line):
            round_trip_s = number(reply["time"]) / 1000
            round_trips_s.append(round_trip_s / 2 if reply["sign"] == "<" else round_trip_s)  # As in "time<1ms".
            summed_up = None  # Ctrl+Break prints a summary, and the run goes on.
        elif _BANNER.match(line):
            if bannered or min(round_trips_s, default=inf) < inf:
                raise second_run(path, line_number)
            round_trips_s = []
            bannered = True
        elif "%" in "".join(lines[line_number - 1 : line_number + 1]) and (counts := _COUNTS.search(line)):
            notes = _against(path, ProbeSummary(int(counts[1]), int(counts[2])), round_trips_s)
            summed_up = len(round_trips_s)
        elif ELISION.fullmatch(line):
            notes = ["Joined the log where lines had been cut out."]
        elif "TTL=" in line and line_number < len(lines):
            raise not_in_form(path, line_number, line, "ping")
        elif _is_loss(line, english):
            round_trips_s.append(inf)
    round_trips_s = round_trips_s[:summed_up]
    t_s = np.arange(len(round_trips_s), dtype=np.float64)
    return Probes(t_s, np.array(round_trips_s), "Windows ping, taken as a probe a second", notes)


def _is_loss(line: str, english: bool) -> bool:
    if english:
        return bool(_ENGLISH_LOSS.search(line)) and ">" not in line
    return bool(_SENTENCE_END.search(line)) and not line.endswith((":", "：")) and not re.search(r"[=%>]", line)


def _against(path: Path, summary: ProbeSummary, round_trips_s: list[float]) -> list[str]:
    """A router's complaint counts as received there, so the summary may have fewer losses than the lines."""
    shown = len(round_trips_s)
    replies = int(np.isfinite(round_trips_s).sum())
    counts = f"its summary has {summary.received:,} replies to {summary.sent:,} probes"
    if shown > summary.sent or replies > summary.received:
        raise InputError(f"{path}: {counts}, but its lines have {replies:,} to {shown:,}; take out any other text")
    if replies == summary.received and shown < summary.sent - 1:  # Ctrl+C may come while one is on its way.
        raise InputError(f"{path}: {counts}, but the lines of {summary.sent - shown:,} losses are missing")
    is_excerpt = replies < summary.received and shown < summary.sent
    return [about_excerpt(shown, summary)] if is_excerpt else []
