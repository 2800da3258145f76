"""A scenario: every setting, with its default, range and help."""

from typing import Self

from pydantic import model_validator

from console.control.guard import GuardSettings
from console.control.supervisor import SupervisorSettings
from console.core.fields import Document, Section, setting, subsection
from console.link.settings import LinkSettings
from console.robot.registry import RobotSettings
from console.schemes.registry import SCHEMES, ControlSettings
from console.settings.master import MasterSettings
from console.settings.prediction import PredictionSettings
from console.settings.view import ViewSettings
from console.tasks.registry import TASKS, TaskSettings


class SafetySettings(Section):
    max_force_n: float | None = setting(None, "Force limit", "Can only lower the device's own.", 0, 1000)
    max_stiffness_n_m: float | None = setting(None, "Stiffness limit", "Can only lower it.", 1, 1e6)
    max_force_rate_n_s: float | None = setting(None, "Force rate limit", "Can only lower it.", 1, 1e6)
    force_scale: float | None = setting(
        None, "Force scale", "Device force per felt force. Unset: fits the slave's limit to the device's.", 0, 10
    )
    max_hand_speed_m_s: float = setting(1.5, "Hand speed limit", "Any faster disarms.", 0.01, 1.5)
    hold_to_enable: bool = setting(False, "Hold to enable", "The hand steers and feels only while enable is held.")


class Scenario(Document):
    seed: int = setting(
        1, "Seed", "Fixes the task's layout, the link, the noise and the simulated operator.", 0, 2**31 - 1
    )
    duration_s: float = setting(20.0, "Duration", "Of a timed run or a simulation.", 0.001, 86_400)
    end_when_done: bool = setting(False, "End when done", "They also end once the operator has seen the task finished.")
    timeout_s: float | None = setting(
        None, "Time-out", "On the task's clock. They end there, and the time is scored as this.", 0.1, 86_400
    )
    start_timeout_s: float | None = setting(
        None, "Time to start", "They also end if the task's clock has not started by then.", 0.1, 86_400
    )
    master: MasterSettings = subsection(MasterSettings, "Device")
    link: LinkSettings = subsection(LinkSettings, "Link")
    view: ViewSettings = subsection(ViewSettings, "Operator's view")
    prediction: PredictionSettings = subsection(PredictionSettings, "Prediction")
    control: ControlSettings = subsection(ControlSettings, "Control")
    guard: GuardSettings = subsection(GuardSettings, "Guard")
    supervisor: SupervisorSettings = subsection(SupervisorSettings, "Plan")
    task: TaskSettings = subsection(TaskSettings, "Task")
    robot: RobotSettings = subsection(RobotSettings, "Robot")
    safety: SafetySettings = subsection(SafetySettings, "Safety")

    @model_validator(mode="after")
    def _forecasts_have_sources(self) -> Self:
        SCHEMES[self.control.scheme].check(self)
        has_path = self.master.driver == "replay" and self.master.path_columns
        if self.prediction.use_goal and not (self.task.goal_mm or TASKS[self.task.name].has_targets or has_path):
            raise ValueError("prediction.use_goal needs a task with targets, task.goal_mm, or master.path_columns")
        return self

    @model_validator(mode="after")
    def _task_can_end(self) -> Self:
        TASKS[self.task.name].check(self)
        return self
