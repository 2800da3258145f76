import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QPlainTextEdit, QPushButton

from console.core.errors import InputError
from console.engine.emulation import EmulatorProcess
from console.engine.messages import Refused
from console.protocol.signals import Event
from console.protocol.states import State
from console.settings.emulator import HeldEmulator
from console.settings.scenario import changed, flattened
from console.trials.recording import Recording
from console.ui.operator_window import Aids
from tests.console.ui.conftest import LONG_MS
from tests.support import wait_for


def start(console, path, changes, **options):
    outcomes, trials = [], console.window.trials
    trials.start(changed(trials.console_scenario, changes), path, outcomes.append, **options)
    return outcomes


def finish(console, outcomes):
    console.qtbot.waitUntil(lambda: bool(outcomes))
    (outcome,) = outcomes
    return outcome


def shades(view):
    image = view.grab().toImage()
    return len(np.unique(np.frombuffer(image.constBits(), np.uint32)))


def test_trials_are_locked_recorded_and_scored_and_the_console_comes_back(open_console, qtbot, tmp_path, monkeypatch):
    console = open_console("master.operator.routine=rest")
    window, before = console.window, console.window.run.scenario
    operator, watched = window.operator(), []
    window.trials.began.connect(lambda: watched.append(window.session.flags.beats_for == window.run.number))
    with qtbot.waitSignal(window.trials.began):
        first = start(console, tmp_path / "1.mcap", {"duration_s": 600, "link.round_trip_ms": 100})
    assert min(shades(operator.scene.solid), shades(window.scene.solid)) > 100  # Both windows draw in 3-D.
    console.unwatch()
    assert not window.workspaces.tabs.isEnabled()
    window.settings.edit({"link.round_trip_ms": 900})
    qtbot.keyClick(operator.scene.solid, Qt.Key.Key_Space)
    console.until(lambda now: now["state"] == State.STOPPED)
    with qtbot.waitSignal(window.trials.locked):
        window.trials.abort()
    second = start(console, tmp_path / "2.mcap", {"duration_s": 0.5, "seed": 5})  # While the console is restarting.
    aborted, completed = finish(console, first), finish(console, second)
    assert (aborted.ending, aborted.halts[-1].kind in ("stop", "fault")) == ("aborted", True)
    assert "setting" not in [event["kind"] for event in aborted.figures["events"]]
    assert (completed.ending, Recording(completed.path).header["scenario"]["seed"]) == ("completed", 5)
    assert "still stopped" not in [event.text for event in completed.halts]

    refused = finish(console, start(console, tmp_path / "3.mcap", {"robot.model": "none.xml"}))
    assert (refused.ending, refused.path, "none.xml" in refused.cause) == ("failed", None, True)
    with pytest.raises(InputError, match="never overwritten"):
        start(console, tmp_path / "1.mcap", {})
    console.until(lambda now: window.run.scenario == before and window.live.state is not None)
    assert (window.settings.scenario(), window.workspaces.tabs.isEnabled()) == (before, True)

    # Even if the console's own run cannot start again, a blind trial's rows and settings stay out of its panels.
    with qtbot.waitSignal(window.trials.began):
        blind = start(
            console, tmp_path / "b.mcap", {"duration_s": 0.5, "link.round_trip_ms": 137}, aids=Aids(blind=True)
        )
    with monkeypatch.context() as patch:
        patch.setattr(window.session, "start", lambda scenario: window.session.notices.append(Refused("unplugged")))
        finish(console, blind)
        qtbot.wait(300)
    assert window.run.scenario.link.round_trip_ms == 137 and "Round trip" not in window.health.text()
    console.click(next(each for each in window.notice.findChildren(QPushButton) if "Undo" in each.text()))
    assert window.settings.scenario() == before
    console.until(lambda now: window.run.scenario == before and window.live.state is not None)

    operator.show_widget(answer := QPlainTextEdit())
    qtbot.keyClicks(answer, "a b")
    assert answer.toPlainText() == "a b"

    with qtbot.waitSignal(window.trials.began):
        last = start(console, tmp_path / "4.mcap", {"duration_s": 600}, scored=False)
    assert set(watched) == {False}  # Loading a trial's scene never counts as a frozen window.
    window.live.noticed.emit(Event(0.0, "fault", "the hand was too fast"))
    assert operator.fault.isVisible() and "too fast" in operator.fault.text()
    window.session._process.kill()
    assert finish(console, last).ending == "failed"
    qtbot.waitUntil(lambda: "start Farhand again" in window.notice.text())
    with pytest.raises(InputError, match="start Farhand again"):
        start(console, tmp_path / "5.mcap", {})


