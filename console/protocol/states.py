"""The safety states, as the `state` signal numbers them."""

from enum import IntEnum


class State(IntEnum):
    STOPPED = 0  # No force, and the robot holds.
    FORCE_OFF = 1  # The robot follows the hand.
    ARMING = 2
    ARMED = 3
    FAULT = 4  # Like STOPPED, but nobody asked for it.
