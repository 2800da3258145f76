"""A predictor too slow for the tick. It runs in a worker, and its forecast is used a stated time after the request.

Virtual time keeps the same rule without the worker, so that both clocks give the same result.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from console.core.process import ProcessEnded, SupervisedProcess, requests
from predictors import Context, Forecast, Predictor
from predictors.base import Array
from predictors.window import HORIZONS_S, KNOTS, read_forecast

Make = Callable[[], Predictor]
_MOST_WAITING = 2000  # Samples, while a worker is late.


class WorkerError(Exception):
    """The worker has gone."""


class Table(NamedTuple):
    """A whole forecast, from one sample."""

    t_s: float
    position: Array
    rates: Array


def _feed(predictor: Predictor, samples: list[Any]) -> None:
    for t_s, position, context in samples:
        predictor.observe(t_s, position, context)


def _table(predictor: Predictor, sample: Any) -> Table:
    t_s, position, _ = sample
    forecasts = np.array([predictor.predict(t_s + horizon_s) for horizon_s in HORIZONS_S.tolist()])
    forecasts[:, 0] -= position
    return Table(t_s, np.array(position), np.ascontiguousarray(forecasts.transpose(1, 2, 0)) / HORIZONS_S)


class _Here:
    """Works out a table only if it is used."""

    def __init__(self, make: Make) -> None:
        self._predictor = make()

    def ask(self, samples: list[Any]) -> None:
        self._asked = samples

    def answer(self) -> Callable[[], Table] | None:
        _feed(self._predictor, samples := self._asked)
        return lambda: _table(self._predictor, samples[-1])

    def close(self) -> None:
        pass


class _Away:
    def __init__(self, make: Make) -> None:
        self._process = SupervisedProcess(_serve, make)
        try:
            self._process.waiting(inf)
            refusal = self._process.receive()
        except ProcessEnded:
            refusal = "its worker did not start"
        if refusal:
            self.close()
            raise ValueError(refusal)

    def ask(self, samples: list[Any]) -> None:
        self._process.send(samples)

    def answer(self) -> Callable[[], Table] | None:
        if not self._process.waiting():
            return None
        table = self._process.receive()
        return lambda: table

    def close(self) -> None:
        self._process.hang_up()  # The worker ends on that.


def _serve(pipe: Connection, make: Make) -> None:
    with suppress(OSError, KeyboardInterrupt):
        try:
            trial = make()
            predictor = make()
        except ValueError as error:
            pipe.send(str(error))
            return
        _feed(trial, [sample := (0.0, [0.0] * trial.channels, None)])
        _table(trial, sample)  # The first is slow.
        pipe.send("")
        for samples in requests(pipe):
            _feed(predictor, samples)
            pipe.send(_table(predictor, samples[-1]))


class Deferred(Predictor):
    """Call `tick` every tick. Until the first forecast is usable, it holds.

    With `anchored`, an older forecast is moved onto the newest sample, as suits motion but not a noisy level.
    """

    def __init__(self, make: Make, channels: int, allowance_s: float, real_time: bool, anchored: bool) -> None:
        super().__init__(channels)
        self._allowance_s = allowance_s - 1e-7
        self._anchored = anchored
        self._waiting: deque[tuple[float, list[float], Context | None]] = deque(maxlen=_MOST_WAITING)
        self._due_s = inf
        self._overdue = False
        self._position = np.zeros(channels)
        self._table = Table(inf, self._position, np.zeros((2, channels, KNOTS)))
        self._newer: Callable[[], Table] | None = None
        self.forecast(0.0)  # Compiles now, not in the loop.
        self._worker = _Away(make) if real_time else _Here(make)

    def update(self, t_s: float, position: Array, context: Context | None) -> None:
        self._position = position
        self._waiting.append((t_s, position.tolist(), context and Context(context.velocity)))

    def tick(self, t_s: float) -> bool:
        """Returns whether a forecast has just become late."""
        try:
            if t_s >= self._due_s:
                if (answer := self._worker.answer()) is None:
                    was_overdue = self._overdue
                    self._overdue = True
                    return not was_overdue
                self._newer = answer
                self._due_s = inf
                self._overdue = False
            if self._waiting and self._due_s == inf:
                self._worker.ask(list(self._waiting))
                self._waiting.clear()
                self._due_s = t_s + self._allowance_s
        except ProcessEnded as error:
            raise WorkerError("a predictor's worker has ended; choose another predictor") from error
        return False

    @property
    def table(self) -> Table:
        """The newest that is usable. Its time is infinite until there is one."""
        if self._newer is not None:
            self._table = self._newer()
            self._newer = None
        return self._table

    def forecast(self, horizon_s: float) -> Forecast:
        t_s, position, rates = self.table
        if self._anchored or t_s == inf:
            return Forecast(*read_forecast(rates, self._position, max(self.newest_s - t_s, 0.0), horizon_s))
        return Forecast(*read_forecast(rates, position, 0.0, self.newest_s - t_s + horizon_s))

    def close(self) -> None:
        self._worker.close()
