"""The pointer as a hand: where mouse and keys have taken it."""

import time
from collections.abc import Callable
from math import inf

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from console.core.compiled import Array
from console.ui.picture import Picture, Stage
from drivers.base import CLUTCH, ENABLE, GRIP

HINT = "Drag: move · Wheel or W/S: depth · Arrows: move · Shift: fine · C: clutch · G: grip"
_KEY_M_S = 0.12
_WHEEL_M = 0.006
_FINE = 0.2
_CLICK_S = 0.12  # The least that a click lasts, so that it outlives a few lost packets.
_Key = Qt.Key
# Right, up and away, in the view that has the keys.
_KEYS = {
    _Key.Key_Right: (1, 0, 0), _Key.Key_Left: (-1, 0, 0), _Key.Key_Up: (0, 1, 0), _Key.Key_Down: (0, -1, 0),
    _Key.Key_W: (0, 0, 1), _Key.Key_S: (0, 0, -1),
}  # fmt: skip


class Steering:
    def __init__(self) -> None:
        self.active = False
        self.position_m = np.zeros(3)
        self.room_m = (np.zeros(3), np.zeros(3))  # How far the hand may still go each way, within the workspace.
        self.keys: set[int] = set()
        self.dragging = self.picking = False
        self.latching = False  # G holds the grip until it is pressed again. Otherwise it clicks.
        self.grip = False
        self._clicked_s = -inf
        self.picked: Callable[[Array], None] = lambda from_start_m: None

    @property
    def buttons(self) -> int:
        enable = self.dragging or bool(self.keys & _KEYS.keys())
        self.grip &= self.latching
        self._clicked_s = min(self._clicked_s, time.monotonic())  # A click lasts from the frame that first sends it.
        clicking = _Key.Key_G in self.keys or time.monotonic() - self._clicked_s < _CLICK_S
        grip = self.grip if self.latching else clicking
        return CLUTCH * (_Key.Key_C in self.keys) | GRIP * grip | ENABLE * enable

    def press_grip(self) -> None:
        self.grip = not self.grip
        self._clicked_s = inf

    def move(self, step_m: Array) -> None:
        if self.active:
            low_m, high_m = self.room_m
            step_m = np.clip(step_m, np.minimum(low_m, 0), np.maximum(high_m, 0))
            self.position_m = self.position_m + step_m
            self.room_m = (low_m - step_m, high_m - step_m)


class SteerableView(QWidget):
    """A view of the scene. The hand moves along its axes, so that it always goes the way it looks."""

    def __init__(self, steering: Steering) -> None:
        super().__init__()
        self.steering = steering
        self.stage: Stage | None = None
        self.picture: Picture | None = None
        self._last = QPointF()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(120, 110)

    def axes(self) -> Array:
        """Right, up and away, as rows."""
        raise NotImplementedError

    def metres_per_pixel(self) -> float:
        raise NotImplementedError

    def point_at(self, pixel: QPointF, like_m: Array) -> Array:
        """The point under a pixel. `like_m` gives what the view cannot."""
        raise NotImplementedError

    def look_around(self, step: QPointF, buttons: Qt.MouseButton) -> None:
        """A drag that does not steer."""

    def zoom(self, notches: float) -> None:
        """A turn of the wheel that does not steer."""

    def show_picture(self, picture: Picture, elapsed_s: float) -> None:
        self.picture = picture
        held = [_KEYS[_Key(key)] for key in self.steering.keys if key in _KEYS]
        if held and self.hasFocus():
            self._steer(np.sum(held, axis=0) * _KEY_M_S * min(elapsed_s, 0.1), _Key.Key_Shift in self.steering.keys)
        self.refresh()

    def refresh(self) -> None:
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._last = event.position()
        if self.steering.picking and event.buttons() == Qt.MouseButton.LeftButton and self.stage and self.picture:
            point_m = self.point_at(self._last, (self.picture.preview or self.picture.robot).tool_m)
            self.steering.picked(np.clip(point_m, self.stage.low_m, self.stage.high_m) - self.stage.home_m)
            return
        self.steering.dragging = self.steering.active and event.buttons() == Qt.MouseButton.LeftButton

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.steering.dragging = False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step = event.position() - self._last
        self._last = event.position()
        if self.steering.dragging:
            self._steer(np.array([step.x(), -step.y(), 0.0]) * self.metres_per_pixel(), _shifted(event))
        else:
            self.look_around(step, event.buttons())

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = (event.angleDelta().y() or event.angleDelta().x()) / 120
        if self.steering.active and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._steer(np.array([0.0, 0.0, notches * _WHEEL_M]), _shifted(event))
        else:
            self.zoom(notches)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self.steering.keys.add(event.key())
            if event.key() == _Key.Key_G:
                self.steering.press_grip()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self.steering.keys.discard(event.key())

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.steering.keys.clear()  # Their release would go elsewhere, and the robot would run on.

    def _steer(self, step_m: Array, fine: bool) -> None:
        self.steering.move(step_m @ self.axes() * (_FINE if fine else 1.0))


def _shifted(event: QMouseEvent | QWheelEvent) -> bool:
    return bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
