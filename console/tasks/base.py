"""What a task is. docs/own-task.md shows how to write one."""

from collections.abc import Callable, Iterator
from itertools import cycle
from math import inf
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from console.core.compiled import Array
from console.core.errors import InputError
from console.core.plugins import Plugin
from console.core.vec import NO_ROTATION, ZERO, Quat, Vec
from console.protocol.packets import MOST_SURFACES, Surface
from console.protocol.signals import Named
from console.protocol.telemetry import TaskState
from console.scene.shapes import Plane, Shape, frame_on, vec
from console.scene.solids import Solids
from console.scene.task_model import TaskModel
from console.tasks.plain import PlainLogic, PlainScene, PlainState
from console.tasks.scoring.base import Scoring
from drivers.steps import Grip, Reach, Step, Until

if TYPE_CHECKING:  # The registry imports every task, and so this module.
    from console.tasks.registry import TaskSettings

HARD_N_M = 8000.0  # Of a wire, a peg or a board.
TOUCH_N = 0.3  # The least force that counts as pressing.
TOUR_M = ((-0.1, 0.05, 0.06), (0.1, 0.0, 0.06), (0.1, 0.08, -0.06), (-0.1, 0.02, -0.06))  # Along, up and deep.
TOUR_TOLERANCE_M = 0.008
_TOUCHING_M = 0.0005  # A scene that would start this near the tool...
_SETBACK_GAP_M = 0.01  # ...is set back to this.
_LAYOUT_STREAM = 2  # Keeps the layout's random numbers apart from the others of the same seed.


class OperatorView(NamedTuple):
    """What a display shows at one moment. It is as late as the feedback."""

    state: PlainState
    tool_m: Array
    grip: bool
    ghost_m: Array | None = None
    lead_s: float = 0.0  # How far ahead of the rest the ghost is.
    rotation: Quat = NO_ROTATION  # Of the tool from its start, as commanded.


ViewSource = Callable[[], OperatorView]  # Gives the newest.


