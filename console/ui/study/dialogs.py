"""The workspace's small questions. A refusal stays in the dialog, with what was typed."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from console.core.errors import InputError
from console.ui.widgets import Say, column, label, ok_cancel_buttons

REVIEW = "console.workflows.study.protocol_files:reviewed"
PROTOCOL_FILES = ["Protocols (*.toml)"]


def saved(warn: Say, change: Callable[..., object], *arguments: object) -> bool:
    try:
        change(*arguments)
    except InputError as error:
        warn(f"Not saved. {error}")
        return False
    return True


class TextPrompt(QDialog):
    def __init__(
        self, parent: QWidget, title: str, text: str, action: Callable[[str], object], start: str = "", *more: QWidget
    ) -> None:
        """`title` is also the button's words. `action` is given the line, and may raise InputError."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self._action = action
        self.line = QLineEdit(start, maxLength=500)
        self.refusal = label(wrap=True)
        self.line.selectAll()
        buttons = ok_cancel_buttons(self)
        buttons.button(QDialogButtonBox.StandardButton.Ok).setText(title)
        self.setLayout(column(label(text, wrap=True), self.line, *more, self.refusal, buttons, margin=14, spacing=10))
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 70)

    def ask(self) -> bool:
        accepted = self.exec()
        self.deleteLater()
        return bool(accepted)

    def accept(self) -> None:
        try:
            self._action(self.line.text().strip())
        except InputError as error:
            self.refusal.setText(f"⚠ {error}")
            self.adjustSize()
            return
        super().accept()
