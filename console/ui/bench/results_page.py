"""A run's verdict, figures and plots, beside an earlier run's."""

from operator import itemgetter
from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QColor, QDesktopServices
from PySide6.QtWidgets import QHeaderView, QSplitter, QTreeWidgetItem, QWidget

from console.core.errors import InputError
from console.ui import theme
from console.ui.bench.charts import chart_plot
from console.ui.bench.limits_editor import LimitsEditor
from console.ui.bench.metric_tree import heading_item, metric_tree
from console.ui.file_dialogs import choose_file
from console.ui.host import Host
from console.ui.progress_dialog import with_progress
from console.ui.widgets import STRETCH, button, characters_px, column, container, label, let_shrink, row
from console.workflows.bench.catalogue import TESTS
from console.workflows.bench.limits import PASSED, PassLimits, failures, headline, lines
from console.workflows.bench.results import REPORT_FILE, RESULTS_FILE, BenchResults, Chart, read_results
from console.workflows.bench.summary import HEADINGS, columns_shown, curves, metric_cells, moment, unlike

_FILES = [f"Bench results ({RESULTS_FILE})"]
_VERDICT = 3
_MOST_CAUSES = 3
_TEST = Qt.ItemDataRole.UserRole
_MOST_CHARTS = 4
_DRAW_EVERY_MS = 30
_WIDEST_TREE = 0.6  # Of the page.


