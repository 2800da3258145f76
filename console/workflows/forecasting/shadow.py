"""Predictors in the shadow of a live run. They get the positions that reach the slave, and steer nothing."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from console.protocol.signals import Named, vector
from console.workflows.forecasting import backtest
from console.workflows.forecasting.evaluate import created
from predictors.base import Array
from predictors.training.stream import Stream

SPAN_S = 10.0
_HALF_TICK_S = 0.0005
_MOST_WAITING_ROWS = 200_000  # In an outage.
# The columns of `packed`.
_TIME = 0
_COMMAND = slice(1, 4)
_SENT = 4
_STAMP = 5
_DELIVERED = 6
_COLUMNS = 7


class ShadowScore(NamedTuple):
    """Over the last SPAN_S."""

    t_s: Array
    error_mm: Array
    lost_mm: Array
    covered: Array
    forecast_us: float


class _Batch(NamedTuple):
    origins_s: Array
    errors: dict[str, backtest.ForecastErrors]  # By predictor.


def packed(rows: Named) -> Array:
    """The time, the command, its sent count, the newest arrival's stamp, and the count of arrivals."""
    stamps_s = np.where(rows["command_delivered"] > 0, rows["t_s"] - rows["command_age_s"], -1.0)
    return np.column_stack(
        [rows["t_s"], vector(rows, "master_*_m"), rows["command_sent"], stamps_s, rows["command_delivered"]]
    )


class Shadow:
    def __init__(self, choices: Sequence[str], horizon_s: float) -> None:
        self._predictors = {choice: created(choice) for choice in choices}
        self._horizons_s = np.array([horizon_s])
        self._rows = np.zeros((0, _COLUMNS))
        self._scored_s = -np.inf
        self._batches: deque[_Batch] = deque()

    def follow(self, new_rows: Array) -> dict[str, ShadowScore]:
        """Takes the next `packed` rows, and returns each predictor's score."""
        rows = np.concatenate([self._rows, new_rows])
        self._rows = rows
        t_s = rows[:, _TIME]
        stamps_s = rows[:, _STAMP]
        if not len(rows) or stamps_s[-1] < t_s[0]:
            self._rows = rows[-_MOST_WAITING_ROWS:]
            return self._scores()
        sent = np.diff(rows[:, _SENT], prepend=rows[0, _SENT] - 1) > 0
        usable = _usable(t_s, stamps_s, rows[:, _DELIVERED], sent)
        arrived = np.flatnonzero(usable < backtest.NEVER)
        known = slice(arrived[-1] + 1)  # Later ones may still be on their way.
        stream = Stream(t_s[known], rows[known, _COMMAND])
        from_s = max(self._scored_s + _HALF_TICK_S, t_s[0])
        test = backtest.make_backtest(stream, usable[known], sent[known], self._horizons_s, from_s)
        if len(test.origins):
            errors = {name: backtest.run_backtest(predictor, test) for name, predictor in self._predictors.items()}
            self._batches.append(_Batch(t_s[test.origins], errors))
            self._scored_s = t_s[max([test.origins[-1], *test.lost[-1:]])]
            last_used = arrived[t_s[arrived] <= self._scored_s][-1]
            self._rows = rows[last_used:]
        return self._scores()

    def _scores(self) -> dict[str, ShadowScore]:
        while self._batches and self._batches[0].origins_s[-1] < self._scored_s - SPAN_S:
            self._batches.popleft()
        return {name: self._score(name) for name in self._predictors} if self._batches else {}

    def _score(self, name: str) -> ShadowScore:
        t_s = np.concatenate([batch.origins_s for batch in self._batches])
        parts = [batch.errors[name] for batch in self._batches]
        errors_m = np.concatenate([part.errors[:, 0] for part in parts])
        lost_m = np.concatenate([part.lost_errors for part in parts])
        return ShadowScore(
            t_s=t_s,
            error_mm=1000 * np.linalg.norm(errors_m, axis=-1),
            lost_mm=1000 * np.linalg.norm(lost_m, axis=-1),
            covered=np.concatenate([part.covered for part in parts]),
            forecast_us=1e6 * sum(part.forecasting_s for part in parts) / len(t_s),
        )


def _usable(t_s: Array, stamps_s: Array, delivered: Array, sent: NDArray[np.bool_]) -> backtest.Indices:
    """A tick gives only its newest arrival's stamp. Any others in it are taken to be the packets just before."""
    counts = np.diff(delivered, prepend=delivered[0] - 1).astype(int)
    usable = np.full(len(t_s), backtest.NEVER)
    ticks = np.flatnonzero((counts > 0) & (stamps_s > t_s[0] - _HALF_TICK_S))
    packets = np.flatnonzero(sent)
    playing = t_s.searchsorted(t_s[ticks] - np.median(t_s[ticks] - stamps_s[ticks]) - _HALF_TICK_S)
    newest = t_s[packets].searchsorted(stamps_s[ticks] - _HALF_TICK_S)
    for back in range(counts[ticks].max()):
        among = (counts[ticks] > back) & (newest >= back)
        rows = packets[newest[among] - back]
        usable[rows] = np.minimum(usable[rows], np.maximum(rows, playing[among]))
    return usable


_shadow: Shadow | None = None  # In the worker's process.


def begin(choices: Sequence[str], horizon_s: float) -> dict[str, ShadowScore]:
    """Starts the worker's shadow afresh."""
    global _shadow
    _shadow = Shadow(choices, horizon_s)
    return {}


def follow(rows: Array) -> dict[str, ShadowScore]:
    return _shadow.follow(rows) if _shadow else {}
