"""Each task's own scores. They use only recorded columns and settings, so a later layout cannot change them.

The `task_` columns and `off_target_m` are the referee's word on the row before.
"""

from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import DONE, RUNNING, Rows, vector
from console.trials import movement
from console.trials.movement import Array

Scores = dict[str, Any]
Settings = dict[str, Any]  # The header's `task` section.
_DEBOUNCE_S = 0.25
_FOLLOWED = 0.75  # A tool that stands still in the best place scores 1.


def rms(values: Array, factor: float = 1.0) -> float | None:
    return factor * float(np.sqrt(np.mean(np.square(values, dtype=np.float64)))) if len(values) else None


def _percent(held: Array) -> float | None:
    return 100 * float(np.mean(held)) if len(held) else None


def _rises(column: Array) -> NDArray[np.intp]:
    return np.flatnonzero(np.diff(column.astype(np.int64)) > 0) + 1


def _force_n(rows: Rows) -> Array:
    return np.linalg.norm(vector(rows, "contact_*_n"), axis=1)


def _pointing(rows: Rows, running: Rows, task: Settings) -> Scores:
    clicks = rows[_rises(rows["task_step"]) - 1]
    ends_m = vector(clicks, "slave_*_m")
    targets_m = vector(clicks, "task_target_*_m")
    moves = np.diff(targets_m, axis=0)
    moves /= np.linalg.norm(moves, axis=1, keepdims=True)
    times_s = np.diff(clicks["t_s"])
    errors_m, distances_m = (((ends_m[1:] - start_m) * moves).sum(axis=1) for start_m in (targets_m[1:], ends_m[:-1]))
    if (found := movement.pointing(errors_m, distances_m, times_s)) is None:
        return {}
    return {
        "throughput_bit_s": found.throughput_bit_s,
        "movement_time_s": float(times_s.mean()),
        "effective_width_mm": 1000 * found.width_m,
        "effective_difficulty_bit": found.difficulty_bit,
    }


def _tracking(rows: Rows, running: Rows, task: Settings) -> Scores:
    if not len(running):
        return {}
    off_m = running["off_target_m"]
    standing_m = np.sqrt(vector(running, "task_target_*_m").var(axis=0).sum())
    on_target = off_m <= task["tracking"]["tolerance_mm"] / 1000
    scores = {"rms_error_mm": rms(off_m, 1000), "on_target_percent": _percent(on_target)}
    # The clock runs out by itself, so waiting for it must not count.
    return scores if on_target.all() or rms(off_m) <= _FOLLOWED * standing_m else scores | {"finished": False}


def _wire(rows: Rows, running: Rows, task: Settings) -> Scores:
    touching = _force_n(running) > 0
    return {
        "contacts": int((np.diff(running["t_s"][touching], prepend=-np.inf) > _DEBOUNCE_S).sum()),
        "contact_s": float(np.diff(running["t_s"])[touching[:-1]].sum()),
        "off_wire_mm": rms(running["off_target_m"], 1000),
        "progress_percent": 100 * float(rows["task_progress"][-1]),
    }


def _pegs(rows: Rows, running: Rows, task: Settings) -> Scores:
    erred = _rises(rows["task_errors"])
    drops = int((rows["task_held"][erred] < rows["task_held"][erred - 1]).sum())
    placed = round(float(rows["task_progress"][-1]) * task["pegs"]["blocks"])
    return {"drops": drops, "collisions": int(rows["task_errors"][-1]) - drops, "placed": placed}


def _palpation(rows: Rows, running: Rows, task: Settings) -> Scores:
    answers = _rises(rows["task_step"])
    off_m = rows["off_target_m"][answers]
    marked = _force_n(rows[answers - 1]) > 0
    present = off_m >= 0
    wrong = rows["task_errors"][answers] > rows["task_errors"][answers - 1]
    hits = int((present & ~wrong).sum())
    misses = int((present & wrong).sum())
    alarms = int((~present & wrong).sum())
    rejections = int((~present & ~wrong).sum())
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": alarms,
        "correct_rejections": rejections,
        "d_prime": d_prime(hits, misses, alarms, rejections),
        "location_error_mm": 1000 * float(off_m[present & marked].mean()) if (present & marked).any() else None,
    }


def d_prime(hits: int, misses: int, false_alarms: int, rejections: int) -> float | None:
    """With the log-linear correction, which keeps it finite for a perfect or a hopeless run."""
    if not (hits + misses and false_alarms + rejections):
        return None
    z = NormalDist().inv_cdf
    return z((hits + 0.5) / (hits + misses + 1)) - z((false_alarms + 0.5) / (false_alarms + rejections + 1))


def _surface(rows: Rows, running: Rows, task: Settings) -> Scores:
    normal = next(axis for axis in "zxy" if axis in task["axes"])  # As the task is laid out. Friction is left out.
    error_n = np.abs(running[f"contact_{normal}_n"]) - task["line"]["force_n"]
    return {
        "force_error_n": rms(error_n),
        "in_band_percent": _percent(np.abs(error_n) <= task["line"]["band_n"]),
        "off_line_mm": rms(running["off_target_m"], 1000),
        "progress_percent": 100 * float(rows["task_progress"][-1]),
    }


def _stiffness(rows: Rows, running: Rows, task: Settings) -> Scores:
    return {"correct": bool(rows["task_errors"][-1] == 0)} if rows["task_phase"][-1] == DONE else {}


_SCORERS: dict[str, Callable[[Rows, Rows, Settings], Scores]] = {
    "pointing": _pointing,
    "tracking": _tracking,
    "ring-on-wire": _wire,
    "peg-transfer": _pegs,
    "palpation": _palpation,
    "surface": _surface,
    "stiffness": _stiffness,
}


def own_scores(rows: Rows, task: Settings) -> Scores:
    scorer = _SCORERS.get(task["name"])
    return scorer(rows, rows[rows["task_phase"] == RUNNING], task) if scorer else {}
