"""The two pages that end in a report: the study's own results, and its dry run."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QComboBox, QSpinBox, QTextBrowser, QWidget

from console.ui.printing import for_qt
from console.ui.progress_dialog import with_progress_and_status
from console.ui.widgets import STRETCH, button, column, label, row
from console.workflows.study.folder import MANIFEST
from console.workflows.study.output_folders import dry_run_folder, report_path
from console.workflows.study.store import Study

_PAGE_WIDTH = 920
_FORMATS = {"CSV": "csv", "Parquet": "parquet", "MAT": "mat"}
_PAPER = "QTextBrowser { background: white; color: #1b2027; padding: 0 24px; }"
_MOST_FAULTS = 6
_MOST_FAILURES = 3


class ReportPage(QWidget):
    """A row of controls and a note, above a report."""

    def __init__(self, *controls: QWidget | None) -> None:
        super().__init__()
        self._path: Path | None = None
        self._written_in: Path | None = None
        self.note = label(wrap=True)
        self.view = QTextBrowser(openLinks=False)
        self.view.setLineWrapMode(QTextBrowser.LineWrapMode.FixedPixelWidth)
        self.view.setLineWrapColumnOrWidth(_PAGE_WIDTH)
        self._outside = (
            button("Open in a browser", lambda: self._open(self._path), "To print it, or to copy a table"),
            button("Show the folder", lambda: self._open(self._written_in)),
        )
        self.setLayout(column(row(*controls, STRETCH, *self._outside), self.note, self.view, spacing=8))
        self.show_report(None)

    def show_report(self, path: Path | None) -> None:
        """Show this HTML file, or nothing."""
        self._path = path
        self.view.setStyleSheet(_PAPER if path else "")
        self.view.setHtml(for_qt(path.read_text("utf-8")) if path else "")
        self._outside[0].setEnabled(path is not None)
        self.show_folder(path.parent if path else None)

    def show_folder(self, folder: Path | None) -> None:
        """Set the folder that the button opens."""
        self._written_in = folder
        self._outside[1].setEnabled(folder is not None)

    def work(self, text: str, function: str, *arguments: Any) -> Any:
        """None if it failed or was cancelled, which the note then says."""
        return with_progress_and_status(self, self.note.setText, text, function, *arguments)

    def _open(self, path: Path | None) -> None:
        if path is not None:
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))


class ResultsPage(ReportPage):
    """Reports, exports and checks of the study's data."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.form = QComboBox()
        self.streams = QCheckBox("with raw streams")
        self.form.addItems(list(_FORMATS))
        self.form.setAccessibleName("Format")
        self.streams.setToolTip("Also every recording, as one row a tick. These are large.")
        report = button("Make the report", self.report, name="primary")
        pdf = button("Save as PDF", self.print_report, "In the study's results folder")
        export = button("Export as", self.export, "Trials, answers, participants and the column dictionary")
        verify = button("Check the data", self.verify, "Recomputes every score from its recording")
        super().__init__(report, pdf, label("   "), export, self.form, self.streams, label("   "), verify)
        for writer in (report, pdf, export):
            writer.setEnabled(study.writable)
        self.note.setText("The report has the methods, every exclusion, and each measure's plot and tests.")

    def report(self) -> None:
        """Write the report, and show it."""
        if path := self.work("Analysing", "console.workflows.study.report:write", self._study.folder, None):
            self.show_report(path)
            self.note.setText(f"Saved as {path}")

    def print_report(self) -> None:
        """Write the report as a PDF."""
        target = report_path(self._study.folder, self._study.synthetic).with_suffix(".pdf")
        if self.work("Analysing", "console.workflows.study.report:write", self._study.folder, target):
            self.note.setText(f"Saved as {target}")
            self.show_folder(target.parent)

    def export(self) -> None:
        """Write the tables in the chosen format."""
        arguments = (self._study.folder, None, _FORMATS[self.form.currentText()], self.streams.isChecked())
        if folder := self.work("Exporting", "console.workflows.study.export:export", *arguments):
            self.note.setText(f"Exported to {folder}")
            self.show_folder(folder)

    def verify(self) -> None:
        """Work out every score again, and say which differ."""
        if verdict := self.work("Recomputing the scores", "console.workflows.study.verify:verify", self._study.folder):
            self.note.setText(
                "\n".join([f"{'⚠' if verdict.faults else '✓'} {verdict.summary()}", *verdict.faults[:_MOST_FAULTS]])
            )

    def outdate(self) -> None:
        """The study has changed, so what was made from it is taken off the page."""
        if self._written_in is not None:
            self.show_report(None)
            self.note.setText("The study has changed. Make the report and the exports again.")


class DryRunPage(ReportPage):
    """Runs the protocol with simulated participants."""

    opened = Signal(Path)

    def __init__(self, study: Study) -> None:
        self._study = study
        self.count = QSpinBox(minimum=1, suffix=" simulated participants")
        self._browse = button("Open it as a study", lambda: self.opened.emit(self._folder), "To look at its trials")
        super().__init__(button("Start the dry run", self.run, name="primary"), self.count, self._browse)
        self.reset()

    def reset(self) -> None:
        """Start afresh, for the protocol as it is now."""
        self._folder = dry_run_folder(self._study)
        self.count.setMaximum(self._study.protocol.participants)
        self.count.setValue(self.count.maximum())
        self.show_report(None)
        self._browse.setEnabled((self._folder / MANIFEST).is_file())
        self.note.setText(
            "Runs the saved protocol with the simulated operator on every core, through to the report. The data is "
            f"marked synthetic, and kept apart in {self._folder.name}. A cancelled run goes on where it stopped."
        )

    def run(self) -> None:
        """Run it, or go on with it, and show its report."""
        arguments = (self._study.protocol, self._folder, self.count.value(), None)
        if tally := self.work("Simulating the study", "console.workflows.study.dry_run:dry_run", *arguments):
            self.show_report(report_path(self._folder, synthetic=True))
            self.note.setText("\n".join([tally.summary(), *tally.failures[:_MOST_FAILURES]]))
        self._browse.setEnabled((self._folder / MANIFEST).is_file())
