"""The workspace's small questions. A refusal stays in the dialog, with what was typed."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QWidget

from console.core.errors import InputError
from console.ui.widgets import Say, characters_px, column, is_accepted, label, ok_cancel_buttons

REVIEW = "console.workflows.study.protocol_files:reviewed"
PROTOCOL_FILES = ["Protocols (*.toml)"]


def saved(warn: Say, change: Callable[..., object], *arguments: object) -> bool:
    """Make a change to a study, and say whether it was made. `warn` is told why not."""
    try:
        change(*arguments)
    except InputError as error:
        warn(f"Not saved. {error}")
        return False
    return True


class TextPrompt(QDialog):
    """Asks for one line."""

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
        self.setMinimumWidth(characters_px(self, 70))

    def ask(self) -> bool:
        """Show it, and say whether the action was done."""
        return is_accepted(self)

    def accept(self) -> None:
        """Only once the action has taken the line."""
        try:
            self._action(self.line.text().strip())
        except InputError as error:
            self.refusal.setText(f"⚠ {error}")
            self.adjustSize()
            return
        super().accept()
