"""What one place in the study does, step by step, and the scenario of each trial."""

from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from console.errors import InputError, unknown
from console.link import netem
from console.link.route import plan as routes
from console.settings import scenario as scenarios
from console.settings.device import DeviceSettings
from console.settings.model import Scenario
from console.study.order import Condition, condition_name, crossed, order
from console.study.protocol import Protocol
from console.study.questionnaires import Questionnaire
from console.trials import scores
from resources import bundled

WARM_UP = "warm-up"
_CHANCES = ("jitter_ms", "reorder_percent", "duplicate_percent", "corrupt_percent", "outage_every_s")


class Trial(NamedTuple):
    block: int  # 0 is the warm-up.
    number: int  # Within the block, from 1, practice included.
    condition: Condition | None
    repetition: int  # Counts a condition's trials over all its blocks. 0 for practice.
    layout_seed: int
    link_seed: int  # The same in every condition, and new for each repetition.
    level: float | None = None  # A staircase's.

    @property
    def key(self) -> str:
        return f"block{self.block:02}-trial{self.number:02}"

    @property
    def practice(self) -> bool:
        return not self.repetition


class Page(NamedTuple):
    """Something to read or to wait through."""

    key: str
    kind: str  # consent, instructions or break
    block: int


class Survey(NamedTuple):
    key: str
    questionnaire: Questionnaire
    block: int  # The one before it, or 0.
    condition: Condition | None


Step = Trial | Page | Survey


class Design:
    def __init__(self, protocol: Protocol, base: dict[str, Any] | None = None) -> None:
        """`base` is the protocol's scenario as it was when stored, so that new defaults cannot change a study."""
        self.protocol = protocol
        self.base = base or scenarios.load(bundled("scenarios")[protocol.scenario]).model_dump(mode="json")
        self._steps: dict[int, list[Step]] = {}

    def check(self) -> None:
        """Raises if any trial could not be set up, or analysed as asked."""
        from console.study.columns import reserved

        protocol = self.protocol
        levels = (protocol.staircase.lowest, protocol.staircase.highest) if protocol.adaptive else (None,)
        for condition in [None] * bool(protocol.warm_up) + crossed(protocol.factors):
            for level in levels:
                scenario = self.scenario(Trial(1, 1, condition, 1, 1, 1, level))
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

    @cached_property
    def tasks(self) -> list[str]:
        trials = (Trial(1, 1, condition, 1, 1, 1) for condition in crossed(self.protocol.factors))
        return list(dict.fromkeys(self.scenario(trial).task.name for trial in trials))

    @property
    def score_names(self) -> list[str]:
        names = (name for task in self.tasks for name in scores.names(task))
        return [name for name in dict.fromkeys(names) if name not in ("scores_version", "task")]

    def condition_name(self, condition: Condition | None) -> str:
        return WARM_UP if condition is None else condition_name(self.protocol, condition)

    def trials(self, slot: int) -> list[Trial]:
        return [step for step in self.steps(slot) if isinstance(step, Trial)]

    def steps(self, slot: int) -> list[Step]:
        """A staircase is listed at its longest."""
        if slot not in self._steps:
            self._steps[slot] = self._planned(slot)
        return self._steps[slot]

    def _planned(self, slot: int) -> list[Step]:
        protocol, conditions = self.protocol, order(self.protocol, slot)
        names = [factor.name for factor in protocol.factors]

        def trial(block: int, number: int, condition: Condition | None, repetition: int) -> Trial:
            layout = Random(f"{protocol.seed}/layout/{slot}/{block}/{number}")
            link = Random(f"{protocol.seed}/link/{slot}/{repetition or -number}")
            # The low digits count the repetition, so that measured traces are taken in turn.
            link_seed = link.randrange(2**20) * max(len(protocol.traces), 1) + slot + repetition
            return Trial(block, number, condition, repetition, layout.randrange(2**31), link_seed)

        def surveys(when: str, block: int, condition: Condition | None) -> list[Step]:
            due = [each for each in protocol.questionnaires if each.when == when]
            if when == "level" and condition is not None:
                places = ((each, names.index(each.factor)) for each in due)
                due = [each for each, i in places if all(later[i] != condition[i] for later in conditions[block:])]
            return [Survey(f"block{block:02}-{each.title}", each, block, condition) for each in due]

        steps: list[Step] = [Page("consent", "consent", 0)] if protocol.consent.strip() else []
        steps += surveys("start", 0, None)
        steps += [Page("instructions", "instructions", 0)] if protocol.instructions.strip() else []
        steps += [trial(0, number + 1, None, 0) for number in range(protocol.warm_up)]
        for block, condition in enumerate(conditions, 1):
            done = conditions[: block - 1].count(condition) * protocol.block_trials
            repetitions = [0] * protocol.practice + list(range(done + 1, done + protocol.block_trials + 1))
            steps += [trial(block, number, condition, each) for number, each in enumerate(repetitions, 1)]
            steps += surveys("block", block, condition) + surveys("level", block, condition)
            if protocol.break_every and block % protocol.break_every == 0 and block < len(conditions):
                steps.append(Page(f"block{block:02}-break", "break", block))
        return steps + surveys("end", len(conditions), None)

    def scenario(self, trial: Trial, console: Scenario | None = None) -> Scenario:
        """`console` has this computer's device, and safety limits that the protocol can only lower."""
        protocol, values = self.protocol, self.base
        if console is not None:
            device = console.master.model_dump(mode="json", include=set(DeviceSettings.model_fields))
            values = values | {"master": values["master"] | device}
        changes: dict[str, Any] = {"seed": trial.layout_seed, "duration_s": protocol.timeout_s, "end_when_done": True}
        changes |= {f.key: f.levels[level] for f, level in zip(protocol.factors, trial.condition or (), strict=False)}
        if protocol.traces:
            changes["link.trace"] = protocol.traces[trial.link_seed % len(protocol.traces)]
        if protocol.adaptive:
            changes[protocol.staircase.key] = protocol.staircase.start if trial.level is None else trial.level
        values = scenarios.merged(scenarios.merged(values, protocol.settings), changes)
        scenario = scenarios.validated(values, self.condition_name(trial.condition) if protocol.factors else "")
        return scenarios.changed(scenario, _seeded_link(scenario, trial.link_seed) | _safer(scenario, console))


def _seeded_link(scenario: Scenario, seed: int) -> dict[str, Any]:
    """The link gets a seed of its own. Matching the scenario's would also repeat the task's hidden answers."""
    link = scenario.link
    ways = link.impairments()
    if not any(way.loss != "none" or any(getattr(way, key) for key in _CHANCES) for way in ways):
        return {}
    if link.trace:
        return {"link.both": f"{link.both} seed {seed}"}
    command, feedback = (netem.describe(way.model_copy(update={"seed": 2 * seed + i})) for i, way in enumerate(ways))
    return {"link.command": command, "link.feedback": feedback, "link.both": ""}


def _safer(scenario: Scenario, console: Scenario | None) -> dict[str, Any]:
    if console is None:
        return {}
    changes: dict[str, Any] = {"safety.hold_to_enable": scenario.safety.hold_to_enable or console.safety.hold_to_enable}
    for key, limit in console.safety:
        if key.startswith("max_") and limit is not None:
            own = getattr(scenario.safety, key)
            changes[f"safety.{key}"] = limit if own is None else min(limit, own)
    return changes
