"""The 3-D view, with an orbiting camera."""

from functools import partial
from math import cos, radians, sin, tan

import mujoco
import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent

from console.core.compiled import Array
from console.ui import theme
from console.ui.captions import paint_captions
from console.ui.marks import paint_marks
from console.ui.picture import Picture, Stage
from console.ui.renderer import Renderer
from console.ui.steerable_view import SteerableView
from console.ui.steering import Steering

# Azimuth and elevation in degrees, distance in reaches, and how far from the shoulder to the tool it looks.
CAMERAS = {
    "Task": (180, -25, 0.5, 1.0),  # The task sets its own.
    "Overview": (128, -24, 1.85, 0.68),
    "Front": (180, -14, 1.5, 0.9),
    "Side": (90, -8, 1.6, 0.62),
    "Above": (90, -80, 1.8, 0.75),
}
_LEAST_SPAN_M = 0.2
_HALF_VIEW = tan(radians(35 / 2))
_MOST_SOFTWARE_PIXELS = 700_000  # Beyond this a software renderer draws smaller, to hold the frame rate.
_ORBIT_DEG_PER_PX = 0.35
_ELEVATIONS_DEG = (-89, 20)
_STEEP_DEG = -55
_ZOOM_PER_NOTCH = 0.9
_DISTANCES_M = (0.1, 10)


