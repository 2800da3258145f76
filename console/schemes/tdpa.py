"""Time-domain passivity: each end damps whatever it has no energy for.

Position goes forward and force comes back. Each end has a tank of energy E (J), and may give out a power of
P = E / τ (W). Beyond that, the master adds a damping force −(F·v − P) v / |v|², and the slave refuses the velocity
(F·v − P) F / |F|².

The ends exchange running totals, so energy in a lost packet comes with the next one.
"""

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add, add_scaled, capped, clamp, dot, length, mul, put, sub, take
from console.schemes.base import MasterState, Scheme, SlaveState
from console.schemes.passivity import ENERGY_PLOT, MASTER_ENERGY, SLAVE_ENERGY, with_light_contact

# Places in a packet's `payload`.
_FORCE = 0
_COUPLING = 3
_ENERGY = 4
# An end keeps what this much travel against its force would cost. A hoard would hide later activity.
_MASTER_KEEPS_M = 0.04
_SLAVE_KEEPS_M = 0.004
_KEPT_J = 0.002
_SPEND_S = 0.05  # The damping comes in gradually, as a tank runs low.
_LOOP_GAIN = 1.1  # Coupling times round trip over damping. The delayed loop rings on at π/2.
_RETUNE_S = 1.5
_SERVO_LAG_S = 0.015
_LONGEST_GAP_S = 0.3
_GAP_MEMORY_S = 30.0
_CATCH_UP_RAD_S = 30.0
_CATCH_UP_M_S = 0.2
_DRIFT_RAD_S = 5.0
_FREE_N = 0.5


class TdpaSettings(Section):
    damping_ns_m: float = setting(
        30.0, "Master damping", "Higher feels stiffer in contact, and heavier in free motion.", 1, 100
    )
    coupling_n_m: float = setting(2000.0, "Stiffest coupling", "It softens as the round trip grows.", 10, 5000)


class Tank(Record):
    """The passivity observer: what has come in at this end or been sent to it, less what has left."""

    level_j: float
    sent_j: float
    heard_j: float

    @kernel
    def budget_w(self, heard_j: float, force_n: Vec) -> float:
        """The most power that may leave in this tick."""
        room_j = max(_KEPT_J + _MASTER_KEEPS_M * length(force_n) - self.level_j, 0.0)
        self.level_j += min(heard_j - self.heard_j, room_j)
        self.heard_j = heard_j
        return max(self.level_j, 0.0) / _SPEND_S

    @kernel
    def spend(self, force_n: Vec, velocity_m_s: Vec, kept_m: float) -> None:
        """Power leaves when the two agree."""
        gained_j = -dot(force_n, velocity_m_s) * TICK_S
        self.level_j += gained_j
        spare_j = max(min(self.level_j - _KEPT_J - kept_m * length(force_n), 2 * gained_j), 0.0)
        self.level_j -= spare_j
        self.sent_j += spare_j


class Master(Record):
    tank: Tank
    damping_ns_m: float
    age_s: float
    gap_s: float
    stiffest_n_m: float
    coupling_n_m: float

    def __init__(self, settings: TdpaSettings, state: MasterState) -> None:
        self.damping_ns_m = settings.damping_ns_m
        self.stiffest_n_m = settings.coupling_n_m

    @kernel
    def step(self, state: MasterState) -> None:
        velocity_m_s = state.hand_m_s
        heard = state.feedback.payload
        # A gap in arrivals is a delay too, while it lasts.
        self.age_s = 0.0 if state.fresh or not state.heard else self.age_s + TICK_S
        self.gap_s = max(self.gap_s * (1 - TICK_S / _GAP_MEMORY_S), min(self.age_s, _LONGEST_GAP_S))
        loop_s = max(state.round_trip_s + _SERVO_LAG_S, self.gap_s)
        suited_n_m = min(self.stiffest_n_m, _LOOP_GAIN * self.damping_ns_m / loop_s)
        step_n_m = self.coupling_n_m * TICK_S / _RETUNE_S
        retuned_n_m = self.coupling_n_m + clamp(suited_n_m - self.coupling_n_m, -step_n_m, step_n_m)
        self.coupling_n_m = min(retuned_n_m if self.coupling_n_m else suited_n_m, state.stiffness_limit_n_m)
        felt_n = mul(take(heard, _FORCE), state.presence) if state.heard else ZERO
        felt_n = add_scaled(felt_n, velocity_m_s, -self.damping_ns_m)
        excess_w = dot(felt_n, velocity_m_s) - self.tank.budget_w(heard[_ENERGY] if state.heard else 0.0, felt_n)
        if excess_w > 0:  # The passivity controller: just enough damping.
            felt_n = add_scaled(felt_n, velocity_m_s, -excess_w / dot(velocity_m_s, velocity_m_s))
        self.tank.spend(felt_n, velocity_m_s, _MASTER_KEEPS_M)
        state.felt_n = felt_n
        state.signals[0] = self.tank.level_j
        state.payload[_COUPLING] = self.coupling_n_m
        state.payload[_ENERGY] = self.tank.sent_j
        state.goal.press(state.hand_m, velocity_m_s, felt_n)


class Slave(Record):
    """A point follows the command as far as energy allows. A spring from it sets how hard the robot presses."""

    tank: Tank
    position_m: Vec
    drift_m: Vec  # Of the command, refused for want of energy.
    velocity_m_s: Vec
    force_n: Vec

    def __init__(self, settings: TdpaSettings, state: SlaveState) -> None:
        self.position_m = state.feedback.reference_m

    @kernel
    def step(self, state: SlaveState) -> None:
        goal = state.goal
        heard = state.command.payload
        feedback = state.feedback
        spring_n = capped(mul(sub(self.position_m, feedback.reference_m), heard[_COUPLING]), state.force_limit_n)
        force_n = with_light_contact(spring_n, feedback)
        # Drift is made up wherever that costs nothing. Against a force, it waits for the force to go.
        opposed = clamp(dot(force_n, self.drift_m) / (length(self.drift_m) + 1e-9) / _FREE_N, 0.0, 1.0)
        self.drift_m = mul(self.drift_m, 1 - (1 - opposed) * _DRIFT_RAD_S * TICK_S)
        behind_m = sub(sub(goal.position_m, self.drift_m), self.position_m)
        catch_up_m_s = capped(mul(behind_m, _CATCH_UP_RAD_S), _CATCH_UP_M_S)
        velocity_m_s = ZERO if goal.hold else add(goal.velocity_m_s, catch_up_m_s)
        excess_w = dot(force_n, velocity_m_s) - self.tank.budget_w(heard[_ENERGY], force_n)
        if excess_w > 0:
            refused_m_s = mul(force_n, excess_w / dot(force_n, force_n))
            velocity_m_s = sub(velocity_m_s, refused_m_s)
            self.drift_m = add_scaled(self.drift_m, refused_m_s, TICK_S)
        self.tank.spend(force_n, velocity_m_s, _SLAVE_KEEPS_M)
        self.force_n = force_n
        self.velocity_m_s = velocity_m_s
        goal.press(self.position_m, velocity_m_s, mul(spring_n, -1.0))
        self.position_m = add_scaled(self.position_m, velocity_m_s, TICK_S)
        put(feedback.payload, _FORCE, mul(force_n, -1.0))
        feedback.payload[_ENERGY] = self.tank.sent_j
        state.signals[0] = self.tank.level_j


class Tdpa(Scheme):
    rank = 5
    Settings = TdpaSettings
    Master = Master
    Slave = Slave
    master_signals = (MASTER_ENERGY,)
    slave_signals = (SLAVE_ENERGY,)
    plot = ENERGY_PLOT
