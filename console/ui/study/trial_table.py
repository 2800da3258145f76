"""A participant's trials as the experimenter sees them, newest first."""

from typing import Any, NamedTuple

from console.core.formatting import MISSING, fixed
from console.protocol.signals import DIRECTIONS
from console.trials.outcomes import NEVER_STARTED
from console.ui import theme
from console.ui.item_table import ItemTable
from console.workflows.study import progress
from console.workflows.study.endings import ending_of
from console.workflows.study.records import Attempt, Participant
from console.workflows.study.schedule import Design, TrialStep
from console.workflows.study.status import step_name
from console.workflows.study.store import Study
from console.workflows.study.validity import faults

_HIDDEN = "hidden"
_OF_THE_LINK = ("round trip", "loss")  # Their particulars hint at what was asked for.


class TrialRow(NamedTuple):
    attempt: Attempt
    cells: dict[str, str]
    colour: str

    @property
    def verdict(self) -> str:
        redone = f" Run again because: {self.attempt.redo_reason}" * bool(self.attempt.redo_reason)
        return f"{self.cells['Trial']}: {self.cells['Validity']}.{redone}" if self.attempt.result else ""


_WIDTHS = {
    "Trial": 28, "Condition": 25, "Result": 15, "Round trip (ms)": 14, "Loss (%)": 9, "Late (%)": 9,
    "Latency (ms)": 12, "Validity": 0,
}  # fmt: skip


class TrialTable(ItemTable):
    def __init__(self) -> None:
        cells: dict[str, Any] = {name: lambda line, name=name: line.cells[name] for name in _WIDTHS}
        last = len(_WIDTHS) - 1
        super().__init__(
            cells,
            list(_WIDTHS.values())[:-1],
            lambda line, column: line.colour if column == last or line.colour == theme.MUTED else theme.TEXT,
        )
        self.setSelectionMode(ItemTable.SelectionMode.SingleSelection)

    def show_trials(self, study: Study, person: Participant | None, masked: bool) -> None:
        lines = list(reversed(_lines(study, person, masked))) if person else []
        if lines != self.items:
            same = self.currentIndex().row() if len(lines) == len(self.items) else 0
            self.show_items(lines)
            self.selectRow(max(same, 0))


def _lines(study: Study, person: Participant, masked: bool) -> list[TrialRow]:
    design = study.design(person)
    standing = progress.latest(person) | progress.counted(person)
    trials = {trial.key: trial for trial in design.trials(person.slot)}
    lines = []
    for attempt in person.attempts:
        trial = trials[attempt.trial]
        got = attempt.result.figures if attempt.result else {}
        found = faults(attempt, study.protocol.validity, study.synthetic)
        broken = "; ".join(("the link was off" if masked and kind in _OF_THE_LINK else found[kind]) for kind in found)
        validity, colour = (f"✗ Invalid: {broken}", theme.ORANGE) if broken else ("✓ Valid", theme.GREEN)
        if attempt.result and not broken and ending_of(design, trial, attempt.result) == NEVER_STARTED:
            validity = "⚠ Never started, so not analysed"
            colour = theme.YELLOW
        if frozen_s := got.get("view_frozen_s"):
            validity += f"; the view froze for {frozen_s:.1f} s"
        if attempt.result is None:
            validity = "…"
            colour = theme.TEXT
        elif standing[attempt.trial] is not attempt:
            validity = f"Not counted. {validity}"
            colour = theme.MUTED
        elif attempt.trial in person.redo:
            validity = f"To be redone. {validity}"
        delays_ms = (fixed(got.get(f"{side}_round_trip_ms"), 0) for side in ("achieved", "requested"))
        secrets = {
            "Condition": design.condition_name(trial.condition)
            + (f", at {attempt.level:.3g}" if attempt.level else ""),
            "Result": _result(design, trial, attempt),
            "Round trip (ms)": " of ".join(delays_ms),
            "Loss (%)": ", ".join(fixed(got.get(f"achieved_{way}_loss_percent"), 1) for way in DIRECTIONS),
        }
        cells = {
            "Trial": step_name(design, trial) + f", redo {attempt.number - 1}" * (attempt.number > 1),
            **(dict.fromkeys(secrets, _HIDDEN) if masked else secrets),
            "Late (%)": fixed(got.get("late_percent"), 2),
            "Latency (ms)": f"{attempt.latency_ms[0]:.0f}" if attempt.latency_ms else MISSING,
            "Validity": validity,
        }
        lines.append(TrialRow(attempt, cells, colour))
    return lines


def _result(design: Design, trial: TrialStep, attempt: Attempt) -> str:
    if attempt.result is None or not attempt.result.ran_to_end:
        return "cut short" if attempt.result else "…"
    scores = attempt.result.scores
    if not scores["finished"]:
        return ending_of(design, trial, attempt.result)
    return (
        ("right" if scores["correct"] else "wrong")
        if "correct" in scores
        else f"{scores['time_s']:.1f} s, errors {scores['errors']}"
    )
