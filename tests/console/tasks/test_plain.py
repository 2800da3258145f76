"""What a task in plain Python is given."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from console.engine.rig import Rig
from console.engine.simulate import blocks
from console.protocol.signals import Signal, vector
from console.scene.shapes import Plane, Tube
from console.scene.solids import Solids
from console.tasks.base import Task
from console.tasks.registry import TASKS
from console.tasks.scoring.lookup import find_scoring
from console.trials.scores import score_rows
from drivers.steps import Press
from tests.support import during, scenario, size


def run(monkeypatch, task, *overrides):
    """In the place of the task that has no settings."""
    monkeypatch.setattr("console.engine.rig.make_task", lambda section, arm, seed: task(section, arm.home_m, seed))
    rig = Rig(scenario("task.name=free", "link.round_trip_ms=100", *overrides))
    rows = np.concatenate(list(blocks(rig)))
    return rows, score_rows(rows, rig.header("virtual time"))


class Ball(Task):
    """The sites are told nothing of it."""

    signals = (Signal("push_*_n", "force on the ball"),)

    def solids(self):
        return Solids(1000.0, fixed=[Tube(np.array([self.frame.at(up_m=-0.06)]), 0.04)])

    def step(self, t_s, scene, state):
        state.start()
        for axis, force_n in zip("xyz", -scene.contact_n, strict=True):
            state.signals[f"push_{axis}_n"] = force_n
        scene.count_lapse(scene.contact_n.any(), patience_s=0.5)
        scene.off_target_m = np.linalg.norm(scene.tool_m - self.home_m)
        if t_s >= 4:
            scene.set_stiffness(2000)

    def routine(self, see, force_n):
        yield Press((0.0, 0.0, -1.0), 4.0, 60.0)


def test_a_solid_that_is_not_modelled_is_felt_and_judged(monkeypatch):
    rows, scores = run(monkeypatch, Ball, "duration_s=6")
    assert_allclose(vector(rows, "task_push_*_n")[1:], -vector(rows, "contact_*_n")[:-1])
    assert during(rows, 5)["felt_z_n"].mean() == pytest.approx(4, abs=0.5)
    for from_s, stiffness_n_m in ((3, 1000), (5, 2000)):
        held = during(rows, from_s, from_s + 0.9)
        depth_m = held["off_target_m"] - 0.018
        assert np.median(size(held, "contact_*_n") / depth_m) == pytest.approx(stiffness_n_m, rel=0.1)
    touched_s = np.count_nonzero(size(rows, "contact_*_n")) / 1000
    assert scores["errors"] == pytest.approx(touched_s, abs=1)
    assert scores["time_s"] == pytest.approx(6, abs=0.005)  # A task that starts at once is still timed.


@pytest.mark.parametrize(
    ("step", "error", "cause"),
    [
        (lambda scene, state: state.signals.__setitem__("depht_m", 1), KeyError, "no signal 'depht_m'; it has depth_m"),
        (lambda scene, state: state.signals.__setitem__("depth_m", np.nan), ValueError, "depth_m to nan"),
        (lambda scene, state: setattr(state, "progres", 1), AttributeError, "progres"),
        (lambda scene, state: setattr(state, "step", -1), ValueError, "whole number from 0"),
        (lambda scene, state: setattr(state, "target_m", (0, np.inf, 0)), ValueError, "target_m to inf"),
        (lambda scene, state: scene.set_stiffness(100), ValueError, "needs solids"),
    ],
)
def test_a_mistake_in_a_step_is_named(monkeypatch, step, error, cause):
    members = {"signals": (Signal("depth_m", ""),), "step": lambda self, t_s, scene, state: step(scene, state)}
    with pytest.raises(error, match=cause):
        run(monkeypatch, type("Mistaken", (Task,), members), "duration_s=0.1")


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"planes": [Plane(np.zeros(3), np.array([0, 0, 1.0]))]}, "stiffness_n_m above 0"),
        ({"stiffness_n_m": 1, "planes": [Plane(np.zeros(3), np.ones(3))]}, "length of 1"),
        ({"stiffness_n_m": 1, "fixed": [Tube(np.zeros((1, 3)))]}, "radius_m above 0"),
    ],
)
def test_solids_that_could_not_be_touched_are_refused(parts, cause):
    with pytest.raises(ValueError, match=cause):
        Solids(**parts)


@pytest.mark.parametrize("name", TASKS)
def test_the_scoring_that_is_registered_alone_is_the_tasks_own(name):
    scoring = find_scoring(name)
    assert TASKS[name].__bases__[0] is scoring and scoring is not TASKS[name]
