"""A course: levels of task, link and aids, each with what it takes to pass."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import ceil, inf
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from console.core.errors import InputError
from console.core.fields import Document, Section, checked, one_of, panel_of, setting, subsection
from console.core.former_defaults import first_default, first_defaults
from console.link import netem
from console.link.impairment import LONGEST_DELAY_MS
from console.schemes.registry import DEFAULT_SCHEME, SCHEMES
from console.settings.view import Viewpoint
from console.tasks.registry import TASKS, TaskSettings
from console.trials.score_table import SCORES, has_finish, names

NO_SCORE = "none"
_TRAIN = ("kind", "train")
_STEPPED = ("mode", "ramp", "adaptive")
_MOST_LEVELS = 200
_RULES = ("kind", "layout", "scheme", "task", "delay", "aids", "view")
_Title = Annotated[str, Field(min_length=1, max_length=120)]
_Text = Annotated[str, Field(max_length=4000)]


def judgeable(task: str | None = None) -> list[str]:
    """What a criterion may add to the finish, the time and the errors, for this task or for any."""
    ranked = (name for name in (names(task) if task else SCORES) if SCORES[name].better)
    return [NO_SCORE, *(name for name in ranked if name not in ("finished", "time_s", "errors"))]


def _in_use(section: Section, keys: Iterable[str] = (), prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """The dotted key, value and first default of each setting, apart from those of another task or mode."""
    fields = type(section).model_fields
    for key in keys or fields:
        value = getattr(section, key)
        when = panel_of(fields[key]).get("when")
        if when and getattr(section, when[0]) not in when[1:]:
            continue
        if isinstance(value, Section):
            yield from _in_use(value, prefix=f"{prefix}{key}.")
        else:
            yield prefix + key, to_jsonable_python(value), to_jsonable_python(first_default(fields[key]))


@lru_cache(1024)
def total_round_trip_ms(round_trip_ms: float, also: str) -> float:
    """A delay among the netem words adds, each way."""
    return 2 * netem.parse(f"delay {round_trip_ms / 2!r}ms", also).delay_ms


class Delay(Section):
    mode: Literal["fixed", "ramp", "adaptive"] = setting(
        "fixed", "Delay", "ramp: a step up after each pass. adaptive: also a step down after each miss."
    )
    round_trip_ms: float = setting(0.0, "Round trip", "Only passes at this delay count.", 0, 2 * LONGEST_DELAY_MS)
    start_ms: float = setting(0.0, "From", "A trainee with a straight start skips this.", 0, 1e5, when=_STEPPED)
    step_ms: float = setting(100.0, "Step", "", 1, 1e5, when=_STEPPED)
    also: str = setting("", "Also, each way", "Netem words, such as loss 2%.", netem=True)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.mode != "fixed" and self.start_ms > self.round_trip_ms:
            raise ValueError("start_ms is above round_trip_ms")
        try:
            netem.parse(f"delay {self.round_trip_ms / 2!r}ms", self.also)
        except InputError as error:
            raise ValueError(f"also: {error}") from error
        return self


class Aid(Section):
    ghost: Literal["on", "fading", "off"] = setting(
        "on", "Ghost", "With its path and predicted force. fading: only passes without it count."
    )
    fade_passes: int = setting(3, "Passes to fade", "Each makes it fainter.", 1, 20, when=("ghost", "fading"))


class Criterion(Section):
    """A run must always finish within both limits, so that speed cannot make up for errors."""

    time_s: float = setting(60.0, "Time, at most", "Take it from your own experts' runs.", 0.1, 3600)
    errors: int = setting(0, "Errors, at most", "", 0, 1000)
    score: str = setting(NO_SCORE, "Also judge", "One more of the task's scores.", choices=judgeable)
    score_limit: float = setting(
        0.0, "Its limit", "The worst value that passes, in the score's unit.", -1e6, 1e6, when=("score", *SCORES)
    )
    in_a_row: int = setting(2, "Passes in a row", "", 1, 100)
    more: int = setting(0, "Then more passes", "These need not be in a row.", 0, 100)
    most_attempts: int = setting(80, "Attempts, at most", "Then the trainee moves on without a pass.", 1, 1000)


class Level(Section):
    title: _Title = setting("New level", "Title")
    key: Annotated[str, Field(max_length=120)] = setting("", "Key", "Ties runs to it. Empty: the title.", hidden=True)
    kind: Literal["baseline", "train", "retest"] = setting(
        "train", "Kind", "A baseline or a retest only measures, at a fixed delay and without aids."
    )
    note: _Text = setting("", "Note to the trainee", "Shown after the task's instructions.")
    runs: int = setting(1, "Runs", "", 1, 100, when=("kind", "baseline", "retest"))
    after_days: int = setting(7, "Days after training", "", 0, 1000, when=("kind", "retest"))
    timeout_s: float = setting(180.0, "Time-out", "On the task's clock. The run ends here, unfinished.", 1, 3600)
    start_timeout_s: float | None = setting(
        None, "Time to start", "From Start until the task's clock must run. Unset: as long as the time-out.", 1, 3600
    )
    layout: int | None = setting(None, "Layout seed", "Unset: new for each run.", 0, 2**31 - 1)
    scheme: str = setting(DEFAULT_SCHEME, "Control scheme", choices=lambda: list(SCHEMES))
    task: TaskSettings = subsection(TaskSettings, "Task")
    delay: Delay = subsection(Delay, "Link")
    aids: Aid = subsection(Aid, "Aids", when=_TRAIN)
    view: Viewpoint = subsection(Viewpoint, "Viewpoint")
    criterion: Criterion = subsection(Criterion, "To pass", when=_TRAIN)

    @property
    def id(self) -> str:
        return self.key or self.title

    @property
    def judged(self) -> bool:
        return self.kind == "train"

    @property
    def longest_s(self) -> float:
        return (self.start_timeout_s or self.timeout_s) + self.timeout_s

    def rules(self) -> str:
        """All that makes its runs comparable, defaults included, since another release may have others."""
        return json.dumps({key: value for key, value, _ in _in_use(self, _RULES)}, separators=(",", ":"))

    def has_rules(self, stored: str) -> bool:
        """A setting that came with a later release makes no difference while it has its first default."""
        old = json.loads(stored)
        return all(old.get(key, default) == value for key, value, default in _in_use(self, _RULES))

    @field_validator("scheme")
    @classmethod
    def _known(cls, name: str) -> str:
        return SCHEMES.check(name)

    @model_validator(mode="after")
    def _can_be_passed(self) -> Self:
        rule = self.criterion
        task = self.task.name
        if not has_finish(task):
            raise ValueError(f"the {task} task has no finish, so it cannot be a level")
        length_s = TASKS[task].fixed_length_s(self.task.own())
        if length_s is not None and length_s >= min(self.timeout_s, rule.time_s if self.judged else inf):
            raise ValueError(f"{task} lasts {length_s:g} s, so the time limits must be longer")
        if not self.judged:
            if self.delay.mode != "fixed":
                raise ValueError(f"a {self.kind} needs a fixed delay")
            return self
        one_of(f"{task} score", rule.score, judgeable(task))
        if rule.time_s > self.timeout_s:
            raise ValueError("the time limit is longer than the time-out")
        fading = self.aids.fade_passes if self.aids.ghost == "fading" else 0
        span_ms = self.delay.round_trip_ms - self.delay.start_ms if self.delay.mode != "fixed" else 0
        least = ceil(span_ms / self.delay.step_ms) + fading + rule.in_a_row + rule.more
        if least > rule.most_attempts:
            raise ValueError(f"passing takes at least {least:.0f} runs, but {rule.most_attempts} attempts are allowed")
        return self


@lru_cache(1024)
def rules_key(stored: str) -> str:
    """The same for the same rules, whichever release stored them. It leaves out what has its first default."""
    defaults = {key: to_jsonable_python(value) for key, value in first_defaults(Level).items()}
    rules = json.loads(stored)
    return json.dumps({key: value for key, value in rules.items() if value != defaults.get(key)}, sort_keys=True)


class Course(Document):
    title: _Title = setting("New course", "Course")
    about: _Text = setting("", "About")
    levels: Annotated[tuple[Level, ...], Field(min_length=1, max_length=_MOST_LEVELS)] = setting((), "Levels")

    @model_validator(mode="before")
    @classmethod
    def _names_the_level(cls, values: object) -> object:
        """A fault's path would not say which level it is in."""
        levels = values.get("levels", []) if isinstance(values, dict) else None
        if not isinstance(values, dict) or not isinstance(levels, list | tuple):
            return values
        if values.get("version", 1) not in range(1, cls.newest() + 1) or len(levels) > _MOST_LEVELS:
            return values
        try:
            return values | {"levels": [checked(Level, each, f"level {n}") for n, each in enumerate(levels, 1)]}
        except InputError as error:
            raise ValueError(str(error)) from error

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for called in ([level.title for level in self.levels], [level.id for level in self.levels]):
            if twice := [name for name in called if called.count(name) > 1]:
                raise ValueError(f"two levels are called {twice[0]!r}")
        return self
