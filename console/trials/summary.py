"""Metrics as small tables of text, for the terminal and the window."""

from typing import NamedTuple

from console.core.formatting import number, score_text, with_unit
from console.protocol.signals import DIRECTIONS
from console.tasks.scoring.base import MOTION_SCORES
from console.trials.score_table import has_finish, scores_of
from console.trials.statistics import Figures

_MOST_EVENTS = 30
# Label, the achieved figure's key, and the requested one's.
_LINK_LINES = (
    ("Delay, one-way (ms)", "one_way_ms", "one_way_ms"),
    ("Jitter σ (ms)", "jitter_std_ms", "jitter_std_ms"),
    ("Lost (%)", "loss_percent", "loss_percent"),
    ("Overtaken (%)", "overtaken_percent", None),
    ("Corrupted (%)", "corrupt_percent", "corrupt_percent"),
    ("Duplicated (%)", "duplicate_percent", "duplicate_percent"),
    ("Packet rate (Hz)", "packet_rate_hz", "packet_rate_hz"),
)
_SIZE_LINES = {
    "mm": (
        ("Tracking, same time", "tracking_error", "same_time"),
        ("Tracking, after the delay", "tracking_error", "after_delay"),
        ("Ghost", "display_error", "ghost"),
        ("Delayed view", "display_error", "delayed_view"),
    ),
    "n": (
        ("Contact", "force", "contact"),
        ("Felt", "force", "felt"),
        ("Sent to the device", "force", "device"),
        ("Felt less later contact", "force", "felt_error"),
    ),
}
_TIMING_LINES = (
    ("Rate (Hz)", "rate_hz"),
    ("Skipped or over 1 ms late (%)", "skipped_or_late_percent"),
    ("Lateness, 99th percentile (µs)", "late_p99_us"),
    ("Cost, mean (µs)", "compute_mean_us"),
    ("Cost, worst (µs)", "compute_max_us"),
)


class SummaryTable(NamedTuple):
    """A small table of text, which the terminal, the window and the reports can each show."""

    headings: list[str]
    rows: list[list[str]]


def headline(figures: Figures) -> str:
    """What the metrics are of, with every caveat that a reader needs."""
    parts = [f"{figures['duration_s']:.3f} s in {figures['clock']}, {figures['ticks']} ticks."]
    if figures["simulated_operator"]:
        parts.append("Simulated operator: this says nothing about people.")
    if figures["open_loop"]:
        parts.append("Open-loop: the hand was replayed, and could not react.")
    parts += figures["flaws"]
    if any(event["kind"] == "setting" for event in figures["events"]):
        parts.append("Settings changed on the way; requested figures are those at the start.")
    return " ".join(parts)


def link_table(link: Figures) -> SummaryTable:
    rows = []
    for label, achieved, requested in _LINK_LINES:
        pairs = ((link[way]["requested"].get(requested), link[way]["achieved"].get(achieved)) for way in DIRECTIONS)
        rows.append([label, *(number(value) for pair in pairs for value in pair)])
    return SummaryTable(["Link", "Command requested", "achieved", "Feedback requested", "achieved"], rows)


def score_table(scores: Figures) -> SummaryTable:
    shown = scores_of(scores["task"]) if has_finish(scores["task"]) else MOTION_SCORES
    rows = [[with_unit(score.title, score.unit), score_text(scores[name])] for name, score in shown.items()]
    return SummaryTable([f"Scores: {scores['task']}", f"version {scores['scores_version']}"], rows)


def tables(figures: Figures) -> list[SummaryTable]:
    found = [score_table(figures["scores"])]

    for unit, title in (("mm", "Position error (mm)"), ("n", "Force (N)")):
        rows = [
            [label, *(number((figures[group][key] or {}).get(f"{kind}_{unit}")) for kind in ("rms", "p95", "max"))]
            for label, group, key in _SIZE_LINES[unit]
        ]
        found.append(SummaryTable([title, "RMS", "95%", "Worst"], rows))
    found.append(link_table(figures["link"]))
    if figures["timing"]:
        rows = [[label, number(figures["timing"][key])] for label, key in _TIMING_LINES]
        found.append(SummaryTable(["Loop", ""], rows))
    events = [[f"{e['kind']}: {e['text']}", f"{e['t_s']:.3f}"] for e in figures["events"]]
    if len(events) > _MOST_EVENTS:
        events[_MOST_EVENTS:] = [[f"and {len(events) - _MOST_EVENTS} more", ""]]
    return [*found, SummaryTable(["Event", "Time (s)"], events)]
