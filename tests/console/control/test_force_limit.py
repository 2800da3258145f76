"""The contact force limit, where the scene is not as modelled."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from console.control.governor import ReferenceGovernor
from console.control.guard import Guard
from console.engine.rig import Rig
from console.protocol.packets import Goal
from console.protocol.signals import vector
from tests import random_search
from tests.random_search import Case, broken, longest_s, run
from tests.support import during, falcon, replaying, scenario, simulated, size

HARD_AND_HIGH = ("task.stiffness_n_m=50000", "task.below_mm=200", "task.offset_mm=190")


def slam(folder):
    """Down at the robot's full speed, from well above its start."""
    return replaying(folder, (0, 0, 0, 0), (0.6, 0, 0, 0.15), (0.9, 0, 0, 0.15), (1.1, 0, 0.05, -0.2), (2, 0, 0, -0.2))


@pytest.mark.parametrize("seed", range(36))
def test_the_random_search_finds_nothing(seed):
    case = random_search.draw(seed, real=False)
    assert not [random_search.explain(case, invariant) for invariant in broken(run(case))]


def test_the_search_shrinks_a_failure_to_its_cause():
    needed = (HARD_AND_HIGH, ("robot.breakaway_mm=0",))
    case = Case((("seed=5",), *needed, ("link.round_trip_ms=100",), ("task.friction=0.2",)), 4)
    assert random_search.shrink(case, "contact passed 1.25 times the limit") == Case(needed, 1)


@pytest.mark.parametrize("stiffness_n_m", [100, 200])
@pytest.mark.parametrize("guard_n", [10, 20])
def test_soft_tissue_is_pressed_no_harder_than_the_limit_and_is_felt(tmp_path, stiffness_n_m, guard_n):
    hand = replaying(tmp_path, (0, 0, 0, 0), (4, 0.02, 0.05, -0.29), (6, 0.02, 0.05, -0.29))
    rows = simulated(*hand, f"task.stiffness_n_m={stiffness_n_m}", f"guard.force_n={guard_n}", "robot.breakaway_mm=0")
    assert size(rows, "contact_*_n").max() < 1.05 * guard_n
    assert_allclose([during(rows, 5)[name].mean() for name in ("contact_z_n", "felt_z_n")], guard_n, rtol=0.03)


def test_the_limit_holds_with_no_estimate_of_the_surface_at_all():
    rig = Rig(scenario("task.name=free"))
    governor = ReferenceGovernor(rig.scenario.robot, rig.arm, rig.task.task_model())
    governor.guard = Guard(rig.scenario.guard, rig.arm.home_m)
    start_m, normal = np.array(rig.arm.home_m), np.array([0.6, 0, 0.8])
    forces_n = []
    for tick in range(4000):
        force_n = 300 * max((start_m - governor.position_m[:]) @ normal, 0) * normal
        governor.sense(tuple(force_n), tuple(governor.position_m), (0.0, 0.0, 0.0))
        governor.step(Goal(tuple(start_m - 0.00005 * tick * normal)))
        forces_n.append(np.linalg.norm(force_n))
    assert 20 < forces_n[-1] <= max(forces_n) < 1.08 * 20 + governor.least_n / 4  # Where pressing on has wholly ended.


def test_the_limit_is_on_the_whole_force_in_a_corner(tmp_path):
    hand = replaying(tmp_path, (0, 0, 0, 0), (2, 0.1, 0.3, 0.3), (4, 0.1, 0.3, 0.3))
    last = during(simulated(*hand, "task.name=corner", "task.walls_m=[0.6,0.05,0.12]"), 3)
    assert (vector(last, "contact_*_n") < -5).all()
    assert_allclose([size(last, "contact_*_n").mean(), size(last, "felt_*_n").mean()], 20, rtol=0.03)


def test_the_mount_takes_a_hit_at_full_speed_and_that_is_recorded(tmp_path):
    found = run(Case((slam(tmp_path)[:2], HARD_AND_HIGH), 2))
    rows, deflection_m = found.rows, size(found.rows, "deflection_*_m")
    assert -np.diff(rows["slave_z_m"][: np.argmax(found.load > 0)])[-5] * 1000 == pytest.approx(0.6, abs=0.03)
    assert found.load.max() < 1.1 and not broken(found)
    assert 0.6**2 / (2 * 25) < deflection_m.max() < 0.035 and deflection_m[-1] == 0
    # The force is still the contact's own, from how deep the tip is.
    assert_allclose(
        rows["contact_z_n"], 50_000 * np.maximum(rows["slave_z_m"][0] - 0.01 - rows["slave_z_m"], 0), atol=2
    )
    assert next(event.text for event in found.events if event.kind == "overload").endswith("its limit of 20 N")


def test_a_mount_at_the_end_of_its_stroke_protects_nothing(tmp_path):
    found = run(Case((slam(tmp_path)[:2], HARD_AND_HIGH, ("robot.breakaway_mm=2",)), 2))
    assert size(found.rows, "deflection_*_m").max() == pytest.approx(0.002)
    assert found.load.max() > 2 and any(event.kind == "overload" for event in found.events)


def test_a_rigid_tool_nears_a_doubtful_surface_slowly(tmp_path):
    rows = simulated(*slam(tmp_path), "task.below_mm=100", "task.offset_mm=50", "robot.breakaway_mm=0")
    touched = np.argmax(rows["contact_z_n"] > 0)
    assert -np.diff(rows["slave_z_m"][:touched])[-5] * 1000 == pytest.approx(0.08, abs=0.01)
    assert size(rows, "contact_*_n").max() < 25


@pytest.mark.parametrize(
    ("trial", "scene"),
    [
        ("part8/trial21", ("task.offset_mm=20", "task.stiffness_n_m=50000")),
        ("part1/trial2", ("task.name=ring-on-wire",)),
    ],
)
def test_real_hands_on_hard_things(data, trial, scene):
    found = run(Case((falcon(trial), scene)))
    assert 1 < found.load.max() < 1.1 and not broken(found)


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_moving_surface_is_no_fault(seed):
    assert not broken(run(Case(((f"seed={seed}", "task.motion_mm=10"),), 20)))


def test_the_guards_alert_does_not_chatter_at_its_threshold():
    rows = simulated("master.operator.force_n=8", "guard.force_n=10", "duration_s=6", name="press-and-hold")
    assert longest_s(rows["guard"] > 0) > 3
    assert [np.count_nonzero(np.diff(rows[name])) for name in ("guard", "slave_guard")] == [1, 1]
