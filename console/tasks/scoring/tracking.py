"""Tracking's scores."""

from typing import Any, ClassVar

import numpy as np

from console.protocol.signals import vector
from console.tasks.scoring.base import HIGHER, Score, Scores, Scoring, TaskRun
from console.tasks.scoring.measures import percent_true, rms

_FOLLOWED_SHARE = 0.75  # Of the RMS error of a tool that stands still in the best place.


class TrackingScoring(Scoring):
    scores: ClassVar = {
        "rms_error_mm": Score("RMS error", "mm", "distance of the robot's tool from the moving target"),
        "on_target_percent": Score("On target", "%", "of the time", HIGHER),
    }

    @staticmethod
    def score(run: TaskRun) -> Scores:
        if not len(run.running):
            return {}
        off_m = run.running["off_target_m"]
        on_target = off_m <= run.settings.tolerance_mm / 1000
        scores: Scores = {"rms_error_mm": rms(off_m, 1000), "on_target_percent": percent_true(on_target)}
        standing_still_m = np.sqrt(vector(run.running, "task_target_*_m").var(axis=0).sum())
        followed = on_target.all() or rms(off_m) <= _FOLLOWED_SHARE * standing_still_m
        if not followed:  # The clock runs out by itself, so waiting for it must not count.
            scores["finished"] = False
        return scores

    @staticmethod
    def fixed_length_s(settings: Any) -> float | None:
        return settings.length_s
