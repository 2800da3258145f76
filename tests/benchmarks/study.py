"""A study at ten times its size, a dry run against bare simulation, and a study killed 100 times.

FARHAND_PARTICIPANTS=24 runs the whole dry run.
"""

import os
import tempfile
import time
from pathlib import Path
from random import Random

from console.core import batch
from console.engine.simulate import simulate
from console.trials.recording import Recording
from console.workflows.study import progress, protocol_files, status
from console.workflows.study.dry_run import dry_run
from console.workflows.study.export import export
from console.workflows.study.records import Answer, Attempt
from console.workflows.study.report import write
from console.workflows.study.schedule import Design, QuestionnaireStep, TrialStep
from console.workflows.study.store import Study
from console.workflows.study.verify import verify
from tests.console.workflows.study.support import made_up, survive_kills
from tests.support import report


def _bare(protocol, folder):
    """One block's trials in this process, with no scores, store or workers."""
    design, simulated_s = Design(protocol), 0.0
    first, *trials = (design.scenario(trial) for trial in design.trials(1)[:4])
    simulate(first.model_copy(update={"duration_s": 0.1}), folder / "warm.mcap")
    began_s = time.process_time()
    for number, scenario in enumerate(trials):
        simulate(scenario, folder / f"{number}.mcap")
    spent_s = time.process_time() - began_s
    for number in range(len(trials)):
        simulated_s += Recording(folder / f"{number}.mcap").read(["t_s"])["t_s"][-1]
    return simulated_s / spent_s


def _filled(protocol, folder):
    """Everyone has finished, with made-up scores and no recordings."""
    random, scenarios = Random(1), {}
    with Study.create(folder, protocol, synthetic=True) as study:
        design = study.design()
        for number in range(protocol.participants):
            with study.editing(study.enrol(f"SIM{number}").pseudonym) as person:
                for step in design.steps(person.slot):
                    if isinstance(step, TrialStep):
                        scenario = scenarios[step.condition] = scenarios.get(step.condition) or design.scenario(step)
                        scores = {name: random.random() for name in protocol.outcomes}
                        result = made_up(scenario, scores=scores, simulated=True)
                        notes = {"recording": "x.mcap", "started": "", "software": "", "driver": "simulated"}
                        person.attempts.append(Attempt(trial=step.key, number=1, result=result, **notes))
                        continue
                    person.done[step.key] = ""
                    if isinstance(step, QuestionnaireStep):
                        asked = progress.questions(design, person, step)
                        person.answers[step.key] = {
                            q.name: Answer(value=random.choice(q.options), at="") for q in asked
                        }
    return folder


def _sizes(protocol, scratch):
    folders = [_filled(protocol.model_copy(update={"participants": n}), scratch / str(n)) for n in (24, 240)]
    jobs = {"opening, and listing who is where": lambda folder: status.people(Study(folder, write=False))}
    rows = []
    for name, job in (jobs | {"the tables, as CSV": export, "the report": write}).items():
        costs_s = []
        for folder in folders:
            began_s = time.process_time()
            job(folder)
            costs_s.append(time.process_time() - began_s)
        rows.append([name, *costs_s, costs_s[1] / costs_s[0]])
    report("A finished study, by CPU time", ["Step", "24 participants (s)", "240 (s)", "Ratio"], rows)


def main():
    protocol = protocol_files.load("delay-overlay")
    with tempfile.TemporaryDirectory() as scratch:
        folder, people = Path(scratch), int(os.environ.get("FARHAND_PARTICIPANTS", batch.cores()))
        _sizes(protocol, folder)
        bare, began_s = _bare(protocol, folder), time.perf_counter()
        tally = dry_run(protocol, folder / "dry", people)
        whole_s = time.perf_counter() - began_s
        speeds = {
            "simulate alone, by CPU time": bare,
            "a worker, with scoring, by CPU time": tally.simulated_s / tally.cpu_s,
            "the trials, with starting the workers and storing": tally.simulated_s / tally.elapsed_s / tally.workers,
            "the same, with the tables and the report": tally.simulated_s / whole_s / tally.workers,
        }
        report(
            f"delay-overlay, {people} simulated participants: {tally.summary()}",
            ["Part", "Times real time on each core", "Over simulate alone"],
            [[name, speed, speed / bare] for name, speed in speeds.items()],
        )
        size_mb = sum(path.stat().st_size for path in folder.glob("dry/**/*.mcap")) / 1e6
        print(f"\n{size_mb / people:.0f} MB a participant. {verify(folder / 'dry').summary()}")
        if hasattr(os, "fork"):
            hit = survive_kills(folder, kills=100)
            report("SIGKILL at random moments: nothing was lost, or this would have failed", list(hit), [hit.values()])
