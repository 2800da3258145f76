"""A strip across the window for what the user must read. It never blocks, as a message box would."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from console.ui.widgets import button, label, row


class Notice(QFrame):
    """One message at a time. `undo` is what a refusal's Undo button does."""

    def __init__(self, undo: Callable[[], None]) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._refusal = False
        self._text = label(wrap=True)
        self._undo = button("Undo my change", undo)
        layout = row(self._text, self._undo, button("Dismiss", self.hide), margin=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    @property
    def is_refusal(self) -> bool:
        """Whether a refusal of the settings is on show."""
        return self._refusal and not self.isHidden()

    def text(self) -> str:
        """The last message."""
        return self._text.text()

    def tell(self, text: str) -> None:
        """Show this in place of any other."""
        self._refusal = False
        self._text.setText(f"⚠  {text}")
        self._undo.hide()
        self.show()

    def refuse(self, cause: str, can_undo: bool) -> None:
        """The panels show settings that are not the running ones."""
        self.tell(f"Not applied. {cause}")
        self._refusal = True
        self._undo.setVisible(can_undo)
