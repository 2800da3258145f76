"""The running loop as the window sees it, for every part that follows it."""

from PySide6.QtCore import QObject, Signal

from console.engine.session import Run, Session
from console.protocol.states import State
from console.ui.history import History
from console.ui.scene import Scene
from console.ui.steering import Steering


class LiveRun(QObject):
    """The run on show and its latest rows. It sends the session the heartbeat and the pointer."""

    noticed = Signal(object)  # Each of the session's notices.
    frame = Signal()  # Once a frame, while `history` has rows.

    def __init__(self, session: Session, steering: Steering) -> None:
        super().__init__()
        self.session = session
        self.steering = steering
        self.run: Run | None = None
        self.history: History | None = None
        self.state: State | None = None  # None while nothing runs.
        self._next_row = 0
        self._elapsed_s = 0.0
        self._shown: Run | None = None
        self._loaded: dict[Scene, Run] = {}

    @property
    def halted(self) -> bool:
        """Whether the robot is held, after a stop or a fault."""
        return self.state in (State.STOPPED, State.FAULT)

    def beat(self) -> None:
        """A new run gets no beat until its first frame, which is slow and must not count as a frozen window."""
        self.session.beat(self._shown)

    def begin(self, run: Run) -> None:
        """Follow a new run, from its first row."""
        self.run = run
        self.history = History(run.layout)
        self.state = None
        self._next_row = run.first_row

    def advance(self, elapsed_s: float) -> bool:
        """Takes the new rows and has a frame drawn, if there is anything to draw."""
        if self.run is None or self.history is None:
            return False
        rows, self._next_row = self.session.rows(self.run, self._next_row)
        self.history.extend(rows)
        if not len(latest := self.history.last(0)):
            return False
        self.state = State(latest["state"][-1]) if self.run.end_row is None else None
        self._elapsed_s = elapsed_s
        self.frame.emit()
        self._shown = self.run
        self.session.point(tuple(self.steering.position_m), self.steering.buttons)
        return True

    def draw(self, scene: Scene, previewed: int | None = None) -> None:
        """Call on each frame. A scene that is not on show costs nothing, and loads its world when it next is."""
        run = self.run
        if run is None or self.history is None or not scene.isVisible() or scene.window().isMinimized():
            return
        if fresh := self._loaded.get(scene) is not run:
            self._loaded[scene] = run
            self.beat()
            scene.set_scenario(run.resolved)
        scene.follow(self.history, run.scenario, self._elapsed_s, previewed)
        if fresh:  # Loading and painting each get the whole of the servo's patience.
            self.beat()
            scene.repaint()
            self.beat()
