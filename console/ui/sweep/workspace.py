"""Starts, cancels and resumes a sweep."""

import time
from functools import partial
from itertools import count
from pathlib import Path

from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QProgressBar, QWidget

from console.core.errors import InputError
from console.settings.scenario import load
from console.ui.file_dialogs import choose_file, choose_files
from console.ui.host import Host
from console.ui.jobs import JobRunner
from console.ui.record_bar import usual_folder
from console.ui.sweep.editor import SweepEditor
from console.ui.sweep.results import ResultsView
from console.ui.widgets import PROGRESS_STEPS, STRETCH, button, column, container, label, row, scroll_area
from console.workflows.sweep import grid
from console.workflows.sweep.grid import MANIFEST, Options, Sweep
from console.workflows.sweep.progress import ProgressEstimate

_CHECK = "console.workflows.sweep.view:check"
_RUN = "console.workflows.sweep.view:run"
_SETTLE = "console.workflows.sweep.view:settle"
_FILTERS = ["Sweeps and scenarios (*.toml)"]
_PANEL_WIDTH = 380


class SweepWorkspace(QWidget):
    """The Sweep tab."""

    def __init__(self, host: Host) -> None:
        super().__init__()
        self._warn = host.warn
        self.home = usual_folder() / "sweeps"
        self.folder: Path | None = None
        self._begun: Sweep | None = None  # The one in that folder, while it has runs left.
        self._estimate: ProgressEstimate | None = None  # Of the sweep that is running, once it has been checked.
        self._jobs = JobRunner()
        self.editor = SweepEditor(host.settings.scenario, self._warn)
        self.results = ResultsView(self._warn)
        self.scheduler = QLineEdit(placeholderText="This computer, or a Dask scheduler's address")
        self.scheduler.setAccessibleName("Dask scheduler")
        self.scheduler.setToolTip("As in tcp://host:8786. Its workers need the same Farhand, but no shared disk.")
        self.keep = QCheckBox("Keep every run's recording")
        self.count = label(wrap=True)
        self.state = label(wrap=True)
        self.bar = QProgressBar(maximum=PROGRESS_STEPS, textVisible=False)
        self.bar.setFixedHeight(6)
        self.go = button("", self.start, name="primary")
        self.halt = button("Cancel", self.cancel)
        self.anew = button("Start afresh", self._start_afresh, "In a new folder. This one is kept")
        self._build()
        self.editor.edited.connect(self._refresh)
        self.results.completed.connect(self._complete)
        self._jobs.advanced.connect(self._advance)
        self._refresh()

    def _build(self) -> None:
        files = row(
            button("Open…", self.open_file, "A sweep or a scenario. To resume, open sweep.toml in a sweep's folder"),
            button("Save as…", self.save_file),
            STRETCH,
            button("Results go to…", self._choose_home, "Each sweep gets a new folder within the one chosen"),
        )
        self._form = container(
            column(files, self.editor, label("Run on", "heading"), self.scheduler, self.keep, STRETCH)
        )
        self._form.setContentsMargins(12, 12, 12, 6)
        foot = column(self.state, self.bar, self.count, row(self.go, self.anew, self.halt, STRETCH), margin=12)
        panel = container(column(scroll_area(self._form), label(name="rule"), foot, spacing=0))
        panel.setFixedWidth(_PANEL_WIDTH)
        self.setLayout(row(panel, self.results, spacing=0))

    def open_file(self) -> None:
        """Ask for a sweep or a scenario, and put it in the editor. A sweep's own file offers to resume it."""
        start = next(path for path in (self.home, *self.home.parents) if path.is_dir())
        if not (path := choose_file(self, "Open a sweep or a scenario", _FILTERS, start)):
            return
        try:
            sweep = grid.read(path)
        except InputError as error:
            self._warn(str(error))
            return
        self.editor.show_sweep(sweep)
        if path.name == grid.FILE_NAME and path.with_name(MANIFEST).is_file():
            self.folder = path.parent
            self._begun = self.editor.sweep()
            self._end(f"Opened {path.parent}")

    def save_file(self) -> None:
        """Ask where to save the editor's sweep, and save it."""
        try:
            sweep = self.editor.sweep()
            if path := choose_file(self, "Save the sweep", _FILTERS, save=True):
                grid.save(sweep, path)
                self.state.setText(f"Saved to {path}")
        except InputError as error:
            self._warn(f"Not saved. {error}")

    def start(self) -> None:
        """Check every combination, and then run or resume the sweep."""
        sweep = self.editor.sweep()
        self.state.setText("Checking every combination…")
        self._jobs.replace(_CHECK, sweep, then=partial(self._run, sweep), failed=self._fail)
        self._refresh()

    def cancel(self) -> None:
        """End the sweep, and keep the runs that are done."""
        if self._jobs.busy:
            self._jobs.replace(
                _SETTLE, then=lambda _: self._end("Cancelled. What was done is kept."), failed=self._fail
            )
            self.state.setText("Cancelling…")
            self.halt.setEnabled(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self._jobs.close()
        self.results.finish()

    def _start_afresh(self) -> None:
        self._begun = None
        self.start()

    def _run(self, sweep: Sweep, plan: bytes) -> None:
        if self.folder is None or sweep != self._begun:
            name = f"{Path(sweep.scenario).stem[:80]}_{time.strftime('%Y-%m-%d')}"
            self.folder = next(path for n in count(1) if not (path := self.home / f"{name}_{n}").exists())
        self._begun = sweep
        self._estimate = ProgressEstimate(sweep.runs)
        options = Options(None, self.scheduler.text().strip(), self.keep.isChecked())
        self.results.expect(self.folder)
        self._jobs.replace(_RUN, plan, self.folder, options, then=self._done, failed=self._fail)
        self._refresh()

    def _advance(self, share: float) -> None:
        if self._jobs.busy and self.halt.isEnabled():
            self.bar.setValue(round(share * PROGRESS_STEPS))
            if self._estimate:
                self.state.setText(self._estimate.told(share, time.monotonic()))

    def _done(self, summary: str) -> None:
        self._end(f"{summary} Saved in {self.folder}")

    def _complete(self) -> None:
        self._begun = None
        self._refresh()

    def _fail(self, cause: str) -> None:
        self._end(f"⚠ {cause}")

    def _end(self, text: str) -> None:
        self._estimate = None
        self.state.setText(text)
        if self.folder and (self.folder / MANIFEST).is_file():
            self.results.show_folder(self.folder)
        else:
            self.folder = None
            self.results.clear("No results yet")
        self._refresh()

    def _choose_home(self) -> None:
        if chosen := choose_files(self, "Choose where sweeps go", None, self.home):
            self.home = chosen[0]
            self.state.setText(f"New sweeps go to {self.home}")

    def _refresh(self) -> None:
        busy = self._jobs.busy
        sweep = None
        try:
            sweep = self.editor.sweep()
            given = {*sweep.grid, *sweep.settings, *grid.settings_of(load(sweep.scenario))}
            self.count.setText("\n".join(filter(None, (sweep.size(), grid.inherited_link(given)))))
        except InputError as error:
            self.count.setText(f"⚠ {error}")
        begun = bool(self.folder and sweep and sweep == self._begun) and not busy
        self.go.setText("Resume" if begun else "Start the sweep")
        self.anew.setVisible(begun)
        self.go.setEnabled(sweep is not None and not busy)
        self._form.setEnabled(not busy)
        self.halt.setEnabled(busy)
        self.bar.setVisible(busy)
