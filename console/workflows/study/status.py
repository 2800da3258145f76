"""A study's state in words and small tables, for the terminal and the window."""

from console.trials.summary import SummaryTable
from console.workflows.study import progress
from console.workflows.study.records import Participant
from console.workflows.study.schedule import Design, PageStep, QuestionnaireStep, Step, TrialStep
from console.workflows.study.store import Study


def headline(study: Study) -> str:
    if study.synthetic:
        return "SYNTHETIC: a dry run with simulated participants. It says nothing about people."
    frozen = study.frozen
    if not frozen:
        return "Draft. The first participant who is not a pilot freezes the protocol."
    amendments = sum(revision.kind == "amendment" for revision in study.manifest.revisions)
    return (
        f"Frozen on {frozen.at[:10]} as {frozen.sha256[:12]}, in Farhand {frozen.software}. Amendments: {amendments}."
    )


def losses(study: Study) -> str:
    """A warning about the participants whose data is missing."""
    causes = " ".join(f"{name}: {cause}." for name, cause in study.missing.items())
    return (
        f"{causes} They are left out of the results, which say so. Copy their folder back and open the study again, "
        "or mark a dropout to free their place."
    )


def step_name(design: Design, step: Step | None) -> str:
    """It never gives the condition away."""
    if step is None:
        return "Finished"
    if isinstance(step, PageStep):
        return step.kind.capitalize()
    if isinstance(step, QuestionnaireStep):
        names = {"tlx": "NASA-TLX", "tlx-weighted": "NASA-TLX", "sus": "SUS"}
        return f"Questionnaire: {step.questionnaire.name or names.get(step.questionnaire.kind, 'custom')}"
    protocol = design.protocol
    if not step.block:
        return f"Warm-up {step.number} of {protocol.warm_up}"
    block = f"Block {step.block} of {protocol.block_count}"
    if step.practice:
        return f"{block}, practice {step.number} of {protocol.practice}"
    trial = f"{block}, trial {step.number - protocol.practice}"
    return trial if protocol.adaptive else f"{trial} of {protocol.repetitions}"


def share_done(design: Design, person: Participant) -> tuple[int, int]:
    """Trials done, and the most that there can be."""
    done = progress.counted(person)
    left = sum(isinstance(step, TrialStep) and step.key not in done for step in progress.remaining(design, person))
    return len(done), len(done) + left


def people(study: Study) -> SummaryTable:
    rows = []
    for name, person in study.people.items():
        design = study.design(person)
        place = "pilot" if person.kind == "pilot" else str(person.slot)
        if person.replacement:
            place += " (replacement)"
        if name in study.missing:
            rows.append([name, place, study.state(person), "", ""])
            continue
        step = None if person.dropout_reason else progress.next_step(design, person)
        done, most = share_done(design, person)
        rows.append([name, place, study.state(person), f"{done} of {most}", step_name(design, step) if step else ""])
    return SummaryTable(["Participant", "Place", "State", "Trials", "Next"], rows)
