"""An arm as both sites know it: its nominal MuJoCo model, start pose and workspace."""

import logging
import re
from dataclasses import dataclass
from math import dist
from pathlib import Path

import mujoco
import numpy as np

from console.core.compiled import Array
from console.core.errors import InputError, unknown
from console.core.tick import TICK_S
from console.core.vec import Quat, Vec
from console.protocol.signals import MOST_JOINTS
from console.robot.settings import ArmSettings
from console.robot.workspace import Workspace
from console.scene.solids import TOOL
from resources import bundled

_UNLIMITED_NM = 10_000.0
_SINGULAR = 0.02  # The Jacobian's least singular value, with lengths in reaches, below which a pose is unusable.
_LARGEST_BYTES = 50 * 2**20

# MuJoCo would otherwise leave a log file in the working folder.
mujoco.set_mju_user_warning(logging.getLogger("mujoco").info)


@dataclass(frozen=True)
class Arm:
    spec: mujoco.MjSpec
    model: mujoco.MjModel
    home_rad: Array
    home_m: Vec
    home_quat: Quat
    workspace: Workspace

    @property
    def joints(self) -> int:
        return self.model.nv

    @property
    def task_size(self) -> int:
        """6 if the arm has the joints to hold its tool's orientation, else 3."""
        return 6 if self.joints >= 6 else 3

    def custom(self, name: str) -> float:
        """A number from the model's <custom> section, or 0."""
        return next((float(numeric.data[0]) for numeric in self.spec.numerics if numeric.name == name), 0.0)


class Kinematics:
    """The tool's pose and Jacobian for any joint positions."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self.model = model
        self.data = mujoco.MjData(model)
        self.jacobian = np.zeros((6, model.nv))
        self.site = model.site(TOOL).id
        self.position_m: Array = self.data.site_xpos[self.site]
        self.quat: Array = self.data.xquat[model.body(TOOL).id]
        self._qpos = self.data.qpos
        self._linear = self.jacobian[:3]
        self._angular = self.jacobian[3:]

    def pose(self, joints_rad: Array) -> None:
        self._qpos[:] = joints_rad
        mujoco.mj_kinematics(self.model, self.data)
        mujoco.mj_comPos(self.model, self.data)
        mujoco.mj_jacSite(self.model, self.data, self._linear, self._angular, self.site)

    def solve(self, start_rad: Array, position_m: Array, quat: Array | None = None) -> Array:
        """Joints near `start_rad` that put the tool there, or as close as it gets."""
        joints_rad = start_rad.copy()
        error = np.zeros(6)
        size = 3 if quat is None else 6
        for _ in range(20):
            self.pose(joints_rad)
            error[:3] = position_m - self.position_m
            if quat is not None:
                mujoco.mju_subQuat(error[3:], quat, self.quat)
                mujoco.mju_rotVecQuat(error[3:], error[3:].copy(), self.quat)
            if np.abs(error).max() < 1e-4:
                break
            jacobian = self.jacobian[:size]
            step_rad = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + 1e-3 * np.eye(size), error[:size])
            joints_rad += step_rad / max(1.0, 3 * np.abs(step_rad).max())
        return joints_rad


def load_arm(settings: ArmSettings) -> Arm:
    names = bundled("robots")
    path = names.get(settings.model, Path(settings.model))
    if not path.is_file():
        raise InputError(f"{path}: no such file, and not one of the bundled arms {', '.join(names)}")
    if path.stat().st_size > _LARGEST_BYTES:
        raise InputError(f"{path}: larger than the limit of {_LARGEST_BYTES // 2**20} MB")
    try:
        spec = _read(path)
        keyframe_rad = _keep_chain(spec, _add_tool(spec, settings.tool))
        _drive_by_torque(spec)
        model = spec.compile()
        kinematics = Kinematics(model)
        shoulder_m, reach_m = _reach(kinematics)
        home_rad = _home(kinematics, np.array(settings.home_rad or keyframe_rad), reach_m)
    except ValueError as error:  # MuJoCo's errors and our own.
        raise InputError(f"{path}: {' '.join(str(error).split())[:300]}") from error
    kinematics.pose(home_rad)
    home_m = tuple(kinematics.position_m.tolist())
    home_quat = tuple(kinematics.quat.tolist())
    radius_m = max(0.95 * reach_m, dist(home_m, shoulder_m))
    return Arm(spec, model, home_rad, home_m, home_quat, Workspace(home_m, settings.workspace_mm, shoulder_m, radius_m))


def _read(path: Path) -> mujoco.MjSpec:
    if path.suffix.islower():
        spec = mujoco.MjSpec.from_file(str(path))
    else:  # MuJoCo knows a file's kind by its ending, in small letters only.
        spec = mujoco.MjSpec.from_string(path.read_text("utf-8-sig"))
        spec.modelfiledir = str(path.parent)
    spec.compiler.fusestatic = False
    spec.compiler.balanceinertia = True
    for mesh in spec.meshes:
        # ROS names a mesh from its package's folder, which is the file's or one above it.
        if name := re.sub(r"^package:/+", "", mesh.file) if mesh.file.startswith("package:") else "":
            tails = (Path(name), Path(*Path(name).parts[1:]))
            places = (folder / tail for folder in path.resolve().parents for tail in tails)
            mesh.file = str(next((place for place in places if place.is_file()), mesh.file))
    return spec


def _add_tool(spec: mujoco.MjSpec, name: str) -> mujoco.MjsBody:
    model = spec.compile()
    if spec.site(name) is not None:
        parent = spec.site(name).parent
        place = {"pos": model.site(name).pos, "quat": model.site(name).quat}
    elif spec.body(name) is not None:
        parent = spec.body(name)
        place = {}
    else:
        known = [item.name for item in (*spec.sites, *spec.bodies[1:]) if item.name]
        raise ValueError(f"robot.tool: {unknown('site or body', name, known[-12:])}")
    tool = parent.add_body(name=TOOL, explicitinertial=True, ipos=[0, 0, 0], **place)
    tool.add_site(name=TOOL)
    return tool


def _keep_chain(spec: mujoco.MjSpec, tool: mujoco.MjsBody) -> list[float]:
    """Weld every joint that does not move the tool. Returns the rest's positions in the first keyframe."""
    model = spec.compile()
    bodies = set()
    body = tool.id
    while body:
        bodies.add(body)
        body = model.body_parentid[body]
    chain = [i for i in range(model.njnt) if model.jnt_bodyid[i] in bodies]
    plain = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))
    if any(model.jnt_type[i] not in plain for i in chain):
        raise ValueError("the arm must have a fixed base, and only hinge and slide joints")
    if not 3 <= len(chain) <= MOST_JOINTS:
        raise ValueError(f"{len(chain)} joints move the tool; an arm needs 3 to {MOST_JOINTS}")
    keyframe_rad = model.key_qpos[0, model.jnt_qposadr[chain]].tolist() if model.nkey else []
    for i, actuator in enumerate(spec.actuators):  # A motor's limit becomes its joint's.
        joint = spec.joint(actuator.target) if actuator.trntype == mujoco.mjtTrn.mjTRN_JOINT else None
        if joint is not None and not model.jnt_actfrclimited[joint.id]:
            is_motor = actuator.biastype == mujoco.mjtBias.mjBIAS_NONE and model.actuator_ctrllimited[i]
            limits = actuator.ctrlrange * actuator.gainprm[0] if is_motor else actuator.forcerange
            joint.actfrcrange = np.sort(limits * actuator.gear[0])
    others = [joint for joint in spec.joints if joint.id not in chain]
    for item in (*spec.keys, *spec.sensors, *spec.actuators, *spec.equalities, *spec.tendons, *others):
        spec.delete(item)
    return keyframe_rad


