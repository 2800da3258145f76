"""The pages of settings. They hold a draft, which goes to the servo whenever it is a valid scenario."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QPushButton, QStackedWidget, QWidget

from console.core.errors import InputError
from console.settings.model import Scenario
from console.settings.scenario import merged, validated
from console.ui.file_preview import FilePreview
from console.ui.form import Form
from console.ui.link_panel import LinkPanel
from console.ui.plan_panel import PlanPanel
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, scroll_area

_PAGES = {
    "Device": "master", "Link": "link", "Predictor": "prediction", "Control": "control",
    "Plan": "supervisor", "Guard": "guard", "Safety": "safety", "View": "view",
    "Task": "task", "Robot": "robot",
}  # fmt: skip
_RESTARTS = "A change here starts the run again, and ends any recording."
_TABS_IN_A_ROW = 4


class SettingsPanel(QWidget):
    """Each edit is answered by `changed` or by `invalid`."""

    changed = Signal(object)  # A valid scenario.
    invalid = Signal(str)
    emulator_wanted = Signal()
    restart_wanted = Signal()

    def __init__(self, scenario: Scenario) -> None:
        super().__init__()
        self.link = LinkPanel()
        self.link.edited.connect(self.edit)
        self.limits = label(name="muted", wrap=True)
        self.predicting = label(name="muted", wrap=True)
        self.plan = PlanPanel()
        self.plan.edited.connect(self.edit)
        self._forms: dict[str, Form | LinkPanel | PlanPanel] = {"link": self.link, "supervisor": self.plan}
        self.motion = FilePreview()
        master = self._form(Scenario.model_fields["master"].annotation, "master.")
        self._forms["master"] = master
        master.add_below("file", self.motion)
        self._general = self._form(
            Scenario, "", ("seed", "duration_s", "end_when_done", "timeout_s", "start_timeout_s")
        )
        emulator = button("Connect an emulated serial device…", self.emulator_wanted.emit, "No hardware needed")
        self._again = button("Start the task again", self.restart_wanted.emit, "With the robot at its start")
        below: dict[str, list[QWidget]] = {
            "master": [emulator],
            "task": [self._general, label(_RESTARTS, "muted", wrap=True)],
            "robot": [label(_RESTARTS, "muted", wrap=True)],
            "safety": [self.limits],
            "prediction": [self.predicting],
        }
        self._pages = QStackedWidget()
        self._tabs = QButtonGroup(self)
        grid = QGridLayout()
        grid.setSpacing(3)
        grid.setContentsMargins(8, 8, 8, 0)
        for index, (title, key) in enumerate(_PAGES.items()):
            if key not in self._forms:
                self._forms[key] = self._form(Scenario.model_fields[key].annotation, f"{key}.")
            above = [self._again] if key == "task" else []
            parts = [*above, self._forms[key], *below.get(key, [])]
            self._pages.addWidget(scroll_area(container(column(*parts, STRETCH, margin=8))))
            tab = QPushButton(title)
            tab.setObjectName(f"page.{key}")
            tab.setCheckable(True)
            tab.setStyleSheet("padding: 4px 2px;")
            self._tabs.addButton(tab, index)
            grid.addWidget(tab, *divmod(index, _TABS_IN_A_ROW))
        self._tabs.idClicked.connect(self._pages.setCurrentIndex)
        self.setLayout(column(grid, self._pages, spacing=2))
        self.setMinimumWidth(characters_px(self, 46))
        self.open_page("link")
        self.show_scenario(scenario)

    @property
    def driver(self) -> str:
        """The master's, as the draft has it."""
        return self._draft["master"]["driver"]

    def open_page(self, key: str) -> None:
        """Turn to the page for this section of the scenario."""
        self._tabs.button(list(_PAGES.values()).index(key)).click()

    def lock_restarts(self) -> None:
        """Disable whatever would start the run again."""
        for form in (self._forms["task"], self._forms["robot"], self._general, self._again):
            form.setEnabled(False)

    def show_scenario(self, scenario: Scenario) -> None:
        """Put this in place of the draft, with no signal."""
        self._show(scenario.model_dump(mode="json"))

    def edit(self, changes: dict[str, Any]) -> None:
        """Change these dotted keys, as if the user had."""
        self._show(merged(self._draft, changes))
        try:
            self.changed.emit(self.scenario())
        except InputError as error:
            self.invalid.emit(str(error))

    def scenario(self) -> Scenario:
        """The draft. Raises InputError."""
        return validated(merged(self._draft, {}))

    def _form(self, section: Any, prefix: str, only: tuple[str, ...] = ()) -> Form:
        form = Form(section, prefix, only)
        form.edited.connect(self._edit_one)
        return form

    def _edit_one(self, key: str, value: Any) -> None:
        """A new driver needs its port chosen again: its greeting could be a command to the device that is there."""
        self.edit({key: value} | ({"master.port": None} if key == "master.driver" else {}))

    def _show(self, draft: dict[str, Any]) -> None:
        self._draft = draft
        self._general.show_values(draft)
        for key, form in self._forms.items():
            form.show_values(draft[key])
        self.motion.show_motion(draft["master"] if self.driver == "replay" else None)
