"""Small motions that tests and calibration are made of."""

from collections.abc import Iterator
from math import dist

from console.core.tick import RATE_HZ
from console.workflows.bench.errors import Aborted, Unmoved
from console.workflows.bench.force_gate import ForceGate

NUDGE_M = 0.001
_RAMP_S = 1.0
_STILL_M = 0.0005
_STILL_S = 0.2
_PATIENCE_S = 5.0
# Soft enough for a handle of a few grams behind a slow link.
CENTRING_N_M = 10.0
CENTRING_NS_M = 0.5


def come_to_rest(gate: ForceGate) -> None:
    """With no force. Travel then counts from there."""
    for _ in range(round(_PATIENCE_S / _STILL_S)):
        before_m = gate.sample.position_m
        gate.rest(_STILL_S)
        if dist(gate.sample.position_m, before_m) < _STILL_M:
            gate.centre()
            return
    raise Aborted("the handle does not come to rest; let go of it, and support it if it sinks")


def ramp_n(gate: ForceGate, until_n: float) -> Iterator[float]:
    """A force for each tick, rising at the rate that would reach the test's limit in a second."""
    step_n = gate.limit_n / (_RAMP_S * RATE_HZ)
    return (step_n * tick for tick in range(1, round(until_n / step_n) + 1))


def nudge(gate: ForceGate) -> float:
    """Raise the force slowly until the handle moves a little. Returns that force, signed by the way it went."""
    if not gate.limit_n:
        raise Aborted("this device takes no force: its force command, torque scale or force limit is not set")
    come_to_rest(gate)
    for force_n in ramp_n(gate, gate.limit_n):
        gate.tick(force_n)
        if abs(gate.x_m) > NUDGE_M:
            way = 1 if gate.x_m > 0 else -1
            gate.tick()
            return way * force_n
    raise Unmoved(f"{gate.limit_n:g} N did not move the handle; is the motor powered, and the handle free?")


def check_direction(gate: ForceGate) -> float:
    """Before any spring is switched on, since a reversed one runs away. Returns the force that moves the handle."""
    force_n = nudge(gate)
    if force_n < 0:
        raise Aborted("the force pushes the wrong way; calibrate the device")
    settle(gate)
    return force_n


def centring_n(gate: ForceGate) -> float:
    """A soft spring and damper towards the centre: −k x − b v."""
    return -CENTRING_N_M * gate.x_m - CENTRING_NS_M * gate.v_m_s


def settle(gate: ForceGate, duration_s: float = 0.4) -> None:
    """Lets the centring force bring the handle back."""
    for _ in range(round(duration_s * RATE_HZ)):
        gate.tick(centring_n(gate))
