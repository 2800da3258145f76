"""One open study: its pages, under a line that says what state it is in."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMessageBox, QWidget

from console.ui.host import Host
from console.ui.lazy_pages import LazyPages
from console.ui.study.blinding_switch import BlindingSwitch
from console.ui.study.editor import ProtocolEditor
from console.ui.study.report_pages import DryRunPage, ResultsPage
from console.ui.study.run_page import RunPage
from console.ui.widgets import button, characters_px, column, label, row
from console.workflows.study import status
from console.workflows.study.store import Study

_MASKED = (
    "Conditions, and the pages that name them, are hidden while a participant who shares this screen is unfinished."
)


class StudyView(QWidget):
    """It owns the study, and closes it when it is closed."""

    def __init__(self, host: Host, study: Study, leave: Callable[[], None], switch: Callable[[Path], None]) -> None:
        super().__init__()
        self.study = study
        self._host = host
        self._switch = switch
        self._editor: ProtocolEditor | None = None
        self._dry_run: DryRunPage | None = None
        self._run: RunPage | None = None
        self._results: ResultsPage | None = None
        self._title = label(name="title")
        self._state = label(name="muted", wrap=True)
        self.blind = BlindingSwitch(host, study)
        builders: dict[str, Callable[[], QWidget]] = {
            "Protocol": self._make_editor,
            "Dry run": self._make_dry_run,
            "Run": self._make_run,
            "Results": self._make_results,
        }
        if study.synthetic:
            del builders["Dry run"]
        self.pages = LazyPages(builders, host.live.beat)
        self._leave = button("Close the study", leave)
        top = row(self.pages.tabs, self._title, self._state, self.blind, self._leave, spacing=16)
        top.setStretch(2, 1)
        self._title.setMaximumWidth(characters_px(self, 60))
        self.setLayout(column(top, self.pages, margin=10, spacing=10))
        self.pages.currentChanged.connect(self._warn_if_unsaved)
        if study.people:
            self.pages.open("Run")
        self._changed()

    def may_close(self) -> bool:
        """Whether nothing would be lost, or the user agrees to lose it."""
        if self._editor is None or not self._editor.dirty:
            return True
        box = QMessageBox(
            QMessageBox.Icon.NoIcon, "Farhand", "The protocol has changes that are not saved.", parent=self
        )
        box.setOption(QMessageBox.Option.DontUseNativeDialog)  # A native one would take the stop key.
        box.setStandardButtons(QMessageBox.StandardButton.Discard | QMessageBox.StandardButton.Cancel)
        return box.exec() == QMessageBox.StandardButton.Discard

    def closeEvent(self, event: QCloseEvent) -> None:
        self.pages.close_all()
        self.study.close()

    def _make_editor(self) -> QWidget:
        self._editor = ProtocolEditor(self._host, self.study)
        self._editor.revised.connect(self._revised)
        return self._editor

    def _make_dry_run(self) -> QWidget:
        self._dry_run = DryRunPage(self.study)
        self._dry_run.opened.connect(lambda folder: self.may_close() and self._switch(folder))
        return self._dry_run

    def _make_run(self) -> QWidget:
        self._host.operator()
        self._host.live.beat()
        self._run = RunPage(self._host, self.study, self.blind)
        self._run.changed.connect(self._changed)
        return self._run

    def _make_results(self) -> QWidget:
        self._results = ResultsPage(self.study)
        return self._results

    def _warn_if_unsaved(self) -> None:
        if self._editor and self._editor.dirty and self.pages.currentWidget() is not self._editor:
            self._host.warn("The protocol has changes that are not saved. Until they are, the old one is used.")

    def _revised(self) -> None:
        if self._dry_run:
            self._dry_run.reset()
        if self._run:
            self._run.refresh()
        self._changed()

    def _changed(self) -> None:
        seated = bool(self._run and self._run.participant_session)
        self.blind.follow(seated)
        if self.blind.masks and self.pages.name != "Run":
            self.pages.open("Run")
        self.pages.tabs.setEnabled(not (seated or self.blind.masks))  # The others name conditions, and do long work.
        self._leave.setEnabled(not seated)
        self._title.setText(self.study.protocol.title)
        self._title.setVisible(not (seated or self.blind.masks))
        state = _MASKED if self.blind.masks else status.headline(self.study)
        self._state.setText(state if self.study.writable else f"Read only. {state}")
        if self._editor:
            self._editor.update_controls()
        if self._results:
            self._results.outdate()
