"""Forecasters for any number of channels, at any sample rate, with gaps."""

from functools import cache
from importlib.metadata import EntryPoints, entry_points
from typing import Any

from predictors.base import Context, Forecast, Predictor

__all__ = ["Context", "Forecast", "Predictor", "create", "names"]


@cache
def _registered() -> EntryPoints:
    return entry_points(group="farhand.predictors")


def names() -> list[str]:
    return sorted(_registered().names)


def create(name: str, channels: int = 3, **options: Any) -> Predictor:
    """A predictor that is ready to use. `options` go to its constructor."""
    if name not in _registered().names:
        raise ValueError(f"no predictor {name!r}; choose from {', '.join(names())}")
    return _registered()[name].load()(channels, **options)
