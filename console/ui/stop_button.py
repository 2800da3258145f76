"""The STOP button, and what keeps it in sight and in reach whatever dialog or menu is open."""

from typing import ClassVar
from weakref import WeakSet

from PySide6.QtCore import QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QPushButton, QWidget
from shiboken6 import isValid

from console.engine.session import Session

_FOLLOW_MS = 40
_ON_TOP = Qt.WindowType.WindowStaysOnTopHint
_FLOATING = Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowDoesNotAcceptFocus


class _Button(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__("STOP  (Esc)", autoDefault=False)
        self.setObjectName("stop")
        self.setToolTip("Zero force and hold the robot. Esc or Space.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the scene.
        self.pressed.connect(session.stop)  # On the way down.


class StopButton(_Button):
    """A modal dialog takes all input from the windows behind it, but none from a window of its own.

    So while a dialog blocks or covers this button, a copy that belongs to the dialog floats exactly over it.
    """

    _all: ClassVar[WeakSet["StopButton"]] = WeakSet()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # The system's own dialogs would take the stop keys too, and can halt the window's heartbeat.
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self._session = session
        self._copy: QPushButton | None = None
        self._timer = QTimer(self, interval=_FOLLOW_MS)
        self._timer.timeout.connect(self._follow)
        self._timer.start()
        self._all.add(self)

    @classmethod
    def is_at(cls, point: QPoint) -> bool:
        """Whether any is at this point of the screen. An open menu takes every click, wherever it falls."""
        return any(isValid(button) and button._place().contains(point) for button in cls._all)

    def _place(self) -> QRect:
        """On the screen. Empty while it is not on show."""
        if not self.isVisible() or self.window().isMinimized():
            return QRect()
        return QRect(self.mapToGlobal(QPoint()), self.size())

    def _follow(self) -> None:
        place = self._place()
        dialog = _in_the_way(place, self.window()) if place.isValid() else None
        if self._copy is not None and not (isValid(self._copy) and self._copy.parent() is dialog):
            self._drop_copy()
        if dialog is not None:
            self._float_over(place, dialog)
        if (menu := QApplication.activePopupWidget()) and menu.geometry().intersects(place):
            menu.move(place.left() - menu.width(), menu.y())

    def _float_over(self, place: QRect, dialog: QWidget) -> None:
        # Wayland hides where windows are, and lets only a pop-up choose its place. There it sits on the dialog.
        wayland = QApplication.platformName().startswith("wayland")
        if wayland:
            place = _above(dialog, place.size())
        if self._copy is None:
            self._copy = _Button(self._session)
            self._copy.setParent(dialog, _FLOATING | (Qt.WindowType.ToolTip if wayland else Qt.WindowType.Tool))
            self._copy.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
            self._copy.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
            self._copy.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Some window managers keep a modal dialog above even its own windows.
        covered = dialog.frameGeometry().intersects(place)
        if covered != bool(self._copy.windowFlags() & _ON_TOP):
            self._copy.setWindowFlag(_ON_TOP, covered)
        if self._copy.geometry() != place or not self._copy.isVisible():
            self._copy.setFixedSize(place.size())
            self._copy.move(place.topLeft())
            self._copy.show()
            self._copy.raise_()

    def _drop_copy(self) -> None:
        copy, self._copy = self._copy, None
        if copy is not None and isValid(copy):
            copy.hide()
            copy.deleteLater()


def _in_the_way(place: QRect, window: QWidget) -> QWidget | None:
    """The modal dialog, or else any that lies over this place."""
    if modal := QApplication.activeModalWidget():
        return None if modal is window else modal
    dialogs = (each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each is not window)
    return next((each for each in dialogs if each.isVisible() and each.frameGeometry().intersects(place)), None)


def _above(dialog: QWidget, size: QSize) -> QRect:
    return QRect(dialog.frameGeometry().topRight() - QPoint(size.width(), size.height() - 1), size)
