"""The two sites, each by itself, with nothing between them but bytes."""

import multiprocessing
import socket

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from console.engine.engine import Engine
from console.engine.forecasters import Forecasters
from console.engine.rig import Rig
from console.link.route import plan
from console.protocol.packets import OPEN_GRIPPER_M
from console.protocol.signals import vector
from console.protocol.states import Fault, SlaveMode, State
from console.sites.slave import TaskPrior
from drivers import Device, Sample
from drivers.base import VIRTUAL_LIMITS, ZERO
from predictors import create
from tests.support import Stepper, during, scenario, simulated, size

SCHEMES = ("model-mediated", "direct", "four-channel", "wave", "tdpa", "smith-lqg", "event-based")


def tapped(end):
    """The packets that are sent from it from now on."""
    packets, send = [], end.send
    end.send = lambda t_s, data: (packets.append(data), send(t_s, data))
    return packets


class Datagrams:
    """A transport over a socket, which waits for the other site's packet so that the two keep in step."""

    def __init__(self, own, delay_ticks):
        self._socket, self._ticks_to_wait = own, delay_ticks
        own.settimeout(60)

    def send(self, t_s, data):
        self._socket.send(data)

    def receive(self, t_s):
        self._ticks_to_wait -= 1
        return [self._socket.recv(10_000)] if self._ticks_to_wait < 0 else []


APART = ("link.round_trip_ms=40", "master.operator.routine=press", "task.misplace_mm=[0,0,10]")
CHANGE = {"control.scheme": "tdpa", "guard.force_n": 5}


def _serve_slave(own, ticks):
    """Its master site and its emulated link are never stepped, and it is told of no change."""
    slave = Rig(scenario(*APART)).engine.slave
    slave._transport = Datagrams(own, 20)
    for tick in range(ticks):
        slave.step(tick / 1000)
    while own.recv(10_000):  # The master's last commands.
        pass


def test_sites_in_two_processes_do_just_what_they_do_in_one(compiled):
    together, apart = Stepper(*APART), Stepper(*APART)
    near, far = (socket.socket(type=socket.SOCK_DGRAM) for _ in range(2))
    with near, far:
        for end in (near, far):
            end.bind(("127.0.0.1", 0))
        near.connect(far.getsockname())
        far.connect(near.getsockname())
        process = multiprocessing.get_context("spawn").Process(target=_serve_slave, args=(far, 4000), daemon=True)
        process.start()
        engine = apart.rig.engine
        engine.master._transport = Datagrams(near, 20)
        engine.tick = lambda t_s, sample: engine.master.step(t_s, sample)
        runs = []
        for stepper in (together, apart):
            stepper.run(2)
            stepper.change(CHANGE)
            runs.append(stepper.run(2))
        near.send(b"")
        process.join()
    for signal in ("seen_*_m", "measured_*_n", "felt_*_n", "ghost_*_m"):
        assert_array_equal(vector(runs[1], signal), vector(runs[0], signal))
    assert size(runs[1], "measured_*_n")[-100:].mean() > 1.5 and runs[1]["master_energy_j"].any()


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("task", ["surface", "peg-transfer"])
def test_steady_packets_are_small(scheme, task):
    stepper = Stepper(f"control.scheme={scheme}", f"task.name={task}", "link.round_trip_ms=0")
    commands, feedback = tapped(stepper.rig.engine.link.master_end), tapped(stepper.rig.engine.link.slave_end)
    stepper.run(3)
    assert max(map(len, commands)) <= 300 and max(map(len, feedback)) <= 400


def test_a_rate_limit_charges_the_bytes_that_were_really_sent():
    stepper = Stepper("link.command=rate 400kbit", "link.feedback=delay 1ms", "task.name=free")
    commands = tapped(stepper.rig.engine.link.master_end)
    delivered = stepper.run(2)["command_delivered"][-1]
    assert sum(len(data) + 28 for data in commands[:delivered]) * 8 == pytest.approx(2 * 400_000, rel=0.002)


def test_settings_reach_the_slave_a_forward_delay_later_through_any_loss():
    stepper = Stepper("link.command=delay 300ms loss 60%", "link.feedback=delay 50ms loss 60%")
    commands, slave = tapped(stepper.rig.engine.link.master_end), stepper.rig.engine.slave
    stepper.run(1)
    stepper.change({"control.kp": 900})
    stepper.run(0.3)
    assert slave.settings.control.kp == 1600
    stepper.run(0.03)
    assert slave.settings.control.kp == slave.arms[0].target.kp == 900
    stepper.run(0.1)
    assert commands[1000].endswith(b'{"control":{"kp":900.0}}') and b"kp" not in commands[-1]


