"""The columns of a sweep's table: where each comes from, and what it means."""

from collections.abc import Iterable
from math import isfinite
from typing import Any, NamedTuple

from console.core.fields import unit_of
from console.core.formatting import with_unit
from console.trials.outcomes import FINISHED, NEVER_STARTED, NOT_FOLLOWED, RAN, TIMED_OUT, outcome_of, time_limit_s
from console.trials.score_table import scores_of

FAULT = "fault"
FAILED = "failed"
NOT_RUN = "not run"
TROUBLES = (TIMED_OUT, NEVER_STARTED, NOT_FOLLOWED, FAULT, FAILED, NOT_RUN)
Row = dict[str, Any]


class Column(NamedTuple):
    title: str
    unit: str
    about: str
    kind: type = float
    source: str = ""  # Its place in the recording's metrics.

    @property
    def heading(self) -> str:
        return with_unit(self.title, self.unit)


def _metric(title: str, unit: str, about: str, source: str) -> Column:
    return Column(title, unit, about, float, source)


_OUTCOMES = (
    "finished: the task was done. ran: there was no task to finish. timed out: timeout_s or duration_s passed "
    "first, and time_s stands at that limit. never started: the task's clock never ran. not followed: a moving target "
    "was not kept to. "
    "fault: the safety layer cut the force. failed: there is no result. not run: still to be done"
)
FIRST = {
    "seed": Column("Seed", "", "fixes the link, the noise, the task's layout and the simulated operator", int),
    "outcome": Column("Outcome", "", _OUTCOMES, str),
}
METRICS = {
    "tracking_rms_mm": _metric(
        "Tracking error", "mm", "RMS, robot from hand, after the delay", "tracking_error.after_delay.rms_mm"
    ),
    "tracking_max_mm": _metric("Worst tracking error", "mm", "after the delay", "tracking_error.after_delay.max_mm"),
    "lag_rms_mm": _metric("Lag", "mm", "RMS, robot from hand, at the same time", "tracking_error.same_time.rms_mm"),
    "ghost_rms_mm": _metric("Ghost error", "mm", "RMS, from the later robot", "display_error.ghost.rms_mm"),
    "view_rms_mm": _metric("View error", "mm", "RMS, from the later robot", "display_error.delayed_view.rms_mm"),
    "contact_max_n": _metric("Worst contact force", "N", "true, over the whole run", "force.contact.max_n"),
    "in_contact_percent": _metric("In contact", "%", "of the whole run", "force.in_contact_percent"),
    "felt_error_rms_n": _metric("Felt force error", "N", "RMS, from the later contact", "force.felt_error.rms_n"),
    "device_max_n": _metric("Worst device force", "N", "sent to the device", "force.device.max_n"),
    **{
        f"{way}_{key}": _metric(f"{way.title()} {title}", unit, "achieved by the link", f"link.{way}.achieved.{key}")
        for way in ("command", "feedback")
        for key, title, unit in (("one_way_ms", "delay, one-way", "ms"), ("loss_percent", "loss", "%"))
    },
    "recorded_s": _metric("Length", "s", "of the whole run, in virtual time", "duration_s"),
}
LAST = {
    "task_clock_s": Column(
        "Task's clock", "s", "what it read at the end, which for a time-out may be less than time_s"
    ),
    "faults": Column("Faults", "", "times that the safety layer cut the force", int),
    "outages": Column("Outages", "", "times that the master site found the link lost", int),
    "cause": Column("Cause", "", "of the first fault, or of the failure", str),
    "simulated_operator": Column("Simulated", "", "true: the row says nothing about people", bool),
    "open_loop": Column("Open-loop", "", "true: the hand was replayed, and could not react", bool),
    "task": Column("Task", "", "whose scores the row has", str),
    "scores_version": Column("Scores version", "", "of the scores' definitions", int),
    "software": Column("Software", "", "Farhand's version, a digest of its code, and its libraries' versions", str),
    "recording": Column("Recording", "", "from the sweep's folder, if it was kept", str),
}


def columns(levels: dict[str, list[Any]], tasks: Iterable[str]) -> dict[str, Column]:
    """A sweep's columns in order, for these varied keys and these tasks."""
    scores = {name: score for task in tasks for name, score in scores_of(task).items()}
    return {
        "run": Column("Run", "", "counts from 1; the seed changes fastest, and the first key slowest", int),
        **{key: Column(key, unit_of(key), "a varied scenario key", type(values[0])) for key, values in levels.items()},
        **FIRST,
        **{name: Column(score.title, score.unit, score.about, score.kind) for name, score in scores.items()},
        **METRICS,
        **LAST,
    }


def figures(metrics: dict[str, Any], scenario: dict[str, Any]) -> Row:
    """A run's part of its row."""
    faults = [f"{event['text']}, at {event['t_s']:.2f} s" for event in metrics["events"] if event["kind"] == "fault"]
    scores = metrics["scores"]
    outcome = FAULT if faults else _ending(scores, scenario)
    return {
        "outcome": outcome,
        **scores,
        "time_s": time_limit_s(scenario) if outcome == TIMED_OUT else scores["time_s"],
        "task_clock_s": scores["time_s"],
        **{name: _found(metrics, column.source) for name, column in METRICS.items()},
        "faults": len(faults),
        "outages": sum(event["text"] == "link lost" for event in metrics["events"]),
        "cause": faults[0] if faults else None,
        "simulated_operator": metrics["simulated_operator"],
        "open_loop": scenario["master"]["driver"] == "replay",
    }


def _ending(scores: Row, scenario: dict[str, Any]) -> str:
    if scores["finished"]:
        return FINISHED
    master = scenario["master"]
    at_work = master["driver"] == "simulated" and master["operator"]["routine"] == "work"
    trying = at_work or scenario["end_when_done"] or scenario["timeout_s"] or scenario["start_timeout_s"]
    return outcome_of(scores, scenario["task"]) if trying else RAN


def _found(metrics: Any, source: str) -> float | None:
    for name in source.split("."):
        metrics = (metrics or {}).get(name)
    return metrics if metrics is not None and isfinite(metrics) else None
