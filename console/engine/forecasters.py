"""The predictors that a scenario names, each in the loop or behind a worker."""

from collections.abc import Collection, Iterable
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import predictors
from console.core.compiled import ready
from console.core.errors import InputError
from console.settings.prediction import NONE, PredictionSettings
from console.sites.command_playout import Playout
from console.sites.deferred import Deferred
from predictors import Predictor, weights
from predictors.window import KNOTS, read_forecast


class _Choice(NamedTuple):
    name: str
    channels: int
    signal: str
    weights: Path | None
    allowance_s: float


def warm_up() -> None:
    """Compiles the predictors that may be chosen while the loop runs, when compiling would stall it."""
    for name in ("kalman", "hybrid"):
        predictors.create(name)
    ready(Playout().arrive)
    read_forecast(np.zeros((2, 1, KNOTS)), np.zeros(1), 0.0, 0.0)


class Forecasters:
    """By their use: command, feedback and delay. Those of `old` that have not changed carry on."""

    def __init__(
        self, settings: PredictionSettings, joints: int, real_time: bool, old: "Forecasters | None" = None
    ) -> None:
        allowance_s = settings.worker_ms / 1000
        choices = {
            "command": _Choice(settings.command, 3, "motion", settings.weights, allowance_s),
            "feedback": _Choice(settings.feedback, 6 + joints, "motion", None, allowance_s),
            "delay": _Choice(settings.delay, 1, "delay", None, allowance_s),
        }
        self._choices = {
            use: choice if _heavy(choice) else choice._replace(allowance_s=0.0)
            for use, choice in choices.items()
            if choice.name != NONE
        }
        if settings.use_goal and not predictors.find(settings.command).guided:
            raise InputError(f"prediction.use_goal: {settings.command} cannot use a goal; hybrid can")
        self.running: dict[str, Predictor] = {}
        self.described: dict[str, dict[str, Any]] = {}
        self.deferred: dict[str, Deferred] = {}
        for use, choice in self._choices.items():
            try:
                if old and old._choices.get(use) == choice:
                    self.running[use] = old.running[use]
                    self.described[use] = old.described[use]
                else:
                    self.running[use] = _made(choice, real_time)
                    self.described[use] = _described(choice)
            except ValueError as error:
                self.close(but=old)
                raise InputError(f"prediction.{'weights' if choice.weights else use}: {error}") from error
            if isinstance(predictor := self.running[use], Deferred):
                self.deferred[use] = predictor

    @property
    def commands(self) -> list[Predictor]:
        """The slave's, one for each arm."""
        return [self.running["command"]]

    def forget_at_master(self) -> None:
        for use, predictor in self.running.items():
            if use != "command":
                predictor.forget()

    def inherit(self, old: "Forecasters") -> None:
        for use, predictor in self.running.items():
            if old._choices.get(use) == self._choices[use]:
                predictor.inherit(old.running[use])

    def close(self, but: "Forecasters | None" = None) -> None:
        _close(self.running.values(), but.running.values() if but else ())

    def close_at_master(self, but: "Forecasters") -> None:
        _close(self.running.values(), [*self.commands, *but.running.values()])


class CommandPredictors:
    """Those that have been loaded for the slave site, since loading one would stall its loop."""

    def __init__(self) -> None:
        self._loaded: list[tuple[PredictionSettings, list[Predictor]]] = []  # In the order in which they are chosen.

    def load(self, settings: PredictionSettings, predictors: list[Predictor]) -> None:
        if (settings, predictors) not in self._loaded[-1:]:
            self._loaded.append((settings, predictors))

    def take(self, settings: PredictionSettings) -> list[Predictor] | None:
        """Any that were loaded before these will not be asked for again."""
        found = next((i for i, (known, _) in enumerate(self._loaded) if known == settings), None)
        if found is None:
            return None
        _close(self._all(self._loaded[:found]), self._all(self._loaded[found:]))
        del self._loaded[:found]
        return self._loaded[0][1]

    def close(self) -> None:
        _close(self._all(self._loaded), ())

    @staticmethod
    def _all(loaded: list[tuple[PredictionSettings, list[Predictor]]]) -> list[Predictor]:
        return [predictor for _, predictors in loaded for predictor in predictors]


def _close(predictors: Iterable[Predictor], kept: Collection[Predictor]) -> None:
    for predictor in predictors:
        if isinstance(predictor, Deferred) and predictor not in kept:
            predictor.close()


def _heavy(choice: _Choice) -> bool:
    """A delay predictor's module is not even imported here, since that would stall the loop."""
    return choice.signal == "delay" or predictors.find(choice.name).heavy


def _made(choice: _Choice, real_time: bool) -> Predictor:
    make = partial(predictors.create, choice.name, choice.channels, choice.signal, weights=choice.weights)
    if _heavy(choice):
        return Deferred(make, choice.channels, choice.allowance_s, real_time, anchored=choice.signal == "motion")
    if (predictor := make()).exogenous_count:
        raise ValueError("these weights need exogenous signals, which the live loop does not have")
    return predictor


def _described(choice: _Choice) -> dict[str, Any]:
    """For the recording."""
    if choice.signal == "delay" or not (name := predictors.find(choice.name).trained_as):
        return {"name": choice.name}
    path = weights.locate(name, choice.weights)
    return {"name": choice.name, "weights_sha256": sha256(path.read_bytes()).hexdigest(), "shipped": not choice.weights}
