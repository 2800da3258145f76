"""For an emulator: stands in for the engineer's hand, ruler and force gauge, and upsets the cable."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QSlider, QWidget

from console.ui.bench.connection import DeviceConnection
from console.ui.widgets import STRETCH, column, container, label, row
from drivers.emulators.handle import AIM_M, CUT, GAUGE_N, HELD, NOISY

_REACH_MM = 40


class VirtualHand(QWidget):
    """Its controls write straight to the board that the emulator reads."""

    def __init__(self, connection: DeviceConnection) -> None:
        super().__init__()
        self._connection = connection
        self._board = connection.board
        self._gauge = label()
        self.held = self._switch(HELD, "Hold the handle", "Untick to let go, before a test with force")
        self.cut = self._switch(CUT, "Cut the cable", "No byte passes either way. The device keeps its power")
        self.noisy = self._switch(NOISY, "Noisy cable", "Flips a bit in one byte of every thousand from the device")
        self._cable = container(row(self.cut, self.noisy, STRETCH, spacing=12))
        self.sliders = [QSlider(Qt.Orientation.Horizontal) for _ in "xyz"]
        self._rulers = [label() for _ in "xyz"]
        for name, slider, ruler in zip("xyz", self.sliders, self._rulers, strict=True):
            slider.setRange(-_REACH_MM, _REACH_MM)
            slider.setAccessibleName(f"Hand {name} (mm)")
            slider.valueChanged.connect(self._move)
            ruler.setMinimumWidth(self.fontMetrics().horizontalAdvance("x  −40 mm "))
        self._rows = [container(row(*pair)) for pair in zip(self._rulers, self.sliders, strict=True)]
        parts = (label("Emulator", "heading"), self.held, *self._rows, self._gauge, self._cable)
        self.setLayout(column(*parts, spacing=3))
        connection.live.connect(self._refresh)

    def reset(self) -> None:
        """Let go of the handle at its centre, with a sound cable."""
        for slider in self.sliders:
            slider.setValue(0)
        for box in (self.held, self.cut, self.noisy):
            box.setChecked(False)

    def _switch(self, place: int, text: str, tip: str) -> QCheckBox:
        box = QCheckBox(text)
        box.setToolTip(tip)
        box.toggled.connect(partial(self._board.__setitem__, place))
        return box

    def _refresh(self) -> None:
        if not (about := self._connection.about):
            return
        self._cable.setVisible(not about.lock_step)
        for i, name in enumerate("xyz"):
            self._rows[i].setVisible(i < about.axes)
            self._rulers[i].setText(f"{name}  {self.sliders[i].value():+d} mm")
        forces = (f"{force_n:z.2f}" for force_n in self._board[GAUGE_N : GAUGE_N + about.axes])
        self._gauge.setText(f"Force gauge: {', '.join(forces)} N")

    def _move(self) -> None:
        self._board[AIM_M : AIM_M + 3] = [slider.value() / 1000 for slider in self.sliders]
        self.held.setChecked(True)
