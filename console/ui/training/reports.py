"""Learning curves, the class at a glance, and the buttons that save reports."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from typing import Any

import pyqtgraph as pg
from PySide6.QtWidgets import QComboBox, QWidget

from console.trials.score_table import names
from console.ui import theme
from console.ui.plot_style import styled_plot
from console.ui.progress import with_progress
from console.ui.review.table import Table
from console.ui.training.desk import Desk, Page
from console.ui.widgets import STRETCH, button, choose_file, column, holding, label, row
from console.workflows.training import curves, wording
from console.workflows.training.classroom import TraineeHistory
from console.workflows.training.course import Level
from console.workflows.training.course_library import file_stem
from console.workflows.training.records import Attempt

_MARKS: dict[str, dict[str, Any]] = {
    curves.PASS: {"symbol": "o", "symbolBrush": theme.GREEN, "symbolPen": None},
    curves.MISS: {"symbol": "o", "symbolBrush": theme.BACK, "symbolPen": theme.ORANGE},
    curves.MEASURE: {"symbol": "s", "symbolBrush": theme.BLUE, "symbolPen": None},
    curves.UNFINISHED: {"symbol": "x", "symbolBrush": theme.ORANGE, "symbolPen": None},
}


def _saving(desk: Desk, parent: QWidget, whole_class: bool) -> QWidget:
    def save(kinds: list[str]) -> None:
        trainee = None if whole_class or desk.track is None else desk.track.trainee
        start = desk.store.folder / f"{file_stem(trainee.name if trainee else 'class')}_{date.today()}"
        if target := choose_file(parent, "Save", kinds, start, save=True):
            with desk.trying("Not saved."):
                job = (
                    "console.workflows.training.report:export",
                    desk.store.folder,
                    desk.course,
                    trainee and trainee.id,
                    target,
                )
                if with_progress(parent.window(), f"Writing {target.name}", *job):
                    desk.host.say(f"Saved {target}")

    whose = "class" if whole_class else "trainee"
    return holding(row(
        button(f"Save {whose} report…", partial(save, ["Web page (*.html)", "PDF (*.pdf)"]), "With its curves"),
        button("Save CSV…", partial(save, ["CSV (*.csv)"]), "One row a run, with every score"),
    ))  # fmt: skip


class CurvesPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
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
            desk.host.live.beat()
            self._plots.append(plot := styled_plot("Attempt", ""))
            plot.setMouseEnabled(False, False)
            plot.hideButtons()
            plot.getAxis("left").setWidth(54)
            self.view.addItem(plot, index // 2, index % 2)
        self._key, self._save = label(name="muted", wrap=True), _saving(desk, self, False)
        top = row(label("Level"), self.level, label("Score"), self.score, self._save)
        top.setStretch(1, 3)
        top.setStretch(3, 2)
        self.setLayout(column(top, self.view, self._key, margin=10))

    def refresh(self) -> None:
        track = self.desk.track
        levels = self.desk.room.course.levels
        runs = track.runs if track else []
        last = next((run.level for run in reversed([run for run in runs if run.criterion_json] or runs)), None)
        self.level.clear()
        self.level.addItems([f"{number}. {level.title}" for number, level in enumerate(levels, 1)])
        self.level.setCurrentIndex(next((i for i, level in enumerate(levels) if level.id == last), 0))
        self._save.setEnabled(track is not None)
        self._list_scores()

    def _list_scores(self) -> None:
        level = self.desk.room.course.levels[self.level.currentIndex()]
        self.score.clear()
        for name in names(level.task.name):
            if name not in ("scores_version", "task", "finished", "time_s", "errors"):
                self.score.addItem(wording.titled(name), name)
        self.score.setCurrentIndex(self.score.findData(curves.own_score(level)))
        self._draw()

    def _draw(self) -> None:
        track = self.desk.track
        level = self.desk.room.course.levels[self.level.currentIndex()]
        runs = [run for run in track.of_level(level.id) if run.counted] if track else []
        for plot, score in zip(
            self._plots, ("time_s", "errors", self.score.currentData(), "round_trip_ms"), strict=True
        ):
            _plot(plot, level, runs, score)
        simulated = f"{wording.SIMULATED} " if track and track.simulated else ""
        self._key.setText(simulated + curves.KEY if runs else "There are no counted runs of this level yet.")


def _plot(plot: pg.PlotItem, level: Level, runs: Sequence[Attempt], score: str) -> None:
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
    plot.setRange(xRange=(0.5, max(len(runs), 5) + 0.5), yRange=(low, high), padding=0.06)
    plot.getAxis("bottom").setTickSpacing(levels=[(1 + len(runs) // 12, 0)])
    if score == "errors":
        plot.getAxis("left").setTickSpacing(levels=[(1 + int(high) // 6, 0)])


class ClassPage(Page):
    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self.table = Table(
            {
                "Trainee": lambda track: track.name,
                "Levels": lambda track: " ".join(wording.SIGNS[each.status] for each in track.standings),
                "Stopped at": lambda track: wording.place(track.standings, track.runs),
                "Start": lambda track: "straight" if track.trainee.straight else "ramp",
                "Runs": lambda track: str(sum(run.counted for run in track.runs)),
                "Last run": _last_run,
            },
            (),
        )
        self.table.fit_columns(2)
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        self.table.clicked.connect(lambda index: self._choose(self.table.items[index.row()]))
        key = label("   ".join(f"{sign} {status}" for status, sign in wording.SIGNS.items()), "muted")
        self.setLayout(column(row(key, STRETCH, _saving(desk, self, True)), self.table, margin=10))

    def refresh(self) -> None:
        if (tracks := self.desk.room.tracks()) != self.table.items:
            self.table.show_items(tracks)

    def _choose(self, track: TraineeHistory) -> None:
        self.desk.choose(track.trainee.id, track.simulated)


def _last_run(track: TraineeHistory) -> str:
    return f"{track.runs[-1].when:%Y-%m-%d %H:%M}" if track.runs else ""
