"""The bundled robot: an arm in MuJoCo, under inverse dynamics control."""

from console.core.compiled import ready
from console.robot.base import Robot, RobotCommand, RobotSetup, RobotState


class MujocoRobot(Robot):
    rank = 1
    simulated = True
    has_scene = True

    def __init__(self, setup: RobotSetup) -> None:
        from console.robot.plant import Plant  # It loads MuJoCo, which reading a scenario does not need.

        self.plant = plant = Plant(setup)
        self.truth = plant.truth
        self.scene_truth = plant.scene_truth
        self.state = plant.state
        self._step_task = setup.scene.step
        self._task_arguments = (plant.scene, plant.state.task_state)
        self._advance = ready(plant.advance)
        self._follow = ready(plant.follow)
        self._brake = ready(plant.brake)
        if self._step_task:  # It sets the solids up before they can touch anything.
            self._step_task(0.0, *self._task_arguments)

    def read(self, t_s: float) -> RobotState:
        if self._advance(t_s):
            self.plant.attend()
        if self._step_task:
            self._step_task(t_s, *self._task_arguments)
        return self.state

    def write(self, t_s: float, target: RobotCommand) -> None:
        self._follow(target)

    def stop(self) -> None:
        self._brake()
