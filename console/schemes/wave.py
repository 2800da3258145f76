"""Wave variables: u = (b v + F) / √(2b) goes one way, and its mirror comes back. Passive under any link.

Packets carry each wave's running integral and energy. The receiver follows the integral, so nothing
drifts, and never plays more energy than has arrived, so the link never creates any.
"""

from math import sqrt
from typing import Any

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import Vec, add, add_scaled, capped, clamp, dot, length, mix, mul, put, sub, take
from console.protocol.packets import Payload
from console.schemes.base import MasterState, Scheme, SlaveState
from console.schemes.passivity import ENERGY_PLOT, MASTER_ENERGY, SLAVE_ENERGY, with_light_contact

# Places in a packet's `payload`.
_INTEGRAL = 0
_RATE = 3
_ORIGIN = 6
_ENERGY = 9
_RATE_S = 0.05
_LONGEST_GAP_S = 1.0
_LONGEST_RESERVE_S = 0.75
_GAP_MEMORY_S = 30.0
_RESERVE_GROWTH = 0.12  # Seconds a second. Building the reserve weakens the wave by half this share.
_SLIP_S = 0.05
_REPAY_S = 0.7
_FADE_S = 0.07  # The least reserve: with it, a wave fades out instead of stopping dead.
_LEAST_GAIN = 0.5
_SLEW = 8.0  # The fastest that a wave may change, in √W a second, so that it returns gently too.


class WaveSettings(Section):
    impedance_ns_m: float = setting(
        30.0, "Wave impedance b", "Higher feels stiffer in contact, and heavier in free motion.", 1, 100
    )
    filter_ms: float = setting(30.0, "Wave filter", "Damps reflections, and adds to the delay.", 2, 500)
    coupling_n_m: float = setting(2000.0, "Slave coupling", "The spring that drives the robot.", 100, 5000)
    scheduled: bool = setting(False, "Gain scheduling", "Lowers the wave's gain while the delay is forecast to rise.")


class Port(Record):
    """One end of the wave link. Energies here are of the wave squared, which is twice the joules."""

    filter_s: float
    scheduled: bool
    sent_integral: Vec
    sent_rate: Vec
    sent_energy: float
    heard_integral: Vec
    heard_rate: Vec
    heard_energy: float
    misguess: Vec  # Of the integral across gaps. It is made up slowly, so that the wave never swings round.
    played_integral: Vec
    played_energy: float
    age_s: float
    longest_gap_s: float
    reserve_s: float
    ceiling: float
    wave: Vec

    @kernel
    def send(self, wave: Vec, payload: Payload) -> None:
        self.sent_integral = add_scaled(self.sent_integral, wave, TICK_S)
        self.sent_rate = mix(self.sent_rate, wave, TICK_S / _RATE_S)
        self.sent_energy += dot(wave, wave) * TICK_S
        put(payload, _INTEGRAL, self.sent_integral)
        put(payload, _RATE, self.sent_rate)
        payload[_ENERGY] = self.sent_energy

    @kernel
    def receive(self, fresh: bool, payload: Payload, presence: float, delay_rate: float) -> Vec:
        """The incoming wave. It carries on through lost packets, on energy kept back for that."""
        self.age_s += TICK_S
        self.longest_gap_s *= 1 - TICK_S / _GAP_MEMORY_S
        if fresh:
            if self.heard_energy > 0 and self.age_s < _LONGEST_GAP_S:
                self.longest_gap_s = max(self.longest_gap_s, self.age_s)
            if self.age_s > _RATE_S:
                guessed = add_scaled(self.heard_integral, self.heard_rate, min(self.age_s, _LONGEST_GAP_S))
                self.misguess = add(self.misguess, sub(guessed, take(payload, _INTEGRAL)))
            self.heard_integral = take(payload, _INTEGRAL)
            self.heard_rate = take(payload, _RATE)
            self.heard_energy = payload[_ENERGY]
            self.age_s = 0.0
        wanted_s = min(2 * self.longest_gap_s, _LONGEST_RESERVE_S)
        self.reserve_s = min(wanted_s, self.reserve_s + _RESERVE_GROWTH * TICK_S)
        expected = add_scaled(self.heard_integral, self.heard_rate, min(self.age_s, _LONGEST_GAP_S))
        self.misguess = mul(self.misguess, 1 - TICK_S / _REPAY_S)
        backlog = sub(add(expected, self.misguess), self.played_integral)
        reserve = max(self.heard_energy - self.played_energy, 0.0)
        if fresh:
            # The second bound always leaves enough energy to play the whole backlog (Niemeyer and Slotine).
            self.ceiling = min(sqrt(reserve / (self.reserve_s + _FADE_S)), reserve / max(length(backlog), 1e-12))
        # A rising delay stretches the wave, so only 1 - dT/dt of its power gets through (Lozano, Chopra and Spong).
        gain = sqrt(clamp(1 - delay_rate, _LEAST_GAIN**2, 1.0)) if self.scheduled else 1.0
        wanted = capped(mul(backlog, gain / self.filter_s), self.ceiling * presence * gain)
        wave = add(self.wave, capped(sub(wanted, self.wave), _SLEW * TICK_S))
        wave = self.wave = capped(wave, sqrt(reserve / _FADE_S))
        self.played_integral = add_scaled(self.played_integral, wave, TICK_S)
        self.played_energy += dot(wave, wave) * TICK_S
        return wave

    @kernel
    def reserve_j(self) -> float:
        return (self.heard_energy - self.played_energy) / 2


