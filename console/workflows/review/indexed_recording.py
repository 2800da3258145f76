"""A recording with its index, read at any moment. Its ticks stay on the disk, so an hour costs little memory."""

from bisect import bisect_right
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from console.core.errors import InputError
from console.core.fields import checked
from console.core.former_defaults import as_stored
from console.protocol.signals import Event, Rows
from console.settings.model import Scenario
from console.tasks.scoring.lookup import find_scoring
from console.trials.decimation import MinMaxDecimator
from console.trials.outcomes import FINISHED, NEVER_STARTED, TIMED_OUT
from console.trials.recording import caveats, joined
from console.trials.score_table import has_finish
from console.workflows.review.index import Curves, RecordingIndex, lead_in_s
from console.workflows.review.timeline import settings_over_time

Line = tuple[NDArray[np.float64], NDArray[Any]]  # Times and values.
_KEPT_BLOCKS = 200
_LONGEST_RAW_S = 30.0
_LAST_STALL_S = 0.1  # A run's last ticks may have been skipped.
_ROUNDING_S = 1e-9


class IndexedRecording:
    def __init__(self, index: RecordingIndex, curves: Curves) -> None:
        """`curves` are those that the index was built for."""
        recording = index.recording
        self.index = index
        self._curves = curves
        self.path = recording.path
        self.header = recording.header
        self.duration_s = index.duration_s
        self.task_start_s = self._task_event_s("started")
        self.events = [*map(self._truthful, recording.events), *index.task_events]
        self.caveats = caveats(self.header, self.events)
        if recording.cut:
            self.caveats.append("cut short")
        if recording.gaps_s:
            self.caveats.append("damaged")
        self._block = lru_cache(_KEPT_BLOCKS)(recording.block_at)
        self._changes_s, self._settings = settings_over_time(self.header, self.events)
        self._scenarios: dict[int, Scenario] = {}

    def between(self, from_s: float, to_s: float) -> Rows:
        """At least one row: the newest at `to_s`, or else the very first."""
        first, last = np.maximum(self.index.starts_s.searchsorted([from_s, to_s + _ROUNDING_S], "right") - 1, 0)
        rows = joined([self._block(offset) for offset in self.index.offsets[first : last + 1].tolist()])
        t_s = np.ascontiguousarray(rows["t_s"])
        end = max(int(t_s.searchsorted(to_s + _ROUNDING_S, "right")), 1)
        start = min(int(t_s.searchsorted(from_s - _ROUNDING_S)), end - 1)
        return rows[start:end]

    def up_to(self, t_s: float, span_s: float = 0.0) -> Rows:
        """That span, and before it as much as its curves look back."""
        from_s = t_s - span_s
        first_row = self.between(from_s, from_s)[0]
        return self.between(from_s - lead_in_s(first_row), t_s)

    def lines(self, keys: list[Any], from_s: float, to_s: float, slice_s: float) -> list[Line]:
        """Curves thinned to about this slice: from the outline where that is fine enough, or else from the ticks."""
        index = self.index
        if slice_s >= index.slice_s or to_s - from_s > _LONGEST_RAW_S:
            t_s = index.t_s
            margin_s = index.slice_s
            values = [index.outline[key] for key in keys]
        else:
            rows = self.up_to(to_s, to_s - from_s)
            with np.errstate(all="ignore"):
                t_s = rows["t_s"]
                margin_s = _ROUNDING_S
                values = [self._curves[key](rows) for key in keys]
        shown = slice(*t_s.searchsorted([from_s - margin_s, to_s + margin_s]))
        t_s = t_s[shown]
        if not len(t_s):
            return [(t_s, t_s) for _ in keys]
        decimator = MinMaxDecimator(t_s, slice_s)
        return [(decimator.t_s, decimator.thin(each[shown])) for each in values]

    def settings_at(self, t_s: float) -> dict[str, Any]:
        return self._settings[self._change_at(t_s)]

    def scenario_at(self, t_s: float) -> Scenario:
        """Raises InputError if it names a plug-in that is not installed here."""
        task = self.header["scenario"]["task"]["name"]
        if not find_scoring(task):
            raise InputError(f"Its task {task!r} is not installed here, or cannot be loaded.")
        change = self._change_at(t_s)
        if change not in self._scenarios:
            self._scenarios[change] = checked(Scenario, as_stored(Scenario, self._settings[change]), "its settings")
        return self._scenarios[change]

    def _task_event_s(self, text: str) -> float | None:
        events = self.index.task_events
        return next((event.t_s for event in events if event.kind == "task" and event.text == text), None)

    def _truthful(self, event: Event) -> Event:
        """Farhand 0.1.0 ended a trial that ran out of time with "finished" too."""
        scenario = self.header["scenario"]
        if (
            (event.kind, event.text) != ("end", FINISHED)
            or not scenario.get("end_when_done")
            or not has_finish(scenario["task"]["name"])
        ):
            return event
        done = self._task_event_s("done") is not None
        if done or abs(self.duration_s - scenario["duration_s"]) > _LAST_STALL_S:
            return event
        return event._replace(text=NEVER_STARTED if self.task_start_s is None else TIMED_OUT)

    def _change_at(self, t_s: float) -> int:
        return max(bisect_right(self._changes_s, t_s + _ROUNDING_S) - 1, 0)
