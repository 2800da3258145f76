"""The task's part of a picture: its shapes, a prompt, and a force gauge."""

from typing import NamedTuple

import numpy as np

from console.core.compiled import Array
from console.protocol.signals import DONE, WAITING, vector
from console.protocol.telemetry import task_state_in
from console.scene.shapes import Role
from console.tasks.base import OperatorView, Task
from console.ui import theme
from console.ui.history import Columns

COLOURS: dict[Role, str] = {
    "solid": "#78828f", "tissue": "#8a6a66", "tool": theme.TEXT, "target": theme.YELLOW, "next": "#b9c2cd",
    "done": theme.GREEN, "wrong": "#ff6a33", "ghost": theme.BLUE, "truth": theme.GREEN,
}  # fmt: skip
_LEAST_GAUGE_N = 15.0


class Gauge(NamedTuple):
    force_n: float
    most_n: float
    band_n: tuple[float, float] | None
    note: str


class Status(NamedTuple):
    prompt: str
    figures: str
    progress: float
    wrong: bool


def look_at(task: Task, now: Columns, ghost_m: Array | None) -> OperatorView:
    """The operator's view in this row."""
    task_state = task_state_in(now, "view_task", task.blocks)
    tool_m = task.as_shown(vector(now, "view_*_m"))
    w, x, y, z = vector(now, "master_q?").tolist()
    return OperatorView(task_state, tool_m, bool(now["view_grip"]), ghost_m, float(now["ghost_lead_s"]), (w, x, y, z))


def status(task: Task, look: OperatorView) -> Status | None:
    task_state = look.task_state
    if not (prompt := task.prompt(look)):
        return None
    prompt = prompt.replace("the grip", "the grip (G)")
    if task.says_verdict and task_state.verdict:
        prompt = f"{'Right' if task_state.verdict > 0 else 'Wrong'}. {prompt}"
    errors = f"{task_state.errors:.0f} error{'s' * (task_state.errors != 1)}" if task.tells else ""
    figures = "" if task_state.phase == WAITING else " · ".join(filter(None, (f"{task_state.time_s:.1f} s", errors)))
    return Status(
        task.ending if task_state.phase == DONE else prompt, figures, task_state.progress, task_state.verdict < 0
    )


def gauge(task: Task, now: Columns, feels: bool) -> Gauge | None:
    """It shows the force that is fed back. A hand that `feels` that must judge stiffness without it."""
    if not task.pressing or (task.by_feel and feels):
        return None
    force_n = max(float(np.nan_to_num(vector(now, "felt_*_n") @ task.frame.up)), 0.0)
    if task.band_n:
        return Gauge(force_n, 2 * task.band_n[1], task.band_n, "")
    aim_m = vector(now, "master_*_m")
    return Gauge(force_n, _LEAST_GAUGE_N, None, f"at {1000 * np.linalg.norm(task.as_shown(aim_m) - aim_m):.0f} mm")
