"""The emulator's hand, through each real driver, in virtual time."""

import numpy as np
import pytest

import drivers
from console.engine.emulated_hand import EmulatedHand
from console.engine.emulation import connect_to, emulator_for, reach_m
from console.engine.masters import Homing
from console.engine.rig import Rig
from console.engine.shared_display import make_display
from console.protocol.signals import DONE, RUNNING, vector
from console.protocol.states import State
from console.settings.emulator import HeldEmulator
from console.settings.scenario import changed, flattened
from drivers.emulators.lockstep import LockstepPort
from tests.support import scenario

PORT = "socket://127.0.0.1:9"  # Only a name: the port below stands in for it.
SHORT = ("task.line.length_mm=40", "task.pointing.targets=3", "task.pegs.blocks=1", "task.tracking.length_s=3")


class Rehearsal:
    def __init__(self, monkeypatch, **emulated):
        settings = HeldEmulator(**emulated)
        self.emulator = emulator_for(EmulatedHand(make_display(PORT), reach_m(settings)), settings)
        self.port = LockstepPort(self.emulator)
        self.connect = dict(flattened(connect_to(settings, self.emulator, PORT), "master."))
        monkeypatch.setattr("drivers.serial_driver.SerialPort", lambda *_: self.port)

    def start(self, name, *overrides, arm=True):
        self.rig = Rig(changed(scenario(*SHORT, *overrides, name=name), self.connect), homing=Homing(parked=True))
        self.tick, self.pushed_n = 0, []
        if arm:
            self.rig.request(State.ARMING, "force armed")
        return self

    def run(self, duration_s):
        rows = []
        for self.tick in range(self.tick, self.tick + round(1000 * duration_s)):  # noqa: B020
            self.rig.step(self.tick / 1000)
            self.port.wait()
            rows.append(self.rig.engine.row())
            self.pushed_n.append(np.linalg.norm(self.emulator.force_n))
            if self.rig.done(self.tick / 1000):
                break
        self.tick += 1
        assert not [event.text for event in self.rig.take_events() if event.kind == "fault"]
        return self.rig.layout.rows(b"".join(rows))


@pytest.mark.parametrize(
    ("emulated", "axes"),
    [
        ({"driver": "serial"}, "y,-z,x"),
        ({"driver": "serial", "axes": 1}, "-z"),
        ({"driver": "lines", "axes": 2}, "y,z"),
        ({"driver": "haply-2diy"}, ""),
        ({"driver": "inverse3"}, ""),
        ({"driver": "simplefoc"}, ""),
        ({"driver": "odrive"}, "z"),
    ],
    ids=str,
)
def test_it_holds_the_tasks_force_and_feels_a_tenth_of_it(monkeypatch, emulated, axes):
    rehearsal = Rehearsal(monkeypatch, **emulated).start("surface", f"master.axes={axes}")
    rows = rehearsal.run(15)
    sliding = rows["task_phase"] == RUNNING
    assert rows["task_phase"][-1] == DONE
    assert np.median(vector(rows, "contact_*_n")[sliding] @ rehearsal.rig.task.frame.up) == pytest.approx(8, abs=0.5)
    assert np.percentile(np.array(rehearsal.pushed_n)[sliding], 80) == pytest.approx(0.8, abs=0.15)  # It may clutch.
    assert rehearsal.rig.header("real time")["simulated_operator"]
    assert drivers.find(emulated["driver"]).physical


def test_it_follows_each_run_and_clicks_on_a_device_with_no_button(monkeypatch):
    rehearsal = Rehearsal(monkeypatch, driver="odrive")
    for name in ("pointing", "stiffness"):
        rows = rehearsal.start(name, "task.samples.difference_percent=100").run(20)
        rehearsal.rig.close()
        assert (rows["task_phase"][-1], rows["task_errors"][-1]) == (DONE, 0)


def test_it_clutches_where_the_device_is_smaller_than_the_task(monkeypatch):
    rows = Rehearsal(monkeypatch, driver="haply-2diy", model="dev-kit").start("pointing").run(30)
    assert (rows["task_phase"][-1], rows["task_errors"][-1]) == (DONE, 0)
    assert rows["clutch"][1000:].any()


def test_it_works_with_force_off_and_waits_out_a_stop(monkeypatch):
    rehearsal = Rehearsal(monkeypatch).start("surface", arm=False)
    rehearsal.run(0.6)
    rehearsal.rig.request(State.STOPPED, "stopped by the operator")
    assert np.ptp(vector(rehearsal.run(2)[500:], "hand_*_m"), axis=0).max() < 0.001
    rehearsal.rig.request(State.FORCE_OFF, "force off")
    assert rehearsal.run(15)["task_phase"][-1] == DONE
    assert not any(rehearsal.pushed_n)
