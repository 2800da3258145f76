"""The Bench workspace, by clicks and keys. Tests with force use lock step, which no stall can upset."""

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox, QWidget

from console.engine.messages import Refused
from console.protocol.states import State
from console.settings.emulator import FreeEmulator
from console.workflows.bench.limits import PassLimits
from drivers.emulators.handle import GAUGE_N
from tests.support import scenario


@pytest.fixture
def console(open_console):
    console = open_console("master.operator.routine=rest")
    console.unwatch()
    console.bench = console.window.workspaces.open("Bench")
    console.wait = lambda condition: console.qtbot.waitUntil(lambda: bool(condition()))
    console.wait(lambda: not console.bench.building.isActive())
    return console


def enter(console, field, text):
    field.selectAll()
    console.qtbot.keyClicks(field, text)
    console.qtbot.keyClick(field, Qt.Key.Key_Return)


@pytest.mark.real_time
def test_from_an_emulator_through_calibration_to_a_verdict_and_a_stop(console, profiles):
    bench, click, wait = console.bench, console.click, console.wait
    connection, guide, tests, hand = bench.connection, bench.calibrate, bench.tests, bench.device.hand

    def fill_in():
        dialog = QApplication.activeModalWidget()
        dialog.findChild(QWidget, "lock_step").click()
        dialog.findChild(QWidget, "handle.sensor_gain").setValue(-2)
        dialog.accept()

    QTimer.singleShot(0, fill_in)
    click(bench.device.emulate)
    wait(lambda: "sequence=" in bench.monitor.traffic.toPlainText() and connection.ready)
    assert console.window.minimumSizeHint().height() < 700
    wait(lambda: console.window.safety.next.isHidden() and console.window.health.isHidden())  # They are of the console.

    bench.tabs.setCurrentIndex(1)
    click(guide.measure)
    wait(lambda: connection.ready)
    hand.sliders[0].setValue(10)
    click(guide.measure)
    wait(lambda: connection.ready)
    wait(lambda: guide.reading.text() == "Now: x -20.00 mm")
    enter(console, guide.answer, "10")
    assert (guide.steps.currentRow(), guide.found.text()) == (2, "✓ The scale is 0.5, reversed.")
    hand.reset()
    guide.steps.setCurrentRow(3)
    click(guide.measure)
    wait(lambda: connection.ready)
    enter(console, guide.profile.findChild(QWidget, "limits.force_n"), "3")
    assert guide.gain.isVisible() and "up to 1.5 times as strong" in guide.gain.text()
    click(guide.save)
    console.qtbot.keyClick(guide.findChild(QMessageBox), Qt.Key.Key_Return)
    wait(lambda: not guide.findChild(QMessageBox))
    assert not list(profiles.glob("*.toml"))
    click(guide.save)
    click(next(each for each in guide.findChild(QMessageBox).buttons() if each.text() == "Raise both, and save"))
    wait(lambda: connection.ready and connection.about.force_limit_n == 3)
    assert not guide.gain.isVisible()
    assert (connection.about.profile.axes[0].scale, connection.about.profile.axes[0].force_constant) == (-0.5, 1)

    bench.tabs.setCurrentIndex(2)
    for name in ("timing", "noise", "dynamics"):
        tests.chosen[name].click()
    tests.plan.edit({"chirp_s": 2})
    bench.limits.items["dynamics.mass_kg"].setText(2, "0,09")
    assert not tests.start.isEnabled()
    tests.clear.click()
    click(tests.start)
    wait(lambda: bench.results.results)
    assert "FAIL: 1 problem" in bench.results.verdict.text() and "must be ≤ 0.09" in bench.results.remarks.text()
    assert (bench.results.folder / "report.html").exists() and bench.device.isHidden()
    bench.limits.show_limits(PassLimits.model_validate({"dynamics": {"mass_kg": {"min": 0.099, "max": 0.101}}}))
    assert "PASS" in bench.results.verdict.text()
    console.will_choose(failed_run := bench.results.folder / "results.json")
    bench.results.compare()
    assert bench.results.earlier == bench.results.results
    assert "run with: FAIL" in bench.results.remarks.text()

    bench.tabs.setCurrentIndex(2)
    wait(lambda: not bench.results._drawing.isActive())  # On a busy machine, that would count as a frozen window.
    assert not tests.start.isEnabled()  # Each run is armed afresh.
    tests.plan.edit({"soak_s": 14_000, "soak_with_force": True, "force_n": 0.9})
    for name in ("dynamics", "soak"):
        tests.chosen[name].click()
    tests.clear.click()
    click(tests.start)
    wait(lambda: connection.ready or (connection.board[GAUGE_N] and "armed" in bench.state.text()))
    assert connection.busy, bench.results.results.failures
    console.qtbot.keyClick(bench, Qt.Key.Key_Escape)
    wait(lambda: connection.ready)
    assert "stopped by the operator" in bench.results.results.tests["soak"].problem
    assert connection.board[GAUGE_N] == 0
    assert "test force (0.9 N, earlier 1 N)" in bench.results.remarks.text()

    console.will_choose(failed_run)
    bench.results.open_run()
    assert bench.results.verdict.text() == "✗ FAIL: 1 problem" and "run with" not in bench.results.remarks.text()


@pytest.mark.real_time
def test_a_sketch_is_set_up_with_a_preview_and_passes_between_bench_and_console(console, monkeypatch):
    bench, window, wait = console.bench, console.window, console.wait
    bench.connection.emulate(FreeEmulator(driver="lines"), lock_step=False)
    wait(lambda: bench.connection.ready)
    bench.device.hand.sliders[0].setValue(12)
    wait(lambda: "x = 12.000 mm" in bench.monitor.preview.toPlainText())
    bench.device.form.findChild(QWidget, "master.lines.units").textActivated.emit("cm")
    assert ("x = 120.000 mm" in bench.monitor.preview.toPlainText(), bench.device.go.text()) == (True, "Apply")

    window.settings.edit({"master.axes": "z"})
    bench.calibrate.profile.edit({"slave_axes": "y"})
    console.click(bench.calibrate.save)
    wait(lambda: bench.connection.ready and bench.connection.about.profile)
    console.click(bench.hand_over)
    console.until(lambda now: window.run.physical and now["hand_y_m"] == pytest.approx(0.012))
    assert window.safety.next.isVisible() and window.health.isVisible()
    assert console.now()["state"] not in (State.ARMING, State.ARMED)
    window.workspaces.open("Bench")
    console.click(bench.device.go)
    wait(lambda: bench.connection.ready)
    assert (window.session.run.physical, bench.connection.about.options["units"]) == (False, "cm")

    bench.connection._emulator.close()
    wait(lambda: "was disconnected" in bench.device.facts.text())
    assert bench.device.go.isVisible()

    starts = []
    monkeypatch.setattr(window.session, "start", lambda scenario, parked: starts.append(parked))
    monkeypatch.setattr("drivers.lines.Lines.before_opening", "Park it.")
    window.settings.show_scenario(scenario("master.driver=lines", "master.port=COM1"))
    for answer in (QDialog.reject, QDialog.accept):
        window.session.notices.append(Refused("Park it. Then say so."))
        wait(QApplication.activeModalWidget)
        answer(QApplication.activeModalWidget())
        wait(lambda: not window.findChild(QDialog, "parking"))
    assert starts == [True]
