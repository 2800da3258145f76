"""Which predictors run, and how far they are trusted."""

from pathlib import Path
from typing import Literal, Self

from pydantic import ValidationInfo, field_validator, model_validator

import predictors
from console.core.fields import Section, one_of, setting

NONE = "none"
WEIGHTS_FILES = "*.safetensors"


def _choices(key: str | None) -> list[str]:
    names = predictors.names("delay" if key == "delay" else "motion")
    return names if key == "command" else [NONE, *names]


class PredictionSettings(Section):
    command: str = setting(
        "hybrid", "Command predictor", "Bridges loss and jitter at the slave.", choices=lambda: _choices("command")
    )
    weights: Path | None = setting(None, "Its weights", "From training. Unset: the shipped ones.", files=WEIGHTS_FILES)
    lead: float = setting(0.0, "Lead", "The share of the one-way delay that it also forecasts away.", 0, 1)
    reach_mm: float = setting(30.0, "Longest extrapolation", "From the newest command or feedback.", 0, 500)
    use_goal: bool = setting(
        False, "Use the goal or path", "Lets hybrid forecast towards it. That steers the operator, so it is recorded."
    )
    keep_adaptation: bool = setting(
        False,
        "Keep adaptation",
        "Carry what was learnt online into the next recording or run, while the console is open.",
    )
    display: Literal["twin", "command", "none"] = setting(
        "twin", "Ghost", "twin: the predicted robot. command: the raw commanded pose."
    )
    feedback: str = setting(
        NONE,
        "Feedback predictor",
        "Bridges loss in the view and the measured force.",
        choices=lambda: _choices("feedback"),
    )
    delay: str = setting(
        NONE, "Delay predictor", "Forecasts the round trip, for the ghost's horizon.", choices=lambda: _choices("delay")
    )
    buffer_sigmas: float | None = setting(
        None, "Adaptive jitter buffer (σ)", "Packets wait for the forecast delay plus this margin. Unset: off.", 0, 6
    )
    worker_ms: float = setting(
        15.0, "Worker's allowance", "A slow predictor's forecast is used this long after it was asked for.", 2, 200
    )

    @field_validator("command", "feedback", "delay")
    @classmethod
    def _known(cls, name: str, field: ValidationInfo) -> str:
        return one_of("predictor", name, _choices(field.field_name))

    @model_validator(mode="after")
    def _buffer_has_a_forecast(self) -> Self:
        if self.buffer_sigmas is not None and self.delay == NONE:
            raise ValueError("the adaptive jitter buffer needs a delay predictor")
        return self
