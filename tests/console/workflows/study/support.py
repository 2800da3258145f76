"""Small studies for the tests, and the kill test that the benchmark shares."""

import json
import os
import signal
import time
from random import Random

from console.engine.simulate import simulate
from console.trials.recording import Recording
from console.workflows.study import progress, running
from console.workflows.study.assess import assess
from console.workflows.study.protocol_files import validated
from console.workflows.study.records import TrialResult
from console.workflows.study.schedule import QuestionnaireStep, TrialStep
from console.workflows.study.store import Study
from console.workflows.study.verify import difference
from tests.support import scenario

DELAY = {"name": "delay_ms", "key": "link.round_trip_ms", "levels": [0, 100]}
GHOST = {"name": "ghost", "key": "prediction.display", "levels": ["none", "twin"], "labels": ["off", "on"]}


def protocol(**changes):
    values = {"scenario": "pointing", "participants": 2, "practice": 0, "repetitions": 1, "factors": [DELAY]}
    return validated(values | changes)


def mouse():
    return scenario("master.driver=pointer")


def motor(*settings):
    """Settings only: no test opens it."""
    return scenario("master.driver=serial", *settings)


def made_up(scenario, time_s=5.0, finished=True, scores=(), **figures):
    """A result with no recording behind it, for tests of the bookkeeping."""
    round_trip_ms = sum(way.delay_ms for way in scenario.link.impairments())
    losses = {
        f"{side}_{way}_loss_percent": 0.0 for side in ("requested", "achieved") for way in ("command", "feedback")
    }
    usual = {"duration_s": time_s, "requested_round_trip_ms": round_trip_ms, "achieved_round_trip_ms": round_trip_ms}
    usual |= {"steady_link": True, "late_percent": 0.0, "stops": 0, "disturbances": 0, "gaps": 0, "simulated": False}
    usual |= {"device_force_limit_n": 2.0, "device_stiffness_limit_n_m": 200.0, "device_force_scale": 0.1}
    return TrialResult(
        ran_to_end=True,
        ending="finished" if finished else "timed out",
        scores={"task": scenario.task.name, "finished": finished, "time_s": time_s, "errors": 0, **dict(scores)},
        figures=usual | losses | figures,
    )


def take_step(study, name, result=lambda scenario, path: made_up(scenario), tell=lambda *news: None, console=None):
    """The next one, as the window takes it. Returns it, or None at the end."""
    person = study.person(name)
    step = progress.next_step(design := study.design(person), person)
    if isinstance(step, TrialStep):
        if running.needs_reason(person, step):
            running.redo(study, name, step.key, "the console was killed")
        scenario, path = running.begin(study, name, step, console or mouse())
        attempt = running.finish(study, path, result(scenario, path))
        tell("scored", name, step.key, attempt.result.scores)
    elif step is not None:
        for question in progress.questions(design, person, step) if isinstance(step, QuestionnaireStep) else ():
            if question.name not in person.answers.get(step.key, {}):
                value = Random(f"{name}{step.key}{question.name}").choice(question.options or ("=1+1",))
                running.answer(study, name, step, question.name, value)
                tell("answered", name, step.key, [question.name, value])
        running.complete(study, name, step)
    return step


def sit(study, name, result=lambda scenario, path: made_up(scenario), pilot=False):
    study.enrol(name, pilot)
    while take_step(study, name, result):
        pass


def _go_through(folder, tell):
    def recorded(scenario, path):
        simulate(scenario, path)
        tell("recorded", path.parent.name, path.name, None)
        return assess(path)

    with Study(folder) as study:
        running.recover(study)
        for name in ("A1", "B1"):
            if name not in study.people:
                study.enrol(name)
            while take_step(study, name, recorded, tell):
                pass


def _child(folder, kill_after_s):
    """Returns what it said that it had done, and whether the kill came before its end."""
    reader, writer = os.pipe()
    if not (pid := os.fork()):
        try:
            signal.alarm(120)  # So that a stuck fork fails, and does not hang.
            _go_through(folder, lambda *news: os.write(writer, json.dumps(news).encode() + b"\n"))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)
    if kill_after_s is not None:
        time.sleep(kill_after_s)
        os.kill(pid, signal.SIGKILL)
    with os.fdopen(reader) as lines:
        news = list(map(json.loads, lines))
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return news, code != 0


def _summary(study):
    return {
        name: (
            [(key, attempt.result.scores) for key, attempt in progress.counted(person).items()],
            {key: {item: each.value for item, each in given.items()} for key, given in person.answers.items()},
        )
        for name, person in study.people.items()
    }


def survive_kills(folder, kills, seed=1):
    """SIGKILLs a study at random moments, and checks it after each. Returns counts of what the kills hit."""
    design = protocol(timeout_s=1.0, repetitions=2, consent="Yes?", questionnaires=[{"kind": "tlx"}])
    Study.create(folder / "warm", design, synthetic=True).close()
    _go_through(folder / "warm", lambda *news: None)  # So that the forks have nothing left to load.
    Study.create(folder / "whole", design, synthetic=True).close()
    began_s = time.perf_counter()
    _child(folder / "whole", None)
    whole_s, expected = time.perf_counter() - began_s, _summary(Study(folder / "whole", write=False))
    random, hit = Random(seed), dict.fromkeys(("kills", "partial recordings", "finished but unscored", "studies"), 0)
    while hit["kills"] < kills:
        place, said, killed = folder / f"killed{hit['studies']}", [], True
        Study.create(place, design, synthetic=True).close()
        while killed:
            news, killed = _child(place, random.uniform(0, whole_s / 2) if hit["kills"] < kills else None)
            hit["kills"] += killed
            said += news
            with Study(place) as study:
                _check(study, said, expected, hit)
        assert _summary(study) == expected
        hit["studies"] += 1
    return hit


def _check(study, said, expected, hit):
    for path in running.unscored(study):
        result = running.finish(study, path, assess(path)).result
        hit["finished but unscored"] += result.ran_to_end
        if result.figures and not result.ran_to_end:
            hit["partial recordings"] += 1
            assert len(Recording(path).read(["t_s"])) > 0
        assert difference(result, assess(path)) == ""
    for kind, name, key, value in said:
        person = study.person(name)
        if kind == "answered":
            assert person.answers[key][value[0]].value == value[1]
        elif kind == "scored":
            assert progress.counted(person)[key].result.scores == value
        else:
            assert key in [attempt.recording for attempt in progress.counted(person).values()]
    for name, (trials, _) in _summary(study).items():
        assert trials == expected[name][0][: len(trials)]  # The same trials, in the same order, with none twice.
        person = study.person(name)
        assert sum(attempt.result.ran_to_end for attempt in person.attempts) == len(trials)
        assert all(attempt.redo_reason for attempt in person.attempts if attempt.number > 1)
        assert {path.name for path in study.home(name).glob("*.mcap")} <= {each.recording for each in person.attempts}
