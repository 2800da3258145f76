"""A Haply board with a pantograph on its first two ports. Like the real one, it has no watchdog."""

import struct
from math import inf, isfinite

from drivers.base import Device
from drivers.emulators.base import Emulator
from drivers.haply_2diy import EXCHANGE, MAX_TORQUE_NM, MODELS, RESET, SETUP
from drivers.pantograph import Pair

_SIZES = {RESET: 2, SETUP: 26, EXCHANGE: 10}
_CARRY_S = 0.5


class Haply2diyEmulator(Emulator):
    """Its handle is parked at home for each Setup, and then carried to the middle of the workspace."""

    def __init__(self, hand: Device, model: str = "v3", counts: Pair | None = None) -> None:
        """`counts` are its encoders' true ones for a turn, if they are not the model's."""
        super().__init__(hand)
        self.driver_options = {"model": model}
        self._model = MODELS[model]._replace(counts=counts or MODELS[model].counts)
        linkage = self._model.linkage
        self._home_m = linkage.position_m(self._model.home_deg) or 0j
        self._middle_m = complex(linkage.spacing_m / 2, 0.65 * (linkage.arm_m + linkage.forearm_m))
        self._data = b""
        self._id = 0
        self._set_up_s = -inf
        self._angles_deg = self._model.home_deg

    def receive(self, t_s: float, data: bytes) -> bytes:
        self._data += data
        reply = b""
        while self._data:
            kind = self._data[0]
            size = _SIZES.get(kind, 1)
            if len(self._data) < size:
                break
            message = self._data[1:size]
            if kind == EXCHANGE and (not self._id or message[0] != self._id):
                size = 2  # The firmware then takes the torques for commands.
            elif kind == EXCHANGE:
                reply += self._exchange(t_s, self._model.wired(struct.unpack("<2f", message[1:])))
            elif kind == SETUP:
                self._set_up(t_s, message)
            elif kind == RESET:
                self._id = 0  # The motors keep their torque.
            self._data = self._data[size:]
        return reply

    def _set_up(self, t_s: float, message: bytes) -> None:
        model = self._model
        values = struct.unpack("<9B4f", message)
        self._id = values[0]
        self._set_up_s = t_s
        self._motor_signs = _signs(model.wired(values[2:4]), model.motors)
        self._encoder_signs = _signs(model.wired(values[5:7]), model.encoders)
        self._start_deg = model.wired(values[9::2])
        self._counts = model.wired(values[10::2])

    def _exchange(self, t_s: float, torques_nm: Pair) -> bytes:
        model = self._model
        linkage = self._model.linkage
        first_nm, second_nm = (
            sign * min(max(torque_nm, -MAX_TORQUE_NM), MAX_TORQUE_NM) if isfinite(torque_nm) else MAX_TORQUE_NM
            for sign, torque_nm in zip(self._motor_signs, torques_nm, strict=True)
        )
        force_n = linkage.force_n(self._angles_deg, (first_nm, second_nm))
        self._push(t_s, (force_n.real, force_n.imag, 0.0))
        share = min((t_s - self._set_up_s) / _CARRY_S, 1.0)
        way_m = self._middle_m + complex(*self._sense(t_s).position_m[:2]) - self._home_m
        self._angles_deg = linkage.angles_deg(self._home_m + way_m * share**2 * (3 - 2 * share))
        reported_deg = (self._reported_deg(0), self._reported_deg(1))
        return struct.pack("<B2f", self._id, *model.wired(reported_deg))

    def _reported_deg(self, joint: int) -> float:
        """The board counts whole steps of the true encoder, and turns them into degrees as its Setup told it."""
        moved_deg = self._angles_deg[joint] - self._model.home_deg[joint]
        steps = self._encoder_signs[joint] * round(moved_deg / 360 * self._model.counts[joint])
        return self._start_deg[joint] + steps * 360 / (self._counts[joint] or inf)


def _signs(told: Pair, wired: tuple[int, int]) -> list[int]:
    return [1 if a == b else -1 for a, b in zip(told, wired, strict=True)]
