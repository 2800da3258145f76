"""What one place in the study does, step by step, and the scenario of each trial."""

from functools import cache, cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from console.core.errors import InputError, unknown
from console.core.former_defaults import as_stored
from console.link.route import plan as routes
from console.link.settings import LinkSettings
from console.settings import scenario as scenarios
from console.settings.device import DeviceSettings
from console.settings.model import Scenario
from console.trials import scores
from console.workflows.study.counterbalancing import Condition, condition_name, crossed, order, round_of
from console.workflows.study.device import Limits, is_device_key, safer
from console.workflows.study.protocol import Protocol
from console.workflows.study.questionnaires import Questionnaire
from console.workflows.time_limits import time_limits
from resources import bundled

WARM_UP = "warm-up"
_TRACE_START = "link.trace_start_percent"
_GOLDEN = 0.6180339887  # Steps of this share of a loop stay well apart, however many are taken.
_LABELLED_DELAYS = {"link.round_trip_ms", "link.command", "link.feedback"}


class TrialStep(NamedTuple):
    block: int  # 0 is the warm-up.
    number: int  # Within the block, from 1, practice included.
    condition: Condition | None
    repetition: int  # Counts a condition's trials over all its blocks. 0 for practice.
    layout_seed: int
    link_seed: int  # The same in every condition and group, and new for each repetition.
    level: float | None = None  # A staircase's.
    trace_start_percent: float = 0.0  # Shared and renewed as the link's seed is.

    @classmethod
    def example(cls, condition: Condition | None, level: float | None = None) -> "TrialStep":
        """Any trial in this condition, for finding out what it runs with."""
        return cls(block=1, number=1, condition=condition, repetition=1, layout_seed=1, link_seed=1, level=level)

    @property
    def key(self) -> str:
        return f"block{self.block:02}-trial{self.number:02}"

    @property
    def practice(self) -> bool:
        return not self.repetition


class PageStep(NamedTuple):
    """Something to read or to wait through."""

    key: str
    kind: str  # consent, instructions or break
    block: int


class QuestionnaireStep(NamedTuple):
    key: str
    questionnaire: Questionnaire
    block: int  # The one before it, or 0.
    condition: Condition | None


Step = TrialStep | PageStep | QuestionnaireStep