def _drive_by_torque(spec: mujoco.MjSpec) -> None:
    for i, joint in enumerate(spec.joints):
        joint.name = joint.name or f"farhand_joint{i}"
        if not joint.actfrcrange[0] < joint.actfrcrange[1]:
            joint.actfrcrange = [-_UNLIMITED_NM, _UNLIMITED_NM]
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_TRUE
        joint.stiffness *= 0
        spec.add_actuator(default=None, trntype=mujoco.mjtTrn.mjTRN_JOINT, target=joint.name).set_to_motor()
        actuator = spec.actuators[-1]
        actuator.gear = [1, 0, 0, 0, 0, 0]
        actuator.ctrllimited = actuator.forcelimited = mujoco.mjtLimited.mjLIMITED_FALSE
    for body in spec.bodies:
        body.gravcomp = 0  # The controller does this itself.
    spec.option.timestep = TICK_S
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    # A run that diverges must show it, not start again from zero.
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_AUTORESET


def _poses(model: mujoco.MjModel, count: int, widest_rad: float) -> Array:
    low, high = np.where(model.jnt_limited[:, None], model.jnt_range, [-np.pi, np.pi]).T
    middle = (low + high) / 2
    half = np.minimum(0.45 * (high - low), widest_rad)
    return np.random.default_rng(0).uniform(middle - half, middle + half, (count, model.nv))


def _home(kinematics: Kinematics, given_rad: Array, reach_m: float) -> Array:
    model = kinematics.model

    def dexterity(joints_rad: Array) -> float:
        kinematics.pose(joints_rad)
        low, high = model.jnt_range.T
        if (model.jnt_limited & ((joints_rad < low) | (joints_rad > high))).any():
            return 0.0
        jacobian = kinematics.jacobian / np.repeat([reach_m, 1.0], 3)[:, None]
        return np.linalg.svd(jacobian[: 6 if model.nv >= 6 else 3], compute_uv=False)[-1]

    if len(given_rad) not in (0, model.nv):
        raise ValueError(f"robot.home_rad has {len(given_rad)} values for {model.nv} joints")
    home_rad = given_rad if len(given_rad) else np.zeros(model.nv)
    if not len(given_rad) and dexterity(home_rad) < _SINGULAR:  # Many arms are drawn bolt upright.
        home_rad = max(_poses(model, 300, 2.0), key=dexterity)
    if dexterity(home_rad) < _SINGULAR:
        raise ValueError("the start pose is singular or past a joint's limit; set robot.home_rad")
    return home_rad


def _reach(kinematics: Kinematics) -> tuple[Vec, float]:
    """The point on the first joint's axis that is level with the second, and the farthest reach from it."""
    data = kinematics.data
    kinematics.pose(kinematics.model.qpos0)
    axis = data.xaxis[0]
    shoulder_m = tuple((data.xanchor[0] + axis * (axis @ (data.xanchor[1] - data.xanchor[0]))).tolist())
    reach_m = 0.0
    for joints_rad in _poses(kinematics.model, 1000, np.pi):
        kinematics.pose(joints_rad)
        reach_m = max(reach_m, dist(kinematics.position_m.tolist(), shoulder_m))
    return shoulder_m, reach_m
