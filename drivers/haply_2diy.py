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
_BOTH_PORTS = 0b11
_RESUME_S = 0.2  # A board that is still set up answers at once.
_SETTLE_S = 0.02


class HaplyModel(NamedTuple):
    """Pairs are for joint 1 and joint 2."""

    linkage: Pantograph
    counts: Pair  # For a turn.
    home_deg: Pair
    motors: tuple[int, int]
    encoders: tuple[int, int]
    swapped: bool  # Joint 2 is on port 1, and so comes first on the wire.

    def setup_message(self) -> bytes:
        """Tells the board which way its motors and encoders turn, and that its present pose is home."""
        motors = bytes([_BOTH_PORTS, *map(int, self.wired(self.motors))])
        encoders = bytes([_BOTH_PORTS, *map(int, self.wired(self.encoders))])
        no_other_sensors = bytes(2)
        joints = b"".join(
            struct.pack("<2f", home_deg, counts)
            for home_deg, counts in zip(self.wired(self.home_deg), self.wired(self.counts), strict=True)
        )
        return bytes([SETUP, _ID]) + motors + encoders + no_other_sensors + joints

    def wired(self, pair: tuple[float, ...]) -> Pair:
        """From joint order to port order, or back."""
        return (pair[1], pair[0]) if self.swapped else (pair[0], pair[1])


MODELS = {
    "v3": HaplyModel(Pantograph(0.07, 0.09, 0.038), (4880, 4880), (168.0, 12.0), (_CCW, _CCW), (_CCW, _CCW), True),
    "v2": HaplyModel(Pantograph(0.07, 0.09, 0.0), (10752, 10752), (241.0, -61.0), (_CCW, _CW), (_CCW, _CW), True),
    "dev-kit": HaplyModel(Pantograph(0.05, 0.07, 0.02), (13824, 13824), (180.0, 0.0), (_CW, _CW), (_CW, _CW), False),
}


def _reversed(direction: int) -> int:
    return _CW if direction == _CCW else _CCW


class Haply2diy(PacketDriver):
    """The board takes joint torques and answers with joint angles, so the kinematics are done here."""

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
        motors = usual.motors
        if reverse_motors:
            motors = (_reversed(motors[0]), _reversed(motors[1]))
        self._model = usual._replace(counts=counts or usual.counts, home_deg=home_deg or usual.home_deg, motors=motors)
        self._angles_deg = self._model.home_deg
        self._heard_deg: dict[Vec, Pair] = {}
        if usual.linkage.position_m(self._angles_deg) is None:
            raise DeviceError(f"the linkage cannot close with its joints at {self._angles_deg}°")
        super().__init__(port, baud)

    def _connect(self) -> None:
        poll = self._command(ZERO, False)
        setup = self._model.setup_message()
        # Setup makes the present pose home. A restart finds the handle anywhere, so it must not repeat it.
        if self.homing == (self.port.name, setup) and not self._parked:
            with suppress(DeviceError):  # A board that has lost power does not answer.
                self._ask(poll, self._whole_answer, for_s=_RESUME_S)
                return
        if not (self._parked or is_virtual(self.port.name)):
            raise DeviceError(f"{self.before_opening} Then say so: in the window's dialog, or with --parked.")
        for message in (bytes([RESET, 0]), setup):
            if not self.port.write(message):  # The board would fill a cut Setup up with whatever came next.
                raise DeviceError(
                    f"{self.port.name}: the board did not take its setup; unplug it, and plug it in again"
                )
            self.port.wait(_SETTLE_S)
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
        handle_m = self._model.linkage.position_m(angles_deg)
        if handle_m is None:
            return None
        position_m = (handle_m.real, handle_m.imag, 0.0)
        self._heard_deg[position_m] = angles_deg
        return position_m

    def _command(self, force_n: Vec, armed: bool) -> bytes:
        torques_nm = self._model.linkage.torques_nm(self._angles_deg, complex(*force_n[:2]))
        share = MAX_TORQUE_NM / max(*map(abs, torques_nm), MAX_TORQUE_NM)  # Both alike, to keep the direction.
        singular = any(force_n[:2]) and not any(torques_nm)
        if share < 1 or singular:
            self.traffic.fault("clipped", force_n[:2])
        # Adding zero turns -0.0 into 0.0.
        first_nm, second_nm = (share * torque_nm + 0.0 for torque_nm in self._model.wired(torques_nm))
        return struct.pack("<2B2f", EXCHANGE, _ID, first_nm, second_nm)
