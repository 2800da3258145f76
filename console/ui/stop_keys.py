"""Esc and Space stop the robot from anywhere in the application."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractSpinBox, QComboBox, QLineEdit, QPlainTextEdit, QTextEdit

from console.engine.session import Session
from console.ui.stop_button import StopButton


def _takes_text(target: QObject) -> bool:
    if isinstance(target, QLineEdit | QAbstractSpinBox | QPlainTextEdit | QTextEdit):
        return not target.isReadOnly()
    return isinstance(target, QComboBox) and target.isEditable()


class StopKeys(QObject):
    """Sees keys before any window, menu or dialog of ours does, and clicks on STOP that one would swallow."""

    def __init__(self, parent: QObject, session: Session) -> None:
        super().__init__(parent)
        self._session = session

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.MouseButtonPress and isinstance(event, QMouseEvent):
            if StopButton.is_clicked(target, event.globalPosition().toPoint()):
                self._session.stop()
            return False
        if kind != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent):
            return False
        space = event.key() == Qt.Key.Key_Space and target.isWidgetType() and not _takes_text(target)
        if space or event.key() == Qt.Key.Key_Escape:
            self._session.stop()
        return space  # Space must not go on to press a button. Esc may still close a dialog.
