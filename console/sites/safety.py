"""The one gate between felt force and the device's motors."""

from math import inf

from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add, capped, length, mul, sub
from console.protocol.states import State
from console.settings.model import Scenario
from console.sites.oscillation import OscillationWatch
from drivers import Device, Limits

RAMP_IN_S = 0.5
_RAMP_OUT_S = 0.1
STOPPED, FORCE_OFF, ARMING, ARMED, FAULT = (int(state) for state in State)

# Faults that kernels find. Their numbers are places in this list.
CAUSES = (
    "",
    "the force is not a finite number",
    "the device's position is not a finite number",
    "the robot's state is not a finite number",
    "the device stopped answering",
    "the handle moved faster than the hand speed limit",
    "the force was oscillating",
    "the arm cannot follow: it is at a joint or torque limit",
)
BAD_FORCE, BAD_HAND, BAD_ROBOT, SILENT_DEVICE, OVERSPEED, OSCILLATION, STUCK = range(1, len(CAUSES))


class Safety(Record):
    state: int
    cause: int  # Of a fault that has not been reported yet.
    force_n: Vec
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
        self.watched = device.moved_by_force

    def limits(self) -> Limits:
        return Limits(self.limit_n, self.stiffness_limit_n_m, self.rate_limit_n_s)

    def enter(self, state: State) -> None:
        """Not a kernel, so that a stop can never wait for the compiler."""
        self.state = state
        self.force_n = ZERO
        self.gain = 0.0

    @kernel
    def armed(self) -> bool:
        return ARMING <= self.state <= ARMED

    @kernel
    def moving(self) -> bool:
        return FORCE_OFF <= self.state <= ARMED

    @kernel
    def fault(self, cause: int) -> None:
        if self.state != FAULT:
            self.state = FAULT
            self.cause = cause

    @kernel
    def gate(self, felt_n: Vec, enabled: bool, coupled: bool, hand_m_s: Vec, round_trip_s: float) -> None:
        """Set `force_n`. It ramps out on the clutch; anything else that ends it does so at once."""
        if not length(felt_n) < inf:
            self.fault(BAD_FORCE)
        if self.armed() and self.watched:
            if length(hand_m_s) > self.hand_limit_m_s:
                self.fault(OVERSPEED)
            elif self.watch.unstable(
                mul(self.force_n, 1 / max(self.stiffened, 1.0)), hand_m_s, self.limit_n, round_trip_s
            ):
                self.fault(OSCILLATION)
        if not (self.armed() and enabled):
            self.force_n = ZERO
            self.gain = 0.0
            self.watch.reset()
            return
        self.gain = min(self.gain + TICK_S / RAMP_IN_S, 1.0) if coupled else max(self.gain - TICK_S / _RAMP_OUT_S, 0.0)
        if self.gain == 1.0:
            self.state = ARMED
        wanted_n = mul(capped(mul(felt_n, self.force_scale), self.limit_n), self.gain)
        step_n = capped(sub(wanted_n, self.force_n), self.rate_limit_n_s * TICK_S)
        self.force_n = capped(add(self.force_n, step_n), self.limit_n)
