"""The whole recording as one strip: contact force, outages, events and bookmarks, under the playhead."""

from html import escape

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from console.core.formatting import minutes_and_seconds
from console.ui import theme
from console.ui.marks import tint
from console.ui.plots.charts import CONTACT_FORCE, FORCE
from console.ui.review.indexing import curve_key
from console.ui.review.playhead import Playhead
from console.ui.review.plots import ZOOM_PER_NOTCH, ReviewPlots
from console.ui.widgets import wheel_notches
from console.workflows.review.timeline import TimelineEvent, outages

# Each kind has its own sign, so that none depends on colour.
_SIGNS = {
    "bookmark": ("▼", theme.YELLOW),
    "fault": ("✕", theme.ORANGE),
    "error": ("▲", theme.ORANGE),
    "task": ("●", theme.GREEN),
    "stop": ("■", theme.ORANGE),
    "setting": ("◆", theme.BLUE),
}
_OTHER = ("•", theme.MUTED)
_STEPS_S = (0.01, 0.05, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600)
_MARGIN_PX = 10
_SNAP_PX = 6
_LONGEST_TIP = 300  # Characters.


def sign_of(moment: TimelineEvent) -> tuple[str, str]:
    """The sign and the colour for an event's kind."""
    return _SIGNS.get(moment.kind, _OTHER)


def _decimals(step_s: float) -> int:
    if step_s < 0.1:
        return 2
    return 1 if step_s < 1 else 0


class Timeline(QWidget):
    """A drag scrubs, and a click on a sign jumps to its event."""

    def __init__(self, playhead: Playhead, plots: ReviewPlots) -> None:
        super().__init__()
        self._playhead = playhead
        self._plots = plots
        self._moments = list[TimelineEvent]()
        self._back: QPixmap | None = None  # All that does not move.
        self._line = self.fontMetrics().height()
        self.setFixedHeight(4 * self._line)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Timeline")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        playhead.moved.connect(self.update)

    def show_moments(self, moments: list[TimelineEvent]) -> None:
        """Put these events' signs along the top."""
        self._moments = moments
        self._back = None
        self.update()

    def x_of(self, t_s: float) -> float:
        """Where this time is, in pixels from the left."""
        return float(np.interp(t_s, self._playhead.range_s, (_MARGIN_PX, self.width() - _MARGIN_PX)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._back = None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if moment := self._under(event.position()):
            self._playhead.seek(moment.t_s)
        else:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._playhead.seek(self._time_s(event.position().x()))
        elif moment := self._under(event.position()):
            self.setToolTip(
                f"<p>{minutes_and_seconds(moment.t_s)} {escape(moment.kind)}: {escape(moment.text[:_LONGEST_TIP])}</p>"
            )
        else:
            self.setToolTip("")

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._plots.zoom(ZOOM_PER_NOTCH ** wheel_notches(event.angleDelta().y()))

    def paintEvent(self, event: QPaintEvent) -> None:
        self._back = self._back or self._drawn()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._back)
            if self._plots.range_s != self._playhead.range_s:
                painter.setPen(QColor(theme.MUTED))
                painter.setBrush(tint(theme.TEXT, 0.12))
                painter.drawRect(self._band(*self._plots.range_s))
            x = self.x_of(self._playhead.t_s)
            painter.fillRect(QRectF(x - 1, self._line, 2, 2 * self._line + 3), QColor(theme.YELLOW))

    def _time_s(self, x: float) -> float:
        return float(np.interp(x, (_MARGIN_PX, self.width() - _MARGIN_PX), self._playhead.range_s))

    def _under(self, at: QPointF) -> TimelineEvent | None:
        if at.y() > self._line + 2 or not self._moments:
            return None
        at_s = self._time_s(at.x())
        nearest = min(self._moments, key=lambda moment: abs(moment.t_s - at_s))
        return nearest if abs(self.x_of(nearest.t_s) - at.x()) <= _SNAP_PX else None

    def _band(self, from_s: float, to_s: float) -> QRectF:
        return QRectF(self.x_of(from_s), self._line, max(self.x_of(to_s) - self.x_of(from_s), 1), 2 * self._line - 1)

    def _drawn(self) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(theme.PANEL))
        with QPainter(pixmap) as painter:
            painter.setFont(self.font())
            painter.fillRect(self._band(*self._playhead.range_s), QColor(theme.BACK))
            if first := self._playhead.first:
                for span_s in outages(first.events, first.duration_s):
                    painter.fillRect(self._band(*span_s), QBrush(QColor(theme.ORANGE), Qt.BrushStyle.BDiagPattern))
            self._paint_force(painter)
            self._paint_ticks(painter)
            # One for each kind and pixel, and the rarer kinds on top.
            signs = {(sign_of(moment), round(self.x_of(moment.t_s))) for moment in self._moments}
            for (sign, colour), x in sorted(signs, key=lambda each: (each[0] != _OTHER, each)):
                painter.setPen(QColor(colour))
                painter.drawText(QRectF(x - 10, 0, 20, self._line), Qt.AlignmentFlag.AlignCenter, sign)
        return pixmap

    def _paint_force(self, painter: QPainter) -> None:
        """The highest in each pixel, so that no spike is hidden."""
        runs = self._playhead.runs
        bottom = 3 * self._line - 1
        peaks_n = np.zeros((2, self.width()))
        for peak_n, (recording, by_s) in zip(peaks_n, runs, strict=False):
            x = np.interp(recording.index.t_s + by_s, self._playhead.range_s, (_MARGIN_PX, self.width() - _MARGIN_PX))
            force_n = recording.index.outline[curve_key(FORCE, CONTACT_FORCE, "")]
            np.maximum.at(peak_n, x.astype(int), np.nan_to_num(force_n, posinf=0).astype(float))
            if len(columns := np.unique(x.astype(int))) > 1:  # A short run has fewer slices than pixels.
                peak_n[:] = np.interp(np.arange(len(peak_n)), columns, peak_n[columns], left=0, right=0)
        tops = bottom - (2 * self._line - 4) * peaks_n / max(peaks_n.max(), FORCE.least_span)
        painter.setPen(tint(theme.GREEN, 0.6))
        painter.drawLines([QLineF(x, bottom, x, y) for x, y in enumerate(tops[0].tolist()) if y < bottom])
        painter.setPen(QColor(theme.PINK))
        if len(runs) > 1:
            painter.drawPolyline([QPointF(x, y) for x, y in enumerate(tops[1].tolist())][_MARGIN_PX:-_MARGIN_PX])

    def _paint_ticks(self, painter: QPainter) -> None:
        from_s, to_s = self._playhead.range_s
        top = 3 * self._line
        least_s = (to_s - from_s) * 5 * self._line / self.width()
        step_s = next((step_s for step_s in _STEPS_S if step_s >= least_s), least_s)
        painter.setPen(QColor(theme.MUTED))
        for t_s in (np.arange(np.ceil(from_s / step_s), to_s / step_s) * step_s).tolist():
            x = self.x_of(t_s)
            text = minutes_and_seconds(t_s, _decimals(step_s))
            painter.drawLine(QLineF(x, top, x, top + 5))
            if x + 4 + self.fontMetrics().horizontalAdvance(text) < self.width():
                painter.drawText(QPointF(x + 3, top + self.fontMetrics().ascent()), text)
