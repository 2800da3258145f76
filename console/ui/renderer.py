"""Draws a picture in 3-D with MuJoCo, off screen, so that the rest of the window never depends on OpenGL."""

from functools import cache
from itertools import pairwise
from math import dist

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QOffscreenSurface, QOpenGLContext

from console.core.compiled import Array
from console.scene.shapes import Box, Shape, Tube
from console.scene.solids import TOOL
from console.ui import theme
from console.ui.picture import Picture, Plane, Pose, Stage
from console.ui.task_picture import COLOURS

_GL_RENDERER = 0x1F01
_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "software", "gdi generic")
_SLAB_M = 0.012
_SHADOW_LIFT_M = 0.0003
_SHADOW_ALPHA = 0.3

_FLOOR = "#161a20"
_BOARD = "#363d46"
_BEHIND = "#1e2228"
_TABLE = "farhand_table"
_GEOM = mujoco.mjtGeom
_NO_ROTATION = np.eye(3).ravel()


class NoOpenGL(Exception):
    """This computer cannot draw in 3-D."""


@cache
def _rgba(colour: str, alpha: float = 1.0) -> Array:
    value = QColor(colour)
    return np.array([value.redF(), value.greenF(), value.blueF(), alpha], np.float32)


class Renderer:
    """It has an OpenGL context of its own. Making one raises NoOpenGL if it cannot."""

    def __init__(self, stage: Stage) -> None:
        self._surface = QOffscreenSurface()
        self._gl = QOpenGLContext()
        self._surface.create()
        if not (self._gl.create() and self._gl.makeCurrent(self._surface)):
            raise NoOpenGL
        self.software = any(name in str(self._gl.functions().glGetString(_GL_RENDERER)).lower() for name in _SOFTWARE)
        self._stage = stage
        self._model = _furnished(stage, self.software)
        self._floor_m = _floor_m(stage)
        self._data = mujoco.MjData(self._model)
        self._size = (0, 0)
        self._scene = mujoco.MjvScene(self._model, 6 * self._model.ngeom + 1200)
        for effect in (mujoco.mjtRndFlag.mjRND_REFLECTION, mujoco.mjtRndFlag.mjRND_SHADOW):
            self._scene.flags[effect] = False
        self._options = mujoco.MjvOption()
        self._perturb = mujoco.MjvPerturb()
        self._options.sitegroup[:] = 0
        try:
            self._context = mujoco.MjrContext(self._model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except mujoco.FatalError as error:
            raise NoOpenGL from error

    def restage(self, stage: Stage) -> bool:
        """Takes on this stage if it is much like its own. A new context would hold up each trial's start."""
        if stage.arm is not self._stage.arm or stage.close_up != self._stage.close_up:
            return False
        self._stage = stage
        return True

    def close(self) -> None:
        """Free the context."""
        self._gl.makeCurrent(self._surface)
        self._context.free()
        self._gl.doneCurrent()

    def begin(self, picture: Picture, camera: mujoco.MjvCamera, width: int, height: int) -> None:
        """The drawing goes on meanwhile, until `finish`."""
        self._gl.makeCurrent(self._surface)
        if self._size != (width, height):
            self._size = (width, height)
            self._pixels = np.empty((height, width, 3), np.uint8)
            mujoco.mjr_resizeOffscreen(width, height, self._context)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._compose(picture, camera)
        mujoco.mjr_render(mujoco.MjrRect(0, 0, width, height), self._scene, self._context)
        self._gl.functions().glFlush()

    def finish(self) -> QImage:
        """Wait for the drawing that `begin` started, and return it."""
        self._gl.makeCurrent(self._surface)
        width, height = self._size
        mujoco.mjr_readPixels(self._pixels, None, mujoco.MjrRect(0, 0, width, height), self._context)
        image = QImage(self._pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
        image = image.convertToFormat(QImage.Format.Format_RGB32)
        image.flip(Qt.Orientation.Vertical)
        return image

    def _compose(self, picture: Picture, camera: mujoco.MjvCamera) -> None:
        self._set_pose(picture.robot)
        mujoco.mjv_updateScene(
            self._model, self._data, self._options, None, camera, mujoco.mjtCatBit.mjCAT_ALL, self._scene
        )
        geoms = self._scene.geoms
        near_m = 0.08 if self._stage.close_up else 0.3
        tool_m = picture.robot.tool_m
        casters = [geom for geom in geoms[: self._scene.ngeom] if dist(geom.pos, tool_m) < near_m]
        for start_m, end_m in self._floor_m:
            self._line(start_m, end_m, _FLOOR)
        up = self._stage.task.frame.up
        box_tops = [Plane(s.centre_m + up * s.half_m, up, False) for s in picture.shapes if isinstance(s, Box)]
        self._plumb(picture.robot, theme.TEXT, picture.planes + box_tops)
        if picture.ghost is not None:
            self._phantom(picture.ghost, picture.ghost_colour, picture.aid_opacity * (0.15 if picture.stale else 0.4))
            self._plumb(picture.ghost, picture.ghost_colour, picture.planes + box_tops)
        for pose, colour, alpha in (
            (picture.truth, theme.GREEN, 0.3),
            (picture.preview, theme.YELLOW, 0.2),
            (picture.compared, theme.PINK, 0.3),
        ):
            if pose is not None:
                self._phantom(pose, colour, alpha)
        for plane in picture.planes:
            self._slab(plane)
        first = self._scene.ngeom
        for shape in picture.shapes:
            self._shape(shape, picture.aid_opacity)
        for plane in (picture.planes + box_tops)[:1]:
            flatten = np.eye(3) - 0.999 * np.outer(plane.normal, plane.normal)
            for geom in (*casters, *geoms[first : self._scene.ngeom]):
                self._shadow(geom, plane, flatten)
        for centre_m, half_m in picture.zones:
            self._add(_GEOM.mjGEOM_BOX, half_m.tolist(), centre_m, _rgba(theme.PINK, 0.4))

    def _shape(self, shape: Shape, aid_opacity: float) -> None:
        """Lines and labels are painted afterwards."""
        if isinstance(shape, Box):
            rgba = _rgba(_BOARD if shape.role == "solid" else COLOURS[shape.role])
            self._add(_GEOM.mjGEOM_BOX, shape.half_m.tolist(), shape.centre_m, rgba).emission = 0.1
        elif isinstance(shape, Tube) and shape.radius_m and not shape.hollow:
            points_m = shape.points_m
            rgba = _rgba(COLOURS[shape.role], 0.5 * aid_opacity if shape.role == "ghost" else 1.0)
            if len(points_m) == 1:
                self._add(_GEOM.mjGEOM_SPHERE, [shape.radius_m] * 3, points_m[0], rgba)
            for start_m, end_m in pairwise(points_m):
                geom = self._add(_GEOM.mjGEOM_CYLINDER, [0, 0, 0], start_m, rgba)
                overlap_m = (end_m - start_m) * (0.12 if len(points_m) > 2 else 0)  # Closes the outside of a bend.
                mujoco.mjv_connector(
                    geom, _GEOM.mjGEOM_CYLINDER, shape.radius_m, start_m - overlap_m, end_m + overlap_m
                )
                geom.emission = 0.2
                geom.castshadow = shape.role != "ghost"

    def _set_pose(self, pose: Pose) -> None:
        self._data.qpos[:] = pose.joints_rad
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_camlight(self._model, self._data)

    def _phantom(self, pose: Pose, colour: str, alpha: float) -> None:
        """See-through, glowing and shadowless, so that it cannot be taken for the robot."""
        self._set_pose(pose)
        scene = self._scene
        first = self._scene.ngeom
        rgba = _rgba(colour, alpha)
        mujoco.mjv_addGeoms(
            self._model, self._data, self._options, self._perturb, mujoco.mjtCatBit.mjCAT_DYNAMIC, scene
        )
        for geom in scene.geoms[first : scene.ngeom]:
            geom.rgba = rgba
            geom.emission = 0.25
            geom.matid = -1
            geom.transparent = True
            geom.castshadow = False
            geom.size *= 0.97  # Just inside the robot, so that it shows only where the two differ.

    def _shadow(self, geom: mujoco.MjvGeom, plane: Plane, flatten: Array) -> None:
        """A flat copy on the surface, to mark where it will land. A shadow map would take most of a software frame."""
        if geom.castshadow and (height_m := plane.normal @ (geom.pos - plane.centre_m)) > 0:
            foot_m = geom.pos - plane.normal * (height_m - _SHADOW_LIFT_M)
            rotation = (flatten @ geom.mat).ravel()
            shadow = self._add(geom.type, geom.size, foot_m, _rgba("#000000", _SHADOW_ALPHA), rotation)
            shadow.size = geom.size
            shadow.dataid = geom.dataid
            shadow.specular = 0.0

    def _plumb(self, pose: Pose, colour: str, planes: list[Plane]) -> None:
        """A line from the tool to a cross on the surface, which shows its height."""
        for plane in planes[:1]:
            foot_m = pose.tool_m - plane.normal * (plane.normal @ (pose.tool_m - plane.centre_m) - 0.0005)
            self._line(pose.tool_m, foot_m, colour)
            for arm_m in 0.008 * np.eye(3)[np.abs(plane.normal) < 0.7]:
                self._line(foot_m - arm_m, foot_m + arm_m, colour)

    def _slab(self, plane: Plane) -> None:
        quat = np.zeros(4)
        rotation = np.zeros(9)
        mujoco.mju_quatZ2Vec(quat, plane.normal)
        mujoco.mju_quat2Mat(rotation, quat)
        table = plane.normal[2] > 0.5
        size_m = [*((self._stage.high_m - self._stage.low_m)[:2] / 2 + 0.02 if table else (0.15, 0.15)), _SLAB_M]
        rgba = _rgba(theme.GREEN, 0.25) if plane.real else _rgba("#ffffff", 1.0 if table else 0.35)
        centre_m = plane.centre_m - plane.normal * (_SLAB_M - 0.0005 * plane.real)
        geom = self._add(_GEOM.mjGEOM_BOX, size_m, centre_m, rgba, rotation)
        if not plane.real:
            geom.matid = self._model.material(_TABLE).id
            geom.texid = self._model.texture(_TABLE).id
            geom.texuniform = True
            geom.texrepeat = (20, 20)
            geom.emission = 0.0
            geom.specular = 0.0

    def _line(self, start_m: Array, end_m: Array, colour: str) -> None:
        geom = self._add(_GEOM.mjGEOM_LINE, [0, 0, 0], start_m, _rgba(colour))
        mujoco.mjv_connector(geom, _GEOM.mjGEOM_LINE, 1, start_m, end_m)

    def _add(
        self, kind: int, size_m: ArrayLike, centre_m: Array, rgba: Array, rotation: Array = _NO_ROTATION
    ) -> mujoco.MjvGeom:
        geom = self._scene.geoms[self._scene.ngeom]
        self._scene.ngeom += 1
        mujoco.mjv_initGeom(geom, kind, size_m, centre_m, rotation, rgba)
        geom.category = mujoco.mjtCatBit.mjCAT_DECOR
        geom.objtype = 0
        geom.matid = -1
        geom.texid = -1
        geom.emission = 0.45
        geom.castshadow = False
        geom.transparent = bool(rgba[3] < 1)
        return geom


def _floor_m(stage: Stage) -> list[Array]:
    """Grid lines under the arm's base. A solid floor would double a software renderer's work."""
    model = stage.arm.model
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    fixed = (model.body_weldid[model.geom_bodyid] == 0) & (model.geom_type != _GEOM.mjGEOM_PLANE)
    z = min([0.0, *(data.geom_xpos[fixed, 2] - model.geom_aabb[fixed, 5])])
    lines = [np.array([[at, -1.0, z], [at, 1.0, z]]) for at in np.linspace(-1, 1, 9)]
    return lines + [line[:, [1, 0, 2]] for line in lines]


def _furnished(stage: Stage, software: bool) -> mujoco.MjModel:
    """The arm, with a light and the surfaces' material."""
    arm = stage.arm
    spec = stage.arm.spec.copy()
    shade = (0.40, 0.43, 0.47)
    spec.add_texture(
        name=_TABLE, type=mujoco.mjtTexture.mjTEXTURE_2D, builtin=mujoco.mjtBuiltin.mjBUILTIN_FLAT, width=64,
        height=64, rgb1=shade, rgb2=shade, mark=mujoco.mjtMark.mjMARK_EDGE, markrgb=np.add(shade, 0.14),
    )  # fmt: skip
    spec.add_material(name=_TABLE).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = _TABLE
    for light in list(spec.lights):
        spec.delete(light)
    spec.worldbody.add_light(
        dir=[0, 0, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, diffuse=[0.38] * 3, specular=[0.05] * 3
    )
    # A software renderer spends most of its time on triangles, and only round ends need many stacks.
    rounded = np.isin(arm.model.geom_type, [int(_GEOM.mjGEOM_SPHERE), int(_GEOM.mjGEOM_CAPSULE)]).any()
    visual = spec.visual
    visual.headlight.ambient = [0.3] * 3
    visual.headlight.diffuse = [0.4] * 3
    visual.headlight.specular = [0.05] * 3
    visual.quality.shadowsize = 0
    visual.quality.offsamples = 0 if software else 4
    visual.quality.numslices, visual.quality.numstacks, visual.quality.numquads = (
        (16, 6 if rounded else 2, 1) if software else (40, 20, 1)
    )
    spec.stat.extent = 2 * arm.workspace.reach_m / 1.6
    visual.global_.fovy = 35
    model = spec.compile()
    if stage.close_up:  # The arm stands behind the task, and must not compete with it.
        behind = model.body_weldid[model.geom_bodyid] != model.body(TOOL).weldid
        model.geom_matid[behind] = -1
        model.geom_rgba[behind] = _rgba(_BEHIND)
    return model
