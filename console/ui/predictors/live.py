"""The Live page: predictors in the shadow of the running console, in a process of their own."""

import multiprocessing
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from itertools import cycle

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog, QWidget

from console import worker
from console.engine.session import Run, Session
from console.errors import InputError
from console.forecasting import shadow
from console.forecasting.shadow import SPAN_S, Standing
from console.forecasting.summary import brief
from console.settings.fields import Section, setting
from console.settings.forecasting import short_name
from console.trials.summary import Table
from console.ui.form import Draft, scrolling
from console.ui.predictors.choices import Choices
from console.ui.predictors.scores import COLOURS, legend, new_plot
from console.ui.widgets import STRETCH, button, column, holding, html, label, row

_EVERY_MS = 200
_HINT = "The ticked predictors meet the same commands and losses as the slave, and steer nothing."


class _Options(Section):
    horizon_ms: float = setting(100.0, "Horizon", "How far ahead each one forecasts.", 1, 2000)


class Live(QWidget):
    def __init__(self, choices: Choices, session: Session) -> None:
        super().__init__()
        self._choices, self._session = choices, session
        self._pool: ProcessPoolExecutor | None = None
        self._asked: Future[dict[str, Standing]] | None = None
        self._following: tuple[Run | None, tuple[str, ...], float] | None = None
        self._next_row = 0
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._poll)
        self._options, self.start = Draft(_Options), button("Start", self._toggle, name="primary")
        self.note, self.table, self._legend = label(_HINT, "muted", True), label(rich=True), label(wrap=True, rich=True)
        self._plot = new_plot("Time (s)", "Error (mm)")
        parts = column(self.note, self._plot, self._legend, scrolling(holding(column(self.table, STRETCH))))
        parts.setStretch(1, 1)
        parts.setStretch(3, 1)
        self._view, self._beside = holding(parts), QDialog(self)
        self._beside.setWindowTitle("Predictors in shadow")
        self._beside.setLayout(column(margin=8))

        beside = button("Show beside the console", self._pop_out, "In a window of its own, to watch while you drive")
        self._options.setMinimumWidth(190)
        self._layout = column(row(self.start, self._options, STRETCH, beside, spacing=14), STRETCH)
        self._layout.setStretch(1, 0)
        self._layout.addWidget(self._view, 1)
        self.setLayout(self._layout)
        self._beside.finished.connect(lambda: self._layout.addWidget(self._view, 1))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.end()

    def end(self) -> None:
        self._timer.stop()
        self._beside.close()
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = self._asked = self._following = None
        self.start.setText("Start")

    def _toggle(self) -> None:
        if self._pool:
            self.end()
            return
        self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), worker.begin, (None,))
        self.start.setText("End")
        self._timer.start()

    def _pop_out(self) -> None:
        if not self._pool:
            self._toggle()
        self._beside.layout().addWidget(self._view)  # type: ignore[union-attr]
        self._beside.resize(560, 460)
        self._beside.show()

    def _poll(self) -> None:
        if self._pool is None or (self._asked and not self._asked.done()) or (run := self._session.run) is None:
            return
        try:
            if self._asked and (standings := self._asked.result()):
                self._show(standings, run)
            wanted = (
                run,
                tuple(dict.fromkeys(("hold", *self._choices.chosen()))),
                self._options.values()["horizon_ms"],
            )
            if self._following is None or self._following[0] is not run or self._following[1:] != wanted[1:]:
                self._following, self._next_row = wanted, -1
                self.note.setText("Loading the predictors…")
                self._asked = self._pool.submit(shadow.begin, wanted[1], wanted[2] / 1000)
                return
            rows, self._next_row = self._session.rows(run, max(self._next_row, run.first_row))
            self._asked = self._pool.submit(shadow.follow, shadow.packed(rows[-3000:]))
        except (InputError, BrokenExecutor) as error:
            self.end()
            self.note.setText(f"⚠ {error}")

    def _show(self, standings: dict[str, Standing], run: Run) -> None:
        simulated = " The operator is simulated: this says nothing about people."
        self.note.setText(f"Over the last {SPAN_S:g} s.{simulated * (run.scenario.master.driver == 'simulated')}")
        held_mm, rows = _rms(standings["hold"].error_mm), []
        for name, standing in sorted(standings.items(), key=lambda item: _rms(item[1].error_mm) or 0.0):
            rms_mm = _rms(standing.error_mm)
            ratio = f"{rms_mm / held_mm:.2f}" if rms_mm is not None and held_mm else "–"
            values = (
                standing.error_mm.max(),
                _rms(standing.lost_mm),
                100 * standing.covered.mean(),
                standing.forecast_us,
            )
            rows.append([short_name(name), brief(rms_mm), ratio, *map(brief, values)])
        headings = ["Predictor", "RMS (mm)", "÷ hold", "Worst (mm)", "Lost (mm)", "Covered (%)", "Time (µs)"]
        self.table.setText(html(Table(headings, rows)))
        drawn = [name for name in standings if name != "hold"][: len(COLOURS)] or ["hold"]
        self._plot.clear()
        for name, colour in zip(drawn, cycle(COLOURS)):
            self._plot.plot(standings[name].t_s, standings[name].error_mm, pen=pg.mkPen(colour))
        self._legend.setText(legend(list(map(short_name, drawn))))


def _rms(values: np.ndarray) -> float | None:
    return float(np.sqrt(np.mean(values**2))) if len(values) else None
