"""Play, pause, speed and the time, by button and by key."""

from collections.abc import Callable
from functools import partial
from math import inf

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QWidget

from console.core.formatting import minutes_and_seconds
from console.core.tick import TICK_S
from console.ui.editors import NumberBox
from console.ui.review.playhead import Playhead
from console.ui.widgets import STRETCH, button, label, let_shrink, row

_SLOWEST = 0.01
_FASTEST = 100.0
_HINT = "K: play · J/L: back, forward, faster · ←/→: 0.1 s, with Shift 1 s · , and . : one tick · [ ]: events"
_STEPS_S = {
    ".": TICK_S, "Right": 0.1, "Shift+Right": 1.0, "Ctrl+Right": 10.0,
    ",": -TICK_S, "Left": -0.1, "Shift+Left": -1.0, "Ctrl+Left": -10.0,
}  # fmt: skip


def bind(widget: QWidget, keys: dict[str, Callable[[], object]]) -> None:
    """They work wherever the focus is within the widget. Space is never one, since it stops the robot."""
    for key, action in keys.items():
        QShortcut(key, widget, action, context=Qt.ShortcutContext.WidgetWithChildrenShortcut)


class PlaybackBar(QWidget):
    """Its keys work wherever the focus is within `keyed`."""

    def __init__(self, playhead: Playhead, jump: Callable[[int], None], keyed: QWidget) -> None:
        """`jump` goes to the event before or after."""
        super().__init__()
        self._playhead = playhead
        self.play = button("", self._toggle, "K")
        self.play.setMinimumWidth(self.fontMetrics().horizontalAdvance("❚❚ Pause") + 30)
        self.speed = NumberBox()
        self._time = label()
        hint = label(_HINT, "muted")
        self.speed.setRange(_SLOWEST, _FASTEST)
        self.speed.setSuffix(" ×")
        self.speed.setAccessibleName("Speed")
        self.speed.setStepType(NumberBox.StepType.AdaptiveDecimalStepType)
        self.speed.setValue(1.0)
        self.speed.valueChanged.connect(self._set_speed)
        self.speed.editingFinished.connect(keyed.setFocus)
        self._time.setFixedWidth(self.fontMetrics().horizontalAdvance("−000:00.000 / 000:00.0"))
        let_shrink(hint)
        before = button("◂ Event", partial(jump, -1), "The event or bookmark before ( [ )")
        after = button("Event ▸", partial(jump, 1), "The next event or bookmark ( ] )")
        self.setLayout(row(before, self.play, after, label("Speed"), self.speed, self._time, STRETCH, hint, margin=6))
        bind(keyed, {key: partial(playhead.step, by_s) for key, by_s in _STEPS_S.items()})
        bind(keyed, {"K": self._toggle, "J": partial(self._shuttle, -1), "L": partial(self._shuttle, 1)})
        bind(keyed, {"Home": partial(playhead.seek, -inf), "End": partial(playhead.seek, inf)})
        bind(keyed, {"[": partial(jump, -1), "]": partial(jump, 1)})
        playhead.toggled.connect(self._show_state)
        playhead.moved.connect(self._show_time)
        self._show_state()

    def _toggle(self) -> None:
        self._playhead.play(not self._playhead.playing, abs(self._playhead.speed))

    def _shuttle(self, way: int) -> None:
        """At normal speed, and twice as fast with each further press."""
        speed = self._playhead.speed * way
        self._playhead.play(True, way * (min(2 * speed, _FASTEST) if self._playhead.playing and speed > 0 else 1.0))

    def _set_speed(self, speed: float) -> None:
        self._playhead.play(self._playhead.playing, speed if self._playhead.speed > 0 else -speed)

    def _show_state(self) -> None:
        self.play.setText("❚❚ Pause" if self._playhead.playing else "▶ Play")
        with QSignalBlocker(self.speed):
            self.speed.setValue(abs(self._playhead.speed))

    def _show_time(self) -> None:
        self._time.setText(
            f"{minutes_and_seconds(self._playhead.t_s, 3)} / {minutes_and_seconds(self._playhead.range_s[1])}"
        )
