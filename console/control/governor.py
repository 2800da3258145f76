"""Turns goals into motion that the slave may make. The twin runs a second copy, ahead of the link.

In free space the reference x (m) closes on the goal as v = v_goal + ω (x_goal − x), within the limits on speed and
acceleration. Along a contact's normal, that gives way to force control: v = ω_F (F_allowed − F) / K, with the
surface's estimated stiffness K (N/m).
"""

from math import inf, sqrt
from typing import Annotated

from console.control.guard import AT_EDGE, Guard
from console.control.surface_estimator import touch_threshold_n
from console.core.compiled import Record, kernel
from console.core.tick import TICK_S
from console.core.vec import ZERO, Vec, across, add_scaled, capped, clamp, dot, length, mul, sub, unit
from console.protocol.packets import MOST_SURFACES, Goal, Surface
from console.robot.arm import Arm
from console.robot.reach import Reach
from console.robot.settings import ArmSettings
from console.robot.workspace import Workspace
from console.scene.task_model import TaskModel

_CLOSING_RAD_S = 60.0
_VELOCITY_S = 0.004  # With the above, critically damped.
_FORCE_RAD_S = 50.0
_FORCE_RATE_N_S = 500.0
_EMERGENCY_M_S2 = 25.0  # For braking against too much force.
_NEAR_M = 0.01  # Within this of a believed surface, the tool goes at the approach speed.
_NEARING_M_S2 = 1.0
_SOFT_N_M = 4000.0  # Once in a softer surface, it may go faster and still stop within the same force.
_EASE_S = 2.0
_EASED_M_S = 0.02  # Speed...
_EASED_N_S = 2.0  # ...and force rate, as easing begins.
_RELEASE_N_S = 40.0  # Even then, the tool does not go on pressing once the hand has let go.
_EASING_POWER = 8  # The force rate stays low for most of the easing, and opens only at its end.
_EDGE_S = 0.05
_DOUBT_M = 0.06  # A surface may be this far from where it is believed to be.
_SURE_BRAKE_M_S2 = 6.0  # What an arm is counted on for, in stopping within its mount's stroke.
_OVERLOAD_SHARE = 0.08  # Pressing on ends this far past the limit...
_OVERLOAD_M = 0.0005  # ...or this far into the mount.
_BACKING_RAD_S = 30.0
_BACKING_N_M = 10_000.0  # The stiffness that backing off assumes.


class Contact(Record):
    surface: Surface
    height_m: float
    force_n: float
    rise_m_s: float
    allowed_n: float


