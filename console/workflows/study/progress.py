"""Where a participant has got to. It is worked out from what is stored, so it is the same after a crash."""

from collections.abc import Iterable, Iterator

from console.workflows.study import staircase
from console.workflows.study.questionnaires import Question
from console.workflows.study.records import Attempt, Participant
from console.workflows.study.schedule import Design, QuestionnaireStep, Step, TrialStep


def latest(person: Participant) -> dict[str, Attempt]:
    """Each trial's newest attempt."""
    return {attempt.trial: attempt for attempt in person.attempts}


def counted(person: Participant) -> dict[str, Attempt]:
    """Each trial's newest attempt that ran to its end. A redo replaces the original only by getting that far."""
    return {attempt.trial: attempt for attempt in person.attempts if attempt.result and attempt.result.ran_to_end}


def staircase_of(
    design: Design, person: Participant, block: int, before: float = float("inf")
) -> staircase.StaircaseState:
    """A block's staircase, from the answers to its trials that are numbered under `before`."""
    done = counted(person)
    trials = (each for each in design.trials(person.slot) if each.block == block and each.number < before)
    results = (done[each.key].result for each in trials if not each.practice and each.key in done)
    answers = (result.scores["correct"] if result and result.scores["finished"] else None for result in results)
    return staircase.follow(design.protocol.staircase, answers)


def remaining(design: Design, person: Participant) -> Iterator[Step]:
    """In order. A staircase's level is known only for its next trial."""
    done = counted(person)
    staircases = {}
    for step in design.steps(person.slot):
        if not isinstance(step, TrialStep):
            if step.key not in person.done:
                yield step
        elif step.key in done and step.key not in person.redo:
            continue
        elif design.protocol.adaptive and not step.practice:
            if step.block not in staircases:
                staircases[step.block] = staircase_of(design, person, step.block, before=step.number)
            if not staircases[step.block].ended:
                yield step._replace(level=staircases[step.block].level)
        else:
            yield step


def next_step(design: Design, person: Participant) -> Step | None:
    return next(remaining(design, person), None)


def did_every_trial(design: Design, person: Participant) -> bool:
    """Whether every trial has run to its end, even if a redo or a questionnaire is still due."""
    done = counted(person)
    return all(step.key in done for step in remaining(design, person) if isinstance(step, TrialStep))


def measured(design: Design, person: Participant, block: int | None = None) -> list[Attempt]:
    """The attempts that count, without the practice, in one block or in all."""
    done = counted(person)
    trials = design.trials(person.slot)
    return [done[each.key] for each in trials if each.key in done and not each.practice and block in (None, each.block)]


def questions(design: Design, person: Participant, survey: QuestionnaireStep) -> list[Question]:
    return survey.questionnaire.questions(f"{design.protocol.seed}/{person.slot}/{survey.key}")


def unscored(people: Iterable[Participant]) -> list[tuple[str, Attempt]]:
    """Each attempt that was begun and has no result, with its participant's pseudonym."""
    return [(person.pseudonym, attempt) for person in people for attempt in person.attempts if attempt.result is None]


def state(design: Design, person: Participant) -> str:
    """In a word or two, as the status table shows it."""
    if person.dropout_reason:
        return "dropped out"
    if next_step(design, person) is None:
        return "finished"
    return "in progress" if person.attempts or person.done else "enrolled"
