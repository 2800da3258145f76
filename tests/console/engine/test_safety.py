import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from console.protocol.signals import vector
from console.protocol.states import State
from console.scene.solids import TOOL
from console.sites.oscillation import OscillationWatch
from console.trials.recorder import Recorder
from drivers import Device, Sample
from drivers.base import CLUTCH, ENABLE, GRIP
from tests.support import Stepper, during, simulated, size


class Handle(Device):
    """Hardware, as far as the engine can tell. The test moves it."""

    def __init__(self):
        self.position_m, self.velocity_m_s, self.buttons, self.orientation = np.zeros(3), np.zeros(3), 0, None
        self.silent, self.forces_n = False, []

    def read(self, t_s):
        self.position_m = self.position_m + 0.001 * np.array(self.velocity_m_s)
        return (
            None
            if self.silent
            else Sample(tuple(self.position_m), tuple(self.velocity_m_s), self.buttons, self.orientation)
        )

    def write(self, t_s, force_n, armed):
        self.forces_n.append(np.linalg.norm(force_n))


def pressed(*overrides, depth_m=0.045, arm=True):
    """A physical handle, at rest in the surface."""
    handle = Handle()
    stepper = Stepper(*overrides, device=handle)
    if arm:
        stepper.rig.request(State.ARMING, "")
    handle.velocity_m_s = (0, 0, -depth_m)
    stepper.run(1)
    handle.velocity_m_s = (0, 0, 0)
    stepper.run(1.5)
    return stepper, handle


def test_a_physical_device_gets_no_force_until_armed_and_then_a_ramp():
    stepper, handle = pressed(arm=False)
    assert max(handle.forces_n) == 0
    stepper.rig.request(State.ARMING, "")
    rows = stepper.run(1)
    assert_allclose(rows["device_z_n"][[99, 249, 499]] / rows["felt_z_n"][[99, 249, 499]], [0.02, 0.05, 0.1], rtol=0.01)
    assert list(rows["state"][[0, -1]]) == [State.ARMING, State.ARMED]


@pytest.mark.parametrize("scheme", ["model-mediated", "direct"])
def test_a_scenario_cannot_raise_a_physical_devices_limits(scheme):
    greedy = (
        "safety.max_force_n=100",
        "safety.max_stiffness_n_m=1e5",
        "safety.force_scale=5",
        "master.scale=2",
        f"control.scheme={scheme}",
    )
    _, handle = pressed(*greedy, depth_m=0.0205)
    assert 0.03 < handle.forces_n[-1] < 200 * 0.0005 * 1.25
    _, handle = pressed(*greedy, depth_m=0.1)
    assert max(handle.forces_n) <= 2 + 1e-12
    assert np.abs(np.diff(handle.forces_n)).max() <= 0.2 + 1e-12


def test_a_scenario_can_lower_them():
    assert max(pressed("safety.max_force_n=0.3")[1].forces_n) == pytest.approx(0.3)


def test_stop_cuts_force_in_the_same_tick_and_holds_the_robot_until_resumed():
    stepper, handle = pressed()
    assert handle.forces_n[-1] > 0.5
    stepper.rig.request(State.STOPPED, "")
    handle.velocity_m_s = (0, 0.1, 0.05)
    rows = stepper.run(1)
    assert max(handle.forces_n[-1000:]) == 0
    handle.velocity_m_s = (0, 0, 0)
    stepper.rig.request(State.ARMING, "")
    rows = np.concatenate([rows, stepper.run(2)])
    assert np.ptp(rows["slave_y_m"]) < 0.0005
    assert np.ptp(rows["slave_z_m"]) < 0.002


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_non_finite_sample_cuts_force_in_the_same_tick_and_goes_no_further(bad):
    stepper, handle = pressed()
    good_m, handle.position_m = handle.position_m, np.full(3, bad)
    rows = stepper.run(0.001)
    handle.position_m = good_m
    rows = np.concatenate([rows, stepper.run(1)])
    assert max(handle.forces_n[-1001:]) == 0
    assert (rows["state"] == State.FAULT).all()
    assert np.isfinite(vector(rows, "slave_*_m")).all()


def test_a_non_finite_force_is_never_sent():
    stepper, handle = pressed()
    arm = stepper.rig.engine.master.arms[0]
    arm.handover_n, arm.handover = (np.nan, 0, 0), 1
    stepper.run(0.001)
    assert (handle.forces_n[-1], stepper.faults()) == (0, ["the force is not a finite number"])


def test_a_silent_device_cuts_force_within_50_ms_and_it_stays_off():
    stepper, handle = pressed()
    handle.silent = True
    stepper.run(0.05)
    handle.silent = False
    stepper.run(0.5)
    assert max(handle.forces_n[-501:]) == 0
    assert stepper.faults() == ["the device stopped answering"]


def test_overspeed_disarms():
    stepper, handle = pressed()
    handle.velocity_m_s = (1.6, 0, 0)
    stepper.run(0.001)
    assert handle.forces_n[-1] == 0
    assert "faster" in stepper.faults()[0]


