"""Haply's 2DIY and development kit, after Haply's published firmware and clients. Tried only on the emulator."""

import struct
from contextlib import suppress
from typing import NamedTuple

from drivers.base import ZERO, DeviceError, Sample, Vec
from drivers.pantograph import Pair, Pantograph
from drivers.polled import PacketDriver
from drivers.port import Port
from drivers.ports import is_virtual

RESET = 0
SETUP = 1
EXCHANGE = 2
MAX_TORQUE_NM = 0.123  # The board clips each motor here.
_ID = 5
_CW = 0
_CCW = 1


class Model(NamedTuple):
    """Pairs are for joint 1 and joint 2."""

    linkage: Pantograph
    counts: Pair  # For a turn.
    home_deg: Pair
    motors: tuple[int, int]
    encoders: tuple[int, int]
    swapped: bool  # Joint 2 is on port 1, and so comes first on the wire.

    def wired(self, pair: tuple[float, ...]) -> Pair:
        """From joint order to port order, or back."""
        return (pair[1], pair[0]) if self.swapped else (pair[0], pair[1])


MODELS = {
    "v3": Model(Pantograph(0.07, 0.09, 0.038), (4880, 4880), (168.0, 12.0), (_CCW, _CCW), (_CCW, _CCW), True),
    "v2": Model(Pantograph(0.07, 0.09, 0.0), (10752, 10752), (241.0, -61.0), (_CCW, _CW), (_CCW, _CW), True),
    "dev-kit": Model(Pantograph(0.05, 0.07, 0.02), (13824, 13824), (180.0, 0.0), (_CW, _CW), (_CW, _CW), False),
}


class Haply2diy(PacketDriver):
    protocol = "the 2DIY's protocol"
    before_opening = "Park the handle at home, since its encoders count from wherever it is when it connects."
    axes = 2
    header = bytes([_ID])
    answer_bytes = 9
    # Zero would be Reset. The id is no command, fits after EXCHANGE, and is next to nothing as a torque's high byte.
    padding = bytes([_ID]) * 9

    def __init__(
        self,
        port: Port | str,
        baud: int | None = None,
        model: str = "v3",
        home_deg: Pair | None = None,
        reverse_motors: bool = False,
        parked: bool = False,
        homing: object = None,
        counts: Pair | None = None,
    ) -> None:
        """`parked` is a person's word that the handle is at home now. Without it, only an emulator is homed.

        `homing` is that of a connection which has only just closed, so that nothing else has set the board up since.
        """
        self._parked = parked
        self.homing = homing
        usual = MODELS[model]
        motors = (usual.motors[0] ^ reverse_motors, usual.motors[1] ^ reverse_motors)
        self._model = usual._replace(counts=counts or usual.counts, home_deg=home_deg or usual.home_deg, motors=motors)
        self._angles_deg = self._model.home_deg
        self._heard_deg: dict[Vec, Pair] = {}
        if usual.linkage.position_m(self._angles_deg) is None:
            raise DeviceError(f"the linkage cannot close with its joints at {self._angles_deg}°")
        super().__init__(port, baud)

    def _connect(self) -> None:
        model = self._model
        poll = self._command(ZERO, False)
        first_deg, second_deg = model.wired(model.home_deg)
        first_counts, second_counts = model.wired(model.counts)
        setup = struct.pack(
            "<10B4f",
            *(SETUP, _ID, 0b11, *model.wired(model.motors), 0b11, *model.wired(model.encoders), 0, 0),
            *(first_deg, first_counts, second_deg, second_counts),
        )
        # Setup makes the present pose home. A restart finds the handle anywhere, so it must not repeat it.
        if self.homing == (self.port.name, setup) and not self._parked:
            with suppress(DeviceError):  # A board that has lost power does not answer.
                self._ask(poll, self._whole_answer, for_s=0.2)
                return
        if not (self._parked or is_virtual(self.port.name)):
            raise DeviceError(f"{self.before_opening} Then say so: in the window's dialog, or with --parked.")
        for message in (bytes([RESET, 0]), setup):
            if not self.port.write(message):  # The board would fill a cut Setup up with whatever came next.
                raise DeviceError(
                    f"{self.port.name}: the board did not take its setup; unplug it, and plug it in again"
                )
            self.port.wait(0.02)
        self._ask(poll, self._whole_answer)
        self.homing = (self.port.name, setup)

    def read(self, t_s: float) -> Sample | None:
        """Torques are worked out only at a pose that has passed the checks."""
        self._heard_deg.clear()
        if sample := super().read(t_s):
            self._angles_deg = self._heard_deg[sample.position_m]
        return sample

    def _position(self, body: bytes) -> Vec | None:
        angles_deg = self._model.wired(struct.unpack("<2f", body))
        if (handle := self._model.linkage.position_m(angles_deg)) is None:
            return None
        self._heard_deg[position_m := (handle.real, handle.imag, 0.0)] = angles_deg
        return position_m

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        torques_nm = self._model.linkage.torques_nm(self._angles_deg, complex(*force_n[:2]))
        share = MAX_TORQUE_NM / max(*map(abs, torques_nm), MAX_TORQUE_NM)  # Both alike, to keep the direction.
        if share < 1 or (any(force_n[:2]) and not any(torques_nm)):  # A singular pose gets no torque.
            self.traffic.fault("clipped", force_n[:2])
        first_nm, second_nm = (share * torque_nm + 0.0 for torque_nm in self._model.wired(torques_nm))
        return struct.pack("<2B2f", EXCHANGE, _ID, first_nm, second_nm)
