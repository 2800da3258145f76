"""All that the two sites share, as plain bytes. State is absolute, so a lost packet leaves no drift.

Each site stamps packets with its own clock, and the two clocks need not agree.
"""

from typing import Annotated

from console.core.compiled import Record, kernel
from console.core.vec import Quat, Vec, dot, sub
from console.protocol.signals import MOST_JOINTS
from console.protocol.telemetry import TaskState

# Nominal sizes on the wire, headers included, for a link with a rate limit.
COMMAND_BYTES = 160
FEEDBACK_BYTES = 240
MOST_SURFACES = 3
MOST_ORDERS = 16
Extra = Annotated[list[float], 10]  # What one half of a scheme tells the other.


class Surface(Record):
    """A flat spring. Its unit normal points out, towards free space."""

    point_m: Vec
    normal: Vec
    stiffness_n_m: float
    known: bool  # False: at most the normal is known until the slave touches it.
    touching: bool
    curved: bool  # It is only the tangent to a solid, and says little about anywhere else.
    placed: bool  # It is flat and still, and only its stiffness differs from spot to spot.
    confirmed: bool  # The slave has met it and felt how it gives, so it is more than a model's word.
    friction: float  # The coefficient.

    @kernel
    def height_m(self, position_m: Vec) -> float:
        return dot(sub(position_m, self.point_m), self.normal)


Surfaces = Annotated[list[Surface], MOST_SURFACES]


class Goal(Record):
    """What the slave should do."""

    position_m: Vec
    velocity_m_s: Vec
    force_n: Vec
    presses: bool  # Press with `force_n` on what is met, and no harder. False: whatever the position gives.
    search_m: float  # How far past the position to go, to find the force.
    hold: bool  # Stop where you are.

    @kernel
    def move(self, position_m: Vec, velocity_m_s: Vec) -> None:
        self.position_m = position_m
        self.velocity_m_s = velocity_m_s
        self.presses = False
        self.search_m = 0.0

    @kernel
    def press(self, position_m: Vec, velocity_m_s: Vec, force_n: Vec) -> None:
        self.move(position_m, velocity_m_s)
        self.force_n = force_n
        self.presses = True


class Order(Record):
    action: int
    point_m: Vec
    force_n: float


class Plan(Record):
    number: int
    count: int
    speed_m_s: float
    orders: Annotated[list[Order], MOST_ORDERS]


class PlanStatus(Record):
    number: int
    state: int
    done: int  # Orders.


class Command(Record):
    sequence: int
    sent_s: float
    echo_sequence: int  # The newest feedback applied.
    goal: Goal
    turn: Quat  # From the tool's starting orientation.
    grip: bool
    paused: bool  # The operator cannot see, so the task's clock stands still.
    lead_s: float  # How far ahead of this command the slave should forecast.
    delay_rate: float  # How fast the one-way delay is forecast to rise, in seconds a second.
    scheme: int
    epoch: int  # Counts restarts of the scheme, so that both halves restart on the same packet.
    extra: Extra
    plan: Plan  # The newest. The two numbers below are of the newest plan to be so.
    aborted_plan: int
    finished_plan: int  # The master has seen it end, and the hand is in charge again.


class Feedback(Record):
    sequence: int
    sent_s: float
    echo_sequence: int  # The newest command applied, or 0...
    echo_sent_s: float  # ...its stamp...
    echo_held_s: float  # ...how long ago it arrived...
    echo_waited_s: float  # ...and how long it was in the jitter buffer before that.
    playing_s: float  # The time, on the master's clock, whose motion the slave is carrying out.
    position_m: Vec
    velocity_m_s: Vec
    reference_m: Vec  # Where the slave's servo is taking the tool.
    turn: Quat  # The newest command's.
    joints_rad: Annotated[list[float], MOST_JOINTS]
    force_n: Vec  # The sensor, smoothed.
    estimated_n: Vec  # Recovered from the surfaces.
    surfaces: Surfaces
    surface_count: int
    grip: bool
    outage: bool  # No commands are arriving.
    settled: bool  # Following commands, not holding, catching up or making up for lost ones.
    at_rest: bool
    at_edge: bool  # The arm is held back at the edge of its reach.
    stuck: bool  # The arm fell far behind its reference, and holds until the scheme restarts.
    epoch: int
    extra: Extra
    plan: PlanStatus
    task_state: TaskState
