"""All that the two sites share, as plain bytes. State is absolute, so a lost packet leaves no drift.

Each site stamps packets with its own clock, and the two clocks need not agree.
"""

from typing import Annotated

from console.compiled import Record, kernel
from console.signals import MOST_JOINTS
from console.vec import Quat, Vec, dot, sub

# Nominal sizes on the wire, headers included, for a link with a rate limit.
COMMAND_BYTES = 160
FEEDBACK_BYTES = 240
MOST_SURFACES = 3
Extra = Annotated[list[float], 6]  # What one half of a scheme tells the other.


class Surface(Record):
    """A flat spring. Its unit normal points out, towards free space."""

    point_m: Vec
    normal: Vec
    stiffness_n_m: float
    known: bool  # False: only the normal is known until the slave touches it.
    touching: bool

    @kernel
    def height_m(self, position_m: Vec) -> float:
        return dot(sub(position_m, self.point_m), self.normal)


class Goal(Record):
    """What the slave should do."""

    position_m: Vec
    velocity_m_s: Vec
    force_n: Vec
    presses: bool  # Press with `force_n` on what is met, and no harder. False: whatever the position gives.
    hold: bool  # Stop where you are.

    @kernel
    def move(self, position_m: Vec, velocity_m_s: Vec) -> None:
        self.position_m, self.velocity_m_s, self.presses = position_m, velocity_m_s, False

    @kernel
    def press(self, position_m: Vec, velocity_m_s: Vec, force_n: Vec) -> None:
        self.position_m, self.velocity_m_s, self.force_n, self.presses = (position_m, velocity_m_s, force_n, True)


class Command(Record):
    sequence: int
    sent_s: float
    echo_sequence: int  # The newest feedback applied.
    goal: Goal
    turn: Quat  # From the tool's starting orientation.
    grip: bool
    one_way_s: float
    scheme: int
    epoch: int  # Counts restarts of the scheme, so that both halves restart on the same packet.
    extra: Extra


class Feedback(Record):
    sequence: int
    sent_s: float
    echo_sequence: int  # The newest command applied, or 0...
    echo_sent_s: float  # ...its stamp...
    echo_held_s: float  # ...and how long ago it arrived.
    playing_s: float  # The time, on the master's clock, whose motion the slave is carrying out.
    position_m: Vec
    velocity_m_s: Vec
    reference_m: Vec  # Where the slave's servo is taking the tool.
    joints_rad: Annotated[list[float], MOST_JOINTS]
    force_n: Vec  # The sensor, smoothed.
    estimated_n: Vec  # Recovered from the surfaces.
    surfaces: Annotated[list[Surface], MOST_SURFACES]
    surface_count: int
    grip: bool
    outage: bool  # No commands are arriving.
    settled: bool  # Following commands, not holding or catching up.
    epoch: int
    extra: Extra
