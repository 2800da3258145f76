"""A view of the scene that turns mouse and keys into steering."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from console.core.compiled import Array
from console.ui.picture import Picture, Stage
from console.ui.steering import MOVE_KEYS, Steering
from console.ui.widgets import wheel_notches

_KEY_M_S = 0.12
_WHEEL_M = 0.006
_FINE = 0.2
_LONGEST_FRAME_S = 0.1  # After a stall, a held key must not make the hand jump.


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
        """The view's scale, at the point that it looks at."""
        raise NotImplementedError

    def point_at(self, pixel: QPointF, like_m: Array) -> Array:
        """The point under a pixel. `like_m` gives what the view cannot."""
        raise NotImplementedError

    def look_around(self, step: QPointF, buttons: Qt.MouseButton) -> None:
        """A drag that does not steer."""

    def zoom(self, notches: float) -> None:
        """A turn of the wheel that does not steer."""

    def show_picture(self, picture: Picture, elapsed_s: float) -> None:
        """Take a new frame, and move the hand for as long as the last one lasted if a key is held."""
        self.picture = picture
        held = [MOVE_KEYS[Qt.Key(key)] for key in self.steering.keys if key in MOVE_KEYS]
        if held and self.hasFocus():
            step_m = np.sum(held, axis=0) * _KEY_M_S * min(elapsed_s, _LONGEST_FRAME_S)
            self._steer(step_m, fine=Qt.Key.Key_Shift in self.steering.keys)
        self.refresh()

    def refresh(self) -> None:
        """Have it painted again."""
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
        notches = wheel_notches(event.angleDelta().y() or event.angleDelta().x())
        if self.steering.active and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._steer(np.array([0.0, 0.0, notches * _WHEEL_M]), _shifted(event))
        else:
            self.zoom(notches)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self.steering.keys.add(event.key())
            if event.key() == Qt.Key.Key_G:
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
