"""Supervisory control: the operator sends a plan, and the slave carries it out by itself.

Every command repeats the newest plan and the newest abort, each with its number. The slave starts a number
only once, so a plan runs exactly once whatever the link loses, repeats or reorders, and an abort cannot miss.
"""

from typing import Annotated, Literal

from pydantic import Field

from console.core.compiled import Record, kernel
from console.core.fields import Section, setting
from console.core.tick import TICK_S
from console.core.vec import Vec, add, add_scaled, capped, distance, mul, sub
from console.protocol.packets import MOST_ORDERS, Command, Goal, Order, Plan, PlanStatus

ACTIONS = ("move", "touch", "grip", "release")
MOVE, TOUCH, GRIP, RELEASE = range(len(ACTIONS))
STATUSES = ("none", "running", "done", "aborted", "blocked", "found nothing to touch")
NONE, RUNNING, DONE, ABORTED, BLOCKED, MISSED = range(len(STATUSES))
_LEASH_M = 0.005
_ARRIVED_M = 0.0003
_TOUCH_M_S = 0.03
_STALLED_S = 1.5
_GRIP_S = 0.3
_Place = Annotated[float, Field(ge=-5000, le=5000)]


class OrderSettings(Section):
    action: Literal["move", "touch", "grip", "release"] = setting(
        "move", "Action", "touch: a guarded move, which goes towards the point until it presses on something."
    )
    to_mm: tuple[_Place, _Place, _Place] = setting(
        (0.0, 0.0, 0.0), "To", "From the tool's start.", when=("action", "move", "touch")
    )
    force_n: float = setting(5.0, "Force", "", 2, 200, when=("action", "touch"))

    def summary(self) -> str:
        place = " to {:g}, {:g}, {:g} mm".format(*self.to_mm)
        return self.action.title() + place * (self.action in ("move", "touch"))


class SupervisorSettings(Section):
    orders: Annotated[tuple[OrderSettings, ...], Field(max_length=MOST_ORDERS)] = setting((), "Plan")
    speed_m_s: float = setting(0.1, "Speed", "", 0.005, 0.5)
    send_at_s: float | None = setting(None, "Send at", "For scripted runs. Unset: only the button sends.", 0, 1e6)
    abort_at_s: float | None = setting(None, "Abort at", "For scripted runs.", 0, 1e6)

    def plan(self, number: int, home_m: Vec) -> Plan:
        plan = Plan(number=number, count=len(self.orders), speed_m_s=self.speed_m_s)
        for i, order in enumerate(self.orders):
            plan.orders[i] = Order(ACTIONS.index(order.action), add_scaled(home_m, order.to_mm, 0.001), order.force_n)
        return plan


class Executor(Record):
    """Carries out plans. The twin runs a second copy, so the ghost shows the plan ahead of the robot."""

    status: PlanStatus
    grip: bool
    aim_m: Vec
    pressing_n: float
    waited_s: float

    @kernel
    def steer(self, command: Command, position_m: Vec, contact_n: float, normals: Vec, goal: Goal) -> bool:
        """Returns whether a plan is in charge, in which case `goal` is now the plan's. A hold only pauses it."""
        plan = command.plan
        status = self.status
        if plan.number > status.number:
            status.number = plan.number
            status.state = RUNNING
            status.done = 0
            self.aim_m = position_m
            self.pressing_n = 0.0
            self.waited_s = 0.0
            self.grip = command.grip
        if command.finished_plan >= status.number:
            return False
        if command.aborted_plan >= status.number and status.state == RUNNING:
            status.state = ABORTED
            self.aim_m = position_m
        last_m = self.aim_m
        if status.state == RUNNING and not goal.hold:
            self._work(plan, position_m, contact_n)
        goal.press(last_m, mul(sub(self.aim_m, last_m), 1 / TICK_S), mul(normals, self.pressing_n))
        return True

    @kernel
    def _work(self, plan: Plan, position_m: Vec, contact_n: float) -> None:
        status = self.status
        order = plan.orders[self.status.done]
        self.waited_s += TICK_S
        if order.action >= GRIP:
            self.grip = order.action == GRIP
            finished = self.waited_s > _GRIP_S
        else:
            touch = order.action == TOUCH
            self.pressing_n = order.force_n if touch else 0.0
            if distance(self.aim_m, position_m) < _LEASH_M and self.aim_m != order.point_m:
                step_m = (min(plan.speed_m_s, _TOUCH_M_S) if touch else plan.speed_m_s) * TICK_S
                near = distance(order.point_m, self.aim_m) <= step_m
                self.aim_m = order.point_m if near else add(self.aim_m, capped(sub(order.point_m, self.aim_m), step_m))
                self.waited_s = 0.0
            arrived = distance(order.point_m, position_m) < _ARRIVED_M
            finished = contact_n > 0.9 * order.force_n if touch else arrived
            if not finished and (arrived or self.waited_s > _STALLED_S):
                status.state = MISSED if arrived else BLOCKED
                self.aim_m = position_m
        if finished:
            status.done += 1
            self.waited_s = 0.0
            if status.done >= plan.count:
                status.state = DONE
