"""Times the operator's window during a trial: when inputs were made, and when frames had been painted."""

from math import inf
from time import perf_counter

from PySide6.QtCore import QEvent, QObject
from PySide6.QtGui import QInputEvent

from console.ui.live_run import LiveRun
from console.ui.operator_window import OperatorWindow
from console.workflows.study.latency import latency_ms

_INPUTS = (QEvent.Type.Wheel, QEvent.Type.KeyPress)


class LatencyProbe(QObject):
    """It starts timing as soon as it is made."""

    def __init__(self, live: LiveRun, operator: OperatorWindow) -> None:
        super().__init__()
        self._live = live
        self._operator = operator
        self._watched = (operator, operator.scene.solid, operator.scene.top, operator.scene.side)
        self._frames: list[tuple[float, float]] = []
        self._inputs: list[tuple[float, float]] = []
        self._waiting: list[float] = []
        self._tick_s: float | None = None
        # The loop and the window system each have a clock. The least lag ever seen ties it to ours.
        self._loop_zero_s = inf
        self._input_zero_s = inf
        self._by_pointer = live.run is not None and live.run.scenario.master.driver == "pointer"
        live.frame.connect(self._follow)
        for widget in self._watched:
            widget.installEventFilter(self)

    def finish(self) -> tuple[float, float] | None:
        """Stop, and return what `latency_ms` makes of the times."""
        self._live.frame.disconnect(self._follow)
        for widget in self._watched:
            widget.removeEventFilter(self)
        frames = [(tick_s + self._loop_zero_s, painted_s) for tick_s, painted_s in self._frames]
        inputs = [(stamp_s + self._input_zero_s, given_s) for stamp_s, given_s in self._inputs]
        return latency_ms(frames, inputs if self._by_pointer else None)

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if target is self._operator:
            if event.type() == QEvent.Type.UpdateRequest and self._tick_s is not None:
                target.event(event)  # Paints the window, and hands it to the window system.
                self._frames.append((self._tick_s, perf_counter()))
                self._tick_s = None
                return True
        elif isinstance(event, QInputEvent) and (
            event.type() in _INPUTS or (event.type() == QEvent.Type.MouseMove and self._live.steering.dragging)
        ):
            # The event's own stamp also counts its wait while the window was busy.
            self._waiting.append(stamp_s := event.timestamp() / 1000)
            self._input_zero_s = min(self._input_zero_s, perf_counter() - stamp_s)
        return False

    def _follow(self) -> None:
        """The scene has just taken its picture, and the loop is about to be given the pointer."""
        if self._live.history is not None and self._live.state is not None:
            now_s = perf_counter()
            self._tick_s = float(self._live.history.last(0)["t_s"][-1])
            self._loop_zero_s = min(self._loop_zero_s, now_s - self._tick_s)
            self._inputs += [(stamp_s, now_s) for stamp_s in self._waiting]
            self._waiting = []
