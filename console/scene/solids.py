"""Puts a task's solids into the true MuJoCo model, with contacts that have a stated stiffness.

MuJoCo's contacts are soft constraints. With an impedance d that does not vary and a reference stiffness k, one
gives the force k δ / (w (1 − d)), where w is the bodies' inverse weight, and adds the mass d / (w (1 − d)).
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import mujoco
import numpy as np

from console.core.compiled import Array
from console.core.vec import Vec
from console.scene.shapes import Plane, Tube

TIP = "farhand_tip"
RING = "farhand_ring"
PLANES = "farhand_planes"
BLOCK = "farhand_block"
TOOL = "farhand_tool"  # A body and a site that we add at the tool point.
MOUNT = "farhand_mount"  # The part of the tool that can give way.
TIP_M = 0.002  # The radius of the tool's tip.
BLOCK_KG = 0.02
_DAMPING_NS_M = 1.6
_BLOCK_DAMPING_NS_M = 12.0
_FRICTION_RATIO = 50.0  # Sideways damping is this many times that, so friction builds up over a few mm/s.
_SPRING_IMPEDANCE = 1e-4
_BLOCK_IMPEDANCE = 0.5  # A light body needs a higher one to be stable.
_IMPEDANCE_CURVE = (0.001, 0.5, 2)  # MuJoCo's defaults. With equal ends, the curve has no effect.
_GRASP_IMPEDANCE = 0.999
_GRASP_SOLREF = (0.004, 1)  # A time constant in seconds, and critical damping.
_BOARD_FRICTION = 0.6
# A geom collides with those whose `conaffinity` has its bit.
_TIP_BIT = 1
_RING_BIT = 2
_BLOCK_BIT = 4
_FOOT_BIT = 8
_GEOM = mujoco.mjtGeom


@dataclass
class Solids:
    """All that the tool can touch. Each point of contact is a spring with Coulomb friction."""

    stiffness_n_m: float = 0.0
    friction: float = 0.0
    planes: list[Plane] = field(default_factory=list)  # Where the tool point meets them.
    fixed: list[Tube] = field(default_factory=list)
    ring: Tube | None = None  # On the tool, in place of its tip.
    block: Tube | None = None  # Loose ones stay level, and rest on the first plane.
    blocks_m: list[Vec] = field(default_factory=list)  # Where each starts.

    def any(self) -> bool:
        return bool(self.planes or self.fixed)

    def __post_init__(self) -> None:
        if self.any() and not self.stiffness_n_m > 0:
            raise ValueError("solids need a stiffness_n_m above 0")
        if any(not tube.radius_m > 0 for tube in self.fixed):
            raise ValueError("a solid tube needs a radius_m above 0")
        if any(not np.isclose(np.linalg.norm(plane.normal), 1) for plane in self.planes):
            raise ValueError("a plane's normal must have a length of 1")


def add_solids(spec: mujoco.MjSpec, solids: Solids) -> None:
    if not solids.any():
        return
    for geom in spec.geoms:  # Only the tool touches things: the operator does not steer the elbow.
        geom.contype = geom.conaffinity = 0
    for pair in list(spec.pairs):
        spec.delete(pair)
    option = spec.option
    option.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_EQUALITY)
    option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND  # They cost more than they save here.
    option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    option.impratio = _FRICTION_RATIO
    planes = _add_massless_body(spec.worldbody, PLANES, mocap=True)
    for point_m, normal in solids.planes:
        quat = np.zeros(4)
        mujoco.mju_quatZ2Vec(quat, normal)
        place = {"pos": point_m - TIP_M * normal, "quat": quat}
        _add_geom(planes, _GEOM.mjGEOM_PLANE, 1.0, conaffinity=_TIP_BIT | _FOOT_BIT, **place)
    for tube in solids.fixed:
        _add_tube(spec.worldbody, tube, conaffinity=_TIP_BIT | _RING_BIT | _BLOCK_BIT)
    contact = _contact_options(solids.friction, _SPRING_IMPEDANCE)
    mount = _add_massless_body(spec.body(TOOL), MOUNT)
    if solids.ring:
        _add_tube(_add_massless_body(mount, RING), solids.ring, contype=_RING_BIT, **contact)
    else:
        _add_geom(mount, _GEOM.mjGEOM_SPHERE, TIP_M, name=TIP, contype=_TIP_BIT, **contact)
    for index, start_m in enumerate(solids.blocks_m):
        _add_block(spec, f"{BLOCK}{index}", start_m, solids)


def compliance(model: mujoco.MjModel) -> Array:
    """For each geom, the reference stiffness that makes 1 N/m against a fixed body."""
    return model.body_invweight0[model.geom_bodyid, 0] * (1 - model.geom_solimp[:, 0])


def set_stiffness(model: mujoco.MjModel, stiffness_n_m: float) -> None:
    moving = model.geom_contype != 0
    damping_ns_m = np.where(model.geom_solimp[:, 0] == _BLOCK_IMPEDANCE, _BLOCK_DAMPING_NS_M, _DAMPING_NS_M)
    if moving.any() and stiffness_n_m:
        reference = np.column_stack([stiffness_n_m * compliance(model), damping_ns_m * compliance(model)])
        model.geom_solref[moving] = -reference[moving]  # Negative values are a stiffness and a damping.


def _add_block(spec: mujoco.MjSpec, name: str, start_m: Vec, solids: Solids) -> None:
    assert solids.block is not None
    body = _add_massless_body(spec.worldbody, name, pos=start_m)
    body.mass = BLOCK_KG
    body.gravcomp = 1  # It is given weight along the task's own down.
    for axis in np.eye(3):
        joint = body.add_joint(type=mujoco.mjtJoint.mjJNT_SLIDE, axis=axis, armature=0, frictionloss=0, ref=0)
        joint.damping *= 0
        joint.stiffness *= 0
        joint.limited = joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
    _add_tube(
        body,
        solids.block,
        contype=_BLOCK_BIT,
        conaffinity=_BLOCK_BIT,
        **_contact_options(solids.friction, _BLOCK_IMPEDANCE),
    )
    # One contact with the board, where its rim would make thirty.
    _add_geom(
        body,
        _GEOM.mjGEOM_SPHERE,
        solids.block.radius_m,
        contype=_FOOT_BIT,
        **_contact_options(_BOARD_FRICTION, _BLOCK_IMPEDANCE),
    )
    grasp = spec.add_equality(type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_BODY, name1=MOUNT, name2=name)
    grasp.active = False
    grasp.solref = _GRASP_SOLREF
    grasp.solimp = [_GRASP_IMPEDANCE, _GRASP_IMPEDANCE, *_IMPEDANCE_CURVE]
    grasp.data[:] = 0


def _contact_options(friction: float, impedance: float) -> dict[str, Any]:
    """The moving geom's figures decide the contact."""
    solimp = [impedance, impedance, *_IMPEDANCE_CURVE]
    return {"priority": 1, "condim": 3 if friction else 1, "friction": [friction, 0, 0], "solimp": solimp}


def _add_massless_body(parent: mujoco.MjsBody, name: str, **place: Any) -> mujoco.MjsBody:
    return parent.add_body(name=name, explicitinertial=True, ipos=[0, 0, 0], mass=1e-9, inertia=[1e-12] * 3, **place)


def _add_tube(body: mujoco.MjsBody, tube: Tube, **contact: Any) -> None:
    if len(tube.points_m) == 1:
        _add_geom(body, _GEOM.mjGEOM_SPHERE, tube.radius_m, pos=tube.points_m[0], **contact)
    for start_m, end_m in pairwise(tube.points_m):
        _add_geom(body, _GEOM.mjGEOM_CAPSULE, tube.radius_m, fromto=[*start_m, *end_m], **contact)


def _add_geom(body: mujoco.MjsBody, kind: int, size_m: float, **given: Any) -> None:
    """Spelt out in full, since a user's arm may bring defaults of its own."""
    plain = {"contype": 0, "conaffinity": 0, "priority": 0, "margin": 0, "gap": 0, "mass": 0, "meshname": ""}
    body.add_geom(type=kind, size=[size_m] * 3, **plain | given)
