import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from console.engine.rig import Rig
from console.protocol.signals import vector
from console.tasks.registry import TASKS, TaskSettings
from tests.support import Stepper, during, scenario, simulated, size

SOLID = ["surface", "corner", "ring-on-wire", "peg-transfer", "palpation", "stiffness"]
HOME_M = (0.3, 0.0, 0.3)


@pytest.mark.parametrize("name", SOLID)
@settings(max_examples=5)
@given(st.tuples(*[st.integers(-60, 60)] * 3))
def test_no_task_starts_in_collision(name, misplace_mm):
    scene = (f"task.name={name}", f"task.misplace_mm={list(misplace_mm)}", "task.stiffness_n_m=50000")
    rows = simulated(*scene, "master.operator.routine=rest", "duration_s=0.5")
    assert not size(rows, "contact_*_n").any() and not size(rows, "felt_*_n").any() and not rows["task_phase"].any()


def test_a_scene_that_is_set_back_says_so_and_keeps_its_misplacement():
    rig = Rig(scenario("task.offset_mm=55"))
    assert [event.text for event in rig.take_events() if event.kind == "task"] == [
        "the scene and its model were moved by 0, 0, -25 mm, so that the tool starts clear"
    ]
    heights_m = [
        surface.point_m[2] - rig.arm.home_m[2] for surface in rig.task.solids().planes + rig.task.modelled_surfaces()
    ]
    assert heights_m == pytest.approx([-0.01, -0.065])


@pytest.mark.parametrize("name", TASKS)
def test_the_true_scene_moves_and_its_model_does_not(name):
    exact, moved = (TASKS[name](TaskSettings(name=name, misplace_mm=mm), HOME_M, 1) for mm in ((0, 0, 0), (0, 2, -3)))

    def true_m(task):
        solids = task.solids()
        points_m = [plane.point_m[:] for plane in solids.planes] + [tube.points_m[0] for tube in solids.fixed]
        return np.array(points_m or [task.waypoints_m[-1] if name != "free" else task.frame.origin_m])

    def modelled_m(task):
        model = task.environment_model()
        paths = [getattr(model, name).point_m(0) for name in ("course", "peg_tops") if hasattr(model, name)]
        return [surface.height_m(HOME_M) for surface in task.modelled_surfaces()] + np.ravel(paths).tolist()

    assert_allclose(true_m(moved) - true_m(exact) - [0, 0.002, -0.003], 0, atol=1e-12)
    assert_allclose(modelled_m(moved), modelled_m(exact), atol=1e-12)


def test_a_surface_misplaced_upwards_is_one_with_an_offset():
    misplaced, offset = (simulated("duration_s=4", key) for key in ("task.misplace_mm=[0,0,8]", "task.offset_mm=8"))
    assert_allclose(misplaced["contact_z_n"], offset["contact_z_n"], atol=1e-3)


def test_encoders_have_their_step_and_their_noise():
    def errors_deg(setting):
        stepper = Stepper(setting, "task.name=free", "link.round_trip_ms=0")
        rows = during(stepper.run(3), 1)
        return np.degrees(rows["view_joint1_rad"][1:] - rows["joint1_rad"][:-1]), np.degrees(rows["view_joint1_rad"])

    assert_array_equal(errors_deg("robot.encoder_step_deg=0")[0], 0)
    error_deg, read_deg = errors_deg("robot.encoder_step_deg=0.02")
    assert np.abs(error_deg).max() == pytest.approx(0.01, rel=0.02)
    assert_allclose(read_deg / 0.02, np.round(read_deg / 0.02), atol=1e-3)
    assert errors_deg("robot.encoder_noise_deg=0.005")[0].std() == pytest.approx(0.005, rel=0.06)


def test_coarse_encoders_still_track():
    rows = simulated("task.name=free", "robot.encoder_step_deg=0.02", "robot.encoder_noise_deg=0.005", "duration_s=4")
    assert np.abs(vector(rows, "slave_*_m") - vector(rows, "reference_*_m")).max() < 0.001


@pytest.mark.parametrize("higher_mm", [-35, 30, 50])
def test_the_simulated_operator_follows_the_line_on_a_misplaced_surface(higher_mm):
    rows = simulated(f"task.misplace_mm=[0,0,{higher_mm}]", "end_when_done=true", name="surface")
    assert rows["task_progress"][-1] == 1
