"""All that the two sites tell each other. State is absolute, so a lost packet leaves no drift.

Each site stamps packets with its own clock, and the two clocks need not agree. `codec` turns them into bytes.
"""

from typing import Annotated

from console.core.compiled import Record, kernel
from console.core.vec import Quat, Vec, dot, length, sub
from console.protocol.signals import MOST_ARMS, MOST_JOINTS
from console.protocol.telemetry import TaskState

MOST_SURFACES = 3
MOST_ORDERS = 16
LARGEST = 1e12  # Of any number in a packet.
OPEN_GRIPPER_M = 0.04  # The width that is asked for by a grip that is only a button.
Payload = Annotated[list[float], 16]  # What one half of a scheme tells the other.
Joints = Annotated[list[float], MOST_JOINTS]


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
        """Go there, with whatever force that takes, up to the slave's limit."""
        self.position_m = position_m
        self.velocity_m_s = velocity_m_s
        self.presses = False
        self.search_m = 0.0

    @kernel
    def press(self, position_m: Vec, velocity_m_s: Vec, force_n: Vec) -> None:
        """Go there, but stop at a surface once it pushes back with `force_n`."""
        self.move(position_m, velocity_m_s)
        self.force_n = force_n
        self.presses = True

    @kernel
    def sound_with(self, payload: Payload) -> bool:
        """Whether every number is finite, and small enough to be sent."""
        size = length(self.position_m) + length(self.velocity_m_s) + length(self.force_n) + abs(self.search_m)
        for value in payload:
            size += abs(value)
        return size < LARGEST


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
    """For one arm: a pose, a twist, a wrench and a gripper width. The linear parts are in `goal`."""

    goal: Goal
    rotation: Quat  # From the tool's starting orientation.
    angular_rad_s: Vec
    torque_nm: Vec
    grip: bool
    gripper_m: float
    payload: Payload
    plan: Plan  # The newest. The two numbers below are of the newest plan to be so.
    aborted_plan: int
    finished_plan: int  # The master has seen it end, and the hand is in charge again.


class Feedback(Record):
    """From one arm."""

    position_m: Vec
    orientation: Quat
    velocity_m_s: Vec
    angular_rad_s: Vec
    force_n: Vec  # The sensor, smoothed.
    torque_nm: Vec
    grip: bool
    gripper_m: float
    joints_rad: Joints
    playing_s: float  # The time, on the master's clock, whose motion the arm is carrying out.
    reference_m: Vec  # Where the slave is taking the tool.
    rotation: Quat  # The newest command's.
    estimated_n: Vec  # Recovered from the surfaces.
    surfaces: Surfaces
    surface_count: int
    settled: bool  # Following commands, not holding, catching up or making up for lost ones.
    at_rest: bool
    at_edge: bool  # The arm is held back at the edge of its reach.
    payload: Payload
    plan: PlanStatus


class BufferSetting(Record):
    """How long a receiver's jitter buffer holds each packet."""

    timed: bool  # The two clocks' offset is known.
    hold_s: float  # If it is, until the receiver's clock reads this much more than the stamp. If not, after arrival.


class CommandPacket(Record):
    sequence: int
    sent_s: float
    epoch: int  # Counts restarts of the scheme, so that both halves restart on the same packet.
    settings_number: int  # Counts changes of the slave's settings, which follow the packet until they are echoed.
    cleared_fault: int  # The newest of the slave's faults that the operator has resumed after.
    paused: bool  # The operator cannot see, so the task's clock stands still.
    lead_s: float  # How far ahead of this command the slave should forecast.
    delay_rate: float  # How fast the one-way delay is forecast to rise, in seconds a second.
    buffer: BufferSetting
    arms: Annotated[list[Command], MOST_ARMS]


class FeedbackPacket(Record):
    sequence: int
    sent_s: float
    epoch: int  # These two are the newest that the slave has acted on.
    settings_number: int
    mode: int  # A SlaveMode...
    fault: int  # ...and if that is FAULT, a Fault.
    fault_number: int  # Counts its faults.
    echoes: bool  # A command has come. Of the newest:
    echo_sent_s: float  # its stamp,
    echo_held_s: float  # how long ago it was taken in,
    echo_waited_s: float  # and how long it was in the jitter buffer before that.
    transit_s: float  # The mean of recent commands' arrival times less their stamps.
    task_state: TaskState
    arms: Annotated[list[Feedback], MOST_ARMS]
