"""The protocol's editor, beside the order and balance that it gives."""

from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, QTimer, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QStackedWidget, QTextBrowser, QWidget

from console.core.errors import InputError
from console.core.fields import checked
from console.settings.scenario import merged
from console.settings.view import Viewpoint
from console.ui import theme
from console.ui.file_dialogs import choose_file
from console.ui.form import Form
from console.ui.host import Host
from console.ui.progress_dialog import with_progress
from console.ui.study.dialogs import PROTOCOL_FILES, REVIEW, TextPrompt, saved
from console.ui.study.overview import overview
from console.ui.study.settings_list import SettingsList
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, row, scroll_area
from console.workflows.study import protocol_files
from console.workflows.study.protocol import Protocol
from console.workflows.study.protocol_files import Reviewed
from console.workflows.study.schedule import Design
from console.workflows.study.store import Study

_FORMS = {
    "Design": ("title", "participants", "order", "seed", "scenario", "traces", "outcomes"),
    "Factors": ("factors",),
    "Trials": (
        "procedure", "blocks", "repetitions", "warm_up", "practice", "timeout_s", "start_timeout_s",
        "break_every", "break_s", "staircase",
    ),
    "Questionnaires": ("questionnaires",),
    "Validity": ("validity",),
}  # fmt: skip
_HELP = {
    "Design": "Measured link traces replace the scenario's link. Compared conditions get the same stretch of a trace, "
    "and each repetition a new one.",
    "Factors": "Every combination of levels is a condition. link.round_trip_ms is split, half each way.",
    "Trials": "A block has one condition. Practice is never analysed, and a time-out is kept as a censored time. "
    "A trial whose clock never starts is counted by itself, and not analysed.",
    "Questionnaires": "tlx is the raw NASA-TLX, and sus the System Usability Scale. Ask after each block, once for "
    "each level of a factor, or at the start or the end.",
    "Validity": "An invalid trial is kept and flagged, but not analysed. A pilot shows what this computer achieves.",
}
_SECTIONS = ("Design", "Factors", "Trials", "Viewpoint", "Settings", "Texts", "Questionnaires", "Validity")
_VIEWPOINT = (
    "Every trial starts from this viewpoint, and whatever the participant changes is recorded. To compare viewpoints, "
    "leave these alone and add a factor on one of the view keys."
)
_CHECK_AFTER_MS = 150  # So that a run of edits is checked once.

Values = dict[str, Any]


def _following(questionnaires: list[Values], before: list[Values], after: list[Values]) -> list[Values]:
    """A questionnaire stays with its factor when that is renamed."""
    names = {factor["name"] for factor in after}
    pairs = zip(before, after, strict=True) if len(before) == len(after) else ()
    renamed = {old["name"]: new["name"] for old, new in pairs if old["name"] not in names}
    return [form | {"factor": renamed.get(form["factor"], form["factor"])} for form in questionnaires]


