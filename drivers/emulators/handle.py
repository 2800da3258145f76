"""A handle with nobody on it, for the bench: a mass with damping and friction, integrated exactly."""

import zlib
from collections import deque
from collections.abc import MutableSequence
from math import copysign, expm1, log1p
from random import Random

from drivers.base import ZERO, Device, Sample, Vec

# Places on the board through which a window holds the handle, reads its force, and upsets its cable.
HELD = 0
AIM_M = 1
GAUGE_N = 4
CUT = 7
NOISY = 8
BOARD_SIZE = 9
_HAND_M_S = 0.2
_AT_REST = [0.0, 0.0, 0.0]


class Handle(Device):
    """On each axis, m dv/dt = force − b v − friction × sign(v), between two end stops."""

    physical = False

    def __init__(
        self,
        mass_kg: float = 0.1,
        damping_ns_m: float = 2.0,
        friction_n: float = 0.0,
        delay_ms: float = 0.0,
        step_mm: float = 0.0,
        noise_mm: float = 0.0,
        travel_mm: float = 100.0,
        sensor_gain: float = 1.0,
        motor_gain: float = 1.0,
        board: MutableSequence[float] | None = None,
    ) -> None:
        """Force reaches it `delay_ms` late. The gains are faults for a calibration to find."""
        self._lag_s = mass_kg / damping_ns_m
        self._damping_ns_m = damping_ns_m
        self._friction_n = friction_n
        self._delay_s = delay_ms / 1000
        self._step_m = step_mm / 1000
        self._noise_m = noise_mm / 1000
        self._stop_m = travel_mm / 2000
        self._sensor_gain = sensor_gain
        self._motor_gain = motor_gain
        if (sensor_gain, motor_gain) != (1, 1):  # It is another unit, which needs a profile of its own.
            self.serial_number = f"-{zlib.crc32(repr((sensor_gain, motor_gain)).encode()):08X}"
        self.board = [0.0] * BOARD_SIZE if board is None else board
        self._position_m = [0.0, 0.0, 0.0]
        self._velocity_m_s = [0.0, 0.0, 0.0]
        self._asked_n = ZERO
        self._force_n = ZERO
        self._t_s = 0.0
        self._coming: deque[tuple[float, Vec]] = deque()
        self._random = Random(1)

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        if force_n != self._asked_n:
            self._asked_n = force_n
            self._coming.append((t_s + self._delay_s, force_n))
            self._catch_up(t_s)

    def read(self, t_s: float) -> Sample:
        self._catch_up(t_s)
        x, y, z = map(self._sensed_m, self._position_m) if self._noise_m or self._step_m else self._position_m
        vx, vy, vz = self._velocity_m_s
        gain = self._sensor_gain
        return Sample((gain * x, gain * y, gain * z), (gain * vx, gain * vy, gain * vz))

    def _sensed_m(self, position_m: float) -> float:
        if self._noise_m:
            position_m += self._random.gauss(0.0, self._noise_m)
        return round(position_m / self._step_m) * self._step_m if self._step_m else position_m

    def _catch_up(self, t_s: float) -> None:
        while self._coming and self._coming[0][0] <= t_s:
            from_s, (x, y, z) = self._coming.popleft()
            self._advance(from_s)
            self._force_n = (x * self._motor_gain, y * self._motor_gain, z * self._motor_gain)
            self.board[GAUGE_N : GAUGE_N + 3] = self._force_n
        if self._force_n != ZERO or self._velocity_m_s != _AT_REST or self.board[HELD]:
            self._advance(t_s)
        elif t_s > self._t_s:
            self._t_s = t_s

    def _advance(self, t_s: float) -> None:
        if (step_s := t_s - self._t_s) <= 0:
            return
        self._t_s = t_s
        held = self.board[HELD]
        for i, (x, v, force_n) in enumerate(zip(self._position_m, self._velocity_m_s, self._force_n, strict=True)):
            if held:
                furthest_m = _HAND_M_S * step_s
                x += min(max(self.board[AIM_M + i] - x, -furthest_m), furthest_m)
                v = 0.0
            elif v or force_n:
                x, v = self._slide(x, v, force_n, step_s)
            if abs(x) > self._stop_m:
                x = copysign(self._stop_m, x)
                v = 0.0
            self._position_m[i] = x
            self._velocity_m_s[i] = v

    def _slide(self, x: float, v: float, force_n: float, step_s: float) -> tuple[float, float]:
        """Velocity tends to a final value, until it reverses and friction changes side."""
        if not v and abs(force_n) <= self._friction_n:
            return x, 0.0
        final = (force_n - copysign(self._friction_n, v or force_n)) / self._damping_ns_m
        if self._friction_n and v * final < 0:
            halt_s = self._lag_s * log1p(-v / final)
            if halt_s < step_s:
                return self._slide(x + final * halt_s + v * self._lag_s, 0.0, force_n, step_s - halt_s)
        share = -expm1(-step_s / self._lag_s)
        return x + final * step_s + (v - final) * self._lag_s * share, v + (final - v) * share