def test_a_viewpoint_is_fixed_or_its_changes_are_recorded_and_no_trial_inherits_one(open_console, qtbot, tmp_path):
    console = open_console("master.driver=pointer", "task.name=pointing")
    console.unwatch()
    trials, scene, told = console.window.trials, console.window.operator().scene, []
    hidden = {"view.fixed_camera": True, "view.side_views": False, "view.clock": False, "view.errors": False}
    for number, view in enumerate(({}, {}, hidden | {"view.camera": "side"})):
        with qtbot.waitSignal(trials.began):
            outcomes = start(console, tmp_path / f"{number}.mcap", view | {"duration_s": 600}, scored=False)
        scene.solid.look_around(QPointF(100, 0), Qt.MouseButton.RightButton)
        scene.top.zoom(2)
        assert scene.top.isVisible() == (not view)
        console.let_pass(0.6)
        trials.abort()
        (recording := Recording(finish(console, outcomes).path)).read(["t_s"])
        told.append([event.text for event in recording.events if event.kind == "viewpoint"])
    first, second, fixed = told
    assert ["azimuth 180.0°" in first[0], "azimuth 145.0°" in first[-1], "top zoom 1.32" in first[-1]] == [True] * 3
    assert second[0].partition("; window")[0] == first[0].partition("; window")[0]
    assert {text[:13] for text in fixed} == {"azimuth 90.0°"}


@pytest.mark.real_time
def test_a_trial_arms_a_motor_only_when_asked_and_never_ends_its_stop(open_console, qtbot, tmp_path, monkeypatch):
    emulator = EmulatorProcess(HeldEmulator())
    try:
        device = dict(flattened(wait_for(emulator.connection), "master."))
        console = open_console(*(f"{key}={value}" for key, value in device.items() if value is not None))
        window = console.window
        console.unwatch()
        for arm in (False, True):
            console.until(lambda now: window.live.state is not None and window.run.scenario.duration_s > 1)
            if window.live.halted:  # A busy machine can make the device seem silent.
                console.click(window.safety.next)
                console.until(lambda now: not window.live.halted)
            outcome = finish(
                console, start(console, tmp_path / f"{arm}.mcap", {"duration_s": 1}, arm=arm, scored=False)
            )
            armed = np.isin(Recording(outcome.path).read(["state"])["state"], (State.ARMING, State.ARMED))
            assert armed.any() == arm or (arm and outcome.halts)
        for second_thought in (window.session.release, window.operator().close):
            console.until(lambda now: window.live.state is not None and window.run.scenario.duration_s > 1)
            path = tmp_path / f"{second_thought.__name__}.mcap"
            outcomes = start(console, path, {"duration_s": 1}, arm=True, scored=False)
            second_thought()
            finish(console, outcomes)
            assert not np.isin(Recording(path).read(["state"])["state"], (State.ARMING, State.ARMED)).any()
        console.until(lambda now: window.live.state is not None and window.run.scenario.duration_s > 1)
        window.session.stop()
        console.until(lambda now: window.live.halted)
        with pytest.raises(InputError, match="Resume"):
            start(console, tmp_path / "stopped.mcap", {}, arm=True)
        armings = []
        monkeypatch.setattr(window.session, "arm", lambda: armings.append(1))
        monkeypatch.setattr("console.ui.safety_bar.QApplication.doubleClickInterval", lambda: LONG_MS)
        console.click(window.safety.next)
        qtbot.waitUntil(lambda: window.safety.next.text() == "Arm force")
        console.click(window.safety.next)
        assert not armings
    finally:
        emulator.close()
