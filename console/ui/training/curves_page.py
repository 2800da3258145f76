"""A trainee's learning curves."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox

from console.trials.score_table import names
from console.ui import theme
from console.ui.plots.style import styled_plot
from console.ui.training.page import TrainingPage
from console.ui.training.report_buttons import report_buttons
from console.ui.training.state import TrainingState
from console.ui.widgets import column, label, row
from console.workflows.training import curves, wording
from console.workflows.training.course import Level
from console.workflows.training.records import TrainingRun

_MARKS: dict[str, dict[str, Any]] = {
    curves.PASS: {"symbol": "o", "symbolBrush": theme.GREEN, "symbolPen": None},
    curves.MISS: {"symbol": "o", "symbolBrush": theme.BACK, "symbolPen": theme.ORANGE},
    curves.MEASURE: {"symbol": "s", "symbolBrush": theme.BLUE, "symbolPen": None},
    curves.UNFINISHED: {"symbol": "x", "symbolBrush": theme.ORANGE, "symbolPen": None},
}
_FEWEST_ATTEMPTS = 5  # That the axis has room for.
_MOST_ATTEMPT_TICKS = 12
_MOST_ERROR_TICKS = 6


class CurvesPage(TrainingPage):
    """Time, errors, one more score and the round trip, against the attempts at one level."""

    def __init__(self, state: TrainingState) -> None:
        super().__init__(state)
        self.level = QComboBox()
        self.score = QComboBox()
        self.view = pg.GraphicsLayoutWidget()
        self.view.setBackground(theme.BACK)
        for box in (self.level, self.score):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(14)
        self.level.activated.connect(self._list_scores)
        self.score.activated.connect(self._draw)
        self._plots: list[pg.PlotItem] = []
        for index in range(4):
            state.host.live.beat()
            self._plots.append(plot := styled_plot("Attempt", ""))
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.getAxis("left").setWidth(54)
            self.view.addItem(plot, index // 2, index % 2)
        self._key = label(name="muted", wrap=True)
        self._save = report_buttons(state, self, whole_class=False)
        top = row(label("Level"), self.level, label("Score"), self.score, self._save)
        top.setStretch(1, 3)
        top.setStretch(3, 2)
        self.setLayout(column(top, self.view, self._key, margin=10))

    def refresh(self) -> None:
        """Plot the level that the chosen trainee last ran."""
        history = self.state.history
        levels = self.state.classroom.course.levels
        runs = history.runs if history else []
        last = next((run.level for run in reversed([run for run in runs if run.criterion_json] or runs)), None)
        self.level.clear()
        self.level.addItems([f"{number}. {level.title}" for number, level in enumerate(levels, 1)])
        self.level.setCurrentIndex(next((i for i, level in enumerate(levels) if level.id == last), 0))
        self._save.setEnabled(history is not None)
        self._list_scores()

    def _list_scores(self) -> None:
        level = self.state.classroom.course.levels[self.level.currentIndex()]
        self.score.clear()
        for name in names(level.task.name):
            if name not in ("scores_version", "task", "finished", "time_s", "errors"):
                self.score.addItem(wording.titled(name), name)
        self.score.setCurrentIndex(self.score.findData(curves.own_score(level)))
        self._draw()

    def _draw(self) -> None:
        history = self.state.history
        level = self.state.classroom.course.levels[self.level.currentIndex()]
        runs = [run for run in history.of_level(level.id) if run.counted] if history else []
        for plot, score in zip(
            self._plots, ("time_s", "errors", self.score.currentData(), "round_trip_ms"), strict=True
        ):
            _plot(plot, level, runs, score)
        simulated = f"{wording.SIMULATED} " if history and history.simulated else ""
        self._key.setText(simulated + curves.KEY if runs else "There are no counted runs of this level yet.")


def _plot(plot: pg.PlotItem, level: Level, runs: Sequence[TrainingRun], score: str) -> None:
    plot.clear()
    plot.getAxis("left").setLabel(wording.titled(score), color=theme.MUTED)
    values = [0.0]
    for points in curves.curve(runs, score):
        values += [point.value for point in points]
        plot.plot([p.attempt for p in points], [p.value for p in points], pen=theme.MUTED, antialias=True)
        for kind, look in _MARKS.items():
            if marked := [point for point in points if point.kind == kind]:
                plot.plot([p.attempt for p in marked], [p.value for p in marked], pen=None, symbolSize=9, **look)
    if (limit := curves.limit_of(level, score)) is not None:
        plot.addLine(y=limit, pen=pg.mkPen(theme.YELLOW, dash=[5, 4]))
        values.append(limit)
    low = min(values)
    high = max(values) if any(values) else 1.0
    plot.setRange(xRange=(0.5, max(len(runs), _FEWEST_ATTEMPTS) + 0.5), yRange=(low, high), padding=0.06)
    plot.getAxis("bottom").setTickSpacing(levels=[(1 + len(runs) // _MOST_ATTEMPT_TICKS, 0)])
    if score == "errors":
        plot.getAxis("left").setTickSpacing(levels=[(1 + int(high) // _MOST_ERROR_TICKS, 0)])
