"""Pointing's scores: Soukoreff and MacKenzie's effective method."""

from math import log2
from typing import ClassVar, NamedTuple

import numpy as np

from console.protocol.signals import vector
from console.tasks.scoring.base import HIGHER, NEITHER, Score, Scores, Scoring, TaskRun
from console.tasks.scoring.measures import Array, rises

_WIDTH_DEVIATIONS = 4.133  # √(2πe): a target this wide holds 96% of a normal scatter.


class EffectiveFigures(NamedTuple):
    width_m: float
    difficulty_bit: float
    throughput_bit_s: float


def effective_figures(errors_m: Array, distances_m: Array, times_s: Array) -> EffectiveFigures | None:
    """Errors are signed. They and the distances are along the move. None if the end points have no scatter."""
    if len(errors_m) < 2:
        return None
    width_m = _WIDTH_DEVIATIONS * float(np.std(errors_m, ddof=1))
    if not width_m:
        return None
    difficulty_bit = log2(max(float(np.mean(distances_m)), 0.0) / width_m + 1)
    return EffectiveFigures(width_m, difficulty_bit, difficulty_bit / float(np.mean(times_s)))


class PointingScoring(Scoring):
    scores: ClassVar = {
        "throughput_bit_s": Score(
            "Throughput", "bit/s", "effective difficulty over movement time, misses included", HIGHER, needs_finish=True
        ),
        "movement_time_s": Score(
            "Movement time", "s", "mean time between clicks, as they reach the slave", needs_finish=True
        ),
        "effective_width_mm": Score(
            "Effective width", "mm", "4.133 deviations of the robot's end point, along the move"
        ),
        "effective_difficulty_bit": Score(
            "Effective difficulty", "bit", "log2(distance / effective width + 1)", NEITHER
        ),
    }

    @staticmethod
    def score(run: TaskRun) -> Scores:
        clicks = run.rows[rises(run.rows["task_step"]) - 1]
        ends_m = vector(clicks, "slave_*_m")
        targets_m = vector(clicks, "task_target_*_m")
        directions = np.diff(targets_m, axis=0)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        errors_m = ((ends_m[1:] - targets_m[1:]) * directions).sum(axis=1)
        distances_m = (np.diff(ends_m, axis=0) * directions).sum(axis=1)
        times_s = np.diff(clicks["t_s"])
        figures = effective_figures(errors_m, distances_m, times_s)
        if figures is None:
            return {}
        return {
            "throughput_bit_s": figures.throughput_bit_s,
            "movement_time_s": float(times_s.mean()),
            "effective_width_mm": 1000 * figures.width_m,
            "effective_difficulty_bit": figures.difficulty_bit,
        }
