"""Turns the commands that arrive into an unbroken goal for the slave."""

from math import inf

from console.core.compiled import Record, kernel
from console.core.tick import RATE_HZ, TICK_S
from console.core.vec import ZERO, Vec, add, add_scaled, capped, clamp, dot, length, mul, sub
from console.schemes.base import SlaveState

_TRANSIT_S = 0.2  # How long the usual transit time is averaged over...
_TRANSIT_SLACK_S = 0.05  # ...and the most that it may differ from the newest packet's.


class Playout(Record):
    """A stream's usual transit time. It includes the offset between the two clocks, so that never has to be known."""

    transit_s: float
    arrived_s: float

    def __init__(self) -> None:
        self.arrived_s = -inf

    @kernel
    def arrive(self, t_s: float, sent_s: float) -> None:
        transit_s = t_s - sent_s
        share = (t_s - self.arrived_s) / _TRANSIT_S
        lag_s = (self.transit_s - transit_s) * (1 - share) if share < 1 else 0.0
        self.transit_s = transit_s + clamp(lag_s, -_TRANSIT_SLACK_S, _TRANSIT_SLACK_S)
        self.arrived_s = t_s


class CommandPlayout(Record):
    """Plays the master's motion one usual transit time behind it. A predictor fills in whatever is missing."""

    reach_m: float
    playing_s: float
    playout: Playout
    last_m: Vec

    def __init__(self) -> None:
        self.playing_s = -inf
        self.playout = Playout()

    @kernel
    def play(self, t_s: float, sent_s: float, lead_s: float, state: SlaveState) -> bool:
        """Set the goal from the newest command. Returns whether a forecast for `playing_s` should replace it."""
        command = state.command
        if state.fresh:
            self.playout.arrive(t_s, sent_s)
        self.playing_s = t_s - self.playout.transit_s + lead_s
        state.goal = command.goal
        missing = self.playing_s - sent_s > TICK_S / 2
        if not missing:
            self.last_m = command.goal.position_m
        return missing

    @kernel
    def fill(self, forecast_m: Vec, state: SlaveState) -> None:
        """A forecast is bounded, and never goes deeper into a surface than the operator has commanded."""
        goal = state.goal
        ahead_m = sub(forecast_m, goal.position_m)
        ahead_m = capped(ahead_m, self.reach_m) if length(ahead_m) < inf else ZERO
        for surface in state.feedback.surfaces:
            if surface.known:
                room_m = 0.0 if surface.touching else max(surface.height_m(goal.position_m), 0.0)
                ahead_m = add_scaled(ahead_m, surface.normal, max(-dot(ahead_m, surface.normal) - room_m, 0.0))
        goal.position_m = add(goal.position_m, ahead_m)
        if not state.fresh:
            goal.velocity_m_s = mul(sub(goal.position_m, self.last_m), float(RATE_HZ))
        self.last_m = goal.position_m
