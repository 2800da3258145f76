"""The base of the Training pages."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from console.ui.training.state import TrainingState


class TrainingPage(QWidget):
    """It follows the state, but only while it is on show."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__()
        self.state = state
        state.changed.connect(self._follow)

    def refresh(self) -> None:
        """Show the state as it is now."""
        raise NotImplementedError

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _follow(self) -> None:
        if self.isVisible():
            self.refresh()
