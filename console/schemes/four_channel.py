"""The control paper's scheme: position and force cross the link both ways. It was designed for no delay.

Devices have no force sensor, so the hand's force is observed: it is the force in a stiff spring and damper
that hold the handle to the impedance model. That leaves out what the handle's own mass and friction take.
"""

from math import tau

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import Vec, add, add_scaled, capped, dot, mul, put, sub, take
from console.schemes.base import MasterState, Plot, Scheme, SlaveState

_HAND_FORCE = 0  # Its place in a packet's `payload`.
_OBSERVER_N_M = 3000.0
_OBSERVER_S = 0.01
_LARGEST_CORRECTION_M = 0.01
_RELAX_S = 0.3


class FourChannelSettings(Section):
    mass_kg: float = setting(1.0, "Master mass Md", "", 0.5, 20)
    damping_ns_m: float = setting(115.0, "Master damping Bd", "", 20, 300)
    correction_n_m: float = setting(2000.0, "Pull to the slave", "On the master, in contact.", 0, 10_000)
    force_loop_hz: float = setting(0.2, "Force loop", "The bandwidth of the slave's outer loop.", 0, 15)


class Master(Record):
    """Md ẍm + Bd ẋm = Fh − F̂e, with a pull towards the slave along each contact."""

    position_m: Vec
    velocity_m_s: Vec
    mass_kg: float
    damping_ns_m: float
    correction_n_m: float

    def __init__(self, settings: FourChannelSettings, state: MasterState) -> None:
        self.position_m = state.hand_m
        self.velocity_m_s = state.hand_m_s
        self.mass_kg = settings.mass_kg
        self.damping_ns_m = settings.damping_ns_m
        self.correction_n_m = settings.correction_n_m

    @kernel
    def step(self, state: MasterState) -> None:
        feedback = state.feedback
        state.stiffness_n_m = min(_OBSERVER_N_M, state.stiffness_limit_n_m)
        stretch_m = add_scaled(sub(state.hand_m, self.position_m), sub(state.hand_m_s, self.velocity_m_s), _OBSERVER_S)
        hand_n = capped(mul(stretch_m, state.stiffness_n_m), state.force_limit_n)
        remote_n = feedback.estimated_n
        for surface in feedback.surfaces:
            if surface.touching:
                apart_m = dot(sub(feedback.position_m, self.position_m), surface.normal)
                remote_n = add_scaled(remote_n, surface.normal, self.correction_n_m * apart_m)
        net_n = add_scaled(add_scaled(hand_n, remote_n, state.presence), self.velocity_m_s, -self.damping_ns_m)
        self.velocity_m_s = add_scaled(self.velocity_m_s, net_n, TICK_S / self.mass_kg)
        self.position_m = add_scaled(self.position_m, self.velocity_m_s, TICK_S)
        state.felt_n = mul(hand_n, -1.0)
        state.goal.move(self.position_m, self.velocity_m_s)
        put(state.payload, _HAND_FORCE, hand_n)


class Slave(Record):
    """The external force loop: xd = xm + Δx, where Δx integrates Fh − F̂e along each contact."""

    correction_m: Vec
    gain_rad_s: float

    def __init__(self, settings: FourChannelSettings, state: SlaveState) -> None:
        self.gain_rad_s = tau * settings.force_loop_hz

    @kernel
    def step(self, state: SlaveState) -> None:
        error_n = add(take(state.command.payload, _HAND_FORCE), state.feedback.estimated_n)
        rate_m_s = mul(self.correction_m, -1 / _RELAX_S)
        for surface in state.feedback.surfaces:
            if surface.touching:
                wanted_m_s = self.gain_rad_s * dot(error_n, surface.normal) / surface.stiffness_n_m
                rate_m_s = add_scaled(rate_m_s, surface.normal, wanted_m_s - dot(rate_m_s, surface.normal))
        if state.goal.hold:
            return
        last_m = self.correction_m
        self.correction_m = capped(add_scaled(last_m, rate_m_s, TICK_S), _LARGEST_CORRECTION_M)
        velocity_m_s = add_scaled(state.goal.velocity_m_s, sub(self.correction_m, last_m), 1 / TICK_S)
        state.goal.move(add(state.goal.position_m, last_m), velocity_m_s)


class FourChannel(Scheme):
    rank = 3
    Settings = FourChannelSettings
    Master = Master
    Slave = Slave
    plot = Plot("Network", "Network output *", {"compensator": "network_*_m_s2"})
