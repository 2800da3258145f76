"""The words over a scene view: the task's prompt and gauge, the legend, an outage, and how to steer."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from console.ui import theme
from console.ui.picture import Picture
from console.ui.task_picture import COLOURS, Gauge, Status

_SHADE = QColor(12, 14, 18, 190)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.TextFlag.TextWordWrap
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


def paint_captions(painter: QPainter, area: QRect, picture: Picture, hint: str) -> None:
    """Paint them over a finished view. `hint` goes along the bottom."""
    metrics = painter.fontMetrics()
    line = metrics.height() + 4
    top = 6
    if picture.alert:
        banner = QRect(0, 0, area.width(), line + 8)
        painter.fillRect(banner, QColor(theme.YELLOW))
        painter.setPen(QColor(theme.BACK))
        painter.drawText(banner, _CENTRED, f"⚠ {picture.alert}")
        painter.setPen(QPen(QColor(theme.YELLOW), 4))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)
        top += banner.height()
    if picture.status:
        top = _paint_status(painter, area, top - 6, picture.status) + 6
    if picture.gauge:
        _paint_gauge(painter, area, top, picture.gauge)
    for colour, text in picture.legend:
        painter.fillRect(6, top, metrics.horizontalAdvance(text) + 28, line, _SHADE)
        painter.fillRect(11, top + line // 2 - 5, 10, 10, QColor(colour))
        painter.setPen(QColor(theme.TEXT))
        painter.drawText(27, top + 2 + metrics.ascent(), text)
        top += line
    if hint:
        height = metrics.boundingRect(area.adjusted(6, 0, -6, 0), _CENTRED, hint).height() + 8
        strip = QRect(0, area.height() - height, area.width(), height)
        painter.fillRect(strip, _SHADE)
        painter.setPen(QColor(theme.MUTED))
        painter.drawText(strip.adjusted(6, 0, -6, 0), _CENTRED, hint)


def _paint_status(painter: QPainter, area: QRect, top: int, status: Status) -> int:
    """Returns where it ends."""
    metrics = painter.fontMetrics()
    figures = f"✕ {status.figures}" if status.wrong else status.figures
    figures_width = metrics.horizontalAdvance("✕ 000.0 s · 00 errors")
    words = QRect(8, top + 5, area.width() - figures_width - 24, area.height())
    words.setHeight(metrics.boundingRect(words, _LEFT, status.prompt).height())
    bottom = words.bottom() + 7
    painter.fillRect(0, top, area.width(), bottom - top, QColor(theme.PANEL))
    painter.setPen(QColor(theme.TEXT))
    painter.drawText(words, _LEFT, status.prompt)
    painter.setPen(QColor(COLOURS["wrong"] if status.wrong else theme.TEXT))
    painter.drawText(QRect(0, words.top(), area.width() - 8, metrics.height()), Qt.AlignmentFlag.AlignRight, figures)
    painter.fillRect(0, bottom, area.width(), 3, QColor(theme.LINE))
    painter.fillRect(0, bottom, round(area.width() * status.progress), 3, QColor(theme.GREEN))
    return bottom + 3


def _paint_gauge(painter: QPainter, area: QRect, top: int, gauge: Gauge) -> None:
    metrics = painter.fontMetrics()
    line = metrics.height()
    width = metrics.horizontalAdvance("at 00 mm") + 12
    box = QRect(area.width() - width - 6, top, width, max(area.height() // 2, 6 * line))
    bar = QRect(box.center().x() - 7, top + line + 8, 14, box.height() - 2 * line - 16)

    def level(force_n: float) -> int:
        return bar.bottom() - round(bar.height() * min(max(force_n, 0.0) / gauge.most_n, 1.0))

    painter.fillRect(box, _SHADE)
    painter.fillRect(bar, QColor(theme.LINE))
    painter.fillRect(bar.adjusted(0, level(gauge.force_n) - bar.top(), 0, 0), QColor(theme.ORANGE))
    painter.setPen(QPen(QColor(theme.TEXT), 2))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if gauge.band_n:
        low, high = map(level, gauge.band_n)
        painter.drawRect(bar.left() - 6, high, bar.width() + 12, low - high)
    words = box.adjusted(0, 4, 0, -4)
    painter.drawText(words, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop, f"{gauge.force_n:.1f} N")
    painter.drawText(words, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, gauge.note or "felt")
