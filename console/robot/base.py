"""What a robot is: something that reports its tool's state, and takes a target for it. How it gets there is its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from console.core.compiled import Record
from console.core.numpy_view import numpy_view
from console.core.plugins import Plugin
from console.core.vec import Quat, Vec
from console.protocol.packets import Joints
from console.protocol.telemetry import RobotSignals, SceneSignals, TaskState
from console.robot.reach import Reach
from console.robot.settings import ArmSettings

if TYPE_CHECKING:  # These load MuJoCo, which reading a scenario does not need.
    from console.robot.arm import Arm
    from console.scene.solids import Solids


class RobotError(Exception):
    """The robot cannot be opened or driven. The message says why."""


class RobotState(Record):
    """As its sensors give it, in the base frame. What it cannot sense stays zero."""

    position_m: Vec  # Of the tool point.
    orientation: Quat
    velocity_m_s: Vec
    angular_rad_s: Vec
    force_n: Vec  # Of the world on the tool. The force limit rests on it.
    torque_nm: Vec
    gripper_m: float
    joints_rad: Joints  # The window draws the arm from these.
    deflection_m: Vec  # How far a compliant mount has let the tool give way. It is part of `position_m`.
    reach: Reach  # The edges that the tool must stop short of, if the robot knows them.
    task_state: TaskState


class RobotCommand(Record):
    """Where the tool should be one tick from now. It already keeps to the limits on place, speed and force."""

    position_m: Vec
    orientation: Quat
    velocity_m_s: Vec
    angular_rad_s: Vec
    acceleration_m_s2: Vec
    force_n: Vec  # The contact that it is expected to meet there.
    torque_nm: Vec
    grip: bool
    gripper_m: float
    rotation: Quat  # As the hand asks, from the start, with no limit. What hangs in a gimbal follows this.
    force_limit_n: float
    paused: bool  # The task's clock stands still.
    # The scenario's `control` keys, for a robot that runs its own servo.
    kp: float
    kv: float
    compensated: bool


class TrueScene(NamedTuple):
    """A task's world, for a robot that simulates one."""

    solids: "Solids"
    step: Callable[..., None] | None  # Takes the time, a SceneState and the TaskState, and works the last two.
    initial_state: TaskState


class RobotSetup(NamedTuple):
    settings: Any  # The robot's own, if it declares any.
    arm_settings: ArmSettings  # The keys under `robot` that all robots share.
    arm: "Arm"  # The nominal model that `robot.model` names, with the start pose.
    scene: TrueScene
    seed: int
    report: Callable[[str, str], None]  # Records an event, given its kind and its text.


class Robot(Plugin, ABC):
    """Each tick calls `read`, and then `write` or `stop`. None may wait. Any may raise RobotError, which is a fault."""

    # False: real motors. Then it runs only in real time, and starts stopped. True: each `read` advances it by a tick.
    simulated = False
    has_scene: ClassVar[bool] = False  # It simulates `setup.scene`. Without that, only a task with no scene can run.
    # A simulator may keep these up to date, for the recording. Otherwise what `read` gives is recorded.
    truth: RobotSignals | None = None
    scene_truth: SceneSignals | None = None

    def __init__(self, setup: RobotSetup) -> None:
        self.setup = setup
        self.state = numpy_view(RobotState())  # For `read` to fill in and return.

    @abstractmethod
    def read(self, t_s: float) -> RobotState:
        """The newest state."""

    @abstractmethod
    def write(self, t_s: float, target: RobotCommand) -> None:
        """Make for this target. It ends a stop."""

    @abstractmethod
    def stop(self) -> None:
        """Stay where it is, with brakes if it has any. It is called on every tick of a fault, and before `close`."""

    def close(self) -> None:
        """Let go of whatever it has opened."""
