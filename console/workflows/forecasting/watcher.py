"""Keeps a shadow fed from a live session. It has a process of its own, so nothing ever waits for it."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future

import numpy as np

from console.core import worker
from console.core.errors import InputError
from console.core.formatting import number
from console.engine.session import Run, Session
from console.settings.forecasting import short_name
from console.trials.summary import SummaryTable
from console.workflows.forecasting import shadow
from console.workflows.forecasting.shadow import SPAN_S, ShadowScore
from console.workflows.forecasting.summary import REPLAYED, SIMULATED
from predictors.base import Array

Standings = dict[str, ShadowScore]
_MOST_ROWS = 3000  # At a time. A shadow that cannot keep up skips ahead.


class Watcher:
    def __init__(self, session: Session) -> None:
        self.standings: Standings = {}  # Empty while the predictors load.
        self._session = session
        self._next_row = 0
        self._pool = worker.pool()
        self._asked: Future[Standings] | None = None
        self._following: tuple[int, tuple[str, ...], float] | None = None

    def poll(self, choices: Sequence[str], horizon_s: float) -> None:
        """Call it a few times a second. A new run, choice or horizon starts the shadow again."""
        if (self._asked and not self._asked.done()) or (run := self._session.run) is None:
            return
        try:
            self.standings = self._asked.result() if self._asked else {}
            if (wanted := (run.number, tuple(dict.fromkeys(("hold", *choices))), horizon_s)) != self._following:
                self._following = wanted
                self._next_row = run.first_row
                self.standings = {}
                self._asked = self._pool.submit(shadow.begin, *wanted[1:])
                return
            rows, self._next_row = self._session.rows(run, self._next_row)
            self._asked = self._pool.submit(shadow.follow, shadow.packed(rows[-_MOST_ROWS:]))
        except BrokenExecutor as error:
            raise InputError("the shadow's process has ended") from error

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def caption(run: Run) -> str:
    caveat = SIMULATED if run.header["simulated_operator"] else REPLAYED * (run.scenario.master.driver == "replay")
    return f"Over the last {SPAN_S:g} s. {caveat}"


def league(standings: Standings) -> SummaryTable:
    held_mm = _rms(standings["hold"].error_mm)
    rows = []
    for name, standing in sorted(standings.items(), key=lambda item: _rms(item[1].error_mm) or 0.0):
        rms_mm = _rms(standing.error_mm)
        ratio = f"{rms_mm / held_mm:.2f}" if rms_mm is not None and held_mm else "–"
        values = (standing.error_mm.max(), _rms(standing.lost_mm), 100 * standing.covered.mean(), standing.forecast_us)
        rows.append([short_name(name), number(rms_mm), ratio, *map(number, values)])
    return SummaryTable(
        ["Predictor", "RMS (mm)", "÷ hold", "Worst (mm)", "Lost (mm)", "Covered (%)", "Time (µs)"], rows
    )


def _rms(values: Array) -> float | None:
    return float(np.sqrt(np.mean(values**2))) if len(values) else None
