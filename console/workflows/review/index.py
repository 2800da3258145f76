"""One pass through a recording, which notes where its blocks are and keeps an outline of its curves."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.protocol.signals import DONE, RUNNING, Event, Rows, vector
from console.trials.decimation import MinMaxDecimator
from console.trials.recording import Recording, caveats, glance, joined
from console.workflows.review.blinding import Blinding, source_of
from console.workflows.review.catalogue import link_of

Curves = Mapping[Any, Callable[[Rows], NDArray[Any]]]
FINEST_SLICE_S = 0.02
_MOST_SLICES = 100_000  # Of a longer recording, the outline is coarser, not larger.
_GROUP_S = 10.0
_LEAD_IN_S = 0.5
_PHASES = {RUNNING: "started", DONE: "done"}
_MOVED_M = 0.002
_TOUCHED_N = 0.5


class RecordingIndex(NamedTuple):
    recording: Recording  # Read to its end, so it has its events.
    about: str  # Its conditions, in a line.
    offsets: NDArray[np.int64]  # Of each block...
    starts_s: NDArray[np.float64]  # ...and its first time.
    duration_s: float
    slice_s: float
    t_s: NDArray[np.float64]  # Two for each slice...
    outline: dict[Any, NDArray[np.float32]]  # ...and each curve's lowest and highest in it.
    first_move_s: float | None
    first_contact_s: float | None
    task_events: list[Event]  # The task is recorded in columns, not as events.
    blinded: bool  # Of a study that somebody has not finished.


def lead_in_s(row: Any) -> float:
    """How far before a row its curves and its picture may look."""
    return _LEAD_IN_S + float(np.clip(np.nan_to_num(row["ghost_for_s"] - row["t_s"]), 0, 15))


def build_index(path: Path, curves: Curves, progress: Callable[[float], None] = lambda share: None) -> RecordingIndex:
    """Reads the whole recording once. `curves` has a function of the rows for each curve to outline."""
    recording = Recording(path)
    index: list[tuple[int, float]] = []
    _, stated_s = glance(path)
    slice_s = max(FINEST_SLICE_S, (stated_s or 0) / _MOST_SLICES)
    times_s = []
    parts: dict[Any, list[NDArray[np.float32]]] = {key: [] for key in curves}
    task_events: list[Event] = []
    start_m = None
    moved_s = None
    touched_s = None
    with np.errstate(all="ignore"):  # A diverged run holds infinities.
        for rows, first in _groups(recording, index):
            progress(recording.share_read)
            new = rows[first:]
            decimator = MinMaxDecimator(new["t_s"], slice_s)
            times_s.append(decimator.t_s)
            for key, curve in curves.items():
                parts[key].append(decimator.thin(curve(rows)[first:]).astype(np.float32))
            task_events += _task_events(rows[max(first - 1, 0) :])
            if moved_s is None:
                start_m = vector(new[0], "master_*_m") if start_m is None else start_m
                moved_s = _first_s(new, vector(new, "master_*_m") - start_m, _MOVED_M)
            if touched_s is None:
                touched_s = _first_s(new, vector(new, "contact_*_n"), _TOUCHED_N)
    t_s = np.concatenate(times_s)
    outline = {key: np.concatenate(parts.pop(key)) for key in curves}
    offsets, starts_s = map(np.array, zip(*index, strict=True))
    return RecordingIndex(
        recording=recording,
        about=_about(recording),
        offsets=offsets,
        starts_s=starts_s,
        duration_s=float(t_s[-1]),
        slice_s=slice_s,
        t_s=t_s,
        outline=outline,
        first_move_s=moved_s,
        first_contact_s=touched_s,
        task_events=task_events,
        blinded=Blinding().covers(path, source_of(recording.header)),
    )


def _about(recording: Recording) -> str:
    header = recording.header
    try:
        # Review needs these later, when it is too late to refuse the file.
        caveats(header)
        source_of(header)
        scenario = header["scenario"]
        parts = [scenario["task"]["name"], link_of(header)[0], scenario["control"]["scheme"]]
        about = " · ".join([*parts, f"{scenario['prediction']['command']} predictor"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{recording.path}: its header is damaged") from error
    return f"At first: {about}" if any(event.kind == "setting" for event in recording.events) else about


def _groups(recording: Recording, index: list[tuple[int, float]]) -> Iterator[tuple[Rows, int]]:
    """Many blocks at a time, after a lead-in from the group before, and the lead-in's length. Fills `index`."""
    blocks: list[Rows] = []
    first = 0
    due_s = _GROUP_S
    for block in recording.blocks():
        index.append((recording.offset, float(block["t_s"][0])))
        blocks.append(block)
        end_s = block["t_s"][-1]
        if end_s >= due_s:
            rows = joined(blocks)
            yield rows, first
            blocks = [rows[rows["t_s"].searchsorted(end_s - lead_in_s(rows[-1])) :]]
            first = len(blocks[0])
            due_s = end_s + _GROUP_S
    if sum(map(len, blocks)) > first:
        yield joined(blocks), first


def _task_events(rows: Rows) -> Iterator[Event]:
    """As they truly happened. The operator saw each a little later."""
    t_s = rows["t_s"]
    phase = rows["task_phase"]
    errors = rows["task_errors"]
    for at in np.flatnonzero(np.diff(phase)) + 1:
        if phase[at] in _PHASES:
            yield Event(float(t_s[at]), "task", _PHASES[phase[at]])
    for at in np.flatnonzero(errors[1:] > errors[:-1]) + 1:
        yield Event(float(t_s[at]), "error", f"number {errors[at]}")


def _first_s(rows: Rows, vectors: NDArray[np.float64], least: float) -> float | None:
    over = np.flatnonzero(np.linalg.norm(vectors, axis=1) > least)
    return float(rows["t_s"][over[0]]) if len(over) else None
