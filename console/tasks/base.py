"""What a task is."""

from collections.abc import Callable, Iterator
from itertools import cycle
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from console.core.compiled import Array
from console.core.errors import InputError
from console.core.plugins import Plugin
from console.core.vec import NO_TURN, ZERO, Quat, Vec
from console.protocol.packets import MOST_SURFACES, Surface
from console.protocol.signals import Named
from console.protocol.telemetry import TaskState
from console.scene.environment_model import EnvironmentModel
from console.scene.shapes import Plane, Shape, frame_on, vec
from console.scene.solids import Solids
from console.scene.task_model import TaskModel
from console.tasks.scoring.base import Scoring
from drivers.steps import Grip, Reach, Step, Until

if TYPE_CHECKING:  # The registry imports every task, and so this module.
    from console.tasks.registry import TaskSettings

HARD_N_M = 8000.0  # Of a wire, a peg or a board.
TOUCH_N = 0.3
_TOUCHING_M = 0.0005  # A scene that would start this near the tool...
_SETBACK_GAP_M = 0.01  # ...is set back to this.
CORNERS_M = ((-0.1, 0.05, 0.06), (0.1, 0.0, 0.06), (0.1, 0.08, -0.06), (-0.1, 0.02, -0.06))  # Along, up and deep.


class OperatorView(NamedTuple):
    """What a display shows at one moment."""

    task_state: TaskState
    tool_m: Array
    grip: bool
    ghost_m: Array | None = None
    lead_s: float = 0.0  # How far ahead of the rest the ghost is.
    turn: Quat = NO_TURN  # As commanded.


Eyes = Callable[[], OperatorView]


class Task(Scoring, Plugin):
    """The layout, which the seed varies, is no secret from the operator. Only `solids`, `referee` and `secrets` may
    use anything that is."""

    title = ""
    scene_keys: ClassVar[tuple[str, ...]] = ()  # Those of `SceneSettings` that it uses.
    has_targets = False  # With `prediction.use_goal`, a predictor is told the state's `target_m`.
    says_verdict = False  # The prompt starts with "Right" or "Wrong" after an answer.
    least_axes = 1
    pressing = False  # With one axis, it presses along it.
    clicks = False  # The grip is only a button.
    ending = "Done"
    close = False  # The views start on the task, not on the arm.
    by_feel = False  # The display must not give stiffness away.
    tells = True  # The operator is shown the errors.
    speed_m_s = inf
    elevation_deg = -25.0  # Of the camera that suits it.
    blocks = 0
    band_n: tuple[float, float] | None = None

    def __init__(self, settings: "TaskSettings", home_m: Vec, seed: int) -> None:
        self.settings, self.axes = settings, settings.axes or "xyz"
        self.own = settings.own()
        if len(self.axes) < self.least_axes:
            raise InputError(f"{settings.name} needs {self.least_axes} axes or more, and the hand has only {self.axes}")
        self.home_m = np.array(home_m)
        self.frame = frame_on(self.axes, home_m, self.pressing)
        # On an axis that the hand cannot move in, it would only make the task impossible.
        self.misplace_m = np.multiply(settings.misplace_mm, self.free()) / 1000
        self.setback_m = np.zeros(3)  # Of the scene and its model together, so that the tool starts clear.
        self._place(seed)
        if (setback_m := self.needed_setback_m()).any():
            self.setback_m = setback_m
            self._place(seed)

    def _place(self, seed: int) -> None:
        """`frame` is the true scene's, which the display shows as a camera would."""
        self.frame = self.frame._replace(origin_m=self.home_m + self.misplace_m + self.setback_m)
        self.reached_m = np.array([self.home_m])  # Points that the tool must be able to reach.
        self.lay_out(np.random.default_rng([seed, 2]))

    @staticmethod
    def instructions(settings: Any) -> str:
        return ""

    @staticmethod
    def check(scenario: Any) -> None:
        """Raise ValueError, with the cause, if it cannot run with the rest of these settings."""

    @staticmethod
    def felt_n_m(settings: Any) -> float:
        """The highest stiffness that the operator must be able to tell from others."""
        return 0.0

    def lay_out(self, random: np.random.Generator) -> None:
        pass

    def bounds(self) -> list[Surface]:
        """Planes that have all of the true solids behind them."""
        return self.solids().planes

    def needed_setback_m(self) -> Array:
        setback_m = np.zeros(3)
        for plane in self.bounds():
            normal = np.array(plane.normal[:])
            gap_m = (self.home_m - plane.point_m[:]) @ normal
            if gap_m < _TOUCHING_M:
                axis = np.abs(normal).argmax()
                setback_m[axis] -= (_SETBACK_GAP_M - gap_m) / normal[axis]
        return setback_m

    def modelled(self) -> list[Surface]:
        """What both sites are told that the tool can touch."""
        return []

    def environment_model(self) -> EnvironmentModel:
        """The master's model of curved solids."""
        return EnvironmentModel()

    def opening(self) -> TaskState:
        return TaskState(ring_q=NO_TURN, target_m=vec(self.home_m))

    def solids(self) -> Solids:
        return Solids()

    def referee(self) -> Any:
        """A record with a kernel `step(t_s, scene, task_state)`, which works the solids and the state, or None."""

    def shapes(self, look: OperatorView) -> list[Shape]:
        return []

    def believed_planes(self, now: Named, when_sent: Named) -> list[Plane]:
        return []

    def true_planes(self, t_s: float) -> list[Plane]:
        return []

    def secrets(self, task_state: TaskState) -> list[Shape]:
        """What only the trainer sees."""
        return []

    def prompt(self, look: OperatorView) -> str:
        """What to do now, in a line."""
        return ""

    def routine(self, eyes: Eyes, force_n: float) -> Iterator[Step]:
        """What the simulated operator is asked to do. Like a person, it knows only the display."""
        return self.tour()

    def tour(self) -> Iterator[Step]:
        for corner_m in cycle(CORNERS_M):
            yield Reach(self.within_axes(self.frame.at(*corner_m)), 0.008)

    def task_model(self) -> TaskModel:
        return TaskModel(
            self.modelled(), self.opening(), self.free(), self.speed_m_s, self.environment_model(), self.clicks
        )

    def as_shown(self, tool_m: Array) -> Array:
        """Where the display may put the tool."""
        return tool_m

    def within_axes(self, point_m: Array) -> Vec:
        return vec(self.home_m + (point_m - self.home_m) * self.free())

    def free(self) -> Vec:
        """1 for each axis on which the hand moves the tool."""
        return vec([axis in self.axes for axis in "xyz"])


def unseen() -> list[Surface]:
    """For solids that the slave finds by touch."""
    return [Surface(ZERO, ZERO, HARD_N_M, curved=True) for _ in range(MOST_SURFACES)]


def click(eyes: Eyes) -> Iterator[Step]:
    """Press and release the grip, and wait until the display shows what came of it."""
    before = _marks(eyes().task_state)
    yield Grip(True)
    yield Grip(False)
    yield Until(lambda: _marks(eyes().task_state) != before)


def _marks(task_state: TaskState) -> tuple[float, ...]:
    return task_state.phase, task_state.step, task_state.errors
