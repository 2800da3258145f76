"""What a control scheme is: a half at each site, joined only by packets.

Each half is a record, made from the scheme's settings and its site's state whenever the scheme starts,
with a kernel `step(state)` that runs every tick.
"""

from typing import Any, NamedTuple

from console.core.compiled import Record
from console.core.vec import Vec
from console.protocol.packets import Command, Extra, Feedback, Goal, Surfaces


class MasterState(Record):
    """Positions and forces are at the slave's scale."""

    # For the scheme to read.
    hand_m: Vec
    hand_m_s: Vec
    feedback: Feedback  # The newest.
    surfaces: Surfaces  # As the master believes them: the feedback's, unless it has a better model.
    fresh: bool  # The feedback came this tick...
    heard: bool  # ...and the newest is from this scheme's other half, so its `extra` means something.
    round_trip_s: float
    delay_rate: float  # As in a command.
    presence: float  # 1, fading to 0 in an outage. Delayed force is scaled by it.
    stiffness_limit_n_m: float  # The most that the device can render.
    force_limit_n: float  # The most that the slave will apply.
    # For it to write.
    goal: Goal
    extra: Extra
    felt_n: Vec
    stiffness_n_m: float  # What the hand meets. Past the device's limit, force is scaled down.
    stiffened: float  # How many times stiffer than modelled a tissue has turned out, if it has.
    energy_j: float
    progress: int


class SlaveState(Record):
    # For the scheme to read.
    command: Command  # The newest.
    fresh: bool
    feedback: Feedback  # The last one sent. The scheme writes its `extra`.
    force_limit_n: float
    # For it to change. It starts as the commanded goal, bridged by the predictor.
    goal: Goal
    energy_j: float


class Scheme(NamedTuple):
    master: Any
    slave: Any = None  # None: the slave does as it is told.
    signal: str = "Stiffness"  # The live plot that says most about it.
    leads: bool = True  # False: the slave does not follow the predictor, so `prediction.lead` does nothing.
