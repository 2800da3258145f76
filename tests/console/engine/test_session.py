"""The real servo process. Times are compared on the loop's own clock, so a slow machine cannot fail them."""

import sys

import numpy as np
import pytest

from console.engine.messages import Applied, Ended, Refused
from console.engine.session import Failed, Session
from console.engine.shared_memory import RING_ROWS, ROW_BYTES, Shared
from console.protocol.signals import Event
from console.protocol.states import State
from console.settings.scenario import changed
from console.trials.recording import Recording
from tests.drivers.wires import Posed, served
from tests.support import replaying, scenario, wait_for


@pytest.fixture
def session(compiled):
    with Session() as session:
        yield session


def rows_until(session, condition, beat=True):
    run = wait_for(lambda: session.run)

    def found():
        rows = session.rows(run, run.first_row)[0]
        return [rows] if len(rows) and condition(rows) else None

    return wait_for(found, each=lambda: beat and session.beat(run))[0]


def noticed(session, kind):
    return wait_for(
        lambda: [n for n in list(session.notices) if isinstance(n, kind)], each=lambda: session.beat(session.run)
    )[0]


def kinds(session):
    return [notice.kind for notice in list(session.notices) if isinstance(notice, Event)]


def test_a_silent_client_holds_the_robot_and_the_run_carries_on(session, tmp_path):
    session.start(scenario(*replaying(tmp_path, (0, 0, 0, 0), (0.2, 0, 0, -0.05))), record=tmp_path / "t.mcap")
    rows_until(session, lambda rows: rows["device_z_n"][-1] > 1)
    session.beat(session.run)
    silent_from_s = rows_until(session, len, beat=False)["t_s"][-1]
    rows = rows_until(session, lambda rows: rows["t_s"][-1] > silent_from_s + 0.8, beat=False)
    assert not rows["coupled"][rows["t_s"] > silent_from_s + 0.5].any()
    rows_until(session, lambda rows: rows["coupled"][-1] and rows["device_z_n"][-1] > 1)
    rows_until(session, lambda rows: not rows["coupled"][-1], beat=False)
    session.close()
    recording = Recording(tmp_path / "t.mcap")
    assert State.FAULT not in recording.read()["state"]
    told = [event.text for event in recording.events if event.kind == "view"]
    assert told[0] == told[-2] == "frozen: the robot holds"
    assert told[1].startswith("back after") and told[-1].endswith("to the end")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_a_motor_cannot_be_armed_while_the_view_is_frozen(session):
    with served("serial") as (port, _):
        session.start(scenario("master.driver=serial", f"master.port={port}"))
        rows_until(session, lambda rows: rows["t_s"][-1] > 0.1)
        wait_for(lambda: "view" in kinds(session))
        session.arm()
        wait_for(lambda: "unarmed" in kinds(session))
        rows = rows_until(session, lambda rows: session.flags.freezes)
    assert set(rows["state"]) == {State.FORCE_OFF}


def test_stop_overrules_an_arm_that_is_on_its_way(session):
    session.start(scenario())
    rows_until(session, len)
    session.stop()
    session.resume(armed=True)
    session.stop()
    stopped_s = rows_until(session, lambda rows: rows["state"][-1] == State.STOPPED)["t_s"][-1]
    assert rows_until(session, lambda rows: rows["t_s"][-1] > stopped_s + 0.2)["state"][-1] == State.STOPPED
    session.resume(armed=True)
    rows_until(session, lambda rows: rows["state"][-1] == State.ARMED)