class ReferenceGovernor(Record):
    """Keeps the reference within the workspace and the limits on speed, acceleration and force."""

    position_m: Vec
    velocity_m_s: Vec
    acceleration_m_s2: Vec
    contacts: Annotated[list[Contact], MOST_SURFACES]
    contact_count: int
    eased: float  # 1, except after `ease`.
    workspace: Workspace
    guard: Guard
    reach: Reach  # The twin knows of no edges.
    sensed_n: Vec
    tool_m: Vec
    deflection_m: Vec
    load_n: float  # The whole force on the tool: sensed or estimated, whichever is more.
    blind_m_s: float  # The fastest hit that the mount can take.
    max_m_s: float
    approach_m_s: float
    max_m_s2: float
    max_n: float
    least_n: float  # Enough to be sure of staying in touch.

    def __init__(self, robot: ArmSettings, arm: Arm, task_model: TaskModel) -> None:
        self.position_m = arm.home_m
        self.workspace = arm.workspace
        self.contact_count = len(task_model.surfaces)
        self.max_m_s = min(robot.max_speed_m_s, task_model.speed_limit_m_s)
        self.approach_m_s = robot.approach_m_s
        self.max_m_s2 = robot.max_acceleration_m_s2
        self.max_n = robot.max_force_n
        self.least_n = min(2 * touch_threshold_n(robot.sensor_noise_n), self.max_n)
        self.blind_m_s = max(sqrt(2 * _SURE_BRAKE_M_S2 * robot.breakaway_mm / 1000), robot.approach_m_s)
        self.eased = 1.0

    @kernel
    def meet(self, index: int, surface: Surface, height_m: float, force_n: float, rise_m_s: float) -> None:
        """Say how the tool stands to each surface, before each step."""
        contact = self.contacts[index]
        contact.surface = surface
        contact.height_m = height_m
        contact.force_n = force_n
        contact.rise_m_s = rise_m_s

    @kernel
    def sense(self, force_n: Vec, tool_m: Vec, deflection_m: Vec) -> None:
        """Then give it the force sensor's reading, the tool's place and the mount's deflection."""
        self.tool_m = tool_m
        self.sensed_n = force_n
        self.deflection_m = deflection_m
        estimated_n = ZERO
        for i in range(self.contact_count):
            estimated_n = add_scaled(estimated_n, self.contacts[i].surface.normal, self.contacts[i].force_n)
        self.load_n = max(length(force_n), length(estimated_n))

    @kernel
    def limit_n(self) -> float:
        return min(self.max_n, self.guard.stop_n)

    @kernel
    def touching(self) -> tuple[float, Vec]:
        """The largest contact force, and the sum of the surfaces' normals."""
        force_n = 0.0
        normals = ZERO
        for i in range(self.contact_count):
            contact = self.contacts[i]
            force_n = max(force_n, contact.force_n)
            normals = add_scaled(normals, contact.surface.normal, 1.0)
        return force_n, normals

    @kernel
    def step(self, goal: Goal) -> None:
        error_m = ZERO
        wanted_m_s = ZERO
        max_m_s = self.max_m_s
        max_m_s2 = self.max_m_s2
        if goal.hold:
            self.ease()
        else:
            self.eased = min(self.eased + TICK_S / _EASE_S, 1.0)
            error_m = sub(self.workspace.nearest(goal.position_m), self.position_m)
            wanted_m_s = self._within_workspace(goal)
            max_m_s = min(max_m_s, _EASED_M_S + max_m_s * self.eased**2)
        for i in range(self.contact_count):
            contact = self.contacts[i]
            normal = contact.surface.normal
            if contact.surface.curved and contact.force_n > 0:  # Any faster, it would run into the curve ahead.
                max_m_s = min(max_m_s, self.approach_m_s)
            elif contact.surface.curved:
                max_m_s = min(max_m_s, self.blind_m_s)
            if goal.presses and not goal.hold:
                sureness = clamp(dot(goal.force_n, normal) / self.least_n - 1, 0.0, 1.0)
                error_m = add_scaled(error_m, normal, -goal.search_m * sureness)
            inward_m_s = self._inward_m_s(contact, goal)
            outward_m_s = inf
            if contact.force_n > 0 and self.eased < 1:
                outward_m_s = max(self._release_n_s() / contact.surface.stiffness_n_m, -inward_m_s)
            asked_m_s = dot(add_scaled(wanted_m_s, error_m, _CLOSING_RAD_S), normal)
            if not -inward_m_s <= asked_m_s <= outward_m_s:
                error_m = across(error_m, normal)
                wanted_m_s = add_scaled(across(wanted_m_s, normal), normal, clamp(asked_m_s, -inward_m_s, outward_m_s))
            if contact.force_n > contact.allowed_n:
                max_m_s2 = max(max_m_s2, _EMERGENCY_M_S2)
            max_m_s = max(max_m_s, min(-inward_m_s, self.max_m_s))  # Easing never delays backing off.
        # No faster than it can stop in that distance, at half the acceleration limit.
        gain = min(_CLOSING_RAD_S, sqrt(self.max_m_s2 / length(error_m)))
        wanted_m_s = capped(add_scaled(wanted_m_s, error_m, gain), max_m_s)
        wanted_m_s = self.reach.limit_motion(self._yielding_m_s(wanted_m_s), self.max_m_s2)
        if self.reach.reached:
            self.guard.warn(AT_EDGE)
        wanted_m_s, late = self.guard.limit_motion(self.position_m, self.velocity_m_s, wanted_m_s, self.max_m_s2)
        if late or self.load_n > self.limit_n():
            max_m_s2 = max(max_m_s2, _EMERGENCY_M_S2)
        self.acceleration_m_s2 = capped(mul(sub(wanted_m_s, self.velocity_m_s), 1 / _VELOCITY_S), max_m_s2)
        self.velocity_m_s = add_scaled(self.velocity_m_s, self.acceleration_m_s2, TICK_S)
        self.position_m = add_scaled(self.position_m, self.velocity_m_s, TICK_S)

    @kernel
    def ease(self) -> None:
        """The goal may be about to jump. Speed and force start from what they are, and their limits open slowly."""
        if self.eased > 0:
            for i in range(self.contact_count):
                self.contacts[i].allowed_n = min(self.contacts[i].allowed_n, self.contacts[i].force_n)
        self.eased = 0.0

    @kernel
    def _eased_n_s(self) -> float:
        return _EASED_N_S + _FORCE_RATE_N_S * self.eased**_EASING_POWER

    @kernel
    def _release_n_s(self) -> float:
        return max(self._eased_n_s(), _RELEASE_N_S)

    @kernel
    def _inward_m_s(self, contact: Contact, goal: Goal) -> float:
        """The fastest that the tool may go into a surface. Negative when it must back off."""
        rise_n = 0.0
        if not goal.hold:
            wanted_n = dot(goal.force_n, contact.surface.normal) if goal.presses else self.max_n
            rise_n = clamp(wanted_n, self.least_n, self.max_n) - contact.allowed_n
            if contact.force_n > 0:
                rise_n = clamp(rise_n, -self._release_n_s() * TICK_S, self._eased_n_s() * TICK_S)
        contact.allowed_n = max(contact.allowed_n + rise_n, self.least_n)
        if contact.force_n > 0:
            rate_n_s = _FORCE_RAD_S * (contact.allowed_n - contact.force_n) + rise_n / TICK_S
            ceiling_n_s = _FORCE_RAD_S * (self.max_n - self.load_n)
            ceiling_n_s = self.guard.limit_force_rate(self.load_n, ceiling_n_s, _FORCE_RAD_S)
            if ceiling_n_s < 0:  # Each contact gives up its share.
                ceiling_n_s *= contact.force_n / self.load_n
            closing_m_s = min(rate_n_s, ceiling_n_s) / contact.surface.stiffness_n_m
            softness = _SOFT_N_M / contact.surface.stiffness_n_m * contact.surface.confirmed
            return min(self.approach_m_s * sqrt(max(softness, 1.0)), closing_m_s - contact.rise_m_s)
        if not contact.surface.known:
            return self.blind_m_s
        near_m_s = self.approach_m_s + sqrt(2 * _NEARING_M_S2 * max(contact.height_m - _NEAR_M, 0.0))
        return min(near_m_s, self.blind_m_s + sqrt(2 * _NEARING_M_S2 * max(contact.height_m - _DOUBT_M, 0.0)))

    @kernel
    def _yielding_m_s(self, wanted_m_s: Vec) -> Vec:
        """The force limit's last word, which needs no estimate: past it, stop going into the force, and back off."""
        limit_n = self.limit_n()
        excess_n = length(self.sensed_n) - limit_n
        deflection_m = length(self.deflection_m)
        if excess_n <= 0 and deflection_m == 0:
            return wanted_m_s
        outward = unit(self.deflection_m if deflection_m > _OVERLOAD_M or excess_n <= 0 else self.sensed_n)
        excess_n = max(excess_n, 0.0)
        overload = min(excess_n / (_OVERLOAD_SHARE * limit_n + self.least_n / 4), 1.0) ** 2
        overload = min(overload + deflection_m / _OVERLOAD_M, 1.0)
        # The arm may lag far behind a reference that has already backed off enough.
        overrun_m = clamp(dot(sub(self.tool_m, self.position_m), outward), 0.0, deflection_m) + excess_n / _BACKING_N_M
        backing_m_s = min(_BACKING_RAD_S * overrun_m, sqrt(self.max_m_s2 * overrun_m), self.max_m_s)
        return add_scaled(wanted_m_s, outward, overload * max(backing_m_s - dot(wanted_m_s, outward), 0.0))

    @kernel
    def _within_workspace(self, goal: Goal) -> Vec:
        """The goal's velocity, slowed in good time where it leads out of the workspace."""
        ahead_s = _EDGE_S + min(length(goal.velocity_m_s), self.max_m_s) / self.max_m_s2
        ahead_m = self.workspace.nearest(add_scaled(goal.position_m, goal.velocity_m_s, ahead_s))
        return mul(sub(ahead_m, self.workspace.nearest(goal.position_m)), 1 / ahead_s)
