"""The Live page: predictors in the shadow of the running console."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QDialog, QWidget

from console.core.errors import InputError
from console.core.fields import Section, setting
from console.engine.session import Session
from console.settings.forecasting import short_name
from console.ui.plots.style import COLOURS, fixed_plot, legend
from console.ui.predictors.predictor_list import PredictorList
from console.ui.rich_text import table_html
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, button, column, container, label, row, scroll_area
from console.workflows.forecasting.shadow import SPAN_S
from console.workflows.forecasting.watcher import Watcher, caption, ranking

_EVERY_MS = 200
_HINT = "The ticked predictors forecast from the commanded positions that reach the slave, and steer nothing."


class _Options(Section):
    horizon_ms: float = setting(100.0, "Horizon", "How far ahead each one forecasts.", 1, 2000)


class ShadowPage(QWidget):
    """Its plot and table can move to a window of their own."""

    def __init__(self, choices: PredictorList, session: Session) -> None:
        super().__init__()
        self._choices = choices
        self._session = session
        self._watcher: Watcher | None = None
        self._timer = QTimer(self, interval=_EVERY_MS)
        self._timer.timeout.connect(self._poll)
        self._options = SectionForm(_Options())
        self.start = button("Start", self._toggle, name="primary")
        self.note = label(_HINT, "muted", True)
        self.table = label(rich=True)
        self._legend = label(wrap=True, rich=True)
        self._plot = fixed_plot("Time (s)", "Error (mm)")
        self._plot.setXRange(-SPAN_S, 0, padding=0)
        parts = column(self.note, self._plot, self._legend, scroll_area(container(column(self.table, STRETCH))))
        parts.setStretch(1, 1)
        parts.setStretch(3, 1)
        self._view = container(parts)
        self._beside = QDialog(self)
        self._beside.setWindowTitle("Predictors in shadow")
        self._beside.setLayout(column(margin=8))

        beside = button("Show beside the console", self._pop_out, "In a window of its own, to watch while you drive")
        self._options.setMinimumWidth(190)
        self._layout = column(row(self.start, self._options, STRETCH, beside, spacing=14), STRETCH)
        self._layout.setStretch(1, 0)  # It keeps the buttons at the top while the view is elsewhere.
        self._layout.addWidget(self._view, 1)
        self.setLayout(self._layout)
        self._beside.finished.connect(lambda: self._layout.addWidget(self._view, 1))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.end()

    def end(self) -> None:
        """Stop shadowing."""
        self._timer.stop()
        self._beside.close()
        if self._watcher:
            self._watcher.close()
        self._watcher = None
        self.start.setText("Start")

    def _toggle(self) -> None:
        if self._watcher:
            self.end()
            return
        self._watcher = Watcher(self._session)
        self.start.setText("End")
        self._timer.start()

    def _pop_out(self) -> None:
        if not self._watcher:
            self._toggle()
        self._beside.layout().addWidget(self._view)  # type: ignore[union-attr]
        self._beside.resize(560, 460)
        self._beside.show()

    def _poll(self) -> None:
        if self._watcher is None or (run := self._session.run) is None:
            return
        try:
            self._watcher.poll(self._choices.chosen(), self._options.values["horizon_ms"] / 1000)
        except InputError as error:
            self.end()
            self.note.setText(f"⚠ {error}")
            return
        self.note.setText(caption(run) if (standings := self._watcher.scores) else "Loading the predictors…")
        if standings and self._view.isVisible():
            self.table.setText(table_html(ranking(standings)))
            drawn = [name for name in standings if name != "hold"][: len(COLOURS)] or ["hold"]
            self._plot.clear()
            for name, colour in zip(drawn, COLOURS, strict=False):
                t_s, error_mm = standings[name][:2]
                self._plot.plot(t_s - t_s[-1], error_mm, pen=colour)
            self._legend.setText(legend(list(map(short_name, drawn))))