@pytest.mark.parametrize("text", [b"{", b'{"control":{"kp":1e9}}', b'{"prediction":{"command":"tcn"}}', b"[" * 5000])
def test_settings_that_the_slave_cannot_use_are_a_fault_until_others_come(text):
    stepper = Stepper("task.name=free")
    master = stepper.rig.engine.master
    stepper.run(1)
    master.command.settings_number, master._settings_text = 7, text
    stepper.run(0.5)
    stepper.rig.request(State.FORCE_OFF, "resumed")
    assert stepper.run(0.5)["slave_state"][-1] == SlaveMode.FAULT
    assert stepper.faults() == ["the robot's site cannot use these settings"] * 2
    stepper.change({"control.kp": 900})
    stepper.rig.request(State.FORCE_OFF, "resumed")
    assert stepper.run(0.5)[["state", "slave_state"]][-1].item() == (State.FORCE_OFF, SlaveMode.FOLLOWING)


def test_the_slave_holds_by_itself_when_its_master_is_gone():
    stepper = Stepper("task.name=free")
    rows = stepper.run(1)
    assert list(dict.fromkeys(rows["slave_state"])) == [SlaveMode.WAITING, SlaveMode.FOLLOWING]
    engine = stepper.rig.engine
    engine.tick = lambda t_s, sample: engine.slave.step(t_s)
    rows = stepper.run(2)
    assert rows["slave_state"][-1] == SlaveMode.LINK_LOST
    assert (
        np.ptp(vector(rows, "slave_*_m")[:500], axis=0).max()
        > 0.001
        > np.ptp(vector(rows, "slave_*_m")[-500:], 0).max()
    )


def test_rubbish_on_the_link_is_counted_and_changes_nothing():
    clean, dirty = Stepper(), Stepper()
    random = np.random.default_rng(0)
    for end in (dirty.rig.engine.link.master_end, dirty.rig.engine.link.slave_end):

        def receive(t_s, real=end.receive):
            packets = real(t_s)
            cut = [data[:4] + (2**60).to_bytes(8, "little") + data[12:-1] for data in packets]
            return [random.bytes(int(random.integers(300))), *cut, *packets]

        end.receive = receive
    before, after = clean.run(2), dirty.run(2)
    assert_array_equal(vector(after, "slave_*_m"), vector(before, "slave_*_m"))
    assert after["command_refused"][-1] > 2000 and after["command_delivered"][-1] == before["command_delivered"][-1]


@pytest.mark.parametrize("offset_s", [0, -3.2, 1.7e9])
def test_each_receivers_buffer_evens_the_delay_whatever_the_clocks_say(offset_s):
    link = ("link.command=delay 150ms 20ms buffer 30ms", "link.feedback=delay 50ms 20ms buffer 25ms")
    rows = during(simulated(*link, f"link.clock_offset_s={offset_s}", "duration_s=4"), 1.5)
    assert_allclose(rows["command_delay_s"], 0.18, atol=0.0021)
    assert_allclose(rows["feedback_delay_s"], 0.075, atol=0.0021)
    assert rows["command_overtaken"][-1] == rows["command_overtaken"][0]


def test_a_queue_in_one_direction_is_measured_though_no_setting_tells_of_it():
    stepper = Stepper("task.name=free", "link.round_trip_ms=100", "link.clock_offset_s=1000")
    stepper.run(30)
    stepper.rig.engine.link.commands._delay_s = 0.25
    last = stepper.run(3)[-1]
    assert last["round_trip_s"] == pytest.approx(0.3, abs=0.001)
    assert last["ghost_for_s"] - last["t_s"] == pytest.approx(0.25, abs=0.02)  # An even split would give 0.15.


class TwoHands(Device):
    """One moves along y and turns about z. The other goes down, and closes its fingers."""

    physical = False
    moved_by_force = False
    limits = VIRTUAL_LIMITS
    hands = 2
    max_torque_nm = 0.2

    def read(self, t_s):
        down = Sample((0, 0, -0.03 * t_s), (0, 0, -0.03), gripper_m=0.06 - 0.02 * t_s)
        turn = (np.cos(0.1 * t_s), 0, 0, np.sin(0.1 * t_s))
        return Sample((0, 0.02 * t_s, 0), (0, 0.02, 0), 0, turn, (0, 0, 0.2), second=down)


@pytest.fixture
def two_arms(monkeypatch):
    rig = Rig(chosen := scenario("robot.model=arm7", "link.round_trip_ms=100"))
    monkeypatch.setattr(Forecasters, "commands", [create("linear"), create("linear")])
    device = TwoHands()
    engine = Engine(chosen, [rig.arm] * 2, rig.task, plan(chosen.link), rig.forecasters, device, TaskPrior())
    engine.master.request(State.ARMING, "")

    def run(from_s, to_s, read=device.read):
        rows = []
        for tick in range(round(1000 * from_s), round(1000 * to_s)):
            engine.tick(tick / 1000, read(tick / 1000))
            rows.append(engine.row())
        return engine.layout.rows(b"".join(rows))

    return engine, run


