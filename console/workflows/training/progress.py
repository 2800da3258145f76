"""Whether a run passes, where a trainee stands, and what their next run is."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from console.settings.model import Scenario
from console.settings.scenario import changed
from console.trials.score_table import SCORES
from console.workflows.time_limits import time_limits
from console.workflows.training.course import NO_SCORE, Course, Criterion, Level
from console.workflows.training.records import TrainingRun

NEW = "not started"
STARTED = "in progress"
PASSED = "passed"
MEASURED = "measured"
CAPPED = "out of attempts"
_has_rules = lru_cache(1024)(Level.has_rules)  # Every trainee's runs ask the same.


class CriterionCheck(NamedTuple):
    """One part of a criterion."""

    score: str
    value: Any
    limit: float | None
    met: bool


def check_criterion(criterion: Criterion, scores: Mapping[str, Any]) -> list[CriterionCheck]:
    """A run passes only if it meets every one. A score that is missing meets nothing."""
    limits = {"time_s": criterion.time_s, "errors": criterion.errors}
    if criterion.score != NO_SCORE:
        limits[criterion.score] = criterion.score_limit
    finished = bool(scores.get("finished"))
    found = [CriterionCheck("finished", scores.get("finished"), None, finished)]
    for name, limit in limits.items():
        value = scores.get(name)
        if value is None or (name == "time_s" and not finished):
            met = False
        elif SCORES[name].better > 0:
            met = value >= limit
        else:
            met = value <= limit
        found.append(CriterionCheck(name, value, limit, met))
    return found


class Condition(NamedTuple):
    """The delay and the aid that one run gets."""

    round_trip_ms: float
    ghost: float  # Its opacity. 0 is none.
    full: bool  # At the level's full delay, with its last aids.


class LevelProgress(NamedTuple):
    """How far a trainee has got with one level."""

    level: Level
    status: str
    attempts: int
    in_a_row: int  # It stays once the level's number is reached.
    more: int  # Passes after that.
    next: Condition
    passed_in: int | None  # The attempts that it took.

    @property
    def over(self) -> bool:
        return self.status in (PASSED, MEASURED, CAPPED)


def runs_of(level: Level, runs: Iterable[TrainingRun]) -> list[TrainingRun]:
    """As it is now: a pass of an easier level is not a pass of this one."""
    key = level.id
    own = [run for run in runs if run.level == key]
    same = {rules for rules in {run.rules for run in own} if _has_rules(level, rules)}
    return [run for run in own if run.rules in same]


def level_progress(level: Level, runs: Iterable[TrainingRun], straight: bool = False) -> LevelProgress:
    """`runs` are one trainee's in this course, oldest first, either all simulated or none."""
    counted = [run for run in runs_of(level, runs) if run.counted]
    status = STARTED if counted else NEW
    if not level.judged:
        if len(counted) >= level.runs:
            status = MEASURED
        unaided = Condition(level.delay.round_trip_ms, ghost=0.0, full=True)
        return LevelProgress(level, status, len(counted), in_a_row=0, more=0, next=unaided, passed_in=None)
    rule = level.criterion
    streak = 0
    more = 0
    passed_in = None
    for number, run in enumerate(counted[: rule.most_attempts], 1):
        good = bool(run.passed and run.full)
        if streak < rule.in_a_row:
            streak = streak + 1 if good else 0
        elif good:
            more += 1
        if streak >= rule.in_a_row and more >= rule.more:
            passed_in = number
            break
    if passed_in:
        status = PASSED
    elif len(counted) >= rule.most_attempts:
        status = CAPPED
    return LevelProgress(level, status, len(counted), streak, more, _condition(level, counted, straight), passed_in)


def _condition(level: Level, counted: Sequence[TrainingRun], straight: bool) -> Condition:
    delay = level.delay
    aids = level.aids
    if delay.mode == "fixed" or (straight and (delay.mode == "ramp" or not counted)):
        round_trip_ms = delay.round_trip_ms
    elif not counted:
        round_trip_ms = delay.start_ms
    else:
        round_trip_ms = counted[-1].round_trip_ms
        if counted[-1].passed:
            round_trip_ms += delay.step_ms
        elif delay.mode == "adaptive":
            round_trip_ms -= delay.step_ms
        round_trip_ms = min(max(round_trip_ms, delay.start_ms), delay.round_trip_ms)
    ghost = 0.0 if aids.ghost == "off" else 1.0
    if aids.ghost == "fading":  # Only once the delay has stopped growing, so that one thing changes at a time.
        passes = sum(bool(run.passed) and run.round_trip_ms >= delay.round_trip_ms for run in counted)
        ghost = max(1 - passes / aids.fade_passes, 0.0)
    last_aids = aids.ghost == "on" or not ghost
    return Condition(round_trip_ms, ghost, full=round_trip_ms == delay.round_trip_ms and last_aids)


def course_progress(course: Course, runs: Sequence[TrainingRun], straight: bool = False) -> list[LevelProgress]:
    return [level_progress(level, runs, straight) for level in course.levels]


def current(found: Sequence[LevelProgress], runs: Sequence[TrainingRun]) -> LevelProgress | None:
    """The first open level from the one last run, or else any that was skipped."""
    ids = [each.level.id for each in found]
    last = next((ids.index(run.level) for run in reversed(runs) if run.level in ids and run.counted), 0)
    return next((each for each in (*found[last:], *found[:last]) if not each.over), None)


def due(level: Level, runs: Sequence[TrainingRun]) -> date | None:
    """For a retest, once there has been training."""
    trained = [run.when.date() for run in runs if run.criterion_json is not None and run.counted]
    return max(trained) + timedelta(level.after_days) if trained and level.kind == "retest" else None


def on_this_rig(console: Scenario, changes: Mapping[str, Any]) -> Scenario:
    """Of the Console tab's settings, only the device, the robot and the safety limits reach a run."""
    rig = Scenario(master=console.master, robot=console.robot, safety=console.safety)
    return changed(rig, {"master.operator.routine": "work", **changes})


def scenario_for(
    level: Level, condition: Condition, console: Scenario, seed: int, kept: Mapping[str, Any] | None = None
) -> Scenario:
    """A run's scenario. `kept` has the course's other settings, from `TrainingStore.course_settings`."""
    return on_this_rig(
        console,
        {
            **(kept or {}),
            "seed": seed if level.layout is None else level.layout,
            "link.seed": seed,
            **time_limits(level.task.name, level.timeout_s, level.start_timeout_s),
            **{f"view.{key}": value for key, value in level.view.model_dump(mode="json").items()},
            "task": level.task.model_dump(mode="json"),
            "link.round_trip_ms": condition.round_trip_ms,
            "link.both": level.delay.also,
            "control.scheme": level.scheme,
            "prediction.display": "twin" if condition.ghost else "none",
        },
    )
