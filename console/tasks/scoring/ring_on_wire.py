"""The scores of the ring on the wire."""

from typing import ClassVar

import numpy as np

from console.tasks.scoring.base import Score, Scores, Scoring, TaskRun
from console.tasks.scoring.measures import PROGRESS, contact_force_n, progress_percent, rms

_DEBOUNCE_S = 0.25


class RingOnWireScoring(Scoring):
    settings_key = "wire"
    scores: ClassVar = {
        "contacts": Score("Contacts", "", "touches of the wire; those within 0.25 s of each other are one"),
        "contact_s": Score("Time in contact", "s", "with the wire"),
        "off_wire_mm": Score("Off centre", "mm", "RMS distance of the ring's centre from the wire"),
        "progress_percent": PROGRESS,
    }
    curve_score = "off_wire_mm"  # Its contacts would only repeat its errors.

    @staticmethod
    def score(run: TaskRun) -> Scores:
        t_s = run.running["t_s"]
        touching = contact_force_n(run.running) > 0
        since_last_touch_s = np.diff(t_s[touching], prepend=-np.inf)
        return {
            "contacts": int((since_last_touch_s > _DEBOUNCE_S).sum()),
            "contact_s": float(np.diff(t_s)[touching[:-1]].sum()),
            "off_wire_mm": rms(run.running["off_target_m"], 1000),
            "progress_percent": progress_percent(run.rows),
        }
