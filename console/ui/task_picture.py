"""The task's part of a picture: its shapes, a prompt, and a force gauge."""

from typing import NamedTuple

import numpy as np

from console.core.compiled import Array
from console.core.wording import counted
from console.protocol.signals import vector
from console.protocol.telemetry import task_state_in
from console.scene.shapes import Role
from console.tasks.base import OperatorView, Task
from console.tasks.plain import PlainState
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


def state_in(row: Columns, prefix: str, task: Task) -> PlainState:
    """`prefix` is "task" for the true state, or "view_task" for the one that the operator sees."""
    return PlainState(task_state_in(row, prefix, task.blocks, task.signals), task.signals)


def operator_view(task: Task, now: Columns, ghost_m: Array | None) -> OperatorView:
    return OperatorView(
        state=state_in(now, "view_task", task),
        tool_m=task.as_shown(vector(now, "view_*_m")),
        grip=bool(now["view_grip"]),
        ghost_m=ghost_m,
        lead_s=float(now["ghost_lead_s"]),
        rotation=tuple(vector(now, "master_q?").tolist()),
    )


def status(task: Task, view: OperatorView) -> Status | None:
    """None for a task with no prompt."""
    state = view.state
    prompt = task.prompt(view).replace("the grip", "the grip (G)")
    if not prompt:
        return None
    if state.done:
        prompt = task.done_prompt
    elif task.says_verdict and state.verdict:
        prompt = f"{'Right' if state.verdict > 0 else 'Wrong'}. {prompt}"
    figures = []
    if not state.waiting:
        figures.append(f"{state.time_s:.1f} s")
        if task.shows_errors:
            figures.append(counted(state.errors, "error"))
    return Status(prompt, " · ".join(figures), state.progress, state.verdict < 0)


def gauge(task: Task, now: Columns, feels: bool) -> Gauge | None:
    """It shows the force that is fed back. A hand that `feels` that must judge stiffness without it."""
    if not task.pressing or (task.by_feel and feels):
        return None
    force_n = max(float(np.nan_to_num(vector(now, "felt_*_n") @ task.frame.up)), 0.0)
    if task.band_n:
        return Gauge(force_n, 2 * task.band_n[1], task.band_n, "")
    aim_m = vector(now, "master_*_m")
    depth_mm = 1000 * np.linalg.norm(task.as_shown(aim_m) - aim_m)
    return Gauge(force_n, _LEAST_GAUGE_N, None, f"at {depth_mm:.0f} mm" if task.by_feel else "")
