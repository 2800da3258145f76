from datetime import date, timedelta

import numpy as np
import pytest

from console.settings.device import slave_axes
from console.settings.model import Scenario
from console.settings.scenario import changed
from console.workflows.training import wording
from console.workflows.training.classroom import Classroom
from console.workflows.training.course import Aid, Course, Level
from console.workflows.training.curves import curve, expert_for, expert_time_s
from console.workflows.training.practice import Practice
from console.workflows.training.progress import CAPPED, PASSED, STARTED, due, level_progress, scenario_for
from tests.console.workflows.training.support import attempt, level

RAMP = {"mode": "ramp", "start_ms": 0, "step_ms": 300, "round_trip_ms": 700}


def play(store, trainee, of, results, **options):
    """A + is a run within the limits, and a - one with an error."""
    return [attempt(store, trainee, of, errors=int(sign == "-"), **options) for sign in results]


@pytest.mark.parametrize(
    ("scores", "passed"),
    [
        ({"time_s": 48.0}, True),
        ({"time_s": 48.01}, False),
        ({"time_s": 1.0, "errors": 1}, False),
        ({"time_s": 1.0, "finished": False}, False),
        ({"time_s": None}, False),
        ({"peak_force_n": 5.1}, False),
        ({"peak_force_n": None}, False),
    ],
)
def test_a_pass_needs_every_term(store, ann, scores, passed):
    wire = level(criterion={"time_s": 48, "score": "peak_force_n", "score_limit": 5})
    assert attempt(store, ann, wire, **scores).passed == passed


@pytest.mark.parametrize(
    ("results", "status", "passed_in"),
    [("+-+-+-+", STARTED, None), ("++-+-+", PASSED, 6), ("+-++-+-", STARTED, None), ("+-+-+-+-++++", CAPPED, None)],
)
def test_twice_running_then_more_within_a_cap(store, ann, results, status, passed_in):
    wire = level(criterion={"in_a_row": 2, "more": 2, "most_attempts": 8})
    found = level_progress(wire, play(store, ann, wire, results))
    assert (found.status, found.passed_in) == (status, passed_in)


@pytest.mark.parametrize(
    ("mode", "straight", "delays_ms"),
    [
        ("ramp", False, [0, 300, 300, 600, 700, 700]),
        ("ramp", True, [700] * 6),
        ("adaptive", False, [0, 300, 0, 300, 600, 300]),
        ("adaptive", True, [700, 700, 400, 700, 700, 400]),
    ],
)
def test_the_delay_steps_and_only_passes_at_its_top_count(store, ann, mode, straight, delays_ms):
    wire = level(delay=RAMP | {"mode": mode})
    runs = play(store, ann, wire, "+-++-+", straight=straight)
    assert [run.round_trip_ms for run in runs] == delays_ms
    assert (level_progress(wire, runs).status == PASSED) == (mode == "ramp" and straight)


def test_the_ghost_fades_after_the_ramp_and_the_pass_is_without_it(store, ann):
    wire = level(delay=RAMP | {"step_ms": 700}, aids={"ghost": "fading", "fade_passes": 2})
    runs = play(store, ann, wire, "++-+++")
    assert [run.ghost for run in runs] == [1, 1, 0.5, 0.5, 0, 0]
    assert [level_progress(wire, runs[:n]).status for n in (5, 6)] == [STARTED, PASSED]


def test_a_run_takes_only_the_rig_from_the_console_and_a_retest_has_no_aids():
    retest = level(kind="retest", delay={"round_trip_ms": 700})
    console = changed(Scenario(), {"view.delay_ms": 90, "prediction.lead": 1, "safety.max_force_n": 1})
    found = scenario_for(retest, level_progress(retest, []).next, console, 3)
    assert (found.prediction.display, found.prediction.lead, found.view.delay_ms) == ("none", 0, 0)
    assert (found.link.round_trip_ms, found.safety.max_force_n) == (700, 1)


def test_where_each_stopped_follows_a_moved_run_and_ignores_simulated_ones(store, ann):
    bo = store.add_trainee("Bo")
    course = Course(levels=[level(title="First", kind="baseline"), level(), level(title="Later", kind="retest")])

    def places():
        room = Classroom(course, store.trainees(), store.runs("c"))
        return {track.name: wording.place(track.progress, track.runs) for track in room.histories()}

    first = attempt(store, ann, course.levels[0])
    attempt(store, bo, course.levels[0], console=Scenario())
    assert places() == {"Ann": "2. Wire", "Bo (simulated)": "2. Wire"}
    store.move(first.id, bo)
    assert places() == {"Ann": "Not started", "Bo": "2. Wire", "Bo (simulated)": "2. Wire"}
    assert due(course.levels[2], play(store, bo, course.levels[1], "++")) == date.today() + timedelta(7)
    assert places()["Bo"].startswith("Retest due")
    track = Classroom(course, store.trainees(), store.runs("c")).history(bo, False)
    assert [bool(track.offered(date.today() + timedelta(days))) for days in (6, 7)] == [False, True]


