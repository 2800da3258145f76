"""The STOP button, and what keeps it in sight and in reach whatever dialog or menu is open."""

from typing import ClassVar
from weakref import WeakSet

from PySide6.QtCore import QObject, QPoint, QRect, QSize, Qt, QTimer
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QApplication, QDialog, QPushButton, QWidget
from shiboken6 import isValid

from console.engine.session import Session

_FOLLOW_MS = 40
_COPY_WINDOW = "stop copy"
_FLOATING = Qt.WindowType.FramelessWindowHint | Qt.WindowType.WindowDoesNotAcceptFocus


class _Button(QPushButton):
    def __init__(self, session: Session) -> None:
        super().__init__("STOP  (Esc)", autoDefault=False)
        self.setObjectName("stop")
        self.setToolTip("Zero force and hold the robot. Esc or Space.")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)  # A click leaves the keys with the scene.
        self.pressed.connect(session.stop)  # On the way down.


class _Copy:
    """A STOP that is a small window of its own, while one is needed."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._button: _Button | None = None
        self._shown: tuple[QWidget, QRect, Qt.WindowType] | None = None

    def show(self, owner: QWidget, place: QRect, kind: Qt.WindowType) -> None:
        if self._shown == (owner, place, kind):
            return
        self.drop()
        self._shown = (owner, place, kind)
        button = _Button(self._session)
        self._button = button
        button.setParent(owner, kind | _FLOATING)
        button.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        button.setAttribute(Qt.WidgetAttribute.WA_MacAlwaysShowToolWindow)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.setFixedSize(place.size())
        button.move(place.topLeft())
        button.show()
        button.windowHandle().setObjectName(_COPY_WINDOW)

    def drop(self) -> None:
        if self._button is not None and isValid(self._button):  # It dies with its owner.
            self._button.hide()
            self._button.deleteLater()
        self._button = None
        self._shown = None


class StopButton(_Button):
    """A modal dialog takes all input from the windows behind it, but none from a window of its own.

    So while a dialog blocks or covers this button, a copy that belongs to the dialog floats exactly over it.
    """

    _all: ClassVar[WeakSet["StopButton"]] = WeakSet()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        # The system's own dialogs would take the stop keys too, and can halt the window's heartbeat.
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
        self._over = _Copy(session)
        self._beside = _Copy(session)
        self._timer = QTimer(self, interval=_FOLLOW_MS)
        self._timer.timeout.connect(self._follow)
        self._timer.start()
        self._all.add(self)

    @classmethod
    def is_clicked(cls, target: QObject, point: QPoint) -> bool:
        """Whether this click is on a STOP that Qt may keep it from: behind an open menu, or in a blocked window."""
        if isinstance(target, QWindow) and target.objectName() == _COPY_WINDOW:
            return True
        if not QApplication.activePopupWidget():
            return False
        return any(isValid(button) and button._place().contains(point) for button in cls._all)

    def _place(self) -> QRect:
        """On the screen. Empty while it is not on show."""
        if not self.isVisible() or self.window().isMinimized():
            return QRect()
        return QRect(self.mapToGlobal(QPoint()), self.size())

    def _follow(self) -> None:
        place = self._place()
        dialog = _in_the_way(place, self.window()) if place.isValid() else None
        if dialog is None:
            self._over.drop()
            self._beside.drop()
        elif QApplication.platformName().startswith("wayland"):
            # Wayland hides where windows are, and only a tip can choose its place on one. The dialog may hide the
            # first copy, so it gets another.
            self._over.show(self.window(), place, Qt.WindowType.ToolTip)
            self._beside.show(dialog, _under(dialog, place.size()), Qt.WindowType.ToolTip)
        elif dialog.frameGeometry().intersects(place):  # Some window managers keep a dialog above its own windows.
            self._over.show(dialog, place, Qt.WindowType.Tool | Qt.WindowType.WindowStaysOnTopHint)
        else:
            self._over.show(dialog, place, Qt.WindowType.Tool)
        if (menu := QApplication.activePopupWidget()) and menu.geometry().intersects(place):
            menu.move(place.left() - menu.width(), menu.y())


def _in_the_way(place: QRect, window: QWidget) -> QWidget | None:
    """The modal dialog, or else any that lies over this place."""
    if modal := QApplication.activeModalWidget():
        return None if modal is window else modal
    dialogs = (each for each in QApplication.topLevelWidgets() if isinstance(each, QDialog) and each is not window)
    return next((each for each in dialogs if each.isVisible() and each.frameGeometry().intersects(place)), None)


def _under(dialog: QWidget, size: QSize) -> QRect:
    """At its bottom left corner."""
    return QRect(dialog.windowHandle().geometry().bottomLeft(), size)
