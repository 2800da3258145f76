"""How a trial that ran to its own end turned out, in the same words for studies, courses and sweeps."""

from collections.abc import Mapping
from math import inf
from typing import Any

from console.core.tick import TICK_S
from console.tasks.scoring.lookup import recorded_settings, scoring_of

FINISHED = "finished"
TIMED_OUT = "timed out"
NEVER_STARTED = "never started"  # The task's clock never ran, so there is no time to censor.
NOT_FOLLOWED = "not followed"  # A task of fixed length ran out, and the tool had not kept to it.
RAN = "ran"  # The task has no finish.
OWN_ENDS = (FINISHED, TIMED_OUT, NEVER_STARTED)  # What the last event of a recording says, unless it was cut short.


def outcome_of(scores: Mapping[str, Any], task: Mapping[str, Any]) -> str:
    """`task` is the scenario's section of that name."""
    if scores["finished"]:
        return FINISHED
    scoring = scoring_of(task["name"])
    if not scoring.has_finish:
        return RAN
    if scores["time_s"] is None:
        return NEVER_STARTED
    length_s = scoring.fixed_length_s(recorded_settings(task))
    if length_s is not None and scores["time_s"] >= length_s:
        return NOT_FOLLOWED
    return TIMED_OUT


def time_limit_s(scenario: Mapping[str, Any]) -> float:
    """Where a time-out stands. No finished run of the scenario can have taken longer."""
    return min(scenario["duration_s"], scenario.get("timeout_s") or inf)


def ran_to_its_end(figures: Mapping[str, Any], scenario: Mapping[str, Any]) -> bool:
    """From a recording's metrics. A file that was cut while it was being closed still holds a whole trial."""
    scores = figures["scores"]
    if scores["finished"] or any(event["kind"] == "end" and event["text"] in OWN_ENDS for event in figures["events"]):
        return True
    limit_s = scenario["duration_s"]
    if scores["time_s"] is None:
        limit_s = min(limit_s, scenario.get("start_timeout_s") or inf)
    elif scores["time_s"] == scenario.get("timeout_s"):
        return True
    return figures["duration_s"] >= limit_s - 1.5 * TICK_S
