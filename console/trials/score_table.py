"""Which scores there are. docs/task-reference.md gives the methods."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from console.tasks.scoring.base import GENERAL_SCORES, MOTION_SCORES, RESULT_SCORES, START_SCORE, Score
from console.tasks.scoring.lookup import scoring_of

SCORES_VERSION = 1  # Raise it whenever any recording would score differently.


def scores_of(task: str) -> dict[str, Score]:
    """A task's scores, in the order in which to show them."""
    return {**RESULT_SCORES, **scoring_of(task).scores, **START_SCORE, **MOTION_SCORES}


def names(task: str) -> list[str]:
    return list(scores_of(task))


def own_names(task: str) -> list[str]:
    """The scores that a task adds to the general ones, the most telling first."""
    return list(scoring_of(task).scores)


def has_finish(task: str) -> bool:
    return scoring_of(task).has_finish


class _InstalledScores(Mapping[str, Score]):
    """The scores of every installed task. They are gathered at the first use, since that imports the tasks."""

    @cached_property
    def _scores(self) -> dict[str, Score]:
        from console.tasks.registry import TASKS

        scores = dict(GENERAL_SCORES)
        for task in TASKS.values():
            for name, score in task.scores.items():
                scores.setdefault(name, score)
        return scores

    def __getitem__(self, name: str) -> Score:
        return self._scores[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._scores)

    def __len__(self) -> int:
        return len(self._scores)


SCORES = _InstalledScores()
