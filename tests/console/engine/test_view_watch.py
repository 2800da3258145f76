"""A frozen view, in virtual time."""

import numpy as np
import pytest

from console.engine.rig import Rig
from console.engine.shared_memory import Flags
from console.engine.view_watch import ViewWatch
from console.protocol.signals import DONE, vector
from console.protocol.states import State
from drivers.base import GRIP, ZERO, Device, Sample
from tests.support import Stepper, replaying, scenario

FRAME_TICKS = 16


class Watched:
    def __init__(self, rig):
        self.rig, self.flags, self.tick = rig, Flags(beats_for=1), 0
        self.view = ViewWatch(rig, self.flags, 1)

    def run(self, duration_s, frame_ticks=FRAME_TICKS):
        rows = []
        for tick in range(self.tick, self.tick + round(1000 * duration_s)):
            self.flags.beats += bool(frame_ticks) and tick % frame_ticks == 0
            self.rig.engine.t_s = tick / 1000
            self.view.step(tick / 1000)
            self.rig.step(tick / 1000)
            rows.append(self.rig.engine.row())
        self.tick += len(rows)
        return self.rig.layout.rows(b"".join(rows))

    def freeze(self, duration_s):
        return self.run(duration_s, frame_ticks=0)

    def told(self, kind):
        return [event.text for event in self.rig.engine.events if event.kind == kind]


class Sweeping(Device):
    """A real handle that keeps moving at 20 mm/s."""

    def read(self, t_s):
        return Sample((0.0, 0.02 * t_s, 0.0), (0.0, 0.02, 0.0))


def travel_m(rows, name="slave_*_m"):
    return np.ptp(vector(rows, name), axis=0).max()


@pytest.mark.parametrize("frame_ticks", [FRAME_TICKS, 300])
def test_what_the_mouse_did_meanwhile_never_reaches_the_robot(frame_ticks):
    pointer = [ZERO, 0]
    watched = Watched(Rig(scenario("master.driver=pointer", name="free"), lambda: tuple(pointer)))
    parts = [watched.run(0.5, frame_ticks), watched.freeze(1.5), watched.run(0.002 * frame_ticks, frame_ticks)]
    pointer[:] = (0.0, 0.1, 0.05), GRIP  # The window only now hears of it.
    parts.append(watched.run(2, frame_ticks))
    rows = np.concatenate(parts)
    assert travel_m(rows, "master_*_m") < 0.0001
    assert not rows["seen_grip"].any()
    pointer[0] = (0.0, 0.12, 0.05)
    assert watched.run(2, frame_ticks)["slave_y_m"][-1] - rows["slave_y_m"][-1] == pytest.approx(0.02, abs=0.001)
    start, end = watched.told("view")
    assert (start, watched.told("fault")) == ("frozen: the robot holds", [])
    assert float(end.split()[2]) == pytest.approx(1.5, abs=0.002 * frame_ticks)


def test_a_real_device_with_force_off_is_held_and_then_followed():
    watched = Watched(Stepper("link.round_trip_ms=0", name="free", device=Sweeping()).rig)
    watched.run(0.5)
    frozen = watched.freeze(2)
    after = watched.run(2)
    assert travel_m(frozen[500:]) < 0.0002
    assert np.diff(np.concatenate([frozen, after])["master_y_m"]).max() < 0.00003
    assert travel_m(after[-1000:]) == pytest.approx(0.02, abs=0.001)
    assert set(after["state"]) == {State.FORCE_OFF}


def test_an_armed_motor_loses_its_force_and_the_fault_stays():
    watched = Watched(Stepper(name="free", device=Sweeping()).rig)
    watched.rig.request(State.ARMING, "force armed")
    watched.run(1)
    assert set(watched.freeze(1)["state"][400:]) == set(watched.run(1)["state"]) == {State.FAULT}
    assert (watched.told("fault"), watched.told("view")) == (["the window stopped responding"], [])


def test_a_stop_during_the_freeze_outlasts_it():
    watched = Watched(Rig(scenario()))
    watched.run(0.2)
    watched.freeze(0.6)
    watched.rig.request(State.STOPPED, "stopped by the operator")
    assert set(watched.run(1)["state"]) == {State.STOPPED}
    assert len(watched.told("view")) == 2


def test_a_replay_loses_none_of_its_motion(tmp_path):
    watched = Watched(Rig(scenario(*replaying(tmp_path, (0, 0, 0, 0), (2, 0, 0.08, 0)), name="free")))
    rows = np.concatenate([watched.run(0.3), watched.freeze(2), watched.run(3)])
    assert travel_m(rows) == pytest.approx(0.08, abs=0.0005)


def test_a_plan_waits_and_is_then_finished():
    watched = Watched(Rig(scenario("link.preset=lan", name="supervised")))
    watched.run(watched.rig.scenario.supervisor.send_at_s + 0.3)
    assert travel_m(watched.freeze(3)[1000:]) < 0.0005
    watched.run(14)
    assert " done, with" in watched.told("plan")[-1]


@pytest.mark.parametrize("from_s", [1.5, 4.0])
def test_the_simulated_operator_still_finishes_its_line(from_s):
    watched = Watched(Rig(scenario(name="surface")))
    rows = np.concatenate([watched.run(from_s), watched.freeze(2), watched.run(10 - from_s)])
    assert (rows["task_phase"][-1], rows["task_errors"][-1], watched.told("fault")) == (DONE, 0, [])
    assert rows["contact_z_n"].max() < 10
