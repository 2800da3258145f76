import numpy as np
import pytest
from numpy.testing import assert_allclose

from console.control.guard import AT_EDGE
from console.protocol.signals import vector
from console.protocol.states import State
from console.robot.arm import Kinematics
from tests.support import Stepper, during, replaying


def joints_rad(rows, count):
    return np.column_stack([rows[f"joint{j + 1}_rad"] for j in range(count)])


@pytest.mark.parametrize("model", ["puma560", "arm7"])
def test_the_singularitys_slope_matches_finite_differences(tmp_path, model):
    hand = replaying(tmp_path, (0, 0, 0, 0), (1, 0.1, 0.1, 0.1), (2, 0.1, 0.1, 0.1))
    stepper = Stepper(*hand, "task.name=free", f"robot.model={model}")
    arm = stepper.rig.arm
    pose_rad, kinematics = joints_rad(stepper.run(2), arm.joints)[-1].astype(float), Kinematics(arm.model)

    def jacobian(joints_rad):
        kinematics.pose(joints_rad)
        return kinematics.jacobian[: arm.task_size].copy()

    def manipulability(joints_rad):
        return np.prod(np.linalg.svd(jacobian(joints_rad), compute_uv=False))

    steps_rad = 1e-6 * np.linalg.pinv(jacobian(pose_rad)).T[:3]
    slope = [(manipulability(pose_rad + step) - manipulability(pose_rad - step)) / 2e-6 for step in steps_rad]
    edge = stepper.rig.engine.slave.arms[0].governor.reach.edges[2 * arm.joints]
    assert_allclose(edge.per_m[:], -np.array(slope) / manipulability(arm.home_rad), rtol=0.02, atol=0.02)


@pytest.mark.parametrize("far_m", [(0.18, 0.35, 0.3), (-0.8, 0, 0.2)], ids=["stretched", "folded"])
def test_the_arm_stops_at_the_edge_of_its_reach_and_comes_back(tmp_path, far_m):
    hand = replaying(tmp_path, (0, 0, 0, 0), (3, *far_m), (4, *far_m), (7, 0, 0, 0), (8, 0, 0, 0))
    stepper = Stepper(*hand, "task.name=free", "robot.model=arm7", "robot.workspace_mm=[900,900,900]")
    rows = stepper.run(8)
    assert not stepper.faults() and (rows["guard"] == AT_EDGE).any()
    assert np.abs(np.diff(joints_rad(rows, 7), axis=0)).max() * 1000 < 4.2
    assert_allclose(vector(rows, "slave_*_m")[-1], vector(rows, "slave_*_m")[0], atol=0.001)


@pytest.mark.parametrize(("model", "load_kg"), [("puma560", 40), ("arm7", 25)])
def test_an_arm_that_its_motors_cannot_hold_is_held_by_its_brakes(model, load_kg):
    stepper = Stepper("task.name=free", f"robot.model={model}", f"robot.tool_kg={load_kg}")
    rows = during(stepper.run(4), 1)
    assert stepper.faults() == ["the arm cannot follow: it is at a joint or torque limit"]
    assert (rows["state"] == State.FAULT).all()
    assert np.ptp(joints_rad(rows, stepper.rig.arm.joints), axis=0).max() < 1e-3
