"""Each site's safety states, as the signals `state` and `slave_state` number them, and the causes of a fault."""

from enum import IntEnum


class State(IntEnum):
    """The master site's."""

    STOPPED = 0  # No force, and the robot holds.
    FORCE_OFF = 1  # The robot follows the hand.
    ARMING = 2
    ARMED = 3
    FAULT = 4  # Like STOPPED, but nobody asked for it.


class SlaveMode(IntEnum):
    """The slave site's. It moves only while FOLLOWING."""

    WAITING = 0  # For the first command.
    FOLLOWING = 1
    HOLDING = 2  # As commanded.
    LINK_LOST = 3
    FAULT = 4  # The robot is stopped, until the operator resumes.


class Fault(IntEnum):
    NONE = 0
    BAD_FORCE = 1
    BAD_HAND = 2
    BAD_ROBOT = 3
    SILENT_DEVICE = 4
    OVERSPEED = 5
    OSCILLATION = 6
    STUCK = 7
    BAD_GOAL = 8
    DEAD_WORKER = 9
    BAD_SETTINGS = 10
    ROBOT_ERROR = 11


FAULT_TEXTS = {
    Fault.BAD_FORCE: "the force is not a finite number",
    Fault.BAD_HAND: "the device's position is not a finite number",
    Fault.BAD_ROBOT: "the robot's state is not a finite number",
    Fault.SILENT_DEVICE: "the device stopped answering",
    Fault.OVERSPEED: "the handle moved faster than the hand speed limit",
    Fault.OSCILLATION: "the force was oscillating",
    Fault.STUCK: "the arm cannot follow: it is at a joint or torque limit",
    Fault.BAD_GOAL: "the control scheme gave a number that is not finite, or is far too large",
    Fault.DEAD_WORKER: "a predictor's worker has ended; choose another predictor",
    Fault.BAD_SETTINGS: "the robot's site cannot use these settings",
    Fault.ROBOT_ERROR: "the robot reported an error",
}
