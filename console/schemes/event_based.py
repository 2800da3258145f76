"""Event-based control, after Xi and Tarn: a counter paces both sides, and time plays no part.

The master issues one bounded step, and the next only once the slave reports that one done. So delay
changes how fast the work goes, not what happens. The hand feels a leash to where the robot last was:
F_hand = K (x_reached − x_hand) − B v_hand, with K in N/m and B in N s/m.
"""

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, add, add_scaled, capped, length, mix, mul, put, sub, take
from console.protocol.packets import Goal
from console.protocol.signals import Signal
from console.schemes.base import MasterState, Plot, Scheme, SlaveState
from console.schemes.contact_cue import ContactCue

# Places in a packet's `payload`.
_EVENT = 0
_REACHED = 1
_STEP_SHARE = 0.7  # With whole steps, a released handle and the robot would swap places for ever.
_ANCHOR_S = 0.08  # Rounds off the steps in force, at both ends.
_SHORTEST_S = 0.02
_STILL_M_S = 0.01


class EventBasedSettings(Section):
    step_mm: float = setting(25.0, "Longest step", "Speed is at most this much a round trip.", 1, 100)
    leash_n_m: float = setting(100.0, "Leash", "Sets both the pull on the hand and the contact force.", 10, 1000)
    damping_ns_m: float = setting(10.0, "Master damping", "", 0, 50)


class Master(Record):
    event: int
    goal: Goal
    cue: ContactCue
    reached_m: Vec
    anchor_m: Vec
    step_m: float
    leash_n_m: float
    damping_ns_m: float

    def __init__(self, settings: EventBasedSettings, state: MasterState) -> None:
        self.event = 1
        self.goal = Goal(state.hand_m)
        self.reached_m = self.anchor_m = state.hand_m
        self.step_m = settings.step_mm / 1000
        self.leash_n_m = settings.leash_n_m
        self.damping_ns_m = settings.damping_ns_m

    @kernel
    def step(self, state: MasterState) -> None:
        leash_n_m = state.stiffness_n_m = min(self.leash_n_m, state.stiffness_limit_n_m)
        if state.heard and state.feedback.payload[_EVENT] == self.event:
            self.event += 1
            self.reached_m = take(state.feedback.payload, _REACHED)
            ahead_m = sub(state.hand_m, self.reached_m)
            self.goal.press(
                add(self.reached_m, capped(mul(ahead_m, _STEP_SHARE), self.step_m)), ZERO, mul(ahead_m, -leash_n_m)
            )
        self.anchor_m = mix(self.anchor_m, self.reached_m, TICK_S / _ANCHOR_S)
        leash_n = capped(mul(sub(self.anchor_m, state.hand_m), leash_n_m), state.force_limit_n)
        leash_n = self.cue.added_to(mul(leash_n, state.presence), state)  # A slack leash tells nothing of a contact.
        state.felt_n = add_scaled(leash_n, state.hand_m_s, -self.damping_ns_m)
        state.goal = self.goal
        state.payload[_EVENT] = self.event
        state.signals[0] = self.event - 1


class Slave(Record):
    event: float
    working_s: float
    force_n: Vec

    def __init__(self, settings: EventBasedSettings, state: SlaveState) -> None:
        """It waits for the first event."""

    @kernel
    def step(self, state: SlaveState) -> None:
        command = state.command
        feedback = state.feedback
        if command.payload[_EVENT] != self.event:
            self.event = command.payload[_EVENT]
            self.working_s = 0.0
        self.force_n = mix(self.force_n, command.goal.force_n, TICK_S / _ANCHOR_S)
        state.goal.press(command.goal.position_m, ZERO, self.force_n)  # A step is never extrapolated.
        self.working_s += TICK_S
        still = self.working_s > _SHORTEST_S and length(feedback.velocity_m_s) < _STILL_M_S
        if still and not state.goal.hold and feedback.payload[_EVENT] != self.event:
            feedback.payload[_EVENT] = self.event
            put(feedback.payload, _REACHED, feedback.reference_m)


class EventBased(Scheme):
    rank = 7
    Settings = EventBasedSettings
    Master = Master
    Slave = Slave
    master_signals = (Signal("progress", "events completed, in the event-based scheme", "I"),)
    plot = Plot("Progress", "Progress", {"done": "progress"}, 5, from_zero=False, unit="events")
    leads = False
