"""A trial's scores, from its recording alone. There is no overall score, so speed can never make up for errors."""

from collections.abc import Callable
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Any

import numpy as np

from console.core.errors import InputError
from console.protocol.signals import DONE, RUNNING, WAITING, Rows, columns, vector
from console.tasks.scoring.base import Scores, TaskRun
from console.tasks.scoring.lookup import find_scoring, recorded_settings, scoring_of
from console.tasks.scoring.measures import contact_force_n, rms
from console.trials import movement
from console.trials.format import Header
from console.trials.recording import Recording
from console.trials.score_table import SCORES, SCORES_VERSION, names

__all__ = ["SCORES", "SCORES_VERSION", "missing_task_note", "names", "needed_columns", "score", "score_rows"]

_COLUMNS = [
    *("t_s", "scale", "clutch", "coupled", "command_delay_s", "off_target_m"),
    *(f"task_{name}" for name in ("phase", "time_s", "progress", "step", "errors", "held")),
    *(
        name.replace("*", axis)
        for name in ("hand_*_m", "slave_*_m", "contact_*_n", "task_target_*_m")
        for axis in "xyz"
    ),
]


def needed_columns(header: Header) -> list[str]:
    scoring = scoring_of(header["scenario"]["task"]["name"])
    own_signals = (f"task_{signal.name}" for signal in columns(0, signals=scoring.signals))
    return list(dict.fromkeys([*_COLUMNS, *own_signals, *scoring.columns]))


def missing_task_note(task: str) -> str:
    """What whoever sees its scores must be told. Empty if the task is installed."""
    if find_scoring(task):
        return ""
    return f"The task {task!r} is not installed or cannot be loaded, so it has only the general scores."


def score(path: Path, progress: Callable[[float], None] = lambda share: None) -> Scores:
    recording = Recording(path)
    return score_rows(recording.read(needed_columns(recording.header), progress), recording.header)


def score_rows(rows: Rows, header: Header) -> Scores:
    """A recording that misses the task's start is scored as motion only. None stands for no data."""
    task = header["scenario"]["task"]
    phase = rows["task_phase"]
    scores: Scores = {"scores_version": SCORES_VERSION, "task": task["name"], **dict.fromkeys(names(task["name"]))}
    scores["finished"] = False
    during = rows
    if phase[0] == WAITING and phase[-1] != WAITING:
        timeout_s = header["scenario"].get("timeout_s") or inf
        rows = rows[: np.count_nonzero(phase != DONE) + 1]
        clock_s = np.round(rows["task_time_s"], 6)
        rows = rows[: np.count_nonzero(clock_s <= timeout_s)]  # What came after the time-out counts for nothing.
        during = rows[np.count_nonzero(phase == WAITING) :]
        scores |= {
            "finished": bool(rows["task_phase"][-1] == DONE),
            "errors": int(rows["task_errors"][-1]),
            "time_s": min(float(clock_s[-1]), timeout_s),
            "start_s": round(float(during["t_s"][0]), 6),
        }
        scores |= _of_task(rows, task)
    force_n = contact_force_n(during)
    path_m = (
        movement.speed_m_s(movement.smoothed(during["t_s"], vector(during, "slave_*_m"))[1]).sum() / movement.RATE_HZ
    )
    scores |= {"path_mm": 1000 * float(path_m), "peak_force_n": float(force_n.max()), "rms_force_n": rms(force_n)}
    scores |= _of_hand(rows, during)
    # A run that diverged holds infinities.
    return {
        key: None if isinstance(value, float) and not np.isfinite(value) else value for key, value in scores.items()
    }


def _of_task(rows: Rows, task: dict[str, Any]) -> Scores:
    name = task["name"]
    scoring = scoring_of(name)
    run = TaskRun(rows, rows[rows["task_phase"] == RUNNING], recorded_settings(task), task.get("axes") or "xyz")
    scores = scoring.score(run)
    if undeclared := set(scores) - {"finished", *scoring.scores}:
        raise InputError(f"task {name!r}: its `score` gives {min(undeclared)!r}, which is not among its `scores`")
    # JSON cannot hold numpy's numbers.
    return {key: value.item() if isinstance(value, np.generic) else value for key, value in scores.items()}


def _of_hand(rows: Rows, during: Rows) -> Scores:
    """The hand did its part one forward delay before the slave. It is measured at the tool's scale."""
    early_s = float(np.median(during["command_delay_s"])) if during["task_phase"][0] == RUNNING else 0.0
    start, stop = rows["t_s"].searchsorted(during["t_s"][[0, -1]] - early_s)
    rows = rows[start : stop + 1]
    hand_m = vector(rows, "hand_*_m")
    steps_m = np.diff(hand_m, axis=0, prepend=hand_m[:1]) * (rows["scale"] * rows["coupled"])[:, None]
    t_s, moved_m = movement.smoothed(rows["t_s"], steps_m.cumsum(axis=0))
    speeds_m_s = movement.speed_m_s(moved_m)
    spans = movement.movements(speeds_m_s)
    uncoupled = np.interp(t_s, rows["t_s"], np.cumsum(rows["coupled"] == 0))
    return {
        "movements": len(spans),
        "sparc": float(np.mean([movement.sparc(speeds_m_s[span]) for span in spans])) if spans else None,
        "log_jerk": float(np.mean([movement.log_jerk(speeds_m_s[span]) for span in spans])) if spans else None,
        "waits": sum(bool(uncoupled[after.start] == uncoupled[before.stop]) for before, after in pairwise(spans)),
        "clutches": int((np.diff(rows["clutch"].astype(int)) > 0).sum()),
    }
