import mujoco
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from console.core.errors import InputError
from console.protocol.signals import vector
from console.robot.arm import Kinematics, load_arm
from console.robot.plant import true_model
from console.robot.registry import RobotSettings
from tests.support import during, replaying, simulated

AXES = ["0 0 1", "0 1 0", "0 1 0", "0 0 1", "0 1 0", "0 0 1"]
INERTIA = '<inertia ixx="0.03" iyy="0.03" izz="0.01" ixy="0" ixz="0" iyz="0"/>'


def link(name, parent, kind, height_m, axis="0 0 1"):
    return f"""
    <link name="{name}"><inertial><origin xyz="0 0 0.1"/><mass value="2"/>{INERTIA}</inertial></link>
    <joint name="to_{name}" type="{kind}">
      <parent link="{parent}"/><child link="{name}"/><origin xyz="0 0 {height_m}"/><axis xyz="{axis}"/>
      <limit lower="-3" upper="3" effort="200" velocity="3"/>
    </joint>"""


def urdf(joints=6):
    """Bolt upright at zero, with a fixed flange and a finger that does not move the tool."""
    heights_m = [0.1, 0.2, 0.45, 0.2, 0.25, 0.08]
    arm = "".join(link(f"l{i + 1}", f"l{i}", "revolute", heights_m[i], AXES[i]) for i in range(joints))
    hand = link("flange", f"l{joints}", "fixed", 0.1) + link("finger", "flange", "prismatic", 0)
    return f'<robot name="mine"><link name="l0"/>{arm}{hand}</robot>'


def torques_nm(model, state):
    data = mujoco.MjData(model)
    data.qpos, data.qvel, data.qacc = state[0:3], state[3:6], state[6:9]
    mujoco.mj_inverse(model, data)
    return data.qfrc_inverse


def test_the_puma_matches_the_robotics_toolbox(data):
    settings = RobotSettings(friction_nm=0, viscous_nms=0)
    arm = load_arm(settings)
    kinematics, with_tool = Kinematics(arm.model), true_model(arm, settings)
    for state in np.loadtxt(data / "reference/puma560.csv", delimiter=",", skiprows=1):
        kinematics.pose(state[:3])
        assert_allclose(kinematics.position_m, state[9:12], atol=1e-8)
        assert_allclose(torques_nm(arm.model, state), state[12:15], atol=1e-6)
        assert_allclose(torques_nm(with_tool, state), state[15:18], atol=1e-6)


def test_the_puma_at_zero_has_the_published_pose_and_carries_the_tool():
    settings = RobotSettings(home_rad=(0, 0, 0))
    arm = load_arm(settings)
    assert_allclose(arm.home_m, [0.4115, 0.1501, 0.4331], atol=1e-12)
    true = true_model(arm, settings)
    extra_nm = torques_nm(true, np.zeros(9)) - torques_nm(arm.model, np.zeros(9))
    assert extra_nm[1] == pytest.approx(-5 * 9.81 * 0.4115)
    assert_allclose([true.dof_frictionloss, true.dof_damping], [[0.8] * 3, [0.5] * 3])


@pytest.mark.parametrize("model", ["arm7", "urdf"])
def test_other_arms_follow_and_hold_their_orientation(tmp_path, model):
    (tmp_path / "mine.urdf").write_text(urdf())
    robot = ["robot.model=arm7"] if model == "arm7" else [f"robot.model={tmp_path}/mine.urdf", "robot.tool=flange"]
    rows = simulated(
        *robot,
        "task.name=free",
        *replaying(tmp_path, (0, 0, 0, 0), (1, 0, 0, 0), (2, 0.03, 0.05, -0.04), (3, 0.03, 0.05, -0.04)),
    )
    assert_allclose(vector(rows, "slave_*_m")[-1] - vector(rows, "slave_*_m")[0], [0.03, 0.05, -0.04], atol=2e-4)
    turns = Rotation.from_quat(vector(during(rows, 0.8), "slave_q?"), scalar_first=True)
    assert (
        np.degrees((turns * Rotation.from_quat(vector(rows, "slave_q?")[0], scalar_first=True).inv()).magnitude()).max()
        < 0.5
    )


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (urdf(), {}, "no site or body 'tool'; choose from .*flange"),
        (urdf(2), {"tool": "flange"}, "2 joints move the tool"),
        (urdf(), {"tool": "flange", "home_rad": (0,) * 6}, "singular"),
        (urdf(), {"tool": "flange", "home_rad": (0, 1)}, "2 values for 6 joints"),
        ("<robot", {}, "XML"),
    ],
)
def test_bad_arms_name_the_cause(tmp_path, text, options, cause):
    (tmp_path / "mine.urdf").write_text(text)
    with pytest.raises(InputError, match=f"mine.urdf: .*{cause}"):
        load_arm(RobotSettings(model=str(tmp_path / "mine.urdf"), **options))


@pytest.mark.parametrize("name", ["arm.urdf", "ARM.URDF"])
def test_meshes_are_found_in_their_ros_package(tmp_path, name):
    for folder in ("urdf", "meshes"):
        (tmp_path / "mine" / folder).mkdir(parents=True)
    (tmp_path / "mine/meshes/base.obj").write_text(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    )
    mesh = '<collision><geometry><mesh filename="package://mine/meshes/base.obj"/></geometry></collision>'
    (tmp_path / "mine/urdf" / name).write_text(urdf().replace('<link name="l0"/>', f'<link name="l0">{mesh}</link>'))
    assert load_arm(RobotSettings(model=str(tmp_path / "mine/urdf" / name), tool="flange")).model.nmesh == 1
