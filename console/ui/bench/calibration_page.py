"""The guided calibration, and the profile that it makes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QListWidget, QMessageBox, QWidget

from console.core.errors import InputError
from console.core.formatting import precise_number
from console.settings.device import DeviceSettings
from console.settings.device_profile import AxisProfile, Profile, profile_path, save_profile
from console.trials.summary import SummaryTable
from console.ui import theme
from console.ui.bench.connection import DeviceConnection
from console.ui.editors import NumberBox
from console.ui.host import Host
from console.ui.rich_text import table_html
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, lines_px, row, scroll_area
from console.workflows.bench import calibration
from console.workflows.bench.gain import gain_warning
from console.workflows.bench.messages import Live, MeasureStep
from console.workflows.bench.results import DeviceInfo

_BLANK = Profile(driver="", axes=(AxisProfile(),))


class CalibrationPage(QWidget):
    """Takes the engineer through each step, and saves what it finds as the device's profile."""

    def __init__(self, connection: DeviceConnection, device: SectionForm[DeviceSettings], host: Host) -> None:
        super().__init__()
        self._connection = connection
        self._device = device
        self._host = host
        self._device_identity: tuple[object, ...] = ()
        self._steps: list[calibration.CalibrationStep] = []
        self._measured: list[float] | None = None
        self.profile = SectionForm(_BLANK, only=("slave_axes", "limits"))
        self._saved = self.profile.values
        self.steps = QListWidget()
        self.steps.setSpacing(2)
        self.steps.setFixedWidth(characters_px(self, 28))
        self.steps.currentRowChanged.connect(self._open_step)
        self._title = label()
        self._instruction = label(wrap=True)
        self.found = label(wrap=True)
        self._title.setStyleSheet("font-size: 15pt;")
        self.measure = button("", self._measure, name="primary")
        self._question = label()
        self.answer = NumberBox()
        self.answer.setRange(0, 10_000)
        self.answer.setDecimals(3)
        self.accept = button("Accept", self._accept, name="primary")
        self.answer.lineEdit().returnPressed.connect(self._accept)
        self._asking = container(row(self._question, self.answer, self.accept, STRETCH))
        self.save = button("Save profile", self._save, "The console and the tests use it from then on.", "primary")
        self._table = label(rich=True)
        self._state = label(name="muted", wrap=True)
        self._skip = button("Skip", self._next)
        self.reading = label(name="muted")
        guide = column(
            self._title,
            self._instruction,
            row(self.measure, self._skip, STRETCH, self.reading),
            self._asking,
            self.found,
            spacing=10,
        )
        self._guide = container(guide)
        self._guide.setMinimumHeight(lines_px(self, 12))
        guide.addStretch()
        self.gain = label(wrap=True)
        self.gain.setStyleSheet(f"color: {theme.YELLOW};")
        saving = row(self.save, self._state, spacing=10)
        saving.setStretch(1, 1)
        right = container(column(self._guide, label(name="rule"), self._table, self.profile, STRETCH, spacing=10))
        right.setMaximumWidth(characters_px(self, 96))
        right.setContentsMargins(0, 0, 8, 0)
        self.setLayout(row(self.steps, column(scroll_area(right), self.gain, saving), margin=8, spacing=14))
        connection.changed.connect(self._refresh)
        connection.live.connect(self._follow)
        self.profile.changed.connect(self._show_profile)
        self._refresh()

    def _refresh(self) -> None:
        """Unsaved work outlasts an unplug, as long as the same device comes back."""
        about = self._connection.about
        for part in (self.steps, self.measure, self._skip, self._asking, self.profile, self.save):
            part.setEnabled(self._connection.ready)  # The instruction stays legible, since it is being followed.
        self.reading.clear()
        if about and (identity := self._identity(about)) != self._device_identity:
            self._device_identity = identity
            self._steps = list(calibration.steps(about))
            self.profile.show_section(calibration.first_draft(about))
            self._saved = self.profile.values
            self.steps.clear()
            self.steps.addItems([f"○  {step.title}" for step in self._steps])
            self.steps.setCurrentRow(0)
            self.found.clear()
            self._show_profile()
        elif not self._steps:
            self._open_step(-1)

    def _follow(self, live: Live) -> None:
        if (about := self._connection.about) and self.isVisible() and (live.trace or not live.rate_hz):
            positions_m = live.trace[-1][1 : 1 + about.axes] if live.trace else ()
            shown = (f"{name} {1000 * value_m:z.2f} mm" for name, value_m in zip("xyz", positions_m, strict=False))
            self.reading.setText(f"Now: {', '.join(shown) or 'no sample'}")

    def _identity(self, about: DeviceInfo) -> tuple[object, ...]:
        return about.driver, about.serial_number or about.port, about.axes, about.options, about.profile_file

    def _open_step(self, index: int) -> None:
        self._measured = None
        self._asking.hide()
        step = self._steps[index] if index >= 0 else None
        done = "Set the limits below, and save." if self._steps else "Connect a device to calibrate it."
        self._title.setText(step.title if step else "Calibration")
        self._instruction.setText(step.instruction if step else done)
        self.measure.setText("Arm force and push" if step and step.pushes else "Measure")
        for part in (self.measure, self._skip):
            part.setVisible(step is not None)

    def _next(self) -> None:
        self.steps.setCurrentRow(self.steps.currentRow() + 1)

    def _measure(self) -> None:
        try:
            self._connection.start(
                MeasureStep(self._steps[self.steps.currentRow()], self.profile.section()), self._heard
            )
            self.found.clear()
        except InputError as error:
            self.found.setText(f"⚠ {error}")

    def _heard(self, measured: list[float]) -> None:
        self._measured = measured
        step = self._steps[self.steps.currentRow()]
        if not step.question:
            self._accept()
            return
        self._question.setText(step.question)
        self.answer.setValue(0)
        self._asking.show()
        QTimer.singleShot(0, self.answer.setFocus)  # The page is still disabled.
        self.answer.selectAll()

    def _accept(self) -> None:
        if self._measured is None:  # The field reports one Enter twice.
            return
        step = self._steps[self.steps.currentRow()]
        self.answer.interpretText()
        try:
            draft, found = calibration.applied(self.profile.section(), step, self._measured, self.answer.value())
        except InputError as error:
            self.found.setText(f"⚠ {error}")
            return
        self.profile.show_section(draft)
        self.steps.currentItem().setText(f"✓  {step.title}")
        self.found.setText(f"✓ {found}")
        self._next()

    def _show_profile(self) -> None:
        rows = [
            [name, *(precise_number(axis[key]) for key in ("zero_mm", "scale", "force_constant", "travel_mm"))]
            for name, axis in zip("xyz", self.profile.values["axes"], strict=False)
        ]
        self._table.setText(
            table_html(SummaryTable(["Axis", "Zero (mm)", "Scale", "Force constant (N/N)", "Travel (mm)"], rows))
        )
        about = self._connection.about
        path = about.profile_file if about and about.profile else None
        unsaved = self.profile.values != self._saved
        saved_as = f"Saved as {path.name}" if path else ""
        self._state.setText("Changed, and not saved yet." if unsaved else saved_as)
        warning = gain_warning(about.profile, self.profile.values["limits"]["force_n"]) if about and unsaved else ""
        self.gain.setText(f"⚠ {warning}")
        self.gain.setVisible(bool(warning))

    def _save(self) -> None:
        if not (about := self._connection.about):
            return
        try:
            profile = self.profile.section()
        except InputError as error:
            self._host.warn(f"Not saved. {error}")
            return
        if warning := gain_warning(about.profile, profile.limits.force_n):
            self._ask(warning, partial(self._store, profile, about))
        else:
            self._store(profile, about)

    def _ask(self, warning: str, agreed: Callable[[], None]) -> None:
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Raise the force gain?", warning, parent=self)
        box.setOption(QMessageBox.Option.DontUseNativeDialog)  # A native one would take the stop key.
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.addButton("Raise both, and save", QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda: agreed())
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))  # Enter ends an edit too.
        box.open()

    def _store(self, profile: Profile, about: DeviceInfo) -> None:
        try:
            path = save_profile(profile, about.profile_file)
        except InputError as error:
            self._host.warn(f"Not saved. {error}")
            return
        # A device with no serial number cannot find its profile by itself.
        named = None if path == profile_path(about.driver, about.serial_number) else path
        self._saved = self.profile.values
        self._device_identity = self._identity(about.model_copy(update={"profile_file": path}))
        self._device.edit({"profile": named and str(named)})
        self._connection.load_profile(named, lambda about: self._show_profile())
        self._host.say(f"Saved the profile as {path}")
