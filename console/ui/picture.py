"""What the scene views draw in one frame. Apart from the truth overlay, it is only what the master site knows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from console.control.guard import ALERTS
from console.core.compiled import Array
from console.core.vec import compose
from console.protocol.signals import vector
from console.protocol.states import State
from console.robot.arm import Arm, Kinematics, load_arm
from console.scene.shapes import Shape
from console.settings.model import Scenario
from console.tasks.registry import make_task
from console.ui import task_picture, theme
from console.ui.history import Columns, History
from console.ui.task_picture import Gauge, Status

OVERLAYS = {
    "ghost": "Ghost robot",
    "path": "Path in flight",
    "uncertainty": "Uncertainty (2σ)",
    "predicted": "Predicted force",
    "measured": "Measured force",
    "truth": "True robot and surface (not for the operator)",
}
AIDS = {"ghost", "path", "uncertainty", "predicted"}
STALE = "#8a93a0"
_UNFELT = ("pointer", "simulated", "replay")  # Masters that put no force on a person's hand.
_MARGIN_M = 0.08
_PATH_POINTS = 24
_LEAST_ARROW_N = 0.8


class Pose(NamedTuple):
    joints_rad: Array
    chain_m: Array  # The joints' places, then the tool's.

    @property
    def tool_m(self) -> Array:
        return self.chain_m[-1]


class Plane(NamedTuple):
    centre_m: Array
    normal: Array
    real: bool


class Arrow(NamedTuple):
    start_m: Array
    force_n: Array
    colour: str


@dataclass
class Picture:
    robot: Pose
    ghost: Pose | None = None
    truth: Pose | None = None
    planes: list[Plane] = field(default_factory=list)
    shapes: list[Shape] = field(default_factory=list)  # The task's.
    status: Status | None = None
    gauge: Gauge | None = None
    arrows: list[Arrow] = field(default_factory=list)
    path_m: Array | None = None
    centre_m: Array | None = None  # Of the uncertainty.
    radius_m: float = 0.0
    goal_m: Array | None = None
    zones: list[tuple[Array, Array]] = field(default_factory=list)  # Centre and half size.
    route_m: Array | None = None  # From the tool through a plan's points...
    route_numbers: list[int] = field(default_factory=list)  # ...and their orders' numbers.
    preview: Pose | None = None
    compared: Pose | None = None  # Another run's robot.
    trails: list[tuple[Array, str]] = field(default_factory=list)  # Points and colour.
    aid_opacity: float = 1.0  # Of the ghost and its marks.
    alert: str = ""
    stale: bool = False
    legend: list[tuple[str, str]] = field(default_factory=list)  # Colour and text.

    @property
    def ghost_colour(self) -> str:
        return STALE if self.stale else theme.BLUE

    def add_arrow(self, start_m: Array, force_n: Array, colour: str, name: str) -> None:
        if _LEAST_ARROW_N < (size_n := float(np.linalg.norm(force_n))) < np.inf:
            self.arrows.append(Arrow(start_m, force_n, colour))
            self.legend.append((colour, f"{name} {size_n:.1f} N"))


class Stage:
    """The nominal robot and the scene, ready to be posed."""

    def __init__(self, scenario: Scenario, last: "Stage | None" = None) -> None:
        self.settings = (scenario.robot, scenario.task, scenario.seed)
        arm = last.arm if last and last.settings[0] == scenario.robot else load_arm(scenario.robot)
        self.arm: Arm = arm
        self.home_m = np.array(arm.home_m)
        self.low_m = np.array(arm.workspace.low_m[:])
        self.high_m = np.array(arm.workspace.high_m[:])
        self._kinematics = Kinematics(arm.model)
        self.task = make_task(scenario.task, arm, scenario.seed)
        self.close_up = self.task.close_up
        extent_m = np.vstack([self.home_m, self.task.waypoints_m])
        self.focus_m = (extent_m.min(axis=0) + extent_m.max(axis=0)) / 2
        self.span_m = np.ptp(extent_m, axis=0) + _MARGIN_M

    def at_rest(self) -> Picture:
        return Picture(self._pose(self.arm.home_rad))

    def pose_at(self, row: Columns) -> Pose:
        """The true robot."""
        return self._pose(self._joints(row, "joint"))

    def picture(
        self,
        history: History,
        scenario: Scenario,
        overlays: set[str],
        previewed: int | None = None,
        blind: bool = False,
    ) -> Picture:
        """`previewed` is the order of the plan whose end pose is shown. `blind` leaves out what names a condition."""
        now = history.last(0)[-1]
        age_s = float(now["feedback_age_s"])
        picture = Picture(self._pose(self._joints(now, "view_joint")), stale=bool(now["outage"]))
        task = self.task
        feels = scenario.master.driver not in _UNFELT and now["state"] in (State.ARMING, State.ARMED)
        feels = feels and scenario.safety.force_scale != 0
        if task.by_feel:
            overlays = overlays & {"ghost", "truth"}
            picture.robot = self._reaching(picture, task.as_shown(picture.robot.tool_m), now)
        view_ms = 1000 * age_s + scenario.view.delay_ms
        picture.legend.append((theme.TEXT, f"Robot, as it was {view_ms:.0f} ms ago"))
        ghost_m = task.as_shown(vector(now, "ghost_*_m"))
        if scenario.prediction.display != "none" and np.isfinite(ghost_m).all():
            self._add_prediction(picture, history, ghost_m, scenario.prediction.display == "twin", overlays)
        if blind:
            picture.legend.clear()
        view = task_picture.operator_view(task, now, None if picture.ghost is None or picture.stale else ghost_m)
        picture.shapes = task.shapes(view)
        picture.status = task_picture.status(task, view)
        picture.gauge = task_picture.gauge(task, now, feels)
        self._add_guard_and_plan(picture, now, scenario, previewed)
        if "measured" in overlays:
            picture.add_arrow(picture.robot.tool_m, vector(now, "measured_*_n"), theme.ORANGE, "Measured force")
        for plane in task.believed_planes(now, history.last(age_s)[0]):
            picture.planes.append(self._plane(plane.point_m, plane.normal, False))
        if "truth" in overlays:
            picture.truth = self.pose_at(now)
            picture.legend.append((theme.GREEN, "True robot and surface, now"))
            picture.shapes += task.trainer_shapes(task_picture.state_in(now, "task", task))
            for plane in task.true_planes(float(now["t_s"])):
                picture.planes.append(self._plane(plane.point_m, plane.normal, True))
        return picture

    def _add_prediction(
        self, picture: Picture, history: History, ghost_m: Array, twin: bool, overlays: set[str]
    ) -> None:
        now = history.last(0)[-1]
        if "ghost" in overlays:
            picture.ghost = self._reaching(picture, ghost_m, now)
            ahead_ms = 1000 * (now["ghost_for_s"] - now["t_s"])
            text = f"Ghost, predicted {ahead_ms:.0f} ms ahead" if twin else "Ghost, the raw command"
            picture.legend.append((picture.ghost_colour, "Ghost, STALE: the link is down" if picture.stale else text))
        if "path" in overlays:
            flight = history.last(float(now["ghost_for_s"] - now["t_s"] + now["feedback_age_s"]))
            picture.path_m = np.vstack([vector(flight[:: 1 + len(flight) // _PATH_POINTS], "ghost_*_m"), ghost_m])
        if "uncertainty" in overlays:
            picture.radius_m = 2 * float(now["ghost_std_m"])
            picture.centre_m = ghost_m
        if "predicted" in overlays and not picture.stale:
            picture.add_arrow(ghost_m, vector(now, "predicted_*_n"), theme.BLUE, "Predicted force")

    def _add_guard_and_plan(self, picture: Picture, now: Columns, scenario: Scenario, previewed: int | None) -> None:
        if scenario.task.goal_mm:
            picture.goal_m = self.home_m + np.divide(scenario.task.goal_mm, 1000)
        for zone in scenario.guard.zones:
            picture.zones.append((self.home_m + np.divide(zone.centre_mm, 1000), np.divide(zone.size_mm, 2000)))
        if picture.stale:
            picture.alert = "LINK LOST. Do not trust the ghost."
        elif now["guard"]:
            picture.alert = f"GUARD ({scenario.guard.action}): {ALERTS[now['guard']]}"
        if now["view_grip"]:
            picture.legend.append((theme.TEXT, "Gripper closed"))
        if now["clutch"]:
            picture.legend.append((theme.MUTED, "Clutch: the hand is uncoupled"))
        moves = {i: o.to_mm for i, o in enumerate(scenario.supervisor.orders) if o.action in ("move", "touch")}
        if now["plan"]:
            picture.legend.append((theme.YELLOW, "A plan is in charge, not the hand"))
        if not moves or (previewed is None and not now["plan"]):
            return
        points_m = self.home_m + np.array(list(moves.values())) / 1000
        picture.route_m = np.vstack([points_m[0] if now["plan"] else picture.robot.tool_m, points_m])
        picture.route_numbers = [i + 1 for i in moves]
        if previewed is not None and not now["plan"]:
            picture.preview = self._reaching(picture, picture.route_m[sum(i <= previewed for i in moves)], now)
            picture.legend.append((theme.YELLOW, f"Preview, after order {previewed + 1}"))

    def _reaching(self, picture: Picture, tool_m: Array, now: Columns) -> Pose:
        turned = np.array(compose(tuple(vector(now, "master_q?")), self.arm.home_quat))
        return self._pose(
            self._kinematics.solve(picture.robot.joints_rad, tool_m, turned if self.arm.task_size == 6 else None)
        )

    def _joints(self, row: Columns, name: str) -> Array:
        return np.nan_to_num(
            np.array([row[f"{name}{i + 1}_rad"] for i in range(self.arm.joints)], np.float64), posinf=0, neginf=0
        )

    def _pose(self, joints_rad: Array) -> Pose:
        self._kinematics.pose(joints_rad)
        return Pose(joints_rad, np.vstack([self._kinematics.data.xanchor, self._kinematics.position_m]))

    def _plane(self, point_m: Array, normal: Array, real: bool) -> Plane:
        """Drawn about the point nearest the tool's start."""
        return Plane(self.home_m - normal * (normal @ (self.home_m - point_m)), normal, real)
