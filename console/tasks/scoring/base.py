"""What a score is, the scores that every task has, and the part of a task that adds its own."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

from console.protocol.signals import Rows, Signal

# Which values of a score are better.
LOWER = -1
NEITHER = 0
HIGHER = 1

Scores = dict[str, Any]  # By name. None stands for no data.


class Score(NamedTuple):
    title: str
    unit: str
    about: str
    better: int = LOWER
    kind: type = float  # Or bool.
    needs_finish: bool = False  # A run that is cut short would flatter it, so a sweep's means leave those out.


class TaskRun(NamedTuple):
    """A recorded run, as a task scores it. The `task_` columns and `off_target_m` lag the others by one tick."""

    rows: Rows  # From the recording's start to the finish or the time-out.
    running: Rows  # Those during which the task's clock ran.
    settings: Any  # The task's own, as they were recorded.
    axes: str


class Scoring:
    """The part of a task that reads recordings. It never sees the layout, so a later one cannot change old scores."""

    settings_key: ClassVar[str] = ""
    signals: ClassVar[tuple[Signal, ...]] = ()  # Its own, recorded as task_<name> and view_task_<name>.
    scores: ClassVar[Mapping[str, Score]] = {}  # Its own. A study analyses the first, unless told otherwise.
    columns: ClassVar[tuple[str, ...]] = ()  # Any that `score` reads, beyond the usual ones and its own signals.
    curve_score: ClassVar[str] = ""  # For a trainee's learning curve, beside time and errors. Empty: the first.
    has_finish: ClassVar[bool] = True  # False: it has no clock and no errors, and only the motion is scored.

    @staticmethod
    def score(run: TaskRun) -> Scores:
        """Values for `scores`. Any that is left out is None. `"finished": False` withdraws a finish."""
        return {}

    @staticmethod
    def fixed_length_s(settings: Any) -> float | None:
        """For a task that ends by the clock, how long it lasts."""
        return None


class MotionOnly(Scoring):
    """For a task with nothing to finish."""

    has_finish = False


RESULT_SCORES = {
    "finished": Score("Finished", "", "the whole task was done, with no part skipped", HIGHER, bool),
    "time_s": Score("Time", "s", "on the task's clock, at the slave; if unfinished, up to the time-out or the end"),
    "errors": Score("Errors", "", "as the task counts them"),
}
START_SCORE = {
    "start_s": Score("Time to start", "s", "from the recording's start until the task's clock started", NEITHER)
}
MOTION_SCORES = {
    "path_mm": Score("Path length", "mm", "of the robot's tool, filtered"),
    "peak_force_n": Score("Peak force", "N", "true contact force"),
    "rms_force_n": Score("RMS force", "N", "true contact force, over the whole time"),
    "movements": Score("Movements", "", "separate movements of the hand"),
    "sparc": Score("Smoothness, SPARC", "", "spectral arc length of the hand's speed, mean over movements", HIGHER),
    "log_jerk": Score("Smoothness, log jerk", "", "log dimensionless jerk of the hand, mean over movements", HIGHER),
    "waits": Score("Waits", "", "pauses between movements, without those for the clutch: the move-and-wait count"),
    "clutches": Score("Clutches", "", "presses of the clutch"),
}
GENERAL_SCORES = RESULT_SCORES | START_SCORE | MOTION_SCORES
