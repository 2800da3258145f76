"""The traffic on the port, its faults, and the handle's position."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QWidget

from console.core.errors import InputError
from console.core.formatting import MISSING
from console.core.tick import RATE_HZ
from console.files.output import replacing
from console.settings.device import DeviceSettings
from console.trials.decimation import MinMaxDecimator
from console.ui import theme
from console.ui.bench.connection import DeviceConnection
from console.ui.file_dialogs import choose_file
from console.ui.plots.style import COLOURS, fixed_plot, legend
from console.ui.section_form import SectionForm
from console.ui.widgets import STRETCH, Say, button, column, label, let_shrink, row
from console.workflows.bench.messages import Live, entry_text
from console.workflows.bench.preview import preview
from drivers.traffic import FAULTS, RECEIVED

_NOT_LOGGED = "Traffic is not logged during a test, since that would change its timing. Faults still are."
_SPAN_S = 5.0
_GAP_S = 0.2  # Any longer is drawn as a gap.
_SLICES = 400  # Of time, across the plot.


def _pane(empty: str) -> QPlainTextEdit:
    pane = QPlainTextEdit(readOnly=True, placeholderText=empty, lineWrapMode=QPlainTextEdit.LineWrapMode.NoWrap)
    pane.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    pane.setStyleSheet(f"background: {theme.BACK}; border: none;")
    pane.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
    return pane


class MonitorPage(QWidget):
    """Follows the connection, for as long as it is on show and not paused."""

    def __init__(self, connection: DeviceConnection, device: SectionForm[DeviceSettings], warn: Say) -> None:
        super().__init__()
        self._connection = connection
        self._device = device
        self._warn = warn
        self._trace = np.zeros((0, 4))  # Time, x, y and z.
        self._heard = b""
        self.figures = {}
        grid = QGridLayout()
        for i, (key, title) in enumerate({"rate": "Achieved rate", "trip": "Round trip", **FAULTS}.items()):
            self.figures[key] = label(MISSING)
            self.figures[key].setStyleSheet("font-size: 15pt;")
            grid.addWidget(title_label := label(title.replace(" ", "\n"), "muted"), 0, i)
            grid.addWidget(self.figures[key], 1, i)
            grid.setColumnStretch(i, 4 if key in FAULTS else 5)
            let_shrink(title_label, self.figures[key])
        self._plot = fixed_plot("Time (s)", "Position (mm)")
        self._plot.setXRange(-_SPAN_S, 0, padding=0)
        self._plot.setLimits(minYRange=1.0)
        self._curves = [self._plot.plot(pen=colour) for colour in COLOURS[:3]]
        self._position = label(rich=True)
        self.traffic = _pane("Raw bytes and decoded frames appear once a port is open.")
        self.faults = _pane("None.")
        self.preview = _pane("")
        self.preview.setFixedHeight(5 * self.preview.fontMetrics().lineSpacing() + 14)
        self._preview_title = label("Preview of the line format", "heading")
        self.pause = button("Pause", lambda: None, "Freeze this page")
        self.pause.setCheckable(True)
        tools = row(label("Newest traffic", "heading"), STRETCH, self.pause, button("Save…", self._save))
        layout = column(grid, self._position, margin=8, spacing=4)
        layout.addWidget(self._plot, 4)
        layout.addLayout(column(self._preview_title, self.preview, tools, spacing=4))
        for widget, stretch in ((self.traffic, 4), (label("Faults", "heading"), 0), (self.faults, 2)):
            layout.addWidget(widget, stretch)
        self.setLayout(layout)
        connection.live.connect(self._follow)
        connection.changed.connect(self._relink)
        device.changed.connect(self._preview)
        self._preview()

    def _relink(self) -> None:
        if not self._connection.about:
            self._trace = self._trace[:0]
            self._position.clear()
            for key in ("rate", "trip"):
                self.figures[key].setText(MISSING)
            for curve in self._curves:
                curve.clear()

    def _follow(self, live: Live) -> None:
        self._trace = np.vstack([self._trace, np.reshape(live.trace, (-1, 4))])[-round(_SPAN_S * RATE_HZ) :]
        if self.pause.isChecked() or not self.isVisible():
            return
        if len(self._trace) and (about := self._connection.about):
            self._draw(about.axes, live.now_s, bool(live.rate_hz))
        if not live.log:
            return
        self.figures["rate"].setText(f"{live.rate_hz:.0f} Hz")
        self.figures["trip"].setText(
            f"{live.round_trip_ms:.2f} ms" if live.rate_hz and live.round_trip_ms >= 0 else MISSING
        )
        for kind, count in live.counts.items():
            self.figures[kind].setText(f"⚠ {count}" if count else "0")
        traffic, faults = ("\n".join(map(entry_text, entries)) for entries in (live.log, live.faults))
        for pane, text in ((self.traffic, _NOT_LOGGED if self._connection.busy else traffic), (self.faults, faults)):
            if text != pane.toPlainText():
                across = pane.horizontalScrollBar().value()
                pane.setPlainText(text)
                pane.verticalScrollBar().setValue(pane.verticalScrollBar().maximum())
                pane.horizontalScrollBar().setValue(across)
        self._heard = b"".join(entry.content for entry in live.log if entry.kind == RECEIVED)  # type: ignore[misc]
        self._preview()

    def _draw(self, axes: int, now_s: float, fresh: bool) -> None:
        trace = self._trace
        decimator = MinMaxDecimator(trace[:, 0], _SPAN_S / _SLICES)
        parts = []
        joined = np.diff(decimator.t_s, append=np.inf) < _GAP_S
        for i in range(axes):
            self._curves[i].setData(decimator.t_s - now_s, decimator.thin(1000 * trace[:, 1 + i]), connect=joined)
            value = f"{1000 * trace[-1, 1 + i]:z.2f} mm" if fresh else "no sample"
            parts.append(f"{'xyz'[i]} {value}")
        self._position.setText(legend(parts))

    def _preview(self) -> None:
        values = self._device.values
        for widget in (self._preview_title, self.preview):
            widget.setVisible(values["driver"] == "lines")
        if values["driver"] == "lines":
            self.preview.setPlainText(preview(self._heard, values["lines"]))

    def _save(self) -> None:
        text = f"Traffic\n{self.traffic.toPlainText()}\n\nFaults\n{self.faults.toPlainText()}\n"
        try:
            if path := choose_file(self, "Save the traffic", ["Text (*.txt)"], save=True):
                with replacing(path) as partial:
                    partial.write_text(text, encoding="utf-8")
        except InputError as error:
            self._warn(f"Not saved. {error}")
