"""The master site's end of supervisory control."""

from collections.abc import Callable

from console.control.supervisor import RUNNING, STATUSES, SupervisorSettings
from console.core.vec import Vec
from console.protocol.packets import Command, Feedback, Plan


class Plans:
    """One plan at a time. It is over once the slave says so and has come to rest."""

    def __init__(self, command: Command, feedback: Feedback, home_m: Vec, report: Callable[[str, str], None]) -> None:
        self._command = command
        self._feedback = feedback
        self._home_m = home_m
        self._report = report
        self.active = False

    def send(self, settings: SupervisorSettings, moving: bool) -> None:
        if self.active or not moving or not settings.orders:
            why = "one is still running" if self.active else "it is empty" if moving else "the robot is stopped"
            self._report("plan", f"not sent: {why}")
            return
        self._command.plan = settings.plan(self._command.plan.number + 1, self._home_m)
        self.active = True
        self._report("plan", f"{self._command.plan.number} sent: {'; '.join(o.summary() for o in settings.orders)}")

    def abort(self) -> None:
        command = self._command
        if self.active and command.aborted_plan != command.plan.number:
            command.aborted_plan = command.plan.number
            self._report("plan", f"{command.plan.number} abort sent")

    def just_finished(self) -> bool:
        status = self._feedback.plan
        plan = self._command.plan
        if status.number != plan.number or status.state == RUNNING or not self._feedback.at_rest:
            return False
        self.active = False
        self._command.finished_plan = plan.number
        self._report("plan", f"{plan.number} {STATUSES[status.state]}, with {status.done} of {plan.count} orders done")
        self._command.plan = Plan(number=plan.number)  # Its orders need not be sent any longer.
        return True
