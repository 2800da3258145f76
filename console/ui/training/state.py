"""What the Training pages share: the open folder, and the course, trainee, level and run that are chosen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from console.core.errors import InputError
from console.ui.host import Host
from console.workflows.training.classroom import Classroom, TraineeHistory
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.progress import LevelProgress
from console.workflows.training.store import TrainingStore


class TrainingState(QObject):
    """The pages change it, and follow its `changed`."""

    changed = Signal()
    leaving = Signal()  # The course or the folder is about to change.

    def __init__(self, host: Host, folder: Path) -> None:
        """Raises InputError."""
        super().__init__()
        self.host = host
        self.store = TrainingStore(folder)
        self.library = CourseLibrary(folder)
        names = self.library.names()
        last = self.store.recall("course")
        self.chosen: tuple[int, bool] | None = None  # A trainee, and whether their simulated runs.
        self.picked: str | None = None  # A level, in place of where the trainee stopped.
        self.debriefed: int | None = None
        faults = []
        for name in sorted(names, key=lambda name: name != last):
            try:
                self.classroom = self._classroom(name)
                self.course = name
                break
            except InputError as error:
                faults.append(str(error))
        else:
            self.store.close()
            raise InputError(" ".join(faults))
        if faults:
            host.warn(f"Opened another course, since this one could not be read. {faults[0]}")
        elif lost := self.store.courses() - set(names):
            host.warn(f"Some runs are not listed, since their course's file, courses/{min(lost)}.toml, is missing.")

    @property
    def history(self) -> TraineeHistory | None:
        """The one on show."""
        return (
            self.classroom.history(*self.chosen) if self.chosen and self.chosen[0] in self.classroom.trainees else None
        )

    @property
    def driver(self) -> str:
        """The console's master, or "" before it has started."""
        scenario = self.host.trials.console_scenario
        return scenario.master.driver if scenario else ""

    @property
    def simulated(self) -> bool:
        """Whether a simulated or emulated operator is driving."""
        return self.host.session.run is not None and self.host.session.run.header["simulated_operator"]

    def next_run(self) -> tuple[TraineeHistory, LevelProgress] | None:
        """Whoever is driving decides whose history it joins, so that simulated runs never move a person on."""
        if (shown := self.history) is None:
            return None
        history = self.classroom.history(shown.trainee.id, self.simulated)
        # The simulated operator may show a person their next level.
        offered = (shown if history.simulated else history).offered(date.today())
        level = self.picked or (offered and offered.level.id)
        return next(((history, each) for each in history.progress if each.level.id == level), None)

    def choose(self, trainee: int, simulated: bool = False) -> None:
        """Show this trainee's own runs, or their simulated ones."""
        self.chosen = (trainee, simulated)
        self.picked = None
        self.debriefed = None
        self.changed.emit()

    def pick(self, level: str) -> None:
        """Make this level the next to be run."""
        self.picked = level
        self.changed.emit()

    def open_course(self, name: str) -> None:
        """Turn to another course, or warn why not."""
        with self.trying("Not opened."):
            classroom = self._classroom(name)
            self.leaving.emit()
            self.classroom = classroom
            self.course = name
            self.picked = None
            self.debriefed = None
            with suppress(InputError):  # A read-only folder can still be looked through.
                self.store.remember("course", name)
        self.changed.emit()

    def reload(self) -> None:
        """Read the trainees and their runs again."""
        with self.trying("Not read."):
            self.classroom = Classroom(self.classroom.course, self.store.trainees(), self.store.runs(self.course))
        self.changed.emit()

    def do(self, failure: str, action: Callable[[], object]) -> None:
        """Change the store, and show the result."""
        with self.trying(failure):
            action()
        self.reload()

    @contextmanager
    def trying(self, failure: str) -> Iterator[None]:
        """An InputError within it becomes a warning that starts with `failure`."""
        try:
            yield
        except InputError as error:
            self.host.warn(f"{failure} {error}")

    def _classroom(self, name: str) -> Classroom:
        return Classroom(self.library.load(name), self.store.trainees(), self.store.runs(name))
