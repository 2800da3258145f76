"""Mouse and keyboard as a master. The window says where the pointer has taken the hand."""

from collections.abc import Callable

from drivers.base import VIRTUAL_LIMITS, Device, Sample, Vec

_SMOOTHING_RAD_S = 45.0  # Critically damped: rounds off the steps between mouse events.
_LONGEST_STEP_S = 0.005
_STIFFEST_N_M = 1000.0  # Force is set by eye, so a pixel must not be worth much.


class Pointer(Device):
    """Follows the pointer through a critically damped filter: dv/dt = ω² (pointer − x) − 2 ω v."""

    physical = False
    moved_by_force = False

    def __init__(self, pointer: Callable[[], tuple[Vec, int]], felt_n_m: float = 0.0) -> None:
        """`pointer` returns the hand's position and the buttons. `felt_n_m` is a stiffness that the task must show."""
        self.limits = VIRTUAL_LIMITS._replace(stiffness_n_m=max(_STIFFEST_N_M, felt_n_m))
        self._pointer = pointer
        self._position_m = list(pointer()[0])
        self._velocity_m_s = [0.0, 0.0, 0.0]
        self._last_s = float("-inf")

    def read(self, t_s: float) -> Sample:
        aim_m, buttons = self._pointer()
        step_s = min(t_s - self._last_s, _LONGEST_STEP_S)
        self._last_s = t_s
        x = self._position_m
        v = self._velocity_m_s
        for i in range(3):
            v[i] += step_s * _SMOOTHING_RAD_S * (_SMOOTHING_RAD_S * (aim_m[i] - x[i]) - 2 * v[i])
            x[i] += step_s * v[i]
        return Sample((x[0], x[1], x[2]), (v[0], v[1], v[2]), buttons)