def test_two_arms_each_follow_their_own_hand_in_pose_twist_and_grip(two_arms):
    engine, run = two_arms
    rows = run(0, 2)
    last = rows[-1:]
    assert_allclose(vector(last, "slave_*_m") - vector(rows[:1], "slave_*_m"), [[0, 0.039, 0]], atol=0.0005)
    assert_allclose(vector(last, "slave_*_m_s"), [[0, 0.02, 0]], atol=0.002)
    assert_allclose(vector(last, "slave_*_rad_s"), [[0, 0, 0.2]], atol=0.01)
    assert_allclose(vector(last, "arm2_slave_*_rad_s"), [[0, 0, 0]], atol=0.05)
    assert last[["slave_gripper_m", "arm2_slave_gripper_m"]].item() == pytest.approx((OPEN_GRIPPER_M, 0.021), abs=1e-4)
    assert last["contact_z_n"] == 0 and last["arm2_contact_z_n"] > 10
    first, second = engine.master.wrenches()
    assert first.force_n == ZERO and second.force_n[2] > 10


def test_a_fault_of_one_hand_stops_both_arms_in_that_tick(two_arms):
    engine, run = two_arms
    run(0, 2)
    rows = run(2, 3, lambda t_s: TwoHands().read(t_s)._replace(position_m=(np.nan, 0, 0)))
    assert [event.text for event in engine.events if event.kind == "fault"] == [
        "the device's position is not a finite number"
    ]
    assert not size(rows, "arm2_device_*_n").any() and rows["slave_state"][-1] == SlaveMode.HOLDING


def test_torque_goes_through_the_gate(two_arms):
    engine, run = two_arms
    engine.master.arms[0].state.felt_nm = (0, 0, 5)
    torque_nm = run(0, 1)["device_z_nm"]
    assert torque_nm[-1] == torque_nm.max() == pytest.approx(0.2) and np.diff(torque_nm).max() < 0.001
    engine.master.request(State.STOPPED, "")
    assert engine.master.wrenches()[0].torque_nm == ZERO


def test_a_device_that_allows_no_torque_gets_none():
    stepper = Stepper()
    stepper.rig.engine.master.arms[0].state.felt_nm = (0, 0, 5)
    assert not stepper.run(1)["device_z_nm"].any()


@pytest.mark.parametrize("fails_s", [0.1, 1.0])
@pytest.mark.parametrize("meanwhile", ["nothing", "a new scheme", "a plan"])
def test_only_resume_ends_a_fault_of_the_slave(fails_s, meanwhile):
    stepper = Stepper("task.name=free", "link.round_trip_ms=600", "supervisor.orders=[{to_mm=[0,200,0]}]")
    rig = stepper.rig
    if meanwhile == "a plan":
        rig.send_plan()
    stepper.run(fails_s)
    rig.engine.slave._fail(Fault.ROBOT_ERROR)
    for scheme in ("wave", "tdpa"):  # Before the news of it, and after.
        stepper.change({"control.scheme": scheme} if meanwhile == "a new scheme" else {})
        rows = stepper.run(1.5)
        assert (rows["slave_state"] == SlaveMode.FAULT).all() and rows["state"][-1] == State.FAULT
    assert stepper.faults() == ["the robot reported an error"]
    rig.request(State.FORCE_OFF, "resumed")
    assert stepper.run(1)[["state", "slave_state"]][-1].item() == (State.FORCE_OFF, SlaveMode.FOLLOWING)


def test_a_stop_does_not_wait_in_a_buffer_that_has_been_taken_away():
    stepper = Stepper("task.name=free", "link.round_trip_ms=100", "link.both=buffer 1000ms")
    stepper.run(4)
    stepper.change({"link.both": ""})
    stepper.run(0.2)
    stepper.rig.request(State.STOPPED, "")
    assert np.argmax(stepper.run(1)["slave_state"] == SlaveMode.HOLDING) == 50


def test_the_slave_runs_the_last_predictor_chosen_even_if_it_missed_the_one_between():
    stepper = Stepper("task.name=free", "prediction.command=kalman")
    stepper.run(1)
    stepper.rig.cut_link(0.1)
    for name in ("linear", "kalman"):
        stepper.change({"prediction.command": name})
        stepper.run(0.05)
    stepper.run(0.5)
    assert stepper.rig.engine.slave._predictors == stepper.rig.forecasters.commands
