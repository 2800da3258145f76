"""The words over a scene view: its legend, an outage, and how to steer."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from console.ui import theme
from console.ui.picture import Picture

_SHADE = QColor(12, 14, 18, 190)
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


def paint_captions(painter: QPainter, area: QRect, picture: Picture, hint: str) -> None:
    metrics = painter.fontMetrics()
    line, top = metrics.height() + 4, 6
    if picture.alert:
        banner = QRect(0, 0, area.width(), line + 8)
        painter.fillRect(banner, QColor(theme.YELLOW))
        painter.setPen(QColor(theme.BACK))
        painter.drawText(banner, _CENTRED, f"⚠ {picture.alert}")
        painter.setPen(QPen(QColor(theme.YELLOW), 4))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRect(area)
        top += banner.height()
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
