"""The overlays that every view paints the same way, over whatever it has drawn of the robot."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from console.core.compiled import Array
from console.scene.shapes import Label, Shape, Tube
from console.ui import theme
from console.ui.picture import Picture
from console.ui.task_picture import COLOURS

Project = Callable[[Array], list[QPointF]]
_ARROW_M_PER_N = 0.008


def tint(colour: str, alpha: float) -> QColor:
    """A colour with this opacity, from 0 to 1."""
    value = QColor(colour)
    value.setAlphaF(alpha)
    return value


def pen(colour: str, width: float, alpha: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    """A pen of this colour, width in pixels and opacity."""
    return QPen(tint(colour, alpha), width, style)


def paint_marks(painter: QPainter, picture: Picture, project: Project, pixels_per_m: float) -> None:
    """`project` turns points in the robot's frame into the view's pixels."""
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    colour = picture.ghost_colour
    opacity = picture.aid_opacity
    for shape in picture.shapes:
        _paint_shape(painter, shape, project, pixels_per_m, opacity)
    for points_m, shade in picture.trails:
        painter.setPen(pen(shade, 1, 0.8))
        painter.drawPolyline(QPolygonF(project(points_m)))
    if picture.route_m is not None:
        painter.setPen(pen(theme.YELLOW, 1.5))
        painter.setBrush(QColor(theme.YELLOW))
        painter.drawPolyline(QPolygonF(points := project(picture.route_m)))
        for number, point in zip(picture.route_numbers, points[1:], strict=True):
            painter.drawEllipse(point, 2, 2)
            painter.drawText(point + QPointF(7, -5), str(number))
    if picture.goal_m is not None:
        painter.setPen(pen(theme.PINK, 2))
        point = project(picture.goal_m)[0]
        painter.drawLines([QLineF(point - arm, point + arm) for arm in (QPointF(6, 6), QPointF(6, -6))])
        painter.drawText(point + QPointF(10, 4), "goal")
    painter.setPen(Qt.PenStyle.NoPen)
    if picture.centre_m is not None:
        radius = min(6 + picture.radius_m * pixels_per_m, 1e3)
        painter.setBrush(tint(colour, 0.22 * opacity))
        painter.drawEllipse(project(picture.centre_m)[0], radius, radius)
    painter.setBrush(QColor(theme.TEXT))
    painter.drawEllipse(project(picture.robot.tool_m)[0], 4, 4)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if picture.path_m is not None:
        painter.setPen(pen(colour, 1.5, opacity))
        painter.drawPolyline(QPolygonF(project(picture.path_m)))
    for pose, ring in (
        (picture.truth, pen(theme.GREEN, 2)),
        (picture.preview, pen(theme.YELLOW, 2)),
        (picture.compared, pen(theme.PINK, 2)),
        (picture.ghost, pen(colour, 2, opacity)),
    ):
        if pose is not None:
            painter.setPen(ring)
            painter.drawEllipse(project(pose.tool_m)[0], 6, 6)
    for start_m, force_n, shade in picture.arrows:
        shaft = QLineF(*project(np.array([start_m, start_m + _ARROW_M_PER_N * force_n])))
        if shaft.length() > 6:
            barbs = [QLineF.fromPolar(9, shaft.angle() + turn).translated(shaft.p2()) for turn in (152, -152)]
            painter.setPen(pen(shade, 2.5, opacity if shade == colour else 1.0))
            painter.drawLines([shaft, *barbs])


def _paint_shape(painter: QPainter, shape: Shape, project: Project, pixels_per_m: float, aid_opacity: float) -> None:
    """A task's lines and labels. What matters now is bolder, so that it does not rest on colour."""
    width = 3.0 if shape.role in ("target", "wrong") else 1.0 if shape.role == "solid" else 1.5
    style = Qt.PenStyle.DashLine if shape.role in ("ghost", "truth", "wrong") else Qt.PenStyle.SolidLine
    painter.setPen(pen(COLOURS[shape.role], width, aid_opacity if shape.role == "ghost" else 1.0, style))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    if isinstance(shape, Label):
        painter.drawText(project(shape.point_m)[0] + QPointF(6, -6), shape.text)
    elif isinstance(shape, Tube) and shape.hollow:
        radius = shape.radius_m * pixels_per_m
        painter.drawEllipse(project(shape.points_m)[0], radius, radius)
    elif isinstance(shape, Tube) and not shape.radius_m:
        painter.drawPolyline(QPolygonF(project(shape.points_m)))
