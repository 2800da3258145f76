"""A timed run's limits on the task's own clock, which is the one that is scored."""

from math import inf

from console.protocol.signals import DONE, WAITING
from console.protocol.telemetry import TaskState
from console.settings.model import Scenario
from console.trials.outcomes import NEVER_STARTED, TIMED_OUT
from console.trials.score_table import has_finish


class TrialClock:
    def __init__(self, scenario: Scenario, task_state: TaskState) -> None:
        """`task_state` is the slave's own, so that the link's delay costs the operator no time."""
        self._task_state = task_state
        self.limited = has_finish(scenario.task.name) and bool(scenario.timeout_s or scenario.start_timeout_s)
        self._must_finish = self.limited or (has_finish(scenario.task.name) and scenario.end_when_done)
        self._timeout_s = scenario.timeout_s or inf
        self._start_timeout_s = scenario.start_timeout_s or inf
        self._overrun = False

    def has_run_out(self, t_s: float) -> bool:
        if not self.limited:
            return False
        if self._task_state.phase == WAITING:
            return t_s >= self._start_timeout_s
        # The recording's rows lag the task by a tick, and must show the limit passed too.
        overrun = self._overrun
        self._overrun = round(self._task_state.time_s, 6) > self._timeout_s
        return overrun

    def limit_reached(self) -> str:
        """Of a run that has come to its own end. Empty if the task was done in time, or did not have to be."""
        if not self._must_finish:
            return ""
        if self._task_state.phase == WAITING:
            return NEVER_STARTED
        in_time = self._task_state.phase == DONE and round(self._task_state.time_s, 6) <= self._timeout_s
        return "" if in_time else TIMED_OUT
