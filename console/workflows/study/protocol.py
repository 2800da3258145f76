"""A study's protocol: every key, with its default, range and help."""

import os
import re
from math import prod
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from console.core.errors import unknown
from console.core.fields import Document, Section, setting, subsection, unit_of
from console.link.settings import LINK_WAYS
from console.settings.model import Scenario
from console.settings.scenario import every_value, flattened, parse_value
from console.workflows.study.questionnaires import Questionnaire, identifier
from console.workflows.study.staircase import StaircaseSettings
from resources import bundled

MOST_CONDITIONS = 64
MOST_TRIALS = 200_000
_OWN_KEYS = {
    "seed": "seed",
    "duration_s": "timeout_s",
    "end_when_done": "timeout_s",
    "timeout_s": "timeout_s",
    "start_timeout_s": "start_timeout_s",
    "version": "version",
    "link.seed": "seed",
}
_LINK_KEYS = {f"link.{key}" for way in LINK_WAYS for key in way}
# A delay is never shown without saying which kind it is.
_DELAY_KINDS = {
    "link.round_trip_ms": "round trip",
    "link.trace": "round trip",
    "link.command": "one-way",
    "link.feedback": "one-way",
    "link.both": "each way",
    "view.delay_ms": "one-way",
}
Text = Annotated[str, Field(max_length=20_000)]
_Names = Annotated[tuple[str, ...], Field(max_length=1000)]


def scenario_keys() -> list[str]:
    """Those that a protocol may set."""
    return [key for key in every_value(Scenario()) if key not in _OWN_KEYS]


def _settable(key: str) -> str:
    if key in _OWN_KEYS:
        raise ValueError(f"the study sets {key} for each trial; use the protocol's own {_OWN_KEYS[key]}")
    if key in Scenario.model_fields:
        raise ValueError(f"{key} is a section; give one of its keys, as in link.round_trip_ms")
    return key


def _listed(value: Any) -> Any:
    """Also as typed in a form: 0, 400, 800."""
    if isinstance(value, str):
        return [parse_value(word.strip()) for word in value.split(",") if word.strip()]
    return value if isinstance(value, list | tuple) else [value]


def described(key: str, value: Any) -> str:
    words = f"{value:g}" if type(value) is float else str(value)
    if type(value) is bool:
        words = words.lower()
    if type(value) in (int, float):
        words = f"{words} {unit_of(key)}".strip()
    return re.split(r"[\\/]", words)[-1] if key.endswith(("trace", "weights", "model", "file")) else words


class Factor(Section):
    name: Annotated[str, AfterValidator(identifier)] = setting("delay", "Name", "It heads a column of the tables.")
    key: Annotated[str, AfterValidator(_settable)] = setting(
        "link.round_trip_ms", "Scenario key", "What it varies.", choices=scenario_keys, typed=True
    )
    levels: tuple[Any, ...] = setting((0, 400), "Levels", "The key's values, with commas between.")
    labels: tuple[str, ...] = setting((), "Labels", "One for each level. Empty: the values themselves.")
    between: bool = setting(False, "Between participants", "Each participant then gets only one level.")

    _levels = field_validator("levels", mode="before")(_listed)

    @field_validator("labels", mode="before")
    @classmethod
    def _words(cls, value: Any) -> list[str]:
        return [described("", word) for word in _listed(value)]

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not 2 <= len(self.levels) <= MOST_CONDITIONS:
            raise ValueError(f"{self.name} needs from 2 to {MOST_CONDITIONS} levels")
        if self.labels and len(self.labels) != len(self.levels):
            raise ValueError(f"{self.name} has {len(self.levels)} levels but {len(self.labels)} labels")
        if len(set(self.words)) < len(self.words):
            raise ValueError(f"two levels of {self.name} read the same; remove one, or give labels")
        return self

    @property
    def words(self) -> list[str]:
        """How each level reads, everywhere."""
        words = self.labels or [described(self.key, level) for level in self.levels]
        kind = _DELAY_KINDS.get(self.key, "")
        return [word if kind in word else f"{word} {kind}" for word in words]

    @property
    def spelt_out(self) -> list[str]:
        """Each level's words, and its value too if those are a label."""
        values = (described(self.key, level) for level in self.levels)
        return (
            [f"{word} = {value}" for word, value in zip(self.words, values, strict=True)] if self.labels else self.words
        )

    def named(self, level: int) -> str:
        """Within a condition's name, where "400 ms round trip" explains itself and "on" does not."""
        return self.words[level] if self.key == "link.round_trip_ms" else f"{self.name} {self.words[level]}"

    def place_of(self, levels: dict[str, tuple[Any, str]]) -> int:
        """Of a row's value and label for this key. It is past the end if an amendment has changed any of them."""
        own = list(zip(self.levels, self.words, strict=True))
        return own.index(levels[self.key]) if levels.get(self.key) in own else len(own)

    def summary(self) -> str:
        return f"{self.name} ({'between' if self.between else 'within'}): {', '.join(self.words)}"


class Validity(Section):
    round_trip_ms: float = setting(10.0, "Round trip off by", "Achieved less requested, either way.", 0, 1e5)
    round_trip_percent: float = setting(10.0, "or, if that is more, by", "Of the requested round trip.", 0, 1000)
    loss_percent: float = setting(5.0, "Loss off by", "Percentage points, in either direction of the link.", 0, 100)
    late_percent: float = setting(5.0, "Ticks skipped or late", "Of the 1 kHz loop.", 0, 100)
    latency_ms: float = setting(150.0, "Input to frame", "The console's own latency, as a trial's median.", 1, 1e4)
    stops: bool = setting(True, "A stop or a fault", "Makes the trial invalid.")
    participant_percent: float = setting(
        25.0, "Exclude a participant over", "The share of their trials that is invalid.", 0, 100
    )


