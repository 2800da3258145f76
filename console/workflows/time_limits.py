"""The scenario keys that give a study's trial or a course's run its time limits."""

from typing import Any

from console.trials.score_table import has_finish

_SPARE_S = 2.0  # So that the run's own length never comes before either limit.


def time_limits(task: str, timeout_s: float, start_timeout_s: float | None) -> dict[str, Any]:
    """A task with no clock simply lasts for the time-out."""
    if not has_finish(task):
        return {"duration_s": timeout_s, "end_when_done": True}
    start_timeout_s = start_timeout_s or timeout_s
    return {
        "duration_s": start_timeout_s + timeout_s + _SPARE_S,
        "end_when_done": True,
        "timeout_s": timeout_s,
        "start_timeout_s": start_timeout_s,
    }
