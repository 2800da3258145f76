"""Which predictors run, and how far they are trusted."""

from typing import Literal

from pydantic import field_validator

import predictors
from console.settings.fields import Section, one_of, setting


class PredictionSettings(Section):
    command: str = setting(
        "kalman", "Command predictor", "Bridges loss and jitter at the slave.", choices=predictors.names
    )
    lead: float = setting(0.0, "Lead", "The share of the one-way delay that it also forecasts away.", 0, 1)
    reach_mm: float = setting(30.0, "Longest extrapolation", "From the newest command.", 0, 500)
    display: Literal["twin", "command", "none"] = setting(
        "twin", "Ghost", "twin: the predicted robot. command: the raw commanded pose."
    )

    @field_validator("command")
    @classmethod
    def _known(cls, name: str) -> str:
        return one_of("predictor", name, predictors.names())
