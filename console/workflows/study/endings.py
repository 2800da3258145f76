"""How a stored trial ended, and the time at which it stands in every table, plot and test."""

from typing import Any

from console.trials.outcomes import TIMED_OUT, outcome_of
from console.workflows.study.records import TrialResult
from console.workflows.study.schedule import Design, TrialStep


def ending_of(design: Design, trial: TrialStep, result: TrialResult) -> str:
    """Farhand 0.1.0 stored every unfinished trial that ran to its end as timed out."""
    if result.ending != TIMED_OUT:
        return result.ending
    return outcome_of(result.scores, design.task_of(trial))


def timing(design: Design, trial: TrialStep, result: TrialResult | None) -> dict[str, Any]:
    """In Farhand 0.1.0 the limit ran from Start, so a time-out's own clock may read less than any finished trial's."""
    ending = ending_of(design, trial, result) if result else "not scored yet"
    clock_s = result.scores.get("time_s") if result else None
    protocol = design.protocol
    censored = ending == TIMED_OUT
    return {
        "ending": ending,
        "censored": censored,
        "timeout_s": protocol.timeout_s,
        "start_timeout_s": protocol.start_timeout_s or protocol.timeout_s,
        "time_s": protocol.timeout_s if censored else clock_s,
        "task_clock_s": clock_s,
    }
