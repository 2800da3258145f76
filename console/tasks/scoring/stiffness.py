"""The score of the stiffness comparison."""

from typing import ClassVar

from console.protocol.signals import DONE
from console.tasks.scoring.base import HIGHER, Score, Scores, Scoring, TaskRun


class StiffnessScoring(Scoring):
    settings_key = "samples"
    scores: ClassVar = {"correct": Score("Correct", "", "the stiffer sample was chosen", HIGHER, bool)}

    @staticmethod
    def score(run: TaskRun) -> Scores:
        last = run.rows[-1]
        return {"correct": bool(last["task_errors"] == 0)} if last["task_phase"] == DONE else {}