class Design:
    """A protocol worked out into steps and scenarios. A slot is a place in the study, counted from 1."""

    def __init__(self, protocol: Protocol, base: dict[str, Any] | None = None) -> None:
        """`base` is the protocol's scenario as it was when stored, so that new defaults cannot change a study."""
        self.protocol = protocol
        self.base = base or scenarios.load(bundled("scenarios")[protocol.scenario]).model_dump(mode="json")
        self._steps: dict[int, list[Step]] = {}

    def check(self) -> None:
        """Raises if any trial could not be set up, or analysed as asked."""
        from console.workflows.study.columns import reserved

        protocol = self.protocol
        for trial in self.extremes():
            scenario = self.scenario(trial)
            self._check_settings(trial)
            self._check_link(scenario.link)
            for path in {*scenarios.input_files(scenario), *map(Path, protocol.traces)}:
                if not path.is_file():
                    raise InputError(f"no file {path}")
            routes(scenario.link)
        known = self.score_names
        if protocol.adaptive and not all("correct" in scores.names(task) for task in self.tasks):
            raise InputError("a staircase needs a task with right and wrong answers, such as stiffness")
        for name in protocol.outcomes:
            if name not in known:
                raise InputError(f"outcomes: {unknown('score', name, known)}")
        for factor in protocol.factors:
            if factor.name in reserved():
                raise InputError(f"factors: the tables already have a column {factor.name}; choose another name")

    def extremes(self) -> list[TrialStep]:
        """A trial in each condition, at both of a staircase's bounds."""
        protocol = self.protocol
        levels = (protocol.staircase.highest, protocol.staircase.lowest) if protocol.adaptive else (None,)
        conditions: list[Condition | None] = [None] if protocol.warm_up else []
        conditions += crossed(protocol.factors)
        return [TrialStep.example(condition, level) for condition in conditions for level in levels]

    def _check_settings(self, trial: TrialStep) -> None:
        """The methods say that every trial had them."""
        got = dict(scenarios.flattened(self._values(trial, self.base)))
        for key, value in self.protocol.settings.items():
            if is_device_key(key):
                raise InputError(f"settings: remove {key}, since the device comes from the Console tab")
            if got.get(key) != value or (key == "link.trace" and self.protocol.traces):
                advice = ", and put loss or jitter in link.both" if key.startswith("link.") else ""
                raise InputError(
                    f"settings: {key} would not hold in every trial, since a factor, the staircase or the traces "
                    f"replace it; remove it{advice}"
                )

    def _check_link(self, link: LinkSettings) -> None:
        if any(way.seed is not None for way in link.impairments()):
            raise InputError("the study seeds the link for each trial; take seed out of the link's words")
        for factor in self.protocol.factors:
            if factor.key in _LABELLED_DELAYS and _added_ms(link):
                raise InputError(
                    f"link.both adds a delay that the levels of {factor.name} would not show; add it to the levels, "
                    "and write jitter alone as delay 0ms 10ms"
                )

    @cached_property
    def tasks(self) -> list[str]:
        trials = (TrialStep.example(condition) for condition in crossed(self.protocol.factors))
        return list(dict.fromkeys(self.scenario(trial).task.name for trial in trials))

    @cached_property
    def moves_traces(self) -> bool:
        """Whether it plays a measured trace, and leaves each trial's start in it to the study."""
        keys = {*self.protocol.settings, *(factor.key for factor in self.protocol.factors)}
        return bool(self.protocol.traces or "link.trace" in keys) and _TRACE_START not in keys

    @property
    def score_names(self) -> list[str]:
        names = (name for task in self.tasks for name in scores.names(task))
        return [name for name in dict.fromkeys(names) if name not in ("scores_version", "task")]

    def condition_name(self, condition: Condition | None) -> str:
        return WARM_UP if condition is None else condition_name(self.protocol, condition)

    def trials(self, slot: int) -> list[TrialStep]:
        return [step for step in self.steps(slot) if isinstance(step, TrialStep)]

    def steps(self, slot: int) -> list[Step]:
        """A staircase is listed at its longest."""
        if slot not in self._steps:
            self._steps[slot] = self._planned(slot)
        return self._steps[slot]

    def _planned(self, slot: int) -> list[Step]:
        protocol = self.protocol
        conditions = order(self.protocol, slot)
        names = [factor.name for factor in protocol.factors]
        round_ = round_of(protocol, slot)
        traces = max(len(protocol.traces), 1)
        first_start = Random(f"{protocol.seed}/trace/{round_}").random()

        @cache
        def link_seed(repetition: int) -> int:
            """Practice counts down from -1. The low digits count the repetition, so that traces are taken in turn."""
            drawn = Random(f"{protocol.seed}/link/{round_}/{repetition}").randrange(2**30 // traces)
            return drawn * traces + round_ + max(repetition, 0)

        def trial(block: int, number: int, condition: Condition | None, repetition: int) -> TrialStep:
            layout_seed = Random(f"{protocol.seed}/layout/{slot}/{block}/{number}").randrange(2**31)
            counted = repetition or -number
            start_percent = round((first_start + _GOLDEN * counted) % 1 * 100, 3)
            return TrialStep(block, number, condition, repetition, layout_seed, link_seed(counted), None, start_percent)

        def surveys(when: str, block: int, condition: Condition | None) -> list[Step]:
            due = [each for each in protocol.questionnaires if each.when == when]
            if when == "level" and condition is not None:
                places = ((each, names.index(each.factor)) for each in due)
                due = [each for each, i in places if all(later[i] != condition[i] for later in conditions[block:])]
            return [QuestionnaireStep(f"block{block:02}-{each.title}", each, block, condition) for each in due]

        steps: list[Step] = [PageStep("consent", "consent", 0)] if protocol.consent.strip() else []
        steps += surveys("start", 0, None)
        if protocol.instructions.strip():
            steps.append(PageStep("instructions", "instructions", 0))
        steps += [trial(0, number + 1, None, 0) for number in range(protocol.warm_up)]
        for block, condition in enumerate(conditions, 1):
            done = conditions[: block - 1].count(condition) * protocol.block_trials
            practice = [0 for _ in range(protocol.practice)]
            repetitions = [*practice, *range(done + 1, done + protocol.block_trials + 1)]
            steps += [trial(block, number, condition, each) for number, each in enumerate(repetitions, 1)]
            steps += surveys("block", block, condition) + surveys("level", block, condition)
            if protocol.break_every and block % protocol.break_every == 0 and block < len(conditions):
                steps.append(PageStep(f"break{block:02}", "break", block))
        return steps + surveys("end", len(conditions), None)

    def scenario(self, trial: TrialStep, console: Scenario | None = None, limits: Limits | None = None) -> Scenario:
        """`console` has this computer's device, and safety settings that the protocol can only lower."""
        values = self.base
        if console is not None:
            device = console.master.model_dump(mode="json", include=set(DeviceSettings.model_fields))
            values = values | {"master": values["master"] | device}
        name = self.condition_name(trial.condition) if self.protocol.factors else ""
        scenario = scenarios.validated(self._values(trial, values), name)
        return scenario if console is None else scenarios.changed(scenario, safer(scenario, console, limits))

    def task_of(self, trial: TrialStep) -> dict[str, Any]:
        """Its task's settings, which can be had even where a plug-in that it ran with is not installed."""
        return self._values(trial, self.base)["task"]

    def _values(self, trial: TrialStep, base: dict[str, Any]) -> dict[str, Any]:
        protocol = self.protocol
        changes: dict[str, Any] = {"seed": trial.layout_seed, "link.seed": trial.link_seed}
        changes |= {f.key: f.levels[level] for f, level in zip(protocol.factors, trial.condition or (), strict=False)}
        if protocol.traces:
            changes["link.trace"] = protocol.traces[trial.link_seed % len(protocol.traces)]
        if self.moves_traces:
            changes[_TRACE_START] = trial.trace_start_percent
        if protocol.adaptive:
            changes[protocol.staircase.key] = protocol.staircase.start if trial.level is None else trial.level
        values = scenarios.merged(scenarios.merged(as_stored(Scenario, base), protocol.settings), changes)
        return values | time_limits(str(values["task"]["name"]), protocol.timeout_s, protocol.start_timeout_s)


def _added_ms(link: LinkSettings) -> float:
    """The one-way delay that `both` adds."""
    return link.impairments()[0].delay_ms - link.model_copy(update={"both": ""}).impairments()[0].delay_ms
