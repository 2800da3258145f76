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


class ShadowScore(NamedTuple):
    """Over the last SPAN_S."""

    t_s: Array
    error_mm: Array
    lost_mm: Array
    covered: Array
    forecast_us: float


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
        self._rows = np.zeros((0, 7))
        self._scored_s = -np.inf
        self._marked: deque[tuple[Array, dict[str, backtest.ForecastErrors]]] = deque()

    def follow(self, rows: Array) -> dict[str, ShadowScore]:
        self._rows = rows = np.concatenate([self._rows, rows])
        t_s = rows[:, 0]
        stamps_s = rows[:, 5]
        if not len(rows) or stamps_s[-1] < t_s[0]:
            self._rows = rows[-200_000:]
            return self._standings()
        sent = np.diff(rows[:, 4], prepend=rows[0, 4] - 1) > 0
        usable = _usable(t_s, stamps_s, rows[:, 6], sent)
        arrived = np.flatnonzero(usable < backtest.NEVER)
        known = slice(arrived[-1] + 1)  # Later ones may still be on their way.
        stream = Stream(t_s[known], rows[known, 1:4])
        usable = usable[known]
        sent = sent[known]
        paper = backtest.make_backtest(
            stream, usable, sent, self._horizons_s, max(self._scored_s + _HALF_TICK_S, t_s[0])
        )
        if len(paper.origins):
            self._marked.append(
                (t_s[paper.origins], {n: backtest.run_backtest(p, paper) for n, p in self._predictors.items()})
            )
            self._scored_s = t_s[max([paper.origins[-1], *paper.lost[-1:]])]
            self._rows = rows[arrived[t_s[arrived] <= self._scored_s][-1] :]
        return self._standings()

    def _standings(self) -> dict[str, ShadowScore]:
        while self._marked and self._marked[0][0][-1] < self._scored_s - SPAN_S:
            self._marked.popleft()
        standings = {}
        for name in self._predictors if self._marked else ():
            t_s = np.concatenate([times_s for times_s, _ in self._marked])
            errors, covered, lost = (np.concatenate([a[name][part] for _, a in self._marked]) for part in range(3))
            spent_s = sum(answers[name].forecasting_s for _, answers in self._marked)
            sizes_mm = (1000 * np.linalg.norm(part, axis=-1) for part in (errors[:, 0], lost))
            standings[name] = ShadowScore(t_s, *sizes_mm, covered, 1e6 * spent_s / len(t_s))  # type: ignore[call-arg]
        return standings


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
    global _shadow
    _shadow = Shadow(choices, horizon_s)
    return {}


def follow(rows: Array) -> dict[str, ShadowScore]:
    return _shadow.follow(rows) if _shadow else {}
