"""Predictors in the shadow of a live run. They meet the commands that the slave met, and steer nothing."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from console.forecasting import exam
from console.forecasting.evaluate import created
from console.signals import Named, vector
from predictors.base import Array
from predictors.training.stream import Stream

SPAN_S = 10.0
_HALF_TICK_S = 0.0005


class Standing(NamedTuple):
    """Over the last SPAN_S."""

    t_s: Array
    error_mm: Array
    lost_mm: Array
    covered: Array
    forecast_us: float


def packed(rows: Named) -> Array:
    """What a shadow needs of the live rows: the time, the command, its sent count, and the newest arrival's stamp."""
    stamps_s = np.where(rows["command_delivered"] > 0, rows["t_s"] - rows["command_age_s"], -1.0)
    return np.column_stack([rows["t_s"], vector(rows, "master_*_m"), rows["command_sent"], stamps_s])


class Shadow:
    def __init__(self, choices: Sequence[str], horizon_s: float) -> None:
        self._predictors, self._horizons_s = {choice: created(choice) for choice in choices}, np.array([horizon_s])
        self._rows, self._scored_s = np.zeros((0, 6)), -np.inf
        self._marked: deque[tuple[Array, dict[str, exam.Answers]]] = deque()

    def follow(self, rows: Array) -> dict[str, Standing]:
        self._rows = rows = np.concatenate([self._rows, rows])
        t_s, stamps_s = rows[:, 0], rows[:, 5]
        if not len(rows) or stamps_s[-1] < t_s[0]:
            self._rows = rows[-200_000:]
            return self._standings()
        # The newest arrival's stamp says which command it was. Later ones may still be on their way.
        arrived = np.unique(t_s.searchsorted(stamps_s[stamps_s > t_s[0] - _HALF_TICK_S] - _HALF_TICK_S))
        usable, known = np.full(arrived[-1] + 1, exam.NEVER), rows[: arrived[-1] + 1]
        usable[arrived] = arrived
        stream, sent = Stream(known[:, 0], known[:, 1:4]), np.diff(known[:, 4], prepend=known[0, 4]) > 0
        paper = exam.set_paper(stream, usable, sent, self._horizons_s, max(self._scored_s + _HALF_TICK_S, t_s[0]))
        if len(paper.origins):
            self._marked.append((t_s[paper.origins], {n: exam.sit(p, paper) for n, p in self._predictors.items()}))
            self._scored_s = t_s[max([paper.origins[-1], *paper.lost[-1:]])]
            self._rows = rows[arrived[t_s[arrived] <= self._scored_s][-1] :]
        return self._standings()

    def _standings(self) -> dict[str, Standing]:
        while self._marked and self._marked[0][0][-1] < self._scored_s - SPAN_S:
            self._marked.popleft()
        standings = {}
        for name in self._predictors if self._marked else ():
            t_s = np.concatenate([times_s for times_s, _ in self._marked])
            errors, covered, lost = (np.concatenate([a[name][part] for _, a in self._marked]) for part in range(3))
            spent_s = sum(answers[name].forecasting_s for _, answers in self._marked)
            sizes_mm = (1000 * np.linalg.norm(part, axis=-1) for part in (errors[:, 0], lost))
            standings[name] = Standing(t_s, *sizes_mm, covered, 1e6 * spent_s / len(t_s))  # type: ignore[call-arg]
        return standings


_shadow: Shadow | None = None  # In the worker's process.


def begin(choices: Sequence[str], horizon_s: float) -> dict[str, Standing]:
    global _shadow
    _shadow = Shadow(choices, horizon_s)
    return {}


def follow(rows: Array) -> dict[str, Standing]:
    return _shadow.follow(rows) if _shadow else {}