def test_a_curve_never_joins_scores_of_two_versions_or_of_an_edited_level(store, ann):
    runs = [attempt(store, ann, level(), time_s=t, scores_version=v) for t, v in ((30, 1), (20, 1), (2, 2))]
    runs.append(attempt(store, ann, level(delay={"round_trip_ms": 1}), scores_version=2))
    assert [[point[:2] for point in line] for line in curve(runs, "time_s")] == [
        [(1, 30), (2, 20)],
        [(3, 2)],
        [(4, 10)],
    ]


def test_limits_come_from_peoples_finished_expert_runs(store, ann):
    wire = level()
    runs = [attempt(store, ann, wire, time_s=t) for t in (20, 30)]
    runs += [attempt(store, ann, wire, finished=False), attempt(store, ann, wire, console=Scenario())]
    for run in runs:
        store.annotate(run.id, "", True, True)
    plain = attempt(store, ann, wire, time_s=99)
    assert expert_time_s(wire, store.runs("c")) == (25, 2)
    assert expert_for(plain, store.runs("c")).id == runs[1].id


@pytest.mark.parametrize("axes", ["y,z,x", "-y,z,x", "x,-y,-z", "z,x,y"])
def test_practice_finds_the_axes_that_put_a_device_right(axes):
    """The device's own axes are right, up and towards, which the robot calls y, z and x."""
    onto, practice, t_s = slave_axes(axes), Practice(slave_axes(axes)), 0.0
    for own, clutch in ((0, False), (1, False), (2, False), (0, True), (0, False)):
        for travel_m in [0, *np.linspace(0, 0.05, 9), *np.linspace(0.05, -0.01, 9), *[-0.01] * 9]:
            hand_m = np.zeros(3)
            hand_m["xyz".index(onto[own][-1])] = travel_m * (-1 if "-" in onto[own] else 1)
            practice.follow(t_s := t_s + 0.1, hand_m, clutch)
    assert practice.done
    assert all(finding.right for finding in practice.findings()) == (axes == "y,z,x")
    assert practice.corrected_axes() == (None if axes == "y,z,x" else "y,z,x")


def test_passes_of_an_easier_level_do_not_pass_the_edited_one(store, ann):
    easy = level(delay={"round_trip_ms": 100})
    for _ in range(2):
        attempt(store, ann, easy)
    assert level_progress(easy, store.runs("c")).status == PASSED
    for edit in ({"delay": {"round_trip_ms": 2000}}, {"delay": {"round_trip_ms": 100}, "aids": {"ghost": "off"}}):
        assert level_progress(level(**edit), store.runs("c")).attempts == 0


# As the first release stores it. Never edit this: trainees' progress is filed under such texts.
FIRST_RULES = (
    '{"kind":"train","layout":null,"scheme":"model-mediated","task.name":"ring-on-wire","task.axes":null,'
    '"task.wire.clearance_mm":6.0,"task.wire.length_mm":160.0,"task.wire.bends":3,"task.friction":0.05,'
    '"delay.mode":"fixed","delay.round_trip_ms":0.0,"delay.also":"","aids.ghost":"on"}'
)


def test_progress_survives_a_release_with_other_defaults_or_more_settings():
    class LaterAid(Aid):
        ghost: str = "off"
        hints: bool = False

    class Later(Level):
        aids: LaterAid

    saved = level().model_dump()
    assert level().has_rules(FIRST_RULES) and Later(**saved).has_rules(FIRST_RULES)
    for aids in ({}, {"ghost": "on", "hints": True}):
        assert not Later(**saved | {"aids": aids}).has_rules(FIRST_RULES)
    assert level(delay={"step_ms": 5}, task={"name": "ring-on-wire", "pegs": {"blocks": 1}}).has_rules(FIRST_RULES)
    assert (aimed := level(task={"name": "surface", "goal_mm": (1, 2, 3)})).has_rules(aimed.rules())


def test_a_run_that_never_started_is_no_attempt_and_a_levels_limits_and_viewpoint_reach_its_runs(store, ann):
    wire = level(timeout_s=90, start_timeout_s=20, view={"fixed_camera": True}, delay={"also": "delay 50ms"})
    run = attempt(store, ann, wire, end="never started", finished=False, time_s=None)
    assert (wording.verdict(run), level_progress(wire, [run]).attempts) == ("Never started, not counted", 0)
    assert wording.condition(run.round_trip_ms, run.ghost, run.also) == "100 ms round trip, ghost on"
    scenario = scenario_for(wire, level_progress(wire, []).next, Scenario(), 1)
    assert (scenario.timeout_s, scenario.start_timeout_s, scenario.view.fixed_camera) == (90, 20, True)
    assert scenario.duration_s > 110 and not level(delay={"also": "delay 50ms"}).has_rules(run.rules)
