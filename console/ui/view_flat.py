"""The top and side views. They need no OpenGL."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPen, QPolygonF

from console.compiled import Array
from console.ui import theme
from console.ui.captions import paint_captions
from console.ui.picture import ARROW_M_PER_N, Picture, Plane, Pose, Stage
from console.ui.steering import SteerableView, Steering

# Right, up and away. The top view is seen from in front of the robot.
TOP = ("Top: y →, x ↓", np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, -1]]))
SIDE = ("Side: x →, z ↑", np.array([[1.0, 0, 0], [0, 0, 1], [0, 1, 0]]))
_GRID_M = 0.1


def _pen(colour: str, width: float, alpha: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QPen:
    tint = QColor(colour)
    tint.setAlphaF(alpha)
    return QPen(tint, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


class FlatView(SteerableView):
    def __init__(self, steering: Steering, kind: tuple[str, Array]) -> None:
        super().__init__(steering)
        self._title, self._axes = kind
        self._zoom, self._centre_m = 1.0, np.zeros(3)
        self.hint: str | None = None  # Set when this stands in for the 3-D view.

    def set_stage(self, stage: Stage) -> None:
        self.stage, self.picture, self._centre_m = stage, stage.at_rest(), stage.home_m

    def axes(self) -> Array:
        return self._axes

    def metres_per_pixel(self) -> float:
        """The workspace's width fits, and at least its middle half in height."""
        if self.stage is None:
            return 1.0
        width_m, height_m = np.abs(self._axes[:2] @ (self.stage.high_m - self.stage.low_m))
        return max(1.1 * width_m / self.width(), min(1.1 * height_m, 0.4) / self.height()) / self._zoom

    def point_at(self, pixel: QPointF, like_m: Array) -> Array:
        flat_m = np.array([pixel.x() - self.width() / 2, self.height() / 2 - pixel.y()]) * self.metres_per_pixel()
        return self._centre_m + np.append(flat_m, self._axes[2] @ (like_m - self._centre_m)) @ self._axes

    def zoom(self, notches: float) -> None:
        self._zoom = float(np.clip(self._zoom * 1.15**notches, 0.3, 20))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACK))
            if self.stage is None or self.picture is None:
                return
            self._pixels_per_m = 1 / self.metres_per_pixel()
            self._paint_ground(painter, self.stage)
            self._paint_picture(painter, self.picture)
            painter.setPen(QColor(theme.MUTED))
            corner = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
            painter.drawText(self.rect().adjusted(6, 4, -6, -4), corner, f"{self._title}\ngrid {1000 * _GRID_M:.0f} mm")
            if self.hint is not None:
                paint_captions(painter, self.rect(), self.picture, self.hint)

    def _points(self, points_m: Array) -> list[QPointF]:
        flat = np.clip((np.atleast_2d(points_m) - self._centre_m) @ self._axes[:2].T * self._pixels_per_m, -1e4, 1e4)
        x, y = self.width() / 2, self.height() / 2
        return [QPointF(x + right, y - up) for right, up in flat.tolist()]

    def _paint_ground(self, painter: QPainter, stage: Stage) -> None:
        step, x, y = _GRID_M * self._pixels_per_m, self.width() / 2, self.height() / 2
        painter.setPen(QColor(theme.FIELD))
        for i in range(-int(max(x, y) / step), int(max(x, y) / step) + 1):
            painter.drawLines(
                [QLineF(x + i * step, 0, x + i * step, 2 * y), QLineF(0, y + i * step, 2 * x, y + i * step)]
            )
        painter.setPen(_pen(theme.MUTED, 1, 0.5, Qt.PenStyle.DashLine))
        painter.drawRect(QRectF(*self._points(np.array([stage.low_m, stage.high_m]))))

    def _paint_picture(self, painter: QPainter, picture: Picture) -> None:
        for plane in picture.planes:
            self._paint_plane(painter, plane)
        for centre_m, half_m in picture.zones:
            painter.setPen(_pen(theme.PINK, 1))
            painter.setBrush(QBrush(QColor(theme.PINK), Qt.BrushStyle.BDiagPattern))
            painter.drawRect(QRectF(*self._points(np.array([centre_m - half_m, centre_m + half_m]))))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if picture.route_m is not None:
            painter.setPen(_pen(theme.YELLOW, 1.5))
            painter.drawPolyline(QPolygonF(points := self._points(picture.route_m)))
            for number, point in zip(picture.route_numbers, points[1:], strict=True):
                painter.drawText(point + QPointF(7, -5), str(number))
        if picture.preview is not None:
            self._paint_arm(painter, picture.preview, _pen(theme.YELLOW, 1.5, 0.8, Qt.PenStyle.DotLine), False)
        colour = picture.ghost_colour
        if picture.truth is not None:
            self._paint_arm(painter, picture.truth, _pen(theme.GREEN, 2), False)
        self._paint_arm(painter, picture.robot, _pen(theme.TEXT, 4, 0.75), True)
        if picture.ghost is not None:
            self._paint_arm(painter, picture.ghost, _pen(colour, 2, 1.0, Qt.PenStyle.DashLine), False)
        if picture.path_m is not None:
            painter.setPen(_pen(colour, 1.5))
            painter.drawPolyline(QPolygonF(self._points(picture.path_m)))
        if picture.centre_m is not None:
            radius = min(6 + picture.radius_m * self._pixels_per_m, 1e3)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(_pen(colour, 1, 0.22).color())
            painter.drawEllipse(self._points(picture.centre_m)[0], radius, radius)
        for start_m, force_n, tint in picture.arrows:
            shaft = QLineF(*self._points(np.array([start_m, start_m + ARROW_M_PER_N * force_n])))
            if shaft.length() > 6:
                barbs = [QLineF.fromPolar(7, shaft.angle() + turn).translated(shaft.p2()) for turn in (150, -150)]
                painter.setPen(_pen(tint, 2))
                painter.drawLines([shaft, *barbs])

    def _paint_plane(self, painter: QPainter, plane: Plane) -> None:
        """Only where it is seen edge on."""
        if abs(plane.normal @ self._axes[2]) < 0.5:
            right, up, _ = self._axes
            along_m = 0.6 * (right * (plane.normal @ up) - up * (plane.normal @ right))
            edge_m = plane.centre_m + np.array([along_m, -along_m])
            if not plane.real:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(_pen(theme.MUTED, 1, 0.18).color())
                painter.drawPolygon(QPolygonF(self._points(np.vstack([edge_m, edge_m[::-1] - 0.03 * plane.normal]))))
            painter.setPen(_pen(theme.GREEN if plane.real else theme.MUTED, 1))
            painter.drawLine(*self._points(edge_m))

    def _paint_arm(self, painter: QPainter, pose: Pose, pen: QPen, solid: bool) -> None:
        points = self._points(pose.chain_m)
        painter.setPen(pen)
        painter.drawPolyline(QPolygonF(points))
        painter.setPen(QPen(pen.color(), 2))
        painter.setBrush(QColor(theme.TEXT) if solid else Qt.BrushStyle.NoBrush)
        painter.drawEllipse(points[-1], 3 if solid else 6, 3 if solid else 6)