class ResultsPage(QWidget):
    """A run is judged by its own limits, until those in the editor are changed."""

    def __init__(self, limits: LimitsEditor, home: Path, host: Host) -> None:
        super().__init__()
        self._limits = limits
        self._home = home
        self._host = host
        self.results: BenchResults | None = None
        self.earlier: BenchResults | None = None
        self.folder = home
        self._as_run = True
        self.remarks = label(wrap=True)
        self.verdict = label()
        self._about = label(name="muted")
        self.notes = label(wrap=True)
        self.tree = metric_tree(HEADINGS)
        self.tree.currentItemChanged.connect(self._show_test)
        for at in range(1, self.tree.columnCount()):
            self.tree.headerItem().setTextAlignment(at, Qt.AlignmentFlag.AlignRight)
            self.tree.header().setSectionResizeMode(at, QHeaderView.ResizeMode.ResizeToContents)
        self._charts = pg.GraphicsLayoutWidget()
        self._charts.setBackground(theme.BACK)
        self._undrawn: list[tuple[str, int, Chart]] = []
        self._drawing = QTimer(self, interval=_DRAW_EVERY_MS, singleShot=True)
        self._drawing.timeout.connect(self._draw_one)
        self._compare = button("Compare with…", self.compare, "An earlier run. Cancel ends the comparison.")
        self._needing_a_run = (
            self._compare,
            button("Open report", lambda: self._show_outside(self.folder / REPORT_FILE), "As it was at the run's end"),
            button("Save report…", self.save_report, "With the limits and comparison shown here"),
            button("Raw data", lambda: self._show_outside(self.folder), "The run's folder: a CSV file for each test"),
        )
        splitter = QSplitter(handleWidth=6, childrenCollapsible=False)
        self._splitter = splitter
        splitter.addWidget(self.tree)
        self.notes.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.notes.setMargin(6)
        beside = column(self._charts, self.notes, spacing=0)
        beside.setStretch(0, 1)
        splitter.addWidget(container(beside))
        let_shrink(self._about)
        let_shrink(self.verdict)
        layout = column(
            row(self.verdict, STRETCH, button("Open…", self.open_run), *self._needing_a_run),
            self._about,
            self.remarks,
            margin=8,
        )
        layout.addWidget(splitter, 1)
        self.setLayout(layout)
        limits.changed.connect(self._judge_again)
        self._refresh()

    def show_run(self, results: BenchResults, folder: Path) -> None:
        """Show these results, whose files are in `folder`."""
        self.results = results
        self.folder = folder
        self._as_run = True
        self._refresh()

    def open_run(self) -> None:
        """Ask for a stored run, and show it."""
        if found := self._choose("Open a run"):
            self.show_run(*found)

    def compare(self) -> None:
        """Ask for an earlier run to show beside this one. Cancelling ends the comparison."""
        found = self._choose("Compare with an earlier run")
        self.earlier = found[0] if found else None
        self._refresh()

    def save_report(self) -> None:
        """Ask where to save a report with the limits and the comparison on show, and save it."""
        try:
            arguments = (self.results, self._shown_limits(), self.earlier)
            path = choose_file(self, "Save the report", ["HTML (*.html)"], self.folder / "comparison", save=True)
            if path and with_progress(
                self, f"Writing {path.name}", "console.workflows.bench.report:write", path, *arguments
            ):
                self._host.say(f"Saved the report as {path}")
        except InputError as error:
            self._host.warn(f"Not saved. {error}")

    def _judge_again(self) -> None:
        self._as_run = False
        self._refresh()

    def _shown_limits(self) -> PassLimits:
        """The run's own, until the limits are edited."""
        return self.results.limits if self.results and self._as_run else self._limits.limits()

    def _choose(self, title: str) -> tuple[BenchResults, Path] | None:
        try:
            if path := choose_file(self, title, _FILES, self._home):
                return read_results(path), path.parent
        except InputError as error:
            self._host.warn(f"Not opened. {error}")
        return None

    def _show_outside(self, path: Path) -> None:
        self._host.say(str(path))
        if not path.exists() or not QDesktopServices.openUrl(QUrl.fromLocalFile(str(path))):
            self._host.warn(f"Cannot open {path}")

    def _refresh(self) -> None:
        results = self.results
        earlier = self.earlier
        for each in self._needing_a_run:
            each.setEnabled(results is not None)
        self.tree.clear()
        if results is None:
            self._tell("No run yet", theme.MUTED)
            self._about.setText("Start one on the Tests page, or open an earlier run's results.json.")
            self._charts.hide()
            return
        emulator = ", an emulator" if results.device.emulated else ""
        about = f"{results.device.name()}{emulator}, {moment(results.started)}"
        against = f"; against {earlier.device.name()}, {moment(earlier.started)}" if earlier else ""
        self._about.setText(f"{about}{against}. Click a test for its plots.")
        failed = []
        try:
            limits = self._shown_limits()
            failed = failures(results, limits)
            self._tell(f"{'✗' if failed else '✓'} {headline(results, limits)}", theme.ORANGE if failed else theme.GREEN)
        except InputError as error:
            limits = PassLimits()
            self._tell("No verdict", theme.ORANGE)
            self._about.setText(f"⚠ {error}")
        if self._as_run and not results.verdict:
            self._tell("No verdict is stored with this run", theme.MUTED)
        rejudged = results.verdict and limits != results.limits
        remarks = [*failed[:_MOST_CAUSES], unlike(results, earlier)]
        if rejudged:
            remarks.append(f"By the limits it was run with: {results.verdict}.")
        self.remarks.setText("\n".join(f"⚠ {remark}" for remark in remarks if remark))
        self.remarks.setVisible(any(remarks))
        self._fill(results, limits)

    def _tell(self, verdict: str, colour: str) -> None:
        self.verdict.setText(verdict)
        self.verdict.setStyleSheet(f"font-size: 15pt; color: {colour};")

    def _fill(self, results: BenchResults, limits: PassLimits) -> None:
        drawn = []
        for name, test in TESTS.items():
            own = list(lines(name, results, limits, self.earlier))
            if not own and name not in results.tests:
                continue
            problem = results.tests[name].problem if name in results.tests else ""
            parent = heading_item(self.tree, f"✗ {test.title}: {problem}" if problem else test.title)
            parent.setFirstColumnSpanned(True)
            parent.setData(0, _TEST, name)
            if problem:
                parent.setForeground(0, QColor(theme.ORANGE))
            for cells in map(metric_cells, own):
                item = QTreeWidgetItem(parent, cells)
                item.setToolTip(0, cells[0])
                item.setForeground(_VERDICT, QColor(theme.GREEN if cells[_VERDICT] == PASSED else theme.ORANGE))
                for at in range(1, len(cells)):
                    item.setTextAlignment(at, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if name in results.tests and results.tests[name].charts:
                drawn.append((not problem, parent))
        for at, shown in enumerate(columns_shown(bool(limits.bounds()), self.earlier is not None)):
            self.tree.setColumnHidden(at, not shown)
        others = sum(self.tree.columnWidth(at) for at in range(1, self.tree.columnCount()))
        width = min(others + characters_px(self, 41), int(self.width() * _WIDEST_TREE))
        self._splitter.setSizes([width, self.width() - width])
        if first := min(drawn, key=itemgetter(0))[1] if drawn else self.tree.topLevelItem(0):
            self.tree.setCurrentItem(first)

    def _show_test(self, item: QTreeWidgetItem | None) -> None:
        self._charts.clear()
        self._undrawn = []
        self.notes.clear()
        name = (item.parent() or item).data(0, _TEST) if item else ""
        if outcome := self.results and self.results.tests.get(name):
            problem = [f"⚠ {outcome.problem}"] if outcome.problem else []
            self.notes.setText("\n".join([*problem, *outcome.notes]))
            self._undrawn = [(name, place, chart) for place, chart in enumerate(outcome.charts[:_MOST_CHARTS])]
            self._drawing.start()
        self._charts.setVisible(bool(self._undrawn))

    def _draw_one(self) -> None:
        """All at once, they could take long enough to count as a frozen window."""
        if self._undrawn:
            name, place, chart = self._undrawn.pop(0)
            self._charts.addItem(chart_plot(chart, curves(name, chart, self.earlier)), row=place % 2, col=place // 2)
            self._drawing.start()
