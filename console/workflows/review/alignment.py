"""Ways to line a second run up with the first."""

from collections.abc import Callable

from console.core.errors import InputError
from console.workflows.review.bookmarks import read_bookmarks
from console.workflows.review.indexed_recording import IndexedRecording
from console.workflows.review.timeline import moments


def _first_bookmark_s(tape: IndexedRecording) -> float | None:
    return next((m.t_s for m in moments(tape.events, read_bookmarks(tape.path)) if m.kind == "bookmark"), None)


ANCHORS: dict[str, Callable[[IndexedRecording], float | None]] = {
    "start": lambda tape: 0.0,
    "task start": lambda tape: tape.task_start_s,
    "first movement": lambda tape: tape.index.first_move_s,
    "first contact": lambda tape: tape.index.first_contact_s,
    "first bookmark": _first_bookmark_s,
    "end": lambda tape: tape.duration_s,
}


def usual_anchor(first: IndexedRecording, second: IndexedRecording) -> str:
    """People take their own time to begin a task, but a re-run keeps its original's clock."""
    timed = all(ANCHORS["task start"](tape) is not None and "open-loop" not in tape.caveats for tape in (first, second))
    return "task start" if timed else "start"


def shift_s(anchor: str, first: IndexedRecording, second: IndexedRecording) -> float:
    """What to add to the second's times, so that the anchor falls at one moment in both."""

    def time_s(tape: IndexedRecording) -> float:
        if (found_s := ANCHORS[anchor](tape)) is None:
            raise InputError(f"{tape.path.name} has no {anchor.removeprefix('first ')}")
        return found_s

    return time_s(first) - time_s(second)
