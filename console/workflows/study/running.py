"""Each thing that happens to a participant. All are on the disk before they return."""

from collections.abc import Callable
from pathlib import Path
from random import Random

import drivers
from console.core.errors import InputError
from console.files import digests
from console.settings.model import Scenario
from console.settings.scenario import changed, input_files
from console.workflows.readiness import Verdict, folder_check
from console.workflows.study import inputs, progress, records
from console.workflows.study.assess import assess
from console.workflows.study.device import Limits, check_feel, felt_n_m
from console.workflows.study.output_folders import marked
from console.workflows.study.questionnaires import Value
from console.workflows.study.records import Answer, Attempt, Participant, TrialResult
from console.workflows.study.schedule import PageStep, QuestionnaireStep, TrialStep
from console.workflows.study.store import Study

NOT_PEOPLE = ("simulated", "replay")
_TRAITS = {"reaction_ms": (170, 280), "tremor_mm": (0.01, 0.06), "scatter_percent": (4, 9)}


def scenario_for(
    study: Study, pseudonym: str, trial: TrialStep, console: Scenario | None, limits: Limits | None
) -> Scenario:
    """Only a person can drive a real study, and only the simulated operator a synthetic one."""
    person = study.person(pseudonym)
    design = study.design(person)
    scenario = design.scenario(trial, None if study.synthetic else console, limits)
    if study.synthetic:
        return changed(scenario, _simulated_person(Random(f"{study.protocol.seed}/traits/{person.slot}")))
    if scenario.master.driver in NOT_PEOPLE:
        raise InputError(
            f"The {scenario.master.driver} driver cannot run a real participant's trial. Choose a device or the mouse."
        )
    by_feel = design.protocol.adaptive and felt_n_m(scenario)
    if by_feel and person.kind == "real" and not drivers.find(scenario.master.driver).physical:
        raise InputError(
            "This staircase is judged by feel, and with the mouse a gauge shows the force. "
            "Choose a device with a motor, or try it with a pilot."
        )
    for factor in design.protocol.factors:
        section, _, key = factor.key.partition(".")
        if section == "safety" and getattr(scenario.safety, key) != getattr(design.scenario(trial).safety, key):
            raise InputError(f"The Console tab's {factor.key} would override a level of {factor.name}.")
    if limits is not None and console is not None and scenario.master.driver == console.master.driver:
        check_feel(scenario, limits)
    return scenario


def check_device(study: Study, pseudonym: str, console: Scenario | None, limits: Limits | None) -> None:
    """Before a session: raises if this device could not run every trial that may come."""
    for trial in study.design(study.person(pseudonym)).extremes():
        scenario_for(study, pseudonym, trial, console, limits)


def _simulated_person(random: Random) -> dict[str, object]:
    traits = {key: round(random.uniform(*ends), 3) for key, ends in _TRAITS.items()}
    return {"master.driver": "simulated"} | {f"master.operator.{key}": value for key, value in traits.items()}


def needs_reason(person: Participant, trial: TrialStep) -> bool:
    """One that ended before its first tick needs none, since the participant saw nothing of it."""
    before = progress.latest(person).get(trial.key)
    return bool(before and before.result and before.result.figures and trial.key not in person.redo)


