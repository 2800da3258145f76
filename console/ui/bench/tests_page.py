"""Choosing tests, their settings and their pass limits, and starting them."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QWidget

from console.ui.bench.connection import DeviceConnection
from console.ui.bench.limits_editor import LimitsEditor
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, row, scroll_area
from console.workflows.bench.catalogue import TESTS, usual_tests
from console.workflows.bench.request import tests_with_force
from console.workflows.bench.settings import BenchSettings


class TestsPage(QWidget):
    """A run with force starts only once the engineer has said that the handle is clear."""

    def __init__(self, connection: DeviceConnection, limits: LimitsEditor, run: Callable[[], None]) -> None:
        super().__init__()
        self._connection = connection
        self.plan = SectionForm(BenchSettings(), "bench.")
        self.chosen = {
            name: QCheckBox(f"{test.title}, with force" if test.needs_force else test.title)
            for name, test in TESTS.items()
        }
        self.clear = QCheckBox("The handle is free, and hands are clear")
        self.start = button("", run, name="primary")
        for name, box in self.chosen.items():
            box.setToolTip(TESTS[name].about)
            box.setChecked(name in usual_tests(with_force=False))
            box.toggled.connect(self._refresh)
        settings = column(
            label("Tests", "heading"), *self.chosen.values(), label("Settings", "heading"), self.plan, STRETCH
        )
        settings.setContentsMargins(0, 0, 8, 0)
        left = container(column(scroll_area(container(settings)), self.clear, row(self.start, STRETCH)))
        left.setFixedWidth(characters_px(self, 52))
        self.setLayout(row(left, limits, margin=8, spacing=10))
        for signal in (connection.changed, self.plan.changed, self.clear.toggled):
            signal.connect(self._refresh)
        connection.changed.connect(lambda: self.clear.setChecked(False))  # Each run, and each device, is armed afresh.
        self._refresh()

    def tests(self) -> list[str]:
        """The names of those that are ticked."""
        return [name for name, box in self.chosen.items() if box.isChecked()]

    def armed(self) -> bool:
        """Whether any ticked test uses force."""
        return bool(tests_with_force(self.tests(), self.plan.values["soak_with_force"]))

    def _refresh(self) -> None:
        self.clear.setVisible(self.armed())
        self.start.setText("Arm force and run" if self.armed() else "Run")
        self.start.setEnabled(
            self._connection.ready and bool(self.tests()) and (self.clear.isChecked() or not self.armed())
        )
