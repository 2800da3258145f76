"""Keeps a shadow fed from a live session. It has a process of its own, so nothing ever waits for it."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Future

import numpy as np

from console.core import worker
from console.core.errors import InputError
from console.core.formatting import MISSING, fixed, number
from console.engine.session import Run, Session
from console.settings.forecasting import short_name
from console.trials.summary import SummaryTable
from console.workflows.forecasting import shadow
from console.workflows.forecasting.shadow import SPAN_S, ShadowScore
from console.workflows.forecasting.summary import REPLAYED, SIMULATED
from predictors.base import Array

Scores = dict[str, ShadowScore]
_MOST_ROWS = 3000  # At a time. A shadow that cannot keep up skips ahead.


class Watcher:
    def __init__(self, session: Session) -> None:
        self.scores: Scores = {}  # Empty while the predictors load.
        self._session = session
        self._next_row = 0
        self._pool = worker.pool()
        self._asked: Future[Scores] | None = None
        self._following: tuple[int, tuple[str, ...], float] | None = None

    def poll(self, choices: Sequence[str], horizon_s: float) -> None:
        """Call it a few times a second. A new run, choice or horizon starts the shadow again."""
        run = self._session.run
        busy = self._asked is not None and not self._asked.done()
        if busy or run is None:
            return
        try:
            self.scores = self._asked.result() if self._asked else {}
            names = tuple(dict.fromkeys(("hold", *choices)))
            wanted = (run.number, names, horizon_s)
            if wanted != self._following:
                self._following = wanted
                self._next_row = run.first_row
                self.scores = {}
                self._asked = self._pool.submit(shadow.begin, names, horizon_s)
                return
            rows, self._next_row = self._session.rows(run, self._next_row)
            self._asked = self._pool.submit(shadow.follow, shadow.packed(rows[-_MOST_ROWS:]))
        except BrokenExecutor as error:
            raise InputError("the shadow's process has ended") from error

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)


def caption(run: Run) -> str:
    caveat = ""
    if run.header["simulated_operator"]:
        caveat = SIMULATED
    elif run.scenario.master.driver == "replay":
        caveat = REPLAYED
    return f"Over the last {SPAN_S:g} s. {caveat}"


def ranking(scores: Scores) -> SummaryTable:
    """The predictors' live errors, best first."""
    held_mm = _rms(scores["hold"].error_mm)
    rows = []
    for name, score in sorted(scores.items(), key=lambda item: _rms(item[1].error_mm) or 0.0):
        rms_mm = _rms(score.error_mm)
        ratio = fixed(rms_mm / held_mm, 2) if rms_mm is not None and held_mm else MISSING
        values = (score.error_mm.max(), _rms(score.lost_mm), 100 * score.covered.mean(), score.forecast_us)
        rows.append([short_name(name), number(rms_mm), ratio, *map(number, values)])
    return SummaryTable(
        ["Predictor", "RMS (mm)", "÷ hold", "Worst (mm)", "Lost (mm)", "Covered (%)", "Time (µs)"], rows
    )


def _rms(values: Array) -> float | None:
    return float(np.sqrt(np.mean(values**2))) if len(values) else None
