"""Runs, levels and scores in words, the same in the window and in reports."""

import re
from collections.abc import Sequence

from console.core.formatting import score_text, with_unit
from console.core.wording import counted
from console.settings.view import Viewpoint
from console.trials.outcomes import FINISHED, NEVER_STARTED, NOT_FOLLOWED, TIMED_OUT
from console.trials.score_table import SCORES
from console.workflows.training.course import NO_SCORE, Criterion, Level, total_round_trip_ms
from console.workflows.training.progress import (
    CAPPED,
    MEASURED,
    NEW,
    PASSED,
    STARTED,
    CriterionCheck,
    LevelProgress,
    check_criterion,
    current,
    due,
)
from console.workflows.training.records import TrainingRun

SIMULATED = "Runs marked simulated are by the simulated operator, and say nothing about people."
SIGNS = {PASSED: "●", MEASURED: "■", STARTED: "◐", CAPPED: "✗", NEW: "○"}


def titled(score: str) -> str:
    """A score from another version may no longer be known."""
    if score not in SCORES:
        return "Round trip (ms)" if score == "round_trip_ms" else score
    return with_unit(SCORES[score].title, SCORES[score].unit)


def score_of(run: TrainingRun, name: str) -> str:
    """An unfinished run's time is only a lower bound."""
    value = run.scores.get(name)
    bound = name == "time_s" and value is not None and run.ending not in (FINISHED, NOT_FOLLOWED)
    return f"> {score_text(value)}" if bound else score_text(value)


def ghost(opacity: float) -> str:
    if not opacity:
        return "no ghost"
    return "ghost on" if opacity == 1 else f"ghost at {opacity:.0%}"


def condition(round_trip_ms: float, opacity: float, also: str) -> str:
    total_ms = total_round_trip_ms(round_trip_ms, also)
    delay = f"{total_ms:g} ms round trip" if total_ms else "no delay"
    return f"{delay}, {ghost(opacity)}"


def setup(level: Level) -> str:
    """A level's link, aids and view."""
    delay = level.delay
    start_ms = total_round_trip_ms(delay.start_ms, delay.also)
    full_ms = total_round_trip_ms(delay.round_trip_ms, delay.also)
    start = f"{delay.mode}, {start_ms:g} to " if delay.mode != "fixed" else ""
    link = f"{start}{full_ms:g} ms" if full_ms else "no delay"
    also = re.sub(r"\bdelay 0(?:ms)? (?=\d)", "jitter ", delay.also)
    if full_ms != delay.round_trip_ms:
        also = f"which includes {also} each way"
    view = "" if level.view == Viewpoint() else level.view.described()
    aid = level.aids.ghost if level.judged else "off"
    return ", ".join(filter(None, (link, also, "no ghost" if aid == "off" else f"ghost {aid}", view)))


def limits(rule: Criterion) -> str:
    """A criterion as a sentence."""
    errors = f"at most {counted(rule.errors, 'error')}" if rule.errors else "no errors"
    text = f"Finish within {rule.time_s:g} s, with {errors}"
    if rule.score != NO_SCORE:
        score = SCORES[rule.score]
        title = score.title.replace(score.title[0], score.title[0].lower(), 1)
        text += f" and {title} {_bound(rule.score, rule.score_limit)} {score.unit}".rstrip()
    return f"{text}."


def goal(level: Level) -> str:
    """What it takes to pass a level."""
    if not level.judged:
        return f"{counted(level.runs, 'measured run')}, with no pass or fail."
    rule = level.criterion
    times = {1: "once", 2: "twice in a row"}.get(rule.in_a_row, f"{rule.in_a_row} times in a row")
    if level.delay.mode != "fixed":
        times += f" at {total_round_trip_ms(level.delay.round_trip_ms, level.delay.also):g} ms"
    if level.aids.ghost == "fading":
        times += " without the ghost"
    more = f", then {rule.more} more" if rule.more else ""
    return f"{limits(rule)} Do so {times}{more}, within {rule.most_attempts} attempts."


def progress(found: LevelProgress) -> str:
    """How far a trainee has got with a level."""
    level = found.level
    rule = found.level.criterion
    if found.status == NEW:
        return "Not started"
    if found.status == PASSED:
        return f"✓ Passed in {found.passed_in}"
    if found.status == CAPPED:
        return f"✗ Not passed in {rule.most_attempts}"
    if not level.judged:
        return "✓ Measured" if found.status == MEASURED else f"{found.attempts} of {level.runs} runs"
    if not found.next.full:
        climbing = found.next.round_trip_ms < level.delay.round_trip_ms
        return f"{found.attempts} tried, {'building up the delay' if climbing else 'fading the ghost'}"
    more = f", {found.more} of {rule.more} more" if rule.more and found.in_a_row == rule.in_a_row else ""
    return f"{found.attempts} tried, {found.in_a_row} of {rule.in_a_row} in a row{more}"


def place(found: Sequence[LevelProgress], runs: Sequence[TrainingRun]) -> str:
    """Where a trainee stopped."""
    at = current(found, runs)
    if at is None:
        capped = sum(each.status == CAPPED for each in found)
        return f"Course over, {capped} not passed" if capped else "Course passed"
    if not runs:
        return "Not started"
    day = due(at.level, runs)
    return f"Retest due {day}" if day else f"{found.index(at) + 1}. {at.level.title}"


def verdict(run: TrainingRun) -> str:
    if not run.counted:
        return f"{run.ending.capitalize()}, not counted"
    if run.passed is None:
        return run.ending.capitalize()
    return "✓ Passed" if run.passed else "✗ Not passed"


def run_terms(run: TrainingRun) -> list[CriterionCheck]:
    """Each part of the criterion that this run had, and whether it was met."""
    if run.criterion_json is None or not run.scores:
        return []
    return check_criterion(Criterion.model_validate_json(run.criterion_json), run.scores)


def term_line(run: TrainingRun, term: CriterionCheck) -> str:
    """One part of a run's criterion, with its value and whether it was met."""
    sign = "✓" if term.met else "✗"
    if term.limit is None:
        named = run.ending in (FINISHED, TIMED_OUT, NEVER_STARTED, NOT_FOLLOWED)
        return f"{sign} {run.ending.capitalize() if named else 'Did not finish'}"
    value = score_of(run, term.score)
    if not term.met and value == score_text(term.limit):  # Rounding would hide why.
        value = f"{term.value:g}"
    return f"{sign} {titled(term.score)}: {value}, needs {_bound(term.score, term.limit)}"


def _bound(score: str, limit: float) -> str:
    return f"{'at least' if SCORES[score].better > 0 else 'at most'} {limit:g}"