class ProtocolEditor(QWidget):
    """Each edit is checked in another process before it can be saved."""

    revised = Signal()

    def __init__(self, host: Host, study: Study) -> None:
        super().__init__()
        self._host = host
        self._study = study
        self.values: dict[str, Any] = {}
        self.protocol: Protocol | None = None  # Once the values have been checked, and found sound.
        self._shown: dict[str, Any] = {}
        self.sections = QListWidget()
        self._stack = QStackedWidget()
        self.balance = QTextBrowser()
        self.sections.addItems(_SECTIONS)
        self.sections.setStyleSheet("QListView::item { padding: 6px; }")
        self.sections.setFixedWidth(characters_px(self, 20))
        self.sections.currentTextChanged.connect(self._turn_to)
        self.verdict = label(wrap=True)
        self._scores = label(name="muted", wrap=True)
        self.save = button("", self._save, name="primary")
        self._revert = button("Revert", lambda: self.show_protocol(study.protocol))
        self._outputs = (
            button("Save as a file…", self._save_file),
            button("Export the plan…", self._export_plan, "One row a trial"),
        )
        body = row(self.sections, self._stack, self.balance, spacing=14)
        body.setStretch(1, 1)
        body.setStretch(2, 1)
        foot = row(button("Load a file…", self._load_file), *self._outputs, self.verdict, self._revert, self.save)
        foot.insertSpacing(3, 10)
        foot.setStretch(4, 1)
        self.setLayout(column(body, foot, spacing=10))
        self._checker = QTimer(self, singleShot=True, interval=_CHECK_AFTER_MS)
        self._checker.timeout.connect(self._check)
        self._pages: dict[str, QWidget] = {}
        self.show_protocol(study.protocol)
        self.sections.setCurrentRow(0)

    @property
    def dirty(self) -> bool:
        """Whether it differs from the study's protocol."""
        return self.values != self._study.protocol.model_dump(mode="json") and self.protocol != self._study.protocol

    def show_protocol(self, protocol: Protocol) -> None:
        """Put this in place of all the edits."""
        self._take(protocol.model_dump(mode="json"))

    def edit(self, key: str, value: Any) -> None:
        """Change one dotted key."""
        changes = {key: value}
        if key == "factors":
            changes["questionnaires"] = _following(self.values["questionnaires"], self.values["factors"], value)
        self._take(merged(self.values, changes))

    def update_controls(self, text: str = "") -> None:
        """Enable what can be done now. `text` takes the place of the usual verdict."""
        sound = self.protocol is not None
        frozen = self._study.frozen
        self.save.setText("Amend…" if frozen else "Save")
        self.save.setEnabled(sound and self.dirty and self._study.writable)
        self._revert.setEnabled(self.dirty)
        for output in self._outputs:
            output.setEnabled(sound)
        if text or sound:
            unsaved = "Not saved yet. The study still has the old protocol." if self.dirty else ""
            self.verdict.setText(text or unsaved)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._checker.stop()

    def _take(self, values: dict[str, Any]) -> None:
        self.values = values
        self.protocol = None
        for part in self._shown.values():
            part(values)
        self.update_controls("Checking…")
        self._checker.start()

    def _turn_to(self, name: str) -> None:
        """Each is built when first opened, to keep every step short."""
        if name not in self._pages:
            self._pages[name] = self._built(name)
            self._stack.addWidget(self._pages[name])
            self._shown[name](self.values)
        self._stack.setCurrentWidget(self._pages[name])

    def _built(self, name: str) -> QWidget:
        if name == "Texts":
            return self._texts()
        if name == "Viewpoint":
            return self._viewpoint()
        if name == "Settings":
            settings = SettingsList(partial(self.edit, "settings"), self._copy_console)
            self._shown[name] = settings.show_values
            return settings
        form = Form(Protocol, only=_FORMS[name])
        form.edited.connect(self.edit)
        self._shown[name] = form.show_values
        notes = [label(_HELP[name], "muted", wrap=True)]
        if name == "Design":
            notes.append(self._scores)
        return scroll_area(container(column(form, *notes, STRETCH, margin=4, spacing=14)))

    def _viewpoint(self) -> QWidget:
        """A form for those of the settings."""
        form = Form(Viewpoint, "view.")
        usual = Viewpoint().model_dump(mode="json")

        def edited(key: str, value: Any) -> None:
            settings = {name: held for name, held in self.values["settings"].items() if name != key}
            self.edit("settings", settings if value == usual[key.removeprefix("view.")] else settings | {key: value})

        def show(values: dict[str, Any]) -> None:
            with suppress(InputError):  # The panel beside it says what is wrong.
                given = {key: values["settings"].get(f"view.{key}", value) for key, value in usual.items()}
                form.show_values(checked(Viewpoint, given).model_dump(mode="json"))

        form.edited.connect(edited)
        self._shown["Viewpoint"] = show
        return container(column(form, label(_VIEWPOINT, "muted", wrap=True), STRETCH, margin=4, spacing=14))

    def _texts(self) -> QWidget:
        boxes = {key: QPlainTextEdit() for key in ("consent", "instructions")}
        parts = list[QWidget]()

        def typed(key: str) -> None:
            if (text := boxes[key].toPlainText()) != self.values[key]:
                self.edit(key, text)

        def show(values: dict[str, Any]) -> None:
            for key, box in boxes.items():
                if box.toPlainText() != values[key]:
                    with QSignalBlocker(box):
                        box.setPlainText(values[key])

        for key, box in boxes.items():
            info = Protocol.model_fields[key]
            parts += [label(f"{info.title}. {info.description}", "muted", wrap=True), box]
            box.setAccessibleName(info.title or "")
            box.textChanged.connect(partial(typed, key))
        self._shown["Texts"] = show
        return container(column(*parts))

    def _check(self) -> None:
        """In another process, since it reads every trace and sets up every condition."""
        values = self.values

        def sound(found: Reviewed) -> None:
            if values is self.values:
                self.protocol = found.protocol
                self.balance.setHtml(overview(found))
                self._scores.setText(f"Scores on offer: {', '.join(found.score_names)}.")
                self.update_controls()

        def faulty(cause: str) -> None:
            if values is self.values:
                self.balance.setHtml(f'<h3 style="color:{theme.ORANGE}">⚠ Not valid yet</h3><p>{escape(cause)}</p>')
                self.update_controls("It cannot be saved until it is valid.")

        self._host.trials.jobs.submit(REVIEW, values, then=sound, failed=faulty)

    def _copy_console(self) -> None:
        try:
            scenario = self._host.settings.scenario()
        except InputError as error:
            self._host.warn(str(error))
            return
        settings = protocol_files.settings_of(scenario, "default")
        shared = {key: value for key, value in settings.items() if not key.startswith("master.operator.")}
        self._take(self.values | {"scenario": "default", "settings": shared})

    def _save(self) -> None:
        if (protocol := self.protocol) is None:
            return
        if self._study.frozen:
            text = "Why is the protocol changing? Participants already enrolled keep the one that they began with."
            if not TextPrompt(self, "Amend", text, partial(self._study.revise, protocol)).ask():
                return
        elif not saved(self._host.warn, self._study.revise, protocol):
            return
        self.show_protocol(self._study.protocol)
        self.revised.emit()

    def _load_file(self) -> None:
        if path := choose_file(self, "Load a protocol", PROTOCOL_FILES, self._host.recordings.folder):
            self._host.trials.jobs.submit(
                REVIEW, path, then=lambda found: self.show_protocol(found.protocol), failed=self._host.warn
            )

    def _save_file(self) -> None:
        path = self._target("Save the protocol", PROTOCOL_FILES, "protocol")
        if path and saved(self._host.warn, protocol_files.save, self.protocol, path):
            self._host.say(f"Saved the protocol to {path}")

    def _export_plan(self) -> None:
        if self.protocol and (path := self._target("Export the plan", ["CSV (*.csv)"], "plan")):
            work = ("Writing the plan", "console.workflows.study.export:write_plan", Design(self.protocol), path)
            if saved(self._host.warn, with_progress, self, *work):
                self._host.say(f"Saved the plan to {path}")

    def _target(self, title: str, filters: list[str], kind: str) -> Path | None:
        folder = self._study.folder
        return choose_file(self, title, filters, folder.with_name(f"{folder.name}-{kind}"), save=True)