class View3D(SteerableView):
    """It draws nothing until it has a stage."""

    def __init__(self, steering: Steering) -> None:
        super().__init__(steering)
        self.camera = mujoco.MjvCamera()
        self.hint = ""
        self.prefers_task = False
        self.first_camera = ""  # Empty: whichever suits the task.
        self.fixed = False
        self._renderer: Renderer | None = None
        self._begun: tuple[object, ...] = ()

    def set_stage(self, stage: Stage) -> None:
        """Raises NoOpenGL."""
        self.stage = stage
        self.picture = stage.at_rest()
        self._begun = ()
        if not (self._renderer and self._renderer.restage(stage)):
            self.close_renderer()
            self._renderer = Renderer(stage)
        self.reset_camera()

    def reset_camera(self) -> None:
        """Back to the camera that it starts with."""
        if self.stage is not None:
            self.use_camera(self.first_camera or ("Task" if self.stage.close_up or self.prefers_task else "Overview"))

    def viewpoint(self) -> str:
        """The camera's place in words, for the recording."""
        camera = self.camera
        centre_mm = ", ".join(f"{1000 * part_m:.0f}" for part_m in camera.lookat)
        return (
            f"azimuth {camera.azimuth % 360:.1f}°, elevation {camera.elevation:.1f}°, "
            f"{1000 * camera.distance:.0f} mm from ({centre_mm}) mm"
        )

    def close_renderer(self) -> None:
        """Free OpenGL's resources, which must be done before the window goes."""
        if self._renderer is not None:
            self._renderer.close()
            self._renderer = None

    def use_camera(self, name: str) -> None:
        """Move to one of `CAMERAS`."""
        if self.stage is not None and name == "Task":
            self._face_task(self.stage)
        elif self.stage is not None:
            workspace = self.stage.arm.workspace
            camera = self.camera
            camera.azimuth, camera.elevation, reaches, share = CAMERAS[name]
            camera.distance = reaches * workspace.reach_m
            camera.lookat[:] = (1 - share) * np.array(workspace.shoulder_m[:]) + share * self.stage.home_m
            camera.lookat[2] += 0.35 * (1 - share) * workspace.reach_m

    def _face_task(self, stage: Stage) -> None:
        """So that the task's own directions are right and up on the screen."""
        camera = self.camera
        frame = stage.task.frame
        camera.lookat[:] = stage.focus_m
        camera.distance = max(stage.span_m.max(), _LEAST_SPAN_M) / (2 * _HALF_VIEW)
        if frame.deep[2]:
            camera.azimuth = 180
            camera.elevation = -89
        else:
            camera.azimuth = 180 if frame.deep[0] else 270
            camera.elevation = stage.task.elevation_deg

    def axes(self) -> Array:
        """Up is vertical and depth is level, unless the camera looks steeply down."""
        azimuth = radians(self.camera.azimuth)
        right = (sin(azimuth), -cos(azimuth), 0.0)
        ahead = (cos(azimuth), sin(azimuth), 0.0)
        return np.array([right, ahead, (0, 0, -1)] if self.camera.elevation < _STEEP_DEG else [right, (0, 0, 1), ahead])

    def metres_per_pixel(self) -> float:
        """At the point that the camera looks at."""
        return 2 * _HALF_VIEW * self.camera.distance / self.height()

    def point_at(self, pixel: QPointF, like_m: Array) -> Array:
        """The point under a pixel, at the height of `like_m`."""
        eye_m, frame = self._eye()
        focal = self.camera.distance / self.metres_per_pixel()
        ray = np.array([pixel.x() - self.width() / 2, self.height() / 2 - pixel.y(), focal]) @ frame / focal
        return eye_m + ray * (like_m[2] - eye_m[2]) / min(ray[2], -0.01)

    def look_around(self, step: QPointF, buttons: Qt.MouseButton) -> None:
        """Orbit, or with the middle button pan."""
        if self.fixed:
            return
        camera = self.camera
        if buttons & Qt.MouseButton.MiddleButton:
            camera.lookat -= np.array([step.x(), -step.y(), 0.0]) @ self.axes() * self.metres_per_pixel()
        else:
            camera.azimuth -= _ORBIT_DEG_PER_PX * step.x()
            camera.elevation = float(np.clip(camera.elevation - _ORBIT_DEG_PER_PX * step.y(), *_ELEVATIONS_DEG))

    def zoom(self, notches: float) -> None:
        """Move the camera in or out."""
        if not self.fixed:
            self.camera.distance = float(np.clip(self.camera.distance * _ZOOM_PER_NOTCH**notches, *_DISTANCES_M))

    def show_picture(self, picture: Picture, elapsed_s: float) -> None:
        """Take a new frame, and start rendering it while the rest of the window is painted."""
        super().show_picture(picture, elapsed_s)
        self._begun = ()
        if self._renderer is not None and self.isVisible():
            self._begin(self._renderer, picture)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._renderer is None or self.picture is None:
                painter.fillRect(self.rect(), QColor(theme.BACK))
                return
            self._begin(self._renderer, self.picture)
            painter.drawImage(self.rect(), self._renderer.finish())
            paint_marks(painter, self.picture, partial(self._points, *self._eye()), 1 / self.metres_per_pixel())
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            paint_captions(painter, self.rect(), self.picture, self.hint)

    def _begin(self, renderer: Renderer, picture: Picture) -> None:
        """Has it drawn, unless it already is at this size and from here."""
        camera = self.camera
        ratio = self.devicePixelRatioF()
        if renderer.software:
            ratio = min(ratio, (_MOST_SOFTWARE_PIXELS / (self.width() * self.height())) ** 0.5)
        size = round(self.width() * ratio), round(self.height() * ratio)
        if (wanted := (size, camera.azimuth, camera.elevation, camera.distance, *camera.lookat)) != self._begun:
            self._begun = wanted
            renderer.begin(picture, camera, *size)

    def _eye(self) -> tuple[Array, Array]:
        """The camera's place, and its right, up and forward as rows."""
        azimuth = radians(self.camera.azimuth)
        elevation = radians(self.camera.elevation)
        right = self.axes()[0]
        level = np.array([cos(azimuth), sin(azimuth), 0.0])
        forward = cos(elevation) * level + (0, 0, sin(elevation))
        up = -sin(elevation) * level + (0, 0, cos(elevation))
        return self.camera.lookat - self.camera.distance * forward, np.array([right, up, forward])

    def _points(self, eye_m: Array, frame: Array, points_m: Array) -> list[QPointF]:
        seen_m = (np.atleast_2d(points_m) - eye_m) @ frame.T
        flat = seen_m[:, :2] / np.maximum(seen_m[:, 2:], 0.02) * self.camera.distance / self.metres_per_pixel()
        return [QPointF(self.width() / 2 + right, self.height() / 2 - up) for right, up in flat.tolist()]
