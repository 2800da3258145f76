"""Ways to line a second run up with the first."""

from collections.abc import Callable

from console.core.errors import InputError
from console.workflows.review.bookmarks import read_bookmarks
from console.workflows.review.indexed_recording import IndexedRecording
from console.workflows.review.timeline import timeline_events


def _first_bookmark_s(recording: IndexedRecording) -> float | None:
    return next(
        (m.t_s for m in timeline_events(recording.events, read_bookmarks(recording.path)) if m.kind == "bookmark"), None
    )


ANCHORS: dict[str, Callable[[IndexedRecording], float | None]] = {
    "start": lambda recording: 0.0,
    "task start": lambda recording: recording.task_start_s,
    "first movement": lambda recording: recording.index.first_move_s,
    "first contact": lambda recording: recording.index.first_contact_s,
    "first bookmark": _first_bookmark_s,
    "end": lambda recording: recording.duration_s,
}


def usual_anchor(first: IndexedRecording, second: IndexedRecording) -> str:
    """People take their own time to begin a task, but a re-run keeps its original's clock."""
    timed = all(
        ANCHORS["task start"](recording) is not None and "open-loop" not in recording.caveats
        for recording in (first, second)
    )
    return "task start" if timed else "start"


def shift_s(anchor: str, first: IndexedRecording, second: IndexedRecording) -> float:
    """What to add to the second's times, so that the anchor falls at one moment in both."""

    def time_s(recording: IndexedRecording) -> float:
        found_s = ANCHORS[anchor](recording)
        if found_s is None:
            raise InputError(f"{recording.path.name} has no {anchor.removeprefix('first ')}")
        return found_s

    return time_s(first) - time_s(second)