def test_the_clutch_lets_the_hand_move_alone_and_the_grip_reaches_the_slave():
    stepper, handle = pressed()
    handle.buttons, handle.velocity_m_s = CLUTCH, (0.1, 0, 0.1)
    rows = stepper.run(0.5)
    assert handle.forces_n[-1] == 0
    handle.buttons, handle.velocity_m_s = GRIP, (0, 0, 0)
    rows = np.concatenate([rows, stepper.run(1)])
    assert not np.ptp(vector(rows, "master_*_m"), axis=0).any()
    assert np.abs(np.diff(rows["device_z_n"])).max() < 0.015
    assert np.argmax(rows["slave_grip"]) - np.argmax(rows["grip"]) == 200


def test_hold_to_enable():
    stepper, handle = pressed("safety.hold_to_enable=true")
    assert max(handle.forces_n) == 0
    handle.buttons, handle.velocity_m_s = ENABLE, (0, 0, -0.045)
    stepper.run(1)
    assert handle.forces_n[-1] > 0.5
    handle.buttons = 0
    stepper.run(0.001)
    assert handle.forces_n[-1] == 0


def test_the_masters_orientation_turns_the_tool():
    handle = Handle()
    stepper, turn = Stepper("robot.model=arm7", device=handle), Rotation.from_rotvec([0.2, -0.3, 0.4])
    start = Rotation.from_rotvec([1.0, 0, 0])
    handle.orientation = tuple(start.as_quat(scalar_first=True))
    before = stepper.run(0.1)[0]
    handle.orientation = tuple((turn * start).as_quat(scalar_first=True))
    after = stepper.run(2)[-1]
    first, last = (Rotation.from_quat(vector(row, "slave_q?"), scalar_first=True) for row in (before, after))
    assert_allclose((last * first.inv()).as_rotvec(), turn.as_rotvec(), atol=0.003)


def test_an_unstable_loop_is_cut_off():
    stepper = Stepper("master.operator.routine=press", "control.scheme=direct")
    rows = stepper.run(15)
    assert stepper.faults() == ["the force was oscillating"]
    assert size(rows, "device_*_n").max() < stepper.rig.device.limits.force_n * 0.6
    assert not size(during(rows, 12), "device_*_n").any()


@pytest.mark.parametrize("swing_hz", [0.5, 2, 5])
@pytest.mark.parametrize("surface", ["task.motion_mm=0", "task.motion_mm=10"])
def test_tapping_is_not_taken_for_instability(swing_hz, surface):
    stepper = Stepper(
        surface,
        "master.operator.routine=press",
        "master.operator.force_n=4",
        "master.operator.swing_n=6",
        f"master.operator.swing_hz={swing_hz}",
    )
    assert np.ptp(during(stepper.run(15), 10)["felt_z_n"]) > 2
    assert not stepper.faults()


def test_an_arm_that_cannot_follow_faults_and_can_be_resumed():
    handle = Handle()
    stepper = Stepper("task.name=free", "robot.tool_kg=20", device=handle)
    handle.velocity_m_s = (0.06, 0, 0)  # Out to where the load is too much for the shoulder.
    rows = stepper.run(4)
    assert stepper.faults() == ["the arm cannot follow: it is at a joint or torque limit"]
    assert np.linalg.norm(np.diff(vector(rows, "slave_*_m"), axis=0), axis=1).max() * 1000 < 0.6
    stepper.rig.engine.robots[0].plant._data.model.body(TOOL).mass = 17  # Someone takes a little of the load off.
    stepper.rig.request(State.FORCE_OFF, "")
    handle.velocity_m_s = (-0.05, 0, 0)
    rows = stepper.run(3)
    assert rows["state"][-1] == State.FORCE_OFF
    assert np.ptp(rows["slave_x_m"]) > 0.1


def test_a_replay_leaves_out_what_never_reached_the_robot(tmp_path):
    handle = Handle()
    handle.position_m, handle.silent = np.array([0.02, 0.13, 0.05]), True
    stepper = Stepper("task.name=free", device=handle)
    with Recorder(tmp_path / "t.mcap", stepper.rig.layout, stepper.rig.header("virtual time")) as recorder:
        recorder.write(stepper.run(0.01))
        handle.silent, handle.velocity_m_s = False, (0, 0.05, 0)
        recorder.write(stepper.run(0.5))
        stepper.rig.request(State.STOPPED, "")
        recorder.write(last := stepper.run(1))
    again = simulated("task.name=free", "master.driver=replay", f"master.file={tmp_path / 't.mcap'}", "duration_s=2")
    assert_allclose(vector(again, "master_*_m")[-1], vector(last, "master_*_m")[-1], atol=1e-4)


def test_a_growing_buzz_is_cut_off_at_a_fraction_of_full_force():
    watch, x_m, v_m_s, late_m = OscillationWatch(), 0.0001, 0.0, [0.0001] * 3
    for _ in range(5000):  # A 0.1 kg handle on a 2000 N/m spring that comes 3 ms late: past Colgate's limit.
        force_n = -2000 * late_m.pop(0)
        v_m_s += (force_n - 2 * v_m_s) / 0.1 * 0.001
        x_m += v_m_s * 0.001
        late_m.append(x_m)
        if watch.unstable((force_n, 0.0, 0.0), (v_m_s, 0.0, 0.0), 2.0, 0.0):
            break
    assert 0.2 < 2000 * np.hypot(x_m, v_m_s / np.sqrt(2000 / 0.1)) < 1
