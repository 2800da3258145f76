"""The top and side views. They need no OpenGL."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, QTimer
from PySide6.QtGui import QBrush, QColor, QPainter, QPaintEvent, QPolygonF

from console.core.compiled import Array
from console.scene.shapes import Box, Shape, Tube
from console.ui import theme
from console.ui.captions import paint_captions
from console.ui.marks import paint_marks, pen, tint
from console.ui.picture import Picture, Plane, Stage
from console.ui.steerable_view import SteerableView
from console.ui.steering import Steering
from console.ui.task_picture import COLOURS

# Right, up and away. The top view is seen from in front of the robot.
TOP = ("Top: y →, x ↓", np.array([[0.0, 1, 0], [-1, 0, 0], [0, 0, -1]]))
SIDE = ("Side: x →, z ↑", np.array([[1.0, 0, 0], [0, 0, 1], [0, 1, 0]]))
_GRID_M = 0.1
_ASIDE_MS = 25
_ZOOM_PER_NOTCH = 1.15
_MAGNIFICATIONS = (0.3, 20)


class FlatView(SteerableView):
    """`kind` is `TOP` or `SIDE`."""

    def __init__(self, steering: Steering, kind: tuple[str, Array]) -> None:
        super().__init__(steering)
        self._title, self._axes = kind
        self._centre_m = np.zeros(3)
        self._span_m = np.ones(3)
        self.magnification = 1.0
        self.fixed = False
        self.hint: str | None = None  # Set when this stands in for the 3-D view.
        self._later = QTimer(self, singleShot=True, interval=_ASIDE_MS)
        self._later.timeout.connect(self.update)

    def set_stage(self, stage: Stage) -> None:
        """Frame the task if it is a close one, or else the workspace."""
        self.stage = stage
        self.picture = stage.at_rest()
        self._centre_m = stage.home_m
        self._span_m = stage.high_m - stage.low_m
        if stage.close_up:
            self._centre_m = stage.focus_m
            self._span_m = stage.span_m

    def refresh(self) -> None:
        """Half as often while it is only an aside."""
        if self.hasFocus() or self.hint is not None:
            self.update()
        elif not self._later.isActive():
            self._later.start()

    def axes(self) -> Array:
        """Right, up and away, as rows."""
        return self._axes

    def metres_per_pixel(self) -> float:
        """The task or the workspace fits in width, and at least its middle in height."""
        width_m, height_m = np.abs(self._axes[:2] @ self._span_m)
        return max(1.1 * width_m / self.width(), min(1.1 * height_m, 0.4) / self.height()) / self.magnification

    def point_at(self, pixel: QPointF, like_m: Array) -> Array:
        """The point under a pixel, at the depth of `like_m`."""
        flat_m = np.array([pixel.x() - self.width() / 2, self.height() / 2 - pixel.y()]) * self.metres_per_pixel()
        return self._centre_m + np.append(flat_m, self._axes[2] @ (like_m - self._centre_m)) @ self._axes

    def zoom(self, notches: float) -> None:
        """Magnify about the centre."""
        if not self.fixed:
            self.magnification = float(np.clip(self.magnification * _ZOOM_PER_NOTCH**notches, *_MAGNIFICATIONS))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BACK))
            if self.stage is None or self.picture is None:
                return
            self._pixels_per_m = 1 / self.metres_per_pixel()
            self._paint_ground(painter, self.stage)
            self._paint_picture(painter, self.picture)
            painter.setPen(QColor(theme.MUTED))
            # The captions take the top, the bottom and the right.
            align = Qt.AlignmentFlag
            place = align.AlignTop | align.AlignRight if self.hint is None else align.AlignVCenter | align.AlignLeft
            painter.drawText(self.rect().adjusted(6, 4, -6, -4), place, f"{self._title}\ngrid {1000 * _GRID_M:.0f} mm")
            if self.hint is not None:
                paint_captions(painter, self.rect(), self.picture, self.hint)

    def _points(self, points_m: Array) -> list[QPointF]:
        flat = np.clip((np.atleast_2d(points_m) - self._centre_m) @ self._axes[:2].T * self._pixels_per_m, -1e4, 1e4)
        x = self.width() / 2
        y = self.height() / 2
        return [QPointF(x + right, y - up) for right, up in flat.tolist()]

    def _paint_ground(self, painter: QPainter, stage: Stage) -> None:
        step = _GRID_M * self._pixels_per_m
        x = self.width() / 2
        y = self.height() / 2
        painter.setPen(QColor(theme.FIELD))
        painter.drawLines([QLineF(at, 0, at, 2 * y) for at in np.arange(x % step, 2 * x, step).tolist()])
        painter.drawLines([QLineF(0, at, 2 * x, at) for at in np.arange(y % step, 2 * y, step).tolist()])
        painter.setPen(QColor(theme.LINE).lighter(130))
        painter.drawRect(QRectF(*self._points(np.array([stage.low_m, stage.high_m]))))

    def _paint_picture(self, painter: QPainter, picture: Picture) -> None:
        for plane in picture.planes:
            self._paint_plane(painter, plane)
        for centre_m, half_m in picture.zones:
            painter.setPen(QColor(theme.PINK))
            painter.setBrush(QBrush(QColor(theme.PINK), Qt.BrushStyle.BDiagPattern))
            painter.drawRect(QRectF(*self._points(np.array([centre_m - half_m, centre_m + half_m]))))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for shape in picture.shapes:
            self._paint_solid(painter, shape, picture.aid_opacity)
        for pose, line in (
            (picture.truth, pen(theme.GREEN, 2)),
            (picture.preview, pen(theme.YELLOW, 1.5, 0.8, Qt.PenStyle.DotLine)),
            (picture.compared, pen(theme.PINK, 2, 1.0, Qt.PenStyle.DashDotLine)),
            (picture.robot, pen(theme.TEXT, 4, 0.75)),
            (picture.ghost, pen(picture.ghost_colour, 2, picture.aid_opacity, Qt.PenStyle.DashLine)),
        ):
            if pose is not None:
                painter.setPen(line)
                painter.drawPolyline(QPolygonF(self._points(pose.chain_m)))
        paint_marks(painter, picture, self._points, self._pixels_per_m)

    def _paint_solid(self, painter: QPainter, shape: Shape, aid_opacity: float) -> None:
        if isinstance(shape, Box):
            corners_m = shape.centre_m + np.array([shape.half_m, -shape.half_m])
            painter.fillRect(QRectF(*self._points(corners_m)).normalized(), tint(COLOURS[shape.role], 0.35))
        elif isinstance(shape, Tube) and shape.radius_m and not shape.hollow:
            line = pen(
                COLOURS[shape.role],
                2 * shape.radius_m * self._pixels_per_m,
                0.5 * aid_opacity if shape.role == "ghost" else 1.0,
            )
            line.setCapStyle(Qt.PenCapStyle.RoundCap)
            painter.setPen(line)
            points = self._points(shape.points_m)
            painter.drawPolyline(QPolygonF([*points, points[-1] + QPointF(0.01, 0)]))  # So that end on, it still shows.

    def _paint_plane(self, painter: QPainter, plane: Plane) -> None:
        """Only where it is seen edge on."""
        if abs(plane.normal @ self._axes[2]) < 0.5:
            right, up, _ = self._axes
            along_m = 0.6 * (right * (plane.normal @ up) - up * (plane.normal @ right))
            edge_m = plane.centre_m + np.array([along_m, -along_m])
            if not plane.real:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(theme.FIELD))
                painter.drawPolygon(QPolygonF(self._points(np.vstack([edge_m, edge_m[::-1] - 0.03 * plane.normal]))))
            painter.setPen(pen(theme.GREEN if plane.real else theme.MUTED, 1))
            painter.drawLine(*self._points(edge_m))
