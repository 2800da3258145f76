"""Supervisory control: pick points, see them as a ghost, send, abort."""

from typing import Any, cast

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from console.control.supervisor import SupervisorSettings
from console.core.compiled import Array
from console.ui.form import Form
from console.ui.list_editor import ListEditor
from console.ui.widgets import button, column, label, row


class PlanPanel(QWidget):
    """The Plan page of the settings."""

    edited = Signal(object)  # Dotted keys and their values.
    send = Signal()
    abort = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._form = Form(SupervisorSettings, "supervisor.")
        self._form.edited.connect(lambda key, value: self.edited.emit({key: value}))
        self.orders = cast(ListEditor, self._form.findChild(ListEditor))
        self.pick = button("Pick points in the scene", lambda: None, "Each click in a view adds a move")
        self.pick.setCheckable(True)
        self.send_button = button("Send plan", self._send, "The slave carries it out by itself", "primary")
        self.abort_button = button("Abort", self.abort.emit, "Takes one forward delay to arrive")
        self.status = label("The hand is in charge.", "muted", wrap=True)
        self.setLayout(column(row(self.send_button, self.abort_button), self.status, self.pick, self._form))

    @property
    def picking(self) -> bool:
        """Whether a click in the scene adds a move."""
        return self.pick.isChecked() and self.isVisible()

    def show_values(self, values: dict[str, Any]) -> None:
        """Fill the fields from the supervisor's settings."""
        self._form.show_values(values)

    def add_point(self, from_start_m: Array) -> None:
        """Add a move to this point, which is measured from the tool's start."""
        self.orders.add(action="move", to_mm=[round(1000 * value) for value in from_start_m.tolist()])

    def _send(self) -> None:
        self.pick.setChecked(False)
        self.send.emit()
