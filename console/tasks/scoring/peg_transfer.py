"""Peg transfer's scores."""

from typing import ClassVar

from console.tasks.scoring.base import HIGHER, Score, Scores, Scoring, TaskRun
from console.tasks.scoring.measures import rises


class PegTransferScoring(Scoring):
    settings_key = "pegs"
    scores: ClassVar = {
        "drops": Score("Drops", "", "rings let go of when not round a peg"),
        "collisions": Score("Collisions", "", "contacts over 1 N, and each further second or 20 mm of one"),
        "placed": Score("Rings placed", "", "on their own pegs at the end", HIGHER),
    }

    @staticmethod
    def score(run: TaskRun) -> Scores:
        rows = run.rows
        errors = rises(rows["task_errors"])
        let_go = rows["task_held"][errors] < rows["task_held"][errors - 1]
        drops = int(let_go.sum())
        return {
            "drops": drops,
            "collisions": int(rows["task_errors"][-1]) - drops,
            "placed": round(float(rows["task_progress"][-1]) * run.settings.blocks),
        }
