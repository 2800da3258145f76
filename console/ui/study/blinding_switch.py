"""Keeps a study's conditions off the console while a participant may be looking at it."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from console.ui.host import Host
from console.workflows.study.blinding import is_blinded
from console.workflows.study.store import Study


class BlindingSwitch(QCheckBox):
    """Ticked, it lifts the blind, until the participant has the screen again."""

    changed = Signal()

    def __init__(self, host: Host, study: Study) -> None:
        super().__init__("Show conditions")
        self.setToolTip("A participant has not finished, and shares this screen. Tick this while they are not looking.")
        self._host = host
        self._study = study
        self._applies = False
        self.clicked.connect(self.changed)

    @property
    def masks(self) -> bool:
        """Whether the conditions must be kept off the screen now."""
        return self._applies and not self.isChecked()

    def follow(self, seated: bool) -> None:
        """With no session, as after a crash, they may still be in the chair."""
        self._applies = (seated or is_blinded(self._study)) and self._host.operator().shares_screen
        self.setVisible(self._applies)
        self.setEnabled(not self._host.trials.busy)
        if self._host.trials.busy or not self._applies:
            self.setChecked(False)

    def conceal(self) -> None:
        """Untick it."""
        if self.isChecked():
            self.setChecked(False)
            self.changed.emit()
