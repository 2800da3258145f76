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
    """One attempt, with its cells by heading and its validity's colour."""

    attempt: Attempt
    cells: dict[str, str]
    colour: str

    @property
    def verdict(self) -> str:
        """Its validity in full, for under the table."""
        reason = self.attempt.redo_reason
        redone = f" Run again because: {reason}" if reason else ""
        return f"{self.cells['Trial']}: {self.cells['Validity']}.{redone}" if self.attempt.result else ""


_WIDTHS = {
    "Trial": 28, "Condition": 25, "Result": 15, "Round trip (ms)": 14, "Loss (%)": 9, "Late (%)": 9,
    "Latency (ms)": 12, "Validity": 0,
}  # fmt: skip


class TrialTable(ItemTable):
    """A row for each attempt."""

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
        """Show this participant's. `masked` hides whatever could give a condition away."""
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
        validity, colour = _validity(study, design, trial, attempt, masked)
        if attempt.result and standing[attempt.trial] is not attempt:
            validity = f"Not counted. {validity}"
            colour = theme.MUTED
        elif attempt.result and attempt.trial in person.redo:
            validity = f"To be redone. {validity}"
        level = f", at {attempt.level:.3g}" if attempt.level else ""
        redo = f", redo {attempt.number - 1}" if attempt.number > 1 else ""
        delays_ms = (fixed(got.get(f"{side}_round_trip_ms"), 0) for side in ("achieved", "requested"))
        secrets = {
            "Condition": design.condition_name(trial.condition) + level,
            "Result": _result(design, trial, attempt),
            "Round trip (ms)": " of ".join(delays_ms),
            "Loss (%)": ", ".join(fixed(got.get(f"achieved_{way}_loss_percent"), 1) for way in DIRECTIONS),
        }
        cells = {
            "Trial": step_name(design, trial) + redo,
            **(dict.fromkeys(secrets, _HIDDEN) if masked else secrets),
            "Late (%)": fixed(got.get("late_percent"), 2),
            "Latency (ms)": f"{attempt.latency_ms[0]:.0f}" if attempt.latency_ms else MISSING,
            "Validity": validity,
        }
        lines.append(TrialRow(attempt, cells, colour))
    return lines


def _validity(study: Study, design: Design, trial: TrialStep, attempt: Attempt, masked: bool) -> tuple[str, str]:
    """Its words, and their colour."""
    if attempt.result is None:
        return "…", theme.TEXT
    frozen_s = attempt.result.figures.get("view_frozen_s")
    frozen = f"; the view froze for {frozen_s:.1f} s" if frozen_s else ""
    if found := faults(attempt, study.protocol.validity, study.synthetic):
        causes = ("the link was off" if masked and kind in _OF_THE_LINK else cause for kind, cause in found.items())
        return f"✗ Invalid: {'; '.join(causes)}{frozen}", theme.ORANGE
    if ending_of(design, trial, attempt.result) == NEVER_STARTED:
        return f"⚠ Never started, so not analysed{frozen}", theme.YELLOW
    return f"✓ Valid{frozen}", theme.GREEN


def _result(design: Design, trial: TrialStep, attempt: Attempt) -> str:
    if attempt.result is None or not attempt.result.ran_to_end:
        return "cut short" if attempt.result else "…"
    scores = attempt.result.scores
    if not scores["finished"]:
        return ending_of(design, trial, attempt.result)
    if "correct" in scores:
        return "right" if scores["correct"] else "wrong"
    return f"{scores['time_s']:.1f} s, errors {scores['errors']}"
