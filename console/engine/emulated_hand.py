"""The simulated operator, with their hand on an emulator's handle."""

from functools import partial
from math import hypot, inf

from console.core.vec import ZERO, Vec, add, add_scaled, sub
from console.engine.routines import routine
from console.engine.shared_display import Assignment, SharedDisplay
from console.tasks.base import Task
from console.tasks.registry import TASKS, TaskSettings
from drivers.base import CLUTCH, Device, Sample, padded
from drivers.person import STEP_S
from drivers.simulated import Simulated
from drivers.steps import Readout

_LONGEST_CATCH_UP_S = 0.005
_NO_CONSOLE_S = 0.1
_CLUTCH_WAIT_S = 0.15  # For force to ramp out before the handle moves, and for it to settle afterwards.
_CENTRING_S = 0.35


class EmulatedHand(Device):
    """It does the task of the console that is connected, and with none it roams.

    Force reaches it only through the emulator. All else that it knows is on the `display`.
    """

    def __init__(self, display: SharedDisplay, reach_m: float = inf) -> None:
        """Further than `reach_m` from the middle, it clutches and goes back."""
        self._display = display
        self._reach_m = reach_m
        self._force_n = self._position_m = ZERO  # On the device's axes.
        self._t_s = 0.0
        self._begin()
        Assignment.model_rebuild()  # Now, since a pause later would look like a silent device.

    def write(self, t_s: float, force_n: Vec, armed: bool) -> None:
        self._force_n = force_n

    def read(self, t_s: float) -> Sample:
        """The person takes a step for each force. Here forces come at any rate, so they step by the clock."""
        self._t_s = max(self._t_s, t_s - _LONGEST_CATCH_UP_S)
        if self._display.edition != self._edition:
            self._begin()
        self._watch()
        while self._t_s < t_s - STEP_S / 2:
            self._t_s += STEP_S
            self._person.write(self._t_s - self._begun_s, self._to_slave(self._force_n), True)
            self._centre()
        position_m, velocity_m_s, buttons = self._person.read(t_s)[:3]
        self._position_m = add(self._origin_m, self._to_device(position_m))
        if self._assigned:
            self._display.keys = buttons | CLUTCH * self._clutching  # Most protocols have no buttons.
        return Sample(self._position_m, self._to_device(velocity_m_s), buttons)

    def _begin(self) -> None:
        """A new run, or none. The handle stays where it is."""
        self._edition = self._display.edition
        assignment = self._display.assignment()
        self._assigned = assignment is not None
        self._origin_m = self._position_m
        self._begun_s = self._t_s
        self._ticks = 0
        self._ticked_s = -inf
        self._clutched_s = -inf
        self._axes = [("xyz".index(name[-1]), -1.0 if name[0] == "-" else 1.0) for name in _axes(assignment)]
        if assignment is None:
            self._person = Simulated(Task(TaskSettings(), ZERO, 0).tour())
            return
        task = TASKS[assignment.task.name](assignment.task, assignment.home_m, assignment.seed)
        own = assignment.operator
        self._person = Simulated(
            routine(own, task, partial(self._display.operator_view, task.signals)),
            assignment.seed,
            own.reaction_ms,
            own.tremor_mm,
            own.scatter_percent,
            own.release_at_s,
            self._readout,
        )
        if self._reach_m < inf:  # Such a device starts parked, and the robot must not follow it to the middle.
            self._clutch()

    def _watch(self) -> None:
        display = self._display
        if not self._assigned:
            self._person.show(self._position_m, 1.0)  # They have only their own hand to watch.
        elif display.ticks != self._ticks:
            self._ticks = display.ticks
            self._ticked_s = self._t_s
            self._person.show(padded(display.displayed_m), display.scale)

    def _readout(self) -> Readout:
        if self._t_s - self._ticked_s > _NO_CONSOLE_S:
            return Readout(held=True)
        readout = self._display.readout()
        return readout._replace(held=True) if self._clutching else readout

    @property
    def _clutching(self) -> bool:
        return self._t_s - self._clutched_s < _CENTRING_S + 2 * _CLUTCH_WAIT_S

    def _clutch(self) -> None:
        self._clutched_s = self._t_s
        self._centring_m = sub(ZERO, self._position_m)

    def _centre(self) -> None:
        if 0 <= self._t_s - self._clutched_s - _CLUTCH_WAIT_S < _CENTRING_S:
            self._origin_m = add_scaled(self._origin_m, self._centring_m, STEP_S / _CENTRING_S)
        elif self._assigned and not self._clutching and hypot(*self._position_m) > self._reach_m:
            self._clutch()

    def _to_device(self, vector: Vec) -> Vec:
        return padded([sign * vector[place] for place, sign in self._axes])

    def _to_slave(self, vector: Vec) -> Vec:
        integrated = [0.0, 0.0, 0.0]
        for value, (place, sign) in zip(vector, self._axes, strict=False):
            integrated[place] = sign * value
        return padded(integrated)


def _axes(assignment: Assignment | None) -> tuple[str, ...]:
    return assignment.slave_axes if assignment else ("x", "y", "z")
