"""A study as tidy tables. The export writes them, and the report is made from them."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from console.core.errors import InputError
from console.link.route import plan as routes
from console.settings.scenario import flattened
from console.trials.outcomes import NEVER_STARTED
from console.workflows.review.bookmarks import Bookmark, read_bookmarks
from console.workflows.study import progress
from console.workflows.study.columns import MEANINGS
from console.workflows.study.counterbalancing import Condition, order
from console.workflows.study.endings import timing
from console.workflows.study.protocol import Factor, Protocol
from console.workflows.study.questionnaires import Questionnaire
from console.workflows.study.records import Attempt, Participant
from console.workflows.study.schedule import Design, QuestionnaireStep, TrialStep
from console.workflows.study.store import Study
from console.workflows.study.validity import faults, too_many_invalid

Row = dict[str, Any]  # A key that starts with _ is for the report, and is not exported.


def plan_rows(design: Design) -> list[Row]:
    """A row for each trial of each place in the study."""
    round_trips_ms: dict[Condition | None, float | None] = {}
    rows = []
    for slot in range(1, design.protocol.participants + 1):
        for number, trial in enumerate(design.trials(slot), 1):
            if trial.condition not in round_trips_ms:
                delay_ms = sum(way.requested()["one_way_ms"] for way in routes(design.scenario(trial).link))
                round_trips_ms[trial.condition] = None if design.protocol.traces else delay_ms
            row = {"sequence": number, "participant": slot, **_planned(design, trial, design)}
            row["requested_round_trip_ms"] = round_trips_ms[trial.condition]
            if design.protocol.adaptive:
                row["adaptive"] = not trial.practice
            rows.append(row)
    return rows


def tables(study: Study) -> dict[str, list[Row]]:
    """Every table of results, by name."""
    names = ("trials", "superseded", "answers", "questionnaires", "thresholds", "participants", "bookmarks")
    found: dict[str, list[Row]] = {name: [] for name in names}
    for person in study.people.values():
        why = study.exclusion(person)
        first = {"synthetic": study.synthetic, "participant": person.pseudonym, "slot": person.slot}
        for name, row in (*_trials(study, person, why), *_surveys(study, person, why), *_own(study, person, why)):
            found[name].append(first | row)
    return found | {"history": history(study)}


def history(study: Study) -> list[Row]:
    """A row for each revision of the protocol."""
    revisions = study.manifest.revisions
    rows = []
    defaults = dict(flattened(Protocol().model_dump(mode="json")))  # A key that came with an update is no change.
    for number, (before, after) in enumerate(pairwise([revisions[0], *revisions]), 1):
        old = defaults | dict(flattened(before.protocol))
        new = defaults | dict(flattened(after.protocol))
        changed = [_change(key, old.get(key), new.get(key)) for key in old | new if old.get(key) != new.get(key)]
        rows.append(
            {
                "synthetic": study.synthetic,
                "revision": number,
                "at": after.at,
                "change": after.kind,
                "reason": after.reason,
                "changed": "; ".join(changed),
                "sha256": after.sha256,
                "software": after.software,
            }
        )
    return rows


def _change(key: str, old: Any, new: Any) -> str:
    return f"{key} from {old} to {new}" if len(f"{old}{new}") < 60 else key


def _renamed(design: Design, newest: Protocol) -> list[Factor]:
    """A factor is known by its key, so one that an amendment has renamed keeps its one column."""
    factors = design.protocol.factors
    names = {factor.key: factor.name for factor in newest.factors}
    renamed = [factor.model_copy(update={"name": names.get(factor.key, factor.name)}) for factor in factors]
    return renamed if len({factor.name for factor in renamed}) == len(factors) else list(factors)


def _title(form: Questionnaire, design: Design, newest: Protocol) -> str:
    """Likewise for a questionnaire, whose name is all that has changed."""
    if form.title not in newest.questionnaire_names:
        for new in newest.questionnaires:
            same = (new.kind, new.when, new.items) == (form.kind, form.when, form.items)
            if same and new.title not in design.protocol.questionnaire_names:
                return new.title
    return form.title


@lru_cache(256)
def _factors(design: Design, condition: Condition | None, newest: Design) -> Row:
    factors = _renamed(design, newest.protocol)
    levels = list(zip(factors, condition or (), strict=False))
    numeric = {f.name for f, _ in levels if all(type(level) in (int, float) for level in f.levels)}
    return (
        {
            "condition": ", ".join(f.named(i) for f, i in levels) or design.condition_name(condition),
            "_levels": {f.key: (f.levels[i], f.words[i]) for f, i in levels},
        }
        | dict.fromkeys(factor.name for factor in factors)
        | {f.name: f.levels[i] if f.name in numeric else f.words[i] for f, i in levels}
    )


def _planned(design: Design, trial: TrialStep, newest: Design) -> Row:
    row = {
        "block": trial.block,
        "trial": trial.number,
        **_factors(design, trial.condition, newest),
        "practice": trial.practice,
        "repetition": trial.repetition,
        "layout_seed": trial.layout_seed,
        "link_seed": trial.link_seed,
    }
    if design.moves_traces:
        row["trace_start_percent"] = trial.trace_start_percent
    return row


def _verdict(why: str) -> Row:
    return {"analysed": not why, "excluded_because": why}


def _trials(study: Study, person: Participant, why: str) -> Iterator[tuple[str, Row]]:
    design = study.design(person)
    standing = progress.latest(person) | progress.counted(person)
    trials = {trial.key: trial for trial in design.trials(person.slot)}
    home = study.home(person.pseudonym).relative_to(study.folder).as_posix()
    for attempt in sorted(person.attempts, key=lambda each: (trials[each.trial][:2], each.number)):
        trial = trials[attempt.trial]
        stands = standing[attempt.trial] is attempt
        broken = faults(attempt, study.protocol.validity, study.synthetic)
        achieved = _achieved(design, trial, attempt)
        if not stands:
            reason = "superseded"
        elif trial.practice:
            reason = "practice"
        elif why:
            reason = why
        elif broken:
            reason = "invalid"
        else:
            reason = NEVER_STARTED if achieved["ending"] == NEVER_STARTED else ""
        row = _planned(design, trial, study.design())
        if design.protocol.adaptive:
            row["staircase_level"] = attempt.level
        row |= _verdict(reason) | {"valid": not broken, "invalid_because": "; ".join(broken.values())}
        row |= achieved | {"revision": person.revision, "_faults": list(broken)}
        row["recording"] = f"{home}/{attempt.recording}"
        yield "trials" if stands else "superseded", row
        for mark in _bookmarks(study.home(person.pseudonym) / attempt.recording, achieved.get("start_s")):
            yield "bookmarks", {name: row[name] for name in ("block", "trial", "attempt", "recording")} | mark


def _bookmarks(recording: Path, start_s: float | None) -> Iterator[Row]:
    try:
        marks = read_bookmarks(recording)
    except InputError:
        marks = [Bookmark(t_s=0, text="Its bookmarks cannot be read.")]
    for mark in marks:
        on_task_clock_s = None if start_s is None else round(mark.t_s - start_s, 3)
        yield {"t_s": mark.t_s, "on_task_clock_s": on_task_clock_s, "text": mark.text}


def _achieved(design: Design, trial: TrialStep, attempt: Attempt) -> Row:
    result = attempt.result
    median_ms, p95_ms = attempt.latency_ms or (None, None)
    figures = {name: value for name, value in (result.figures if result else {}).items() if name in MEANINGS}
    if attempt.driver == "pointer" or figures.get("device_force_limit_n") == 0:  # No motor, so nothing to limit.
        figures |= {name: None for name in figures if name.startswith("device_")}
    ended = timing(design, trial, result)
    return {
        "attempt": attempt.number,
        "redo_reason": attempt.redo_reason,
        "started": attempt.started,
        **ended,
        **{name: value for name, value in (result.scores if result else {}).items() if name not in ended},
        **figures,
        "latency_ms": median_ms,
        "latency_p95_ms": p95_ms,
        "driver": attempt.driver,
        "software": attempt.software,
    }


def _surveys(study: Study, person: Participant, why: str) -> Iterator[tuple[str, Row]]:
    design = study.design(person)
    conditions = order(design.protocol, person.slot)
    factors = _renamed(design, study.protocol)
    for survey in (step for step in design.steps(person.slot) if isinstance(step, QuestionnaireStep)):
        form = survey.questionnaire
        given = person.answers.get(survey.key, {})
        place = dict(_factors(design, conditions[max(survey.block - 1, 0)], study.design()))
        if form.when != "block":  # It is about only some of the factors.
            keys = [factor.key for factor in design.protocol.factors_of(form)]
            kept = [f for f in factors if f.key in keys]
            place |= {f.name: None for f in factors if f not in kept}
            levels = {key: place["_levels"][key] for key in keys}
            place["_levels"] = levels
            place["condition"] = ", ".join(f.named(f.place_of(levels)) for f in kept)
        first = {"block": survey.block, **place, "questionnaire": _title(form, design, study.protocol)}
        for question in progress.questions(design, person, survey):
            if answer := given.get(question.name):
                value = answer.value if isinstance(answer.value, int) else None
                text = answer.value if value is None else ""
                row = {"item": question.name, "question": question.text, "value": value, "text": text}
                yield "answers", first | row | {"answered": answer.at} | _verdict(why)
        for score, total in form.scores({name: answer.value for name, answer in given.items()}).items():
            yield "questionnaires", first | {"score": score, "value": total} | _verdict(why)


def _own(study: Study, person: Participant, why: str) -> Iterator[tuple[str, Row]]:
    design = study.design(person)
    conditions = order(design.protocol, person.slot)
    for block, condition in enumerate(conditions if design.protocol.adaptive else (), 1):
        staircase = progress.staircase_of(design, person, block)
        relative = design.protocol.staircase.key.endswith("difference_percent")
        spoilt = too_many_invalid(progress.measured(design, person, block), study.protocol.validity, study.synthetic)
        reason = why or staircase.failure or ("too many invalid trials" if spoilt else "")
        if staircase.trials:
            row = {"trials": staircase.trials, "reversals": len(staircase.reversals), "threshold": staircase.threshold}
            row["weber_fraction"] = staircase.threshold / 100 if relative and staircase.threshold else None
            yield "thresholds", {"block": block, **_factors(design, condition, study.design())} | row | _verdict(reason)
    yield "participants", {
        "kind": person.kind,
        "replacement": person.replacement,
        "state": study.state(person),
        "enrolled": person.enrolled,
        "consented": person.done.get("consent", ""),
        "dropout_reason": person.dropout_reason,
        "revision": person.revision,
        "order": " | ".join(_factors(design, each, study.design())["condition"] for each in conditions),
        **_verdict(why),
    }  # fmt: skip
