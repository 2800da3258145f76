"""MuJoCo's C functions, as kernels call them. Its Python wrappers would cost more than the physics."""

import ctypes
from pathlib import Path
from typing import Any

import mujoco
from llvmlite import binding
from numba import types

from console.core.compiled import Doubles, Record, doubles

_FOLDER = Path(mujoco.__file__).parent
_LIBRARY = ctypes.CDLL(str(next(path for name in ("libmujoco*", "mujoco.dll") for path in _FOLDER.glob(name))))
_ADDRESS = types.int64
_DOUBLES = types.CPointer(types.float64)
_INT = types.int32


def _function(name: str, *arguments: Any) -> Any:
    binding.add_symbol(name, ctypes.cast(getattr(_LIBRARY, name), ctypes.c_void_p).value)
    return types.ExternalFunction(name, types.void(*arguments))


mj_step1 = _function("mj_step1", _ADDRESS, _ADDRESS)
mj_step2 = _function("mj_step2", _ADDRESS, _ADDRESS)
mj_kinematics = _function("mj_kinematics", _ADDRESS, _ADDRESS)
mj_comPos = _function("mj_comPos", _ADDRESS, _ADDRESS)
mj_comVel = _function("mj_comVel", _ADDRESS, _ADDRESS)
mj_invConstraint = _function("mj_invConstraint", _ADDRESS, _ADDRESS)
mj_rnePostConstraint = _function("mj_rnePostConstraint", _ADDRESS, _ADDRESS)
mj_jacSite = _function("mj_jacSite", _ADDRESS, _ADDRESS, _DOUBLES, _DOUBLES, _INT)
mj_jacDot = _function("mj_jacDot", _ADDRESS, _ADDRESS, _DOUBLES, _DOUBLES, _DOUBLES, _INT)
mj_rne = _function("mj_rne", _ADDRESS, _ADDRESS, _INT, _DOUBLES)
mju_cholFactor = _function("mju_cholFactor", _DOUBLES, _INT, types.float64)
mju_cholSolve = _function("mju_cholSolve", _DOUBLES, _DOUBLES, _DOUBLES, _INT)


class Simulation(Record):
    """An MjData and its model. Whoever makes this must keep the MjData."""

    model_address: int
    data_address: int
    joints: int
    qpos: Doubles
    qvel: Doubles

    def __init__(self, data: mujoco.MjData) -> None:
        # Making an MjData installs a profiling timer, which reads the clock some thirty times a step.
        ctypes.c_void_p.in_dll(_LIBRARY, "mjcb_time").value = None
        self.model_address = data.model._address
        self.data_address = data._address
        self.joints = data.model.nv
        self.qpos = doubles(data.qpos)
        self.qvel = doubles(data.qvel)
