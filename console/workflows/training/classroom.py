"""Everyone's runs of one course."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cached_property

from console.workflows.training.course import Course
from console.workflows.training.progress import LevelProgress, course_progress, current, due
from console.workflows.training.records import Trainee, TrainingRun


class TraineeHistory:
    """One trainee's way through a course. Simulated runs filed under them make a history of their own."""

    def __init__(self, trainee: Trainee, simulated: bool, course: Course, runs: list[TrainingRun]) -> None:
        self.trainee = trainee
        self.simulated = simulated
        self.course = course
        self.runs = runs
        self.name = f"{trainee.name} (simulated)" if simulated else trainee.name

    @cached_property
    def progress(self) -> list[LevelProgress]:
        return course_progress(self.course, self.runs, self.trainee.straight)

    @property
    def current(self) -> LevelProgress | None:
        return current(self.progress, self.runs)

    def offered(self, today: date) -> LevelProgress | None:
        """Where they stopped, unless that is a retest that is not due yet."""
        at = self.current
        return None if at and (due(at.level, self.runs) or today) > today else at

    def of_level(self, level: str) -> list[TrainingRun]:
        return [run for run in self.runs if run.level == level]


class Classroom:
    def __init__(self, course: Course, trainees: Iterable[Trainee], runs: list[TrainingRun]) -> None:
        self.course = course
        self.runs = runs
        self.trainees = {trainee.id: trainee for trainee in trainees}
        filed = defaultdict(list)
        for run in runs:
            filed[run.trainee, bool(run.simulated)].append(run)
        self._histories = {
            (id_, simulated): TraineeHistory(trainee, simulated, course, filed[id_, simulated])
            for id_, trainee in self.trainees.items()
            for simulated in (False, True)
        }

    def history(self, trainee: int, simulated: bool) -> TraineeHistory:
        return self._histories[trainee, simulated]

    def histories(self, trainee: int | None = None) -> list[TraineeHistory]:
        """Those with runs, and one for each trainee who has none."""
        return [
            history
            for (id_, simulated), history in self._histories.items()
            if trainee in (None, id_) and (history.runs or not (simulated or self._histories[id_, True].runs))
        ]