class Master(Record):
    port: Port
    impedance_ns_m: float
    origin_m: Vec
    position_m: Vec

    def __init__(self, settings: WaveSettings, state: MasterState) -> None:
        self.port.filter_s = settings.filter_ms / 1000
        self.impedance_ns_m = settings.impedance_ns_m
        self.port.scheduled = settings.scheduled
        self.origin_m = self.position_m = state.hand_m

    @kernel
    def step(self, state: MasterState) -> None:
        root = sqrt(2 * self.impedance_ns_m)
        # A device's velocity does not quite add up to its position, and the difference would be drift.
        self.position_m = add_scaled(self.position_m, state.hand_m_s, TICK_S)
        slip_m_s = mul(sub(state.hand_m, self.position_m), 1 / _SLIP_S)
        self.position_m = add_scaled(self.position_m, slip_m_s, TICK_S)
        velocity_m_s = add(state.hand_m_s, slip_m_s)
        incoming = self.port.receive(
            state.fresh and state.heard, state.feedback.payload, state.presence, state.delay_rate
        )
        self.port.send(sub(mul(velocity_m_s, root), incoming), state.payload)
        put(state.payload, _ORIGIN, self.origin_m)
        state.felt_n = add_scaled(mul(incoming, root), velocity_m_s, -self.impedance_ns_m)
        state.signals[0] = self.port.reserve_j()
        state.goal.press(state.hand_m, state.hand_m_s, state.felt_n)  # Only the twin uses this.


class Slave(Record):
    """The wave moves a point, and a spring from that point leads the robot and sets how hard it presses."""

    port: Port
    impedance_ns_m: float
    coupling_n_m: float
    position_m: Vec
    velocity_m_s: Vec
    force_n: Vec

    def __init__(self, settings: WaveSettings, state: SlaveState) -> None:
        self.port.filter_s = settings.filter_ms / 1000
        self.impedance_ns_m = settings.impedance_ns_m
        self.port.scheduled = settings.scheduled
        # Any stiffer would outrun the sampling, or the robot's own response.
        self.coupling_n_m = min(settings.coupling_n_m, 100 * settings.impedance_ns_m)
        self.position_m = take(state.command.payload, _ORIGIN)

    @kernel
    def step(self, state: SlaveState) -> None:
        b = self.impedance_ns_m
        root = sqrt(2 * self.impedance_ns_m)
        incoming = self.port.receive(
            state.fresh, state.command.payload, 0.0 if state.goal.hold else 1.0, state.delay_rate
        )
        spring_n = mul(sub(self.position_m, state.feedback.reference_m), self.coupling_n_m)
        load_n = with_light_contact(spring_n, state.feedback)
        # A damper equal to b matches the line, so that free motion sends no echo back.
        self.velocity_m_s = mul(sub(mul(incoming, root), load_n), 1 / (2 * b))
        self.force_n = add_scaled(load_n, self.velocity_m_s, b)
        self.port.send(add_scaled(incoming, self.force_n, -2 / root), state.feedback.payload)
        state.goal.press(self.position_m, self.velocity_m_s, mul(spring_n, -1.0))
        self.position_m = add_scaled(self.position_m, self.velocity_m_s, TICK_S)
        state.signals[0] = self.port.reserve_j()


class Wave(Scheme):
    rank = 4
    Settings = WaveSettings
    Master = Master
    Slave = Slave
    master_signals = (MASTER_ENERGY,)
    slave_signals = (SLAVE_ENERGY,)
    plot = ENERGY_PLOT
    leads = False

    @staticmethod
    def check(scenario: Any) -> None:
        if scenario.control.wave.scheduled and scenario.prediction.delay == "none":
            raise ValueError("control.wave.scheduled needs a delay predictor: set prediction.delay")
