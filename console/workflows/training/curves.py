"""Learning curves, and the experts' runs that a trainee is compared with."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from console.core.errors import InputError
from console.tasks.scoring.lookup import scoring_of
from console.trials.outcomes import FINISHED
from console.workflows.training.course import NO_SCORE, Level, rules_key, total_round_trip_ms
from console.workflows.training.progress import runs_of
from console.workflows.training.records import ABORTED, INTERRUPTED, TrainingRun

PASS = "passed"
MISS = "not passed"
MEASURE = "measured"
UNFINISHED = "did not finish"
KEY = (
    "● passed, ○ not passed, ■ measured, × did not finish (a time-out stands at the time-out). "
    "A dashed line is the limit. A curve breaks where the level, the device or the scores' version changed."
)


class Point(NamedTuple):
    attempt: int
    value: float
    kind: str


def curve(runs: Iterable[TrainingRun], score: str) -> list[list[Point]]:
    """One level's counted runs, in stretches that can be compared: only those are joined by a line."""
    stretches = []
    attempt = 0
    for _, stretch in groupby((run for run in runs if run.counted), _comparable):
        points = []
        for run in stretch:
            attempt += 1
            value = _value(run, score)
            if value is not None:
                points.append(Point(attempt, float(value), _kind(run)))
        stretches.append(points)
    return stretches


def _comparable(run: TrainingRun) -> tuple[object, ...]:
    return run.scores_version, rules_key(run.rules), run.device


def limit_of(level: Level, score: str) -> float | None:
    """What the level's criterion allows of this score, if it says."""
    rule = level.criterion
    limits = {rule.score: rule.score_limit, "time_s": rule.time_s, "errors": rule.errors}
    return limits.get(score) if level.judged else None


def own_score(level: Level) -> str:
    """The one that says most, beside time and errors."""
    if level.judged and level.criterion.score != NO_SCORE:
        return level.criterion.score
    scoring = scoring_of(level.task.name)
    return scoring.curve_score or next(iter(scoring.scores), "path_mm")


def expert_for(run: TrainingRun, runs: Iterable[TrainingRun]) -> TrainingRun | None:
    """Of the same task: a person's finished run if there is one, and the likest in level, layout and delay."""

    def unlikeness(other: TrainingRun) -> tuple[float, ...]:
        gap_ms = abs(other.round_trip_ms - run.round_trip_ms)
        return (
            other.simulated,
            other.ending != FINISHED,
            other.level != run.level,
            other.seed != run.seed,
            gap_ms,
            -other.id,
        )

    return min(
        (other for other in runs if other.expert and other.task == run.task and other.id != run.id),
        key=unlikeness,
        default=None,
    )


def expert_time_s(level: Level, runs: Sequence[TrainingRun]) -> tuple[float, int]:
    """The mean time of people's expert runs of this level as it is now, and how many there are."""
    fit = [run for run in runs_of(level, runs) if run.expert and not run.simulated]
    fit = [run for run in fit if run.ending == FINISHED and run.full and run.scores["errors"] <= level.criterion.errors]
    fit = [run for run in fit if run.scores_version == fit[-1].scores_version]
    if not fit:
        raise InputError(
            "No person's finished run of this level, at its full delay, with its last aids and within its errors, "
            "is marked as an expert's. "
            "Have an expert do it, then tick Expert run in its debrief."
        )
    return fmean(run.scores["time_s"] for run in fit), len(fit)


def _value(run: TrainingRun, score: str) -> float | None:
    if score == "time_s" and run.ending in (ABORTED, INTERRUPTED):  # It would be drawn as a fast run.
        return None
    return total_round_trip_ms(run.round_trip_ms, run.also) if score == "round_trip_ms" else run.scores.get(score)


def _kind(run: TrainingRun) -> str:
    if run.ending != FINISHED:
        return UNFINISHED
    if run.passed is None:
        return MEASURE
    return PASS if run.passed else MISS
