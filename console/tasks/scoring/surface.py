"""The scores of holding a force along a line."""

from typing import ClassVar

import numpy as np

from console.tasks.scoring.base import HIGHER, Score, Scores, Scoring, TaskRun
from console.tasks.scoring.measures import PROGRESS, percent_true, progress_percent, rms


class SurfaceScoring(Scoring):
    settings_key = "line"
    scores: ClassVar = {
        "force_error_n": Score("Force error", "N", "RMS difference of the true pressing force from the one to hold"),
        "in_band_percent": Score("In the force band", "%", "of the time", HIGHER),
        "off_line_mm": Score("Off the line", "mm", "RMS distance of the tool from it"),
        "progress_percent": PROGRESS,
    }

    @staticmethod
    def score(run: TaskRun) -> Scores:
        normal = next(axis for axis in "zxy" if axis in run.axes)  # As the task is laid out. Friction is left out.
        error_n = np.abs(run.running[f"contact_{normal}_n"]) - run.settings.force_n
        return {
            "force_error_n": rms(error_n),
            "in_band_percent": percent_true(np.abs(error_n) <= run.settings.band_n),
            "off_line_mm": rms(run.running["off_target_m"], 1000),
            "progress_percent": progress_percent(run.rows),
        }