class Task(Scoring, Plugin):
    """A scene, the rules of what to do in it, its drawing and its scores. Every method has a default.

    The slave and each display make their own instance from the same seed. So the layout is the same in all, but only
    the state travels: what `step` keeps on `self` reaches no drawing.

    Attributes:
        settings: its own `Settings`, or None.
        section: the scenario's whole `task` section, which has the `scene_keys`.
        axes: those on which the hand moves the tool, such as "xyz" or "z".
        home_m: where the tool starts.
        frame: the directions along, up and deep. Its origin is the tool's start, moved by any misplacement.
        waypoints_m: points that the tool must reach, a row each, for `lay_out` to set. A task that does not fit the
            arm is refused, and the views are framed on them.
    """

    title = ""
    scene_keys: ClassVar[tuple[str, ...]] = ()  # Those of `SceneSettings` that it uses.
    least_axes = 1
    speed_limit_m_s = inf  # Of the tool, among solids that the slave cannot see coming.
    pressing = False  # It has a force gauge. With one axis, that axis is `up`.
    clicks = False  # The grip is only a button, and holds nothing.
    by_feel = False  # The display must not give stiffness away.
    has_targets = False  # With `prediction.use_goal`, a predictor is told the state's `target_m`.
    blocks = 0  # How many loose rings it has.

    # How it is shown.
    close_up = False  # The views start on the task, not on the arm.
    elevation_deg = -25.0  # Of the camera that suits it.
    band_n: tuple[float, float] | None = None  # Marked on the gauge.
    shows_errors = True
    says_verdict = False  # The prompt starts with "Right" or "Wrong" after an attempt.
    done_prompt = "Done"

    def __init__(self, section: "TaskSettings", home_m: Vec, seed: int) -> None:
        self.section = section
        self.settings = section.own()
        self.axes = section.axes or "xyz"
        if len(self.axes) < self.least_axes:
            raise InputError(f"{section.name} needs {self.least_axes} axes or more, and the hand has only {self.axes}")
        self.home_m = np.array(home_m)
        self.frame = frame_on(self.axes, home_m, self.pressing)
        # On an axis that the hand cannot move in, it would only make the task impossible.
        self.misplace_m = np.multiply(section.misplace_mm, self.free_axes()) / 1000
        self.setback_m = np.zeros(3)  # Of the scene and its model together, so that the tool starts clear.
        self._place(seed)
        if (setback_m := self.needed_setback_m()).any():
            self.setback_m = setback_m
            self._place(seed)

    def _place(self, seed: int) -> None:
        self.frame = self.frame._replace(origin_m=self.home_m + self.misplace_m + self.setback_m)
        self.waypoints_m = np.array([self.home_m])
        self.lay_out(np.random.default_rng([seed, _LAYOUT_STREAM]))

    # Before a run.

    @staticmethod
    def instructions(settings: Any) -> str:
        """What the operator reads before the start. `settings` are the task's own."""
        return ""

    @staticmethod
    def check(scenario: Any) -> None:
        """Raise ValueError, with the cause, if it cannot run with the rest of these settings."""

    @staticmethod
    def needed_stiffness_n_m(settings: Any) -> float:
        """The highest stiffness that the operator must tell from others. A device that cannot render it is refused."""
        return 0.0

    # The true scene.

    def lay_out(self, random: np.random.Generator) -> None:
        """Place things with `self.frame`, and draw only on `random`. It runs again if the scene must be set back."""

    def solids(self) -> Solids:
        """What the tool can touch."""
        return Solids()

    def bounding_planes(self) -> list[Plane]:
        """Planes that have all of the solids behind them. The tool starts clear of these."""
        return self.solids().planes

    def needed_setback_m(self) -> Array:
        setback_m = np.zeros(3)
        for point_m, normal in self.bounding_planes():
            gap_m = (self.home_m - point_m) @ normal
            if gap_m < _TOUCHING_M:
                axis = np.abs(normal).argmax()
                setback_m[axis] -= (_SETBACK_GAP_M - gap_m) / normal[axis]
        return setback_m

    def first_target_m(self) -> Array:
        return self.home_m

    def initial_state(self) -> TaskState:
        return TaskState(ring_q=NO_ROTATION, target_m=vec(self.first_target_m()))

    def step(self, t_s: float, scene: PlainScene, state: PlainState) -> None:
        """The rules. It runs at the slave every millisecond, after the physics, and must not wait.

        Args:
            t_s: the time since the run began. The first call is at 0.001.
            scene: the true tool and contact, and the counting of errors.
            state: for it to start, advance and finish.
        """

    def logic(self) -> Any:
        """What runs the rules, or None. For speed, return a `Record` with a kernel `step(t_s, scene, state)`.

        That gets a `SceneState` and a `TaskState`, and is called once more before the run, to set the solids up.
        """
        return None if type(self).step is Task.step else PlainLogic(self.step, self.signals)

    # What the sites are told beforehand. It must not depend on the misplacement, or on anything that is to be found.

    def modelled_surfaces(self) -> list[Surface]:
        """Up to three. By default the sites are told nothing of the solids, and find them by touch."""
        if not self.solids().any():
            return []
        return [Surface(ZERO, ZERO, HARD_N_M, curved=True) for _ in range(MOST_SURFACES)]

    def known_surface(self, plane: Plane, stiffness_n_m: float) -> Surface:
        """For `modelled_surfaces`: one of the true planes, where the sites believe it to be."""
        return Surface(vec(plane.point_m - self.misplace_m), vec(plane.normal), stiffness_n_m, known=True)

    def environment_model(self) -> Any:
        """An object whose `step(belief)` works a `SceneBelief`. With None, the master believes the newest feedback."""

    def task_model(self) -> TaskModel:
        return TaskModel(
            self.modelled_surfaces(),
            self.initial_state(),
            self.free_axes(),
            self.speed_limit_m_s,
            self.environment_model(),
            self.clicks,
        )

    # The display.

    def shapes(self, view: OperatorView) -> list[Shape]:
        """What the operator sees of the task, in every view. Solids are not drawn unless they are here."""
        return []

    def trainer_shapes(self, state: PlainState) -> list[Shape]:
        """What only the trainer sees, from the true state."""
        return []

    def believed_planes(self, now: Named, when_sent: Named) -> list[Plane]:
        """Planes to draw where the master believes them, from the newest row and that of the newest feedback."""
        return []

    def true_planes(self, t_s: float) -> list[Plane]:
        """The same as they truly are, for the trainer."""
        return []

    def prompt(self, view: OperatorView) -> str:
        """What to do now, in a line. With none, the clock and the errors are not shown either."""
        return ""

    def as_shown(self, tool_m: Array) -> Array:
        """Where the display may put the tool."""
        return tool_m

    # The simulated operator.

    def routine(self, see: ViewSource, force_n: float) -> Iterator[Step]:
        """What the simulated operator does, a step at a time. By default it tours four points for ever.

        Args:
            see: gives the display as it is now. Like a person, the operator knows nothing else.
            force_n: `master.operator.force_n`, for a task that sets no force of its own.
        """
        return self.tour()

    def tour(self) -> Iterator[Step]:
        for corner_m in cycle(TOUR_M):
            yield self.reach(self.frame.at(*corner_m), TOUR_TOLERANCE_M)

    def reach(self, point_m: Array, tolerance_m: float) -> Reach:
        """The step that brings the tool as near to a point as the hand's axes allow."""
        return Reach(vec(self.home_m + (point_m - self.home_m) * self.free_axes()), tolerance_m)

    def free_axes(self) -> Vec:
        """1 for each axis on which the hand moves the tool, and 0 for the others."""
        return vec([axis in self.axes for axis in "xyz"])


def click(see: ViewSource) -> Iterator[Step]:
    """Press and release the grip, and wait until the display shows a new phase, step or error."""

    def outcome() -> tuple[float, ...]:
        state = see().state.record
        return state.phase, state.step, state.errors

    before = outcome()
    yield Grip(True)
    yield Grip(False)
    yield Until(lambda: outcome() != before)
