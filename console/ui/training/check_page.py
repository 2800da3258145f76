"""Before the first run: the readiness check, the device, the operator's screen, and practice."""

import json
import tempfile
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.core.fields import checked
from console.protocol.signals import vector
from console.settings.master import MasterSettings
from console.settings.scenario import flattened
from console.tasks.registry import IDLE_TASK
from console.ui import theme
from console.ui.operator_window import Aids
from console.ui.readiness import Readiness
from console.ui.rich_text import coloured
from console.ui.screen_choice import ScreenChoice
from console.ui.training.page import TrainingPage
from console.ui.training.run_controller import DEVICE, RunController
from console.ui.training.state import TrainingState
from console.ui.trial_runner import Outcome
from console.ui.widgets import STRETCH, button, column, container, label, row, scroll_area
from console.workflows.training.practice import Practice
from console.workflows.training.progress import on_this_rig

_PRACTICE = {
    "task.name": IDLE_TASK,
    "link.round_trip_ms": 0,
    "prediction.display": "none",
    "duration_s": 600,
    "view.camera": "front",
}
_NO_PORT = {"pointer": "Mouse and keyboard", "simulated": "Simulated operator"}
_ABOUT = (
    "Free movement with no delay and no force, which is not kept. The trainee moves along each axis in turn, "
    "then uses the clutch. The robot starts at home and takes up the hand wherever it is, as in every run."
)

_SIGNS = {True: coloured("✓", theme.GREEN), False: coloured("✗", theme.ORANGE)}


class CheckPage(TrainingPage):
    """The Check page."""

    def __init__(self, state: TrainingState, controller: RunController) -> None:
        super().__init__(state)
        self._controller = controller
        self._host = state.host
        host = state.host
        self.practice: Practice | None = None
        self._axes: str | None = None
        self.readiness = Readiness(host, controller.needs)
        self.findings = label(rich=True)
        self.readiness.checked.connect(lambda _: self.refresh())
        self._last = button("", lambda: self._use(dict(flattened(self._remembered() or {}, "master."))))
        self.practise = button("Start practice", self._practise)
        self._correct = button("", self._correct_axes, "For this session. Bench, then Calibrate, keeps it.")
        self._correct.hide()
        self._drivers = {
            name: button(text, partial(self._use, {"master.driver": name})) for name, text in _NO_PORT.items()
        }
        self._drivers["other"] = button("Another device…", self._other_device, "In the Console tab")
        for choice in self._drivers.values():
            choice.setCheckable(True)
        devices = row(self._last, *self._drivers.values(), STRETCH)
        screens = ScreenChoice(host.operator())
        screens.setMinimumContentsLength(36)
        practice = row(column(self.practise, self._correct, STRETCH), self.findings, STRETCH, spacing=16)
        parts = column(
            label("Readiness", "heading"),
            self.readiness,
            label("Device", "heading"),
            devices,
            label("Operator's window", "heading"),
            row(screens, button("Show it", self._show_operator), STRETCH),
            label("Practice", "heading"),
            label(_ABOUT, "muted", wrap=True),
            practice,
            STRETCH,
            margin=10,
        )
        self.setLayout(column(scroll_area(container(parts))))
        host.live.frame.connect(self._follow_hand)

    def refresh(self) -> None:
        """Show which device is in use, and whether it can practise."""
        last = self._remembered()
        self._last.setVisible(last is not None and last["driver"] != "pointer")
        if last is not None:
            self._last.setText(f"As last time: {last['driver']}")
        self.practise.setEnabled(self.state.driver not in ("", "simulated", "replay"))
        self.practise.setToolTip("" if self.practise.isEnabled() else "Choose a device or the mouse first")
        driver = self.state.driver
        for name, choice in self._drivers.items():
            choice.setChecked(name == (driver if driver in ("", *_NO_PORT) else "other"))

    def _remembered(self) -> dict[str, Any] | None:
        with suppress(InputError, ValueError):
            return checked(MasterSettings, json.loads(self.state.store.recall(DEVICE))).model_dump(mode="json")
        return None

    def _use(self, changes: dict[str, Any]) -> None:
        self._correct.hide()
        self._host.settings.edit(changes)
        self.refresh()

    def _other_device(self) -> None:
        self._host.open("Console")
        self._host.settings.open_page("master")

    def _show_operator(self) -> None:
        self._controller.brief()
        self._host.operator().present()

    def _practise(self) -> None:
        host = self._host
        if (console := host.trials.console_scenario) is None or host.live.run is None:
            return
        with self.state.trying("Not started."):
            self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            path = Path(self._scratch.name, "practice.mcap")
            aids = Aids(frozenset(), blind=True)
            host.trials.start(on_this_rig(console, _PRACTICE), path, self._practised, aids, scored=False)
            self.practice = Practice(host.live.run.header["device"].get("slave_axes", "xyz"))
            self._controller.starting.emit("Practice")

    def _follow_hand(self) -> None:
        host = self._host
        practice = self.practice
        if practice and host.live.history and host.trials.run is host.live.run and host.trials.busy:
            now = host.live.history.last(0)[-1]
            if not host.live.halted:  # Or it would report moves that the robot never made.
                practice.follow(float(now["t_s"]), vector(now, "hand_*_m"), bool(now["clutch"]))
            host.operator().caption.setText(practice.prompt())
            if practice.done:
                host.trials.abort()

    def _practised(self, outcome: Outcome) -> None:
        practice = self.practice
        self.practice = None
        self._scratch.cleanup()
        if outcome.ending == "failed":
            self._host.warn(f"Practice failed: {outcome.cause}")
        if practice is not None:
            lines = (f"{_SIGNS[finding.right]} {escape(finding.text)}" for finding in practice.findings())
            self.findings.setText("<br>".join(lines))
            # The mouse always moves the way that the view looks.
            self._axes = practice.corrected_axes() if self._controller.has_motor else None
            self._correct.setText(f"Correct the axes to {self._axes}")
            self._correct.setVisible(self._axes is not None)
        self._controller.brief()
        self._host.operator().step_aside()
        self._controller.idle.emit()

    def _correct_axes(self) -> None:
        self._use({"master.axes": self._axes})
        self.findings.setText("The axes have been changed. Practise again to confirm them.")
