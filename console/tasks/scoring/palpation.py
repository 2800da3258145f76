"""Palpation's scores, in the terms of signal detection theory."""

from statistics import NormalDist
from typing import ClassVar

from console.tasks.scoring.base import HIGHER, Score, Scores, Scoring, TaskRun
from console.tasks.scoring.measures import contact_force_n, rises


def d_prime(hits: int, misses: int, false_alarms: int, rejections: int) -> float | None:
    """With the log-linear correction, which keeps it finite for a perfect or a hopeless run."""
    if not (hits + misses and false_alarms + rejections):
        return None
    hit_rate = (hits + 0.5) / (hits + misses + 1)
    false_alarm_rate = (false_alarms + 0.5) / (false_alarms + rejections + 1)
    z = NormalDist().inv_cdf
    return z(hit_rate) - z(false_alarm_rate)


class PalpationScoring(Scoring):
    scores: ClassVar = {
        "hits": Score("Hits", "", "lumps marked within half their size of the centre", HIGHER),
        "misses": Score("Misses", "", "lumps marked in the wrong place, or not at all"),
        "false_alarms": Score("False alarms", "", "marks in empty rounds"),
        "correct_rejections": Score("Correct rejections", "", "empty rounds called empty", HIGHER),
        "d_prime": Score(
            "Sensitivity d′", "", "z(hit rate) − z(false alarm rate), with 0.5 added to each count", HIGHER
        ),
        "location_error_mm": Score("Location error", "mm", "mean distance of a mark from the lump, when there was one"),
    }

    @staticmethod
    def score(run: TaskRun) -> Scores:
        rows = run.rows
        answers = rises(rows["task_step"])
        off_m = rows["off_target_m"][answers]
        present = off_m >= 0
        marked = contact_force_n(rows[answers - 1]) > 0
        wrong = rows["task_errors"][answers] > rows["task_errors"][answers - 1]
        hits = int((present & ~wrong).sum())
        misses = int((present & wrong).sum())
        false_alarms = int((~present & wrong).sum())
        rejections = int((~present & ~wrong).sum())
        mark_errors_m = off_m[present & marked]
        return {
            "hits": hits,
            "misses": misses,
            "false_alarms": false_alarms,
            "correct_rejections": rejections,
            "d_prime": d_prime(hits, misses, false_alarms, rejections),
            "location_error_mm": 1000 * float(mark_errors_m.mean()) if len(mark_errors_m) else None,
        }