def begin(
    study: Study, pseudonym: str, trial: TrialStep, console: Scenario | None = None, limits: Limits | None = None
) -> tuple[Scenario, Path]:
    """Notes that a trial is about to run. Returns its scenario, and the new file to record it in."""
    study.check_changeable(pseudonym)
    person = study.person(pseudonym)
    if person.dropout_reason:
        raise InputError(f"{pseudonym} has dropped out.")
    due = [step for step in progress.remaining(study.design(person), person) if step.block == trial.block]
    if next((step for step in due if isinstance(step, TrialStep)), None) != trial:
        raise InputError(f"{trial.key} is not due for {pseudonym}. To run a trial again, ask for a redo.")
    if study.design(person).protocol.consent.strip() and "consent" not in person.done:
        raise InputError(f"{pseudonym} has not given consent.")
    before = progress.latest(person).get(trial.key)
    if before and before.result is None:
        raise InputError(f"The last attempt at {trial.key} has not been scored yet.")
    if needs_reason(person, trial):
        raise InputError(f"{trial.key} was cut short, and its redo needs a reason.")
    reason = person.redo.get(trial.key, before.result.ending if before and before.result else "")
    scenario = scenario_for(study, pseudonym, trial, console, limits)
    room = folder_check(study.home(pseudonym), scenario.duration_s)
    if room.verdict == Verdict.NOT_READY:
        raise InputError(f"The disk is not ready. {room.text}")
    for path in input_files(scenario):
        inputs.check(study.folder, path)
    study.note_software()
    number = before.number + 1 if before else 1
    name = marked(f"{pseudonym}-{trial.key}-attempt{number}.mcap", study.synthetic)
    path = study.home(pseudonym) / name
    if path.exists():
        raise InputError(f"{path}: already exists, and a recording is never overwritten")
    with study.editing(pseudonym) as person:
        person.attempts.append(
            Attempt(
                trial=trial.key,
                number=number,
                recording=name,
                started=records.now(),
                software=digests.software(),
                driver=scenario.master.driver,
                level=trial.level,
                redo_reason=reason,
            )
        )
    return scenario, path


def note_latency(study: Study, path: Path, latency_ms: tuple[float, float]) -> None:
    with study.editing(path.parent.name) as person:
        next(each for each in person.attempts if each.recording == path.name).latency_ms = latency_ms


def finish(study: Study, path: Path, result: TrialResult) -> Attempt:
    """Stores the result of the attempt that was recorded in `path`, unless it has one."""
    with study.editing(path.parent.name) as person:
        attempt = next(each for each in person.attempts if each.recording == path.name)
        if attempt.result is None:
            attempt.result = result
            if result.ran_to_end or (result.figures and attempt.trial not in progress.counted(person)):
                person.redo.pop(attempt.trial, None)
    return attempt


def unscored(study: Study) -> list[Path]:
    return [study.home(name) / attempt.recording for name, attempt in progress.unscored(study.people.values())]


def recover(study: Study, score: Callable[[Path], TrialResult] = assess) -> list[Attempt]:
    """Scores whatever was running when the console last ended."""
    return [finish(study, path, score(path)) for path in unscored(study)]


def redo(study: Study, pseudonym: str, key: str, reason: str) -> None:
    """The trial becomes due again. Its earlier attempts are kept."""
    if not reason.strip():
        raise InputError("A redo needs a reason.")
    with study.editing(pseudonym) as person:
        newest = progress.latest(person)
        design = study.design(person)
        if key not in newest:
            raise InputError(f"{pseudonym} has not run {key}.")
        trials = design.trials(person.slot)
        trial = next(each for each in trials if each.key == key)
        later = (each for each in trials if each.block == trial.block and each.number > trial.number)
        if design.protocol.adaptive and not trial.practice and any(each.key in newest for each in later):
            raise InputError("Later steps of the staircase depend on this answer. Only its last trial can be redone.")
        person.redo[key] = reason.strip()


def cancel_redo(study: Study, pseudonym: str, key: str) -> None:
    with study.editing(pseudonym) as person:
        person.redo.pop(key, None)


def answer(study: Study, pseudonym: str, survey: QuestionnaireStep, item: str, value: Value) -> None:
    """Checks and stores the answer to one question."""
    with study.editing(pseudonym) as person:
        questions = {each.name: each for each in progress.questions(study.design(person), person, survey)}
        if item not in questions or survey.key in person.done:
            raise InputError(f"{survey.questionnaire.title} is not open for an answer to {item}.")
        questions[item].check(value)
        person.answers.setdefault(survey.key, {})[item] = Answer(value=value, at=records.now())


def complete(study: Study, pseudonym: str, step: PageStep | QuestionnaireStep) -> None:
    """Notes that a page has been read, or that a questionnaire has all its answers."""
    with study.editing(pseudonym) as person:
        if isinstance(step, QuestionnaireStep):
            for question in progress.questions(study.design(person), person, step):
                if not question.optional and question.name not in person.answers.get(step.key, {}):
                    raise InputError(f"{question.heading or question.text} has no answer yet.")
        person.done.setdefault(step.key, records.now())
