"""The options of `train` and `evaluate`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

import predictors
from console.core.fields import Section, one_of, setting
from resources import bundled

EVERY = "all"
_Horizon = Annotated[float, Field(ge=0, le=5000)]


def trainable() -> list[str]:
    """The predictors that have weights."""
    return [name for name in predictors.names() if name in bundled("weights")]


def name_and_weights(choice: str) -> tuple[str, str | None]:
    """A predictor is chosen as "hybrid", or with its own weights as "hybrid=mine.safetensors"."""
    name, _, weights = choice.partition("=")
    return name.strip(), weights.strip() or None


def short_name(choice: str) -> str:
    """For a table: the weights file is named by its stem."""
    name, weights = name_and_weights(choice)
    return f"{name}={Path(weights).stem}" if weights else name


class SplitSettings(Section):
    split: Literal["person", "file"] = setting("person", "Hold out by", "With only one person, it is by file.")
    person_pattern: str | None = setting(
        None,
        "Person pattern",
        "A regular expression that finds the person in a path. Unset: JIGSAWS's letter, or the folder.",
    )
    effort: float = setting(1.0, "Effort", "Scales the time spent training a network.", 0.001, 100)
    seed: int = setting(1, "Seed", "Fixes the split, the training and the link.", 0, 2**31 - 1)

    @field_validator("person_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            return pattern and re.compile(pattern).pattern
        except re.error as error:
            raise ValueError(str(error)) from error


class TrainSettings(SplitSettings):
    predictor: str = setting("hybrid", "Predictor", choices=trainable, first=True)

    @field_validator("predictor")
    @classmethod
    def _known(cls, name: str) -> str:
        return one_of("trainable predictor", name, trainable())


class EvaluateSettings(SplitSettings):
    predictors: tuple[str, ...] = setting(("hold", "linear", "kalman", "hybrid"), "Predictors", hidden=True)
    link: str = setting("", "Link, one-way", "Netem words, a preset's name, or a trace file.", netem=True, first=True)
    horizons_ms: Annotated[tuple[_Horizon, ...], Field(min_length=1, max_length=20)] = setting(
        (33.3, 100.0, 200.0, 300.0, 500.0), "Horizons", "The link's own delay is one more.", first=True
    )
    use_path: bool = setting(False, "Give the path", "Predictors see the path columns.", first=True)
    train_first: bool = setting(
        False, "Train first", "Train on three quarters of the people or files, and score on the rest.", first=True
    )

    @field_validator("horizons_ms", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if isinstance(value, str):
            return value.split(",")
        return [value] if isinstance(value, int | float) else value

    @field_validator("predictors")
    @classmethod
    def _known(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        """`hold` is always there, since every ratio is to it."""
        choices = ["hold"]
        for text in given:
            words = [text] if "=" in text else text.split(",")  # A weights file's name may have commas.
            for word in map(str.strip, words):
                choices += predictors.names() if word == EVERY else [word]
        for choice in choices:
            one_of("predictor", name_and_weights(choice)[0], predictors.names())
        return tuple(dict.fromkeys(choices))


# The Informer paper's comparison. Our copy of the paper lacks its loss rates, so these are ours: at 30 Hz,
# bursts of about 0.5 s every 3 s that lose two packets in three, and 2% lost between them.
PAPER = {
    "predictors": ("hold", "linear", "kalman", "ar", "rnn", "lstm", "tcn", "informer", "hybrid"),
    "link": "loss state 1.2% 10% 25% 50% 2% packets 30",
    "train_first": True,
}
