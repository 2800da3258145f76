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


class _Loaded(NamedTuple):
    settings: PredictionSettings
    number: int  # Of the first of the slave's settings to name them.
    predictors: list[Predictor]


class CommandPredictors:
    """Those that have been loaded for the slave site, since loading one would stall its loop."""

    def __init__(self) -> None:
        self._loaded: list[_Loaded] = []

    def load(self, settings: PredictionSettings, number: int, predictors: list[Predictor]) -> None:
        if not self._loaded or (self._loaded[-1].settings, self._loaded[-1].predictors) != (settings, predictors):
            self._loaded.append(_Loaded(settings, number, predictors))

    def take(self, settings: PredictionSettings, number: int) -> list[Predictor] | None:
        """Any that were loaded before these will not be asked for again."""
        at = max(i for i, loaded in enumerate(self._loaded) if loaded.number <= number or i == 0)
        if self._loaded[at].settings != settings:
            return None
        _close(_predictors_of(self._loaded[:at]), _predictors_of(self._loaded[at:]))
        del self._loaded[:at]
        return self._loaded[0].predictors

    def close(self) -> None:
        _close(_predictors_of(self._loaded), ())


def _predictors_of(loaded: list[_Loaded]) -> list[Predictor]:
    return [predictor for each in loaded for predictor in each.predictors]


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