class Protocol(Document):
    title: Annotated[str, Field(max_length=200)] = setting("Untitled study", "Title")
    participants: int = setting(12, "Participants", "", 1, 2000)
    order: Literal["williams", "random"] = setting("williams", "Order", "Of the conditions, for each participant.")
    seed: int = setting(1, "Seed", "Fixes the orders, the task layouts and the link's randomness.", 0, 2**31 - 1)
    scenario: str = setting(
        "default", "Scenario", "What every trial starts from.", choices=lambda: list(bundled("scenarios")), typed=True
    )
    procedure: Literal["fixed", "staircase"] = setting("fixed", "Procedure", "How a block's trials are chosen.")
    blocks: int = setting(1, "Blocks a condition", "More than one goes through the conditions again.", 1, 50)
    repetitions: int = setting(3, "Trials a block", "", 1, 1000, when=("procedure", "fixed"))
    warm_up: int = setting(0, "Warm-up trials", "Before the first block, in the scenario as it is.", 0, 100)
    practice: int = setting(1, "Practice trials a block", "In the block's condition. Never analysed.", 0, 100)
    timeout_s: float = setting(
        60.0, "Time-out", "On the task's clock. A trial that reaches it stands at it, as a censored time.", 0.1, 3600
    )
    start_timeout_s: float | None = setting(
        None, "Time to start", "From Start until the task's clock must run. Unset: as long as the time-out.", 0.1, 3600
    )
    break_every: int = setting(0, "Blocks between breaks", "0: no breaks.", 0, 1000)
    break_s: float = setting(60.0, "Break", "", 0, 86_400)
    outcomes: _Names = setting((), "Scores to analyse", "Empty: time, errors and the task's main score.")
    consent: Text = setting("", "Consent", "Shown first. Empty: consent is taken outside Farhand.")
    instructions: Text = setting("", "Instructions", "Shown once. The task's own come before each trial.")
    settings: dict[str, Any] = setting({}, "Settings", "Scenario keys that every trial shares.")
    traces: _Names = setting(
        (),
        "Link traces",
        "Measured round trips. Repetitions take them in turn, each from a new start.",
        files="*.txt *.log *.csv *.tsv *.xlsx",
    )
    factors: Annotated[tuple[Factor, ...], Field(max_length=20)] = setting((), "Factors")
    questionnaires: Annotated[tuple[Questionnaire, ...], Field(max_length=50)] = setting((), "Questionnaires")
    validity: Validity = subsection(Validity, "A trial is invalid with")
    staircase: StaircaseSettings = subsection(StaircaseSettings, "Staircase", when=("procedure", "staircase"))

    _outcomes = field_validator("outcomes", mode="before")(_listed)

    @field_validator("traces", mode="before")
    @classmethod
    def _files(cls, value: Any) -> Any:
        """One file's name may have a comma in it."""
        return [value] if isinstance(value, str) and os.path.isfile(value) else _listed(value)

    @model_validator(mode="before")
    @classmethod
    def _a_staircase_is_meant(cls, values: Any) -> Any:
        return {"procedure": "staircase"} | values if isinstance(values, dict) and "staircase" in values else values

    @field_validator("settings")
    @classmethod
    def _dotted(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return {_settable(key): value for key, value in flattened(settings)}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [factor.name for factor in self.factors]
        keys = [factor.key for factor in self.factors]
        if self.adaptive:
            keys.append(self.staircase.key)
        for kind, words in (("factors", names), ("factors", keys), ("questionnaires", self.questionnaire_names)):
            if twice := next((word for word in words if words.count(word) > 1), None):
                raise ValueError(f"{kind}: {twice} is given twice")
        for questionnaire in self.questionnaires:
            if questionnaire.when == "level" and questionnaire.factor not in names:
                raise ValueError(f"questionnaires: {unknown('factor', questionnaire.factor, names)}")
        for key in keys if self.traces else ():
            if key in _LINK_KEYS:
                raise ValueError(f"traces give the link, so remove the factor on {key}; one on link.both can add delay")
        if prod(len(factor.levels) for factor in self.factors) > MOST_CONDITIONS:
            raise ValueError(f"factors: over the limit of {MOST_CONDITIONS} conditions")
        if self.participants * self.most_trials > MOST_TRIALS:
            raise ValueError(f"over the limit of {MOST_TRIALS:,} trials in all")
        return self

    @property
    def adaptive(self) -> bool:
        return self.procedure == "staircase"

    def factors_of(self, form: Questionnaire) -> list[Factor]:
        """Those that its answers are about."""
        asked_of = form.factor if form.when == "level" else None
        return [factor for factor in self.factors if form.when == "block" or factor.between or factor.name == asked_of]

    @property
    def longest_trial_s(self) -> float:
        return (self.start_timeout_s or self.timeout_s) + self.timeout_s

    @property
    def questionnaire_names(self) -> list[str]:
        return [questionnaire.title for questionnaire in self.questionnaires]

    @property
    def block_trials(self) -> int:
        """Without the practice. For a staircase, the most."""
        return self.staircase.most_trials if self.adaptive else self.repetitions

    @property
    def block_count(self) -> int:
        """For one participant."""
        return self.blocks * prod(len(factor.levels) for factor in self.factors if not factor.between)

    @property
    def most_trials(self) -> int:
        """For one participant."""
        return self.warm_up + self.block_count * (self.practice + self.block_trials)
