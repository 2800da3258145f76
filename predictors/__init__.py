"""Forecasters for any number of channels, at any sample rate, with gaps."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from predictors.base import Context, Forecast, Predictor
from predictors.extrapolator import Extrapolator

__all__ = ["Context", "Extrapolator", "Forecast", "Predictor", "create", "find", "names"]


_ENTRY_POINT_GROUPS = {"motion": "farhand.predictors", "delay": "farhand.delay_predictors"}


@cache
def _registered(signal: str) -> EntryPoints:
    return entry_points(group=_ENTRY_POINT_GROUPS[signal])


def names(signal: str = "motion") -> list[str]:
    """The installed predictors of `signal`, which is "motion" or "delay"."""
    return sorted(_registered(signal).names)


def find(name: str, signal: str = "motion") -> type[Predictor]:
    """The class that is registered as `name`. Raises ValueError if there is none."""
    if name not in _registered(signal).names:
        raise ValueError(f"no predictor {name!r}; choose from {', '.join(names(signal))}")
    return _registered(signal)[name].load()


def create(name: str, channels: int = 3, signal: str = "motion", **options: Any) -> Predictor:
    """A predictor that is ready to use.

    Args:
        name: One of `names(signal)`.
        channels: How many values each sample has. A delay has one.
        signal: "motion" or "delay".
        options: For the predictor's constructor, such as weights=PATH.
    """
    predictor_class = find(name, signal)
    if options.get("weights") is None:
        options.pop("weights", None)
    elif not predictor_class.trained_as:
        raise ValueError(f"{name} has no weights to load")
    return predictor_class(channels, **options)
