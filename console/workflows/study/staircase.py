"""A transformed and weighted up-down staircase, in log steps. It is a function of the answers so far."""

from collections.abc import Iterable
from statistics import geometric_mean
from typing import NamedTuple, Self

from pydantic import model_validator

from console.core.fields import Section, setting


class Rule(NamedTuple):
    step_ratio: float  # The step down over the step up, in log units.
    percent_correct: float  # Where it settles.


# By the right answers for a step down (García-Pérez, 1998). Equal steps would miss their nominal targets.
RULES = {2: Rule(0.5488, 80.35), 3: Rule(0.7393, 83.15)}


class StaircaseSettings(Section):
    key: str = setting("task.samples.difference_percent", "Scenario key", "Lower must be harder.")
    start: float = setting(60.0, "Start", "In the key's unit.", 1e-6, 1e6)
    lowest: float = setting(1.0, "Lowest", "", 1e-6, 1e6)
    highest: float = setting(200.0, "Highest", "", 1e-6, 1e6)
    down: int = setting(2, "Right answers for a step down", "2 settles at 80.35% correct, and 3 at 83.15%.", 2, 3)
    step_up: float = setting(1.6, "Step up, as a factor", "After each wrong answer.", 1.01, 10)
    reversals: int = setting(10, "Reversals", "It ends with these and the least trials, both.", 2, 100)
    dropped: int = setting(2, "Early reversals dropped", "", 0, 98)
    least_trials: int = setting(20, "Least trials", "", 1, 1000)
    most_trials: int = setting(70, "Most trials", "One that ends here has no threshold.", 2, 1000)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.lowest <= self.start <= self.highest:
            raise ValueError("start must lie from lowest to highest")
        if self.reversals - self.dropped < 2:
            raise ValueError("keep at least 2 reversals after the dropped ones")
        if max(self.least_trials, self.reversals + 1) > self.most_trials:
            raise ValueError("most_trials is too few for least_trials, or for the reversals")
        return self


class StaircaseState(NamedTuple):
    level: float  # For the next trial.
    reversals: list[float]
    trials: int
    ended: bool
    threshold: float | None
    failure: str = ""  # Why there is no threshold.


def follow(settings: StaircaseSettings, answers: Iterable[bool | None]) -> StaircaseState:
    """Where the staircase stands after these answers. None is a trial with no answer, which moves nothing."""
    level = settings.start
    reversals = []
    streak = 0
    direction = 0
    trials = 0
    answered = 0
    factors = {1: settings.step_up, -1: settings.step_up ** -RULES[settings.down].step_ratio}
    for correct in answers:
        trials += 1
        if correct is None:
            continue
        answered += 1
        streak = streak + 1 if correct else 0
        if correct and streak < settings.down:
            continue
        step = -1 if correct else 1
        streak = 0
        if step == -direction:
            reversals.append(level)
        direction = step
        level = min(max(level * factors[step], settings.lowest), settings.highest)
    if len(reversals) < settings.reversals or answered < settings.least_trials:
        return StaircaseState(level, reversals, trials, trials >= settings.most_trials, None, "did not converge")
    kept = reversals[settings.dropped :]
    kept = kept[len(kept) % 2 :]  # As many peaks as troughs, or the mean leans to one side.
    for name, bound in (("highest", settings.highest), ("lowest", settings.lowest)):
        if bound in kept:  # The bound turned it back, as it does for someone who only guesses.
            return StaircaseState(level, reversals, trials, True, None, f"reversed at the {name} level")
    return StaircaseState(level, reversals, trials, True, geometric_mean(kept))
