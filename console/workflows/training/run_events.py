"""A run's bookmarks and other moments, timed on the task's clock as its score is."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from console.core.errors import InputError
from console.protocol.signals import WAITING, Event
from console.trials.recording import Recording
from console.workflows.review.bookmarks import read_bookmarks
from console.workflows.review.timeline import on_task_clock, timeline_events
from console.workflows.training.records import TrainingRun

_KINDS = {"link": "Link ", "stop": "Stop: ", "fault": "Fault: "}


class RunEvent(NamedTuple):
    t_s: float  # In the recording.
    when: str
    kind: str
    text: str


def run_events(run: TrainingRun, recording: Path) -> list[RunEvent]:
    """Those of the run itself, and the bookmarks added since in Review."""
    try:
        found = timeline_events(run.events, read_bookmarks(recording))
    except InputError as error:
        found = timeline_events(
            [*run.events, Event(0.0, "bookmark", f"⚠ Those from Review cannot be read. {error}")], []
        )
    start_s = _start_s(run, recording) if found else None
    return [
        RunEvent(t_s, on_task_clock(t_s, start_s), kind, _KINDS.get(kind, "") + (text or "Bookmark"))
        for t_s, kind, text, _ in found
    ]


def _start_s(run: TrainingRun, recording: Path) -> float | None:
    """Farhand 0.1.0 did not store it."""
    if "start_s" in run.scores or run.scores.get("time_s") is None:
        return run.scores.get("start_s")
    with suppress(InputError):
        for rows in Recording(recording).blocks():
            started_s = rows["t_s"][rows["task_phase"] != WAITING]
            if len(started_s):
                return float(started_s[0])
    return None