def test_changes_are_recorded_and_a_bad_one_leaves_the_run_alone(session, tmp_path):
    session.start(scenario())
    rows_until(session, lambda rows: rows["t_s"][-1] > 0.2)
    run = session.run
    session.record(tmp_path / "t.mcap")
    session.apply(changed(scenario(), {"link.trace": str(tmp_path / "missing.txt")}))
    assert "missing.txt" in noticed(session, Refused).cause
    session.apply(changed(scenario(), {"link.round_trip_ms": 100}))
    noticed(session, Applied)
    rows_until(session, lambda rows: rows["command_age_s"][-1] < 0.1)
    session.apply(changed(scenario(), {"task.name": "free"}))
    noticed(session, Ended)
    assert wait_for(lambda: session.run is not run)
    recording = Recording(tmp_path / "t.mcap")
    rows = recording.read()
    assert (rows["t_s"][0], recording.complete) == (0, True)
    assert np.array_equal(np.round(np.diff(rows["t_s"]) * 1000), rows["skipped"][1:] + 1)
    assert [event.text for event in recording.events if event.kind == "setting"] == ['{"link.round_trip_ms": 100.0}']


def test_a_killed_servo_leaves_a_whole_recording_that_says_so(session, tmp_path):
    session.start(scenario(), record=tmp_path / "t.mcap")
    count = len(rows_until(session, lambda rows: len(rows) > 300))
    session._process.kill()
    noticed(session, Failed)
    recording = Recording(tmp_path / "t.mcap")
    assert len(recording.read()) >= count
    assert recording.events[-1].text == "the servo process died"


def test_a_reader_that_falls_behind_is_told_how_much_it_missed():
    shared = Shared()
    for number in range(RING_ROWS + 500):
        shared.put(np.full(ROW_BYTES // 8, float(number)).tobytes())
    data, missed = shared.get(0, RING_ROWS + 500)
    assert np.array_equal(np.frombuffer(data)[:: ROW_BYTES // 8], np.arange(missed, RING_ROWS + 500))
    assert missed >= 500


def test_force_off_is_not_lost_behind_a_change_and_does_not_end_a_stop(session):
    session.start(scenario())
    rows_until(session, len)
    session.apply(changed(scenario(), {"link.round_trip_ms": 100}))
    session.release()
    rows_until(session, lambda rows: rows["state"][-1] == State.FORCE_OFF)
    session.stop()
    stopped_s = rows_until(session, lambda rows: rows["state"][-1] == State.STOPPED)["t_s"][-1]
    session.release()
    session.arm()
    assert rows_until(session, lambda rows: rows["t_s"][-1] > stopped_s + 0.3)["state"][-1] == State.STOPPED


def test_a_fault_outlasts_a_restart(session):
    session.start(scenario("safety.max_hand_speed_m_s=0.1"))
    rows_until(session, lambda rows: rows["state"][-1] == State.FAULT)
    first = session.run
    session.apply(changed(scenario(), {"task.name": "free"}))
    wait_for(lambda: session.run is not first)
    assert (rows_until(session, len)["state"] == State.STOPPED).all()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
def test_resume_finds_a_device_that_was_plugged_in_again_and_leaves_force_off(session, tmp_path):
    name = tmp_path / "ttyACM0"
    with served("serial") as (port, _):
        name.symlink_to(port)
        session.start(scenario("master.driver=serial", f"master.port={name}"), arm=True)
        rows_until(session, len)
    name.unlink()
    from_s = rows_until(session, len)["t_s"][-1]
    run, rows = session.run, rows_until(session, lambda rows: rows["t_s"][-1] > from_s + 0.2)
    assert rows["state"][-1] == State.FAULT
    session.resume(armed=False)
    assert "no such port" in noticed(session, Refused).cause
    with served("serial", Posed((0.05, 0.0, 0.0))) as (port, _):
        name.symlink_to(port)
        session.resume(armed=False)
        later = rows_until(session, lambda rows: rows["hand_x_m"][-1] > 0.04 and State.FORCE_OFF in rows["state"])
    assert session.run is run
    assert set(later["state"][len(rows) :]) == {State.FAULT, State.FORCE_OFF}
    assert later["master_x_m"][-1] == pytest.approx(rows["master_x_m"][-1])
