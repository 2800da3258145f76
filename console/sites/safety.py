"""The one gate between felt force and the device's motors."""

from math import inf

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add, capped, length, mul, sub
from console.protocol.states import Fault, State
from console.settings.model import Scenario
from console.sites.oscillation import OscillationWatch
from drivers import Device, Limits

RAMP_IN_S = 0.5
_RAMP_OUT_S = 0.1
_TORQUE_RISE_S = 0.01  # Torque takes at least this long to reach its limit.


class Safety(Record):
    state: int
    cause: int  # Of a fault that has not been reported yet.
    force_n: Vec
    torque_nm: Vec
    limit_nm: float
    gain: float
    limit_n: float
    stiffness_limit_n_m: float
    rate_limit_n_s: float
    force_scale: float
    hand_limit_m_s: float
    watched: bool
    stiffened: float  # A spring that stiffens under the hand gives energy back once, and that is no oscillation.
    watch: OscillationWatch

    def configure(self, scenario: Scenario, device: Device) -> None:
        settings = scenario.safety
        asked = (settings.max_force_n, settings.max_stiffness_n_m, settings.max_force_rate_n_s)
        lowest = [own if a is None else min(own, a) for own, a in zip(device.limits, asked, strict=True)]
        self.limit_n, self.stiffness_limit_n_m, self.rate_limit_n_s = lowest
        fitted = min(1.0, device.limits.force_n / scenario.robot.max_force_n)
        self.force_scale = fitted if settings.force_scale is None else settings.force_scale
        self.hand_limit_m_s = settings.max_hand_speed_m_s
        self.limit_nm = device.max_torque_nm
        self.watched = device.moved_by_force

    def limits(self) -> Limits:
        return Limits(self.limit_n, self.stiffness_limit_n_m, self.rate_limit_n_s)

    def enter(self, state: State) -> None:
        """Not a kernel, so that a stop can never wait for the compiler."""
        self.state = state
        self.force_n = self.torque_nm = ZERO
        self.gain = 0.0

    @kernel
    def armed(self) -> bool:
        return self.state == State.ARMING or self.state == State.ARMED

    @kernel
    def moving(self) -> bool:
        return self.state == State.FORCE_OFF or self.armed()

    @kernel
    def fault(self, cause: int) -> None:
        if self.state != State.FAULT:
            self.state = State.FAULT
            self.cause = cause

    @kernel
    def halt(self) -> None:
        """For a fault that has been reported, whichever arm had it."""
        self.state = State.FAULT
        self.cause = Fault.NONE
        self.force_n = self.torque_nm = ZERO

    @kernel
    def gate(self, felt_n: Vec, felt_nm: Vec, enabled: bool, coupled: bool, hand_m_s: Vec, round_trip_s: float) -> None:
        """Set `force_n` and `torque_nm`. They ramp out on the clutch; anything else that ends them does so at once."""
        if not length(felt_n) + length(felt_nm) < inf:
            self.fault(Fault.BAD_FORCE)
        if self.armed() and self.watched:
            if length(hand_m_s) > self.hand_limit_m_s:
                self.fault(Fault.OVERSPEED)
            elif self.watch.unstable(
                mul(self.force_n, 1 / max(self.stiffened, 1.0)), hand_m_s, self.limit_n, round_trip_s
            ):
                self.fault(Fault.OSCILLATION)
        if not (self.armed() and enabled):
            self.force_n = self.torque_nm = ZERO
            self.gain = 0.0
            self.watch.reset()
            return
        self.gain = min(self.gain + TICK_S / RAMP_IN_S, 1.0) if coupled else max(self.gain - TICK_S / _RAMP_OUT_S, 0.0)
        if self.gain == 1.0:
            self.state = State.ARMED
        wanted_n = mul(capped(mul(felt_n, self.force_scale), self.limit_n), self.gain)
        step_n = capped(sub(wanted_n, self.force_n), self.rate_limit_n_s * TICK_S)
        self.force_n = capped(add(self.force_n, step_n), self.limit_n)
        wanted_nm = mul(capped(mul(felt_nm, self.force_scale), self.limit_nm), self.gain)
        step_nm = capped(sub(wanted_nm, self.torque_nm), self.limit_nm * TICK_S / _TORQUE_RISE_S)
        self.torque_nm = capped(add(self.torque_nm, step_nm), self.limit_nm)
