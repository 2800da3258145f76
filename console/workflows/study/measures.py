"""What the report analyses: for each measure, a mean for each participant in each condition."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from console.core.fields import unit_of
from console.core.formatting import with_unit
from console.trials.outcomes import NEVER_STARTED
from console.trials.score_table import own_names
from console.trials.scores import SCORES
from console.workflows.study import statistics
from console.workflows.study.counterbalancing import Condition, crossed
from console.workflows.study.protocol import Factor
from console.workflows.study.questionnaires import SCORE_TITLES
from console.workflows.study.schedule import Design
from console.workflows.study.statistics import Array, Difference
from console.workflows.study.tables import Row

_FEWEST_IN_A_GROUP = 2


class Measure:
    """One score by condition. `means` has only the participants who have a value in each of their conditions."""

    def __init__(
        self, name: str, title: str, factors: list[Factor], values: list[tuple[Row, Any]], about: str = ""
    ) -> None:
        self.name = name
        self.title = title
        self.factors = factors
        self.about = about
        self.cells = crossed(factors)
        self.values: dict[Condition, list[tuple[Row, float]]] = {cell: [] for cell in self.cells}
        own = defaultdict[str, dict[Condition, list[float]]](lambda: defaultdict(list))
        for row, value in values:
            cell = tuple(factor.place_of(row["_levels"]) for factor in factors)
            mine = own[row["participant"]]
            # After an amendment, a row's level may no longer be in the design.
            if value is not None and cell in self.values:
                mine[cell].append(float(value))
                self.values[cell].append((row, float(value)))
        needed = len(crossed(factor for factor in factors if not factor.between))
        self.means = {
            name: {cell: float(np.mean(each)) for cell, each in cells.items()}
            for name, cells in own.items()
            if len(cells) == needed
        }
        self.incomplete = [name for name in own if name not in self.means]

    def cell_name(self, cell: Condition) -> str:
        return ", ".join(factor.named(level) for factor, level in zip(self.factors, cell, strict=True)) or "all"

    def sample(self, levels: dict[int, int]) -> Array:
        """Each participant's mean over their cells that have these levels, by the factors' places."""
        picked = (
            [mean for cell, mean in cells.items() if all(cell[i] == level for i, level in levels.items())]
            for cells in self.means.values()
        )
        return np.array([np.mean(each) for each in picked if each])

    @property
    def testable(self) -> bool:
        sizes = (len(self.sample(dict(enumerate(cell)))) for cell in self.cells)
        return bool(self.factors) and min(sizes) >= _FEWEST_IN_A_GROUP

    def anova(self) -> list[tuple[str, statistics.Effect]]:
        within = [factor for factor in self.factors if not factor.between]
        between = [i for i, factor in enumerate(self.factors) if factor.between]
        scores = np.array([[cells[cell] for cell in sorted(cells)] for cells in self.means.values()])
        groups = np.array([[next(iter(cells))[i] for i in between] for cells in self.means.values()], int)
        effects = statistics.anova(scores.reshape(-1, *(len(factor.levels) for factor in within)), groups)
        effects.sort(key=lambda effect: len(effect.between + effect.within))
        named = []
        for effect in effects:
            factors = [self.factors[between[i]] for i in effect.between] + [within[i] for i in effect.within]
            named.append((" × ".join(factor.name for factor in factors), effect))
        return named

    def pairs(self, simple: bool) -> Iterator[tuple[str, bool, Difference]]:
        """Each factor's levels, two at a time: over the other factors, or at each of their levels."""
        for i, factor in enumerate(self.factors):
            others = [j for j in range(len(self.factors)) if j != i and simple]
            for rest in crossed(self.factors[j] for j in others):
                held = dict(zip(others, rest, strict=True))
                at = "".join(f", at {self.factors[j].named(level)}" for j, level in held.items())
                for first, second in combinations(range(len(factor.levels)), 2):
                    samples = self.sample(held | {i: first}), self.sample(held | {i: second})
                    found = statistics.difference(*samples, paired=not factor.between)
                    yield f"{factor.named(second)} minus {factor.named(first)}{at}", not factor.between, found


def outcomes(design: Design) -> list[str]:
    """The scores to analyse: the protocol's choice, or else time, errors and each task's main score."""
    if design.protocol.outcomes or design.protocol.adaptive:
        return list(design.protocol.outcomes)
    main = [name for task in design.tasks for name in own_names(task)[:1]]
    return list(dict.fromkeys(["time_s", "errors", *main]))


def measures(design: Design, tables: dict[str, list[Row]]) -> Iterator[Measure]:
    """Any threshold, then the outcomes, then the questionnaires' scores."""
    protocol = design.protocol
    factors = list(design.protocol.factors)
    rows = {name: [row for row in each if row.get("analysed")] for name, each in tables.items()}
    unstarted = [row for row in tables["trials"] if row["excluded_because"] == NEVER_STARTED]
    if protocol.adaptive:
        title = with_unit("Threshold", unit_of(protocol.staircase.key))
        yield Measure("threshold", title, factors, [(row, row["threshold"]) for row in rows["thresholds"]])
    for name in outcomes(design):
        # A trial that never started has no scores, but to leave it out of this one would raise the share finished.
        trials = rows["trials"] + unstarted if name == "finished" else rows["trials"]
        values = [(row, row.get(name)) for row in trials]
        yield Measure(name, with_unit(SCORES[name].title, SCORES[name].unit), factors, values, SCORES[name].about)
    for form in protocol.questionnaires:
        asked = [row for row in rows["questionnaires"] if row["questionnaire"] == form.title]
        about = protocol.factors_of(form)
        for score in dict.fromkeys(row["score"] for row in asked):
            points = next((item.points for item in form.items if item.name == score and form.kind == "custom"), 0)
            title = (
                f"{form.title}: {score} (1 to {points})" if points else f"{SCORE_TITLES.get(score, score)} (0 to 100)"
            )
            yield Measure(score, title, about, [(row, row["value"]) for row in asked if row["score"] == score])
