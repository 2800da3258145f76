"""Takes out of a picture the clock and the errors, where the scenario hides them from the operator."""

from console.protocol.signals import vector
from console.settings.view import Viewpoint
from console.tasks.base import Task
from console.ui import task_picture
from console.ui.history import Columns
from console.ui.picture import Picture
from console.ui.task_picture import Status


def withhold(picture: Picture, task: Task, now: Columns, view: Viewpoint) -> None:
    """Changes the picture in place."""
    if picture.status and not (view.clock and view.errors):
        picture.status = _status(picture.status, view)
    if not view.errors:
        ghost_m = None if picture.ghost is None or picture.stale else task.as_shown(vector(now, "ghost_*_m"))
        shown = task_picture.operator_view(task, now, ghost_m)
        shown.state.record.verdict = 0.0  # A success too, or its absence would tell of the error.
        picture.shapes = task.shapes(shown)


def _status(status: Status, view: Viewpoint) -> Status:
    clock, _, errors = status.figures.partition(" · ")
    return Status(
        prompt=status.prompt if view.errors else status.prompt.removeprefix("Right. ").removeprefix("Wrong. "),
        figures=" · ".join(filter(None, (clock * view.clock, errors * view.errors))),
        progress=status.progress * view.clock,
        wrong=status.wrong and view.errors,
    )
