import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QWidget

from console.protocol.signals import vector
from console.protocol.states import State
from console.schemes.registry import SCHEMES
from console.settings.model import Scenario
from console.settings.scenario import flattened, load
from console.trials.decimation import MinMaxDecimator
from console.ui import view_3d
from console.ui.renderer import NoOpenGL
from tests.support import scenario

LEFT = Qt.MouseButton.LeftButton


def blue_pixels(view):
    image = view.grab().toImage()
    blue, green, red, _ = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[120:].astype(int).T
    return int(((blue > red + 30) & (green > red + 15)).sum())


def test_stop_stays_on_a_small_screen(open_console):
    assert open_console().window.minimumSizeHint().width() <= 1366 / 1.25


def test_every_setting_has_an_editor(open_console):
    window = open_console().window
    keys = {key for key, _ in flattened(Scenario().model_dump())} - {"version"}
    assert [key for key in sorted(keys) if window.findChild(QWidget, key) is None] == []


def test_the_ghost_shows_goes_stale_and_can_be_switched_off(open_console):
    console = open_console("link.round_trip_ms=20000")
    scene = console.window.scene
    console.unwatch()
    console.until(lambda now: np.linalg.norm(vector(now, "ghost_*_m") - vector(now, "view_*_m")) > 0.08)
    scene.show()
    console.let_pass(0)
    assert blue_pixels(scene.solid) > 1000
    scene.overlays.clear()
    console.qtbot.waitUntil(lambda: blue_pixels(scene.solid) == 0)


def test_an_outage_is_announced(open_console):
    console = open_console()
    console.window.settings.link.cut.emit()
    console.until(lambda now: now["outage"])
    assert any("STALE" in text for _, text in console.window.scene.solid.picture.legend)


@pytest.mark.parametrize("opengl", [True, False])
def test_one_click_takes_over_and_the_robot_follows_the_mouse(open_console, qtbot, monkeypatch, opengl):
    def refuse(stage):
        raise NoOpenGL

    if not opengl:
        monkeypatch.setattr(view_3d, "Renderer", refuse)
    console = open_console("master.operator.routine=rest")
    scene = console.window.scene
    assert scene.solid.isVisible() == opengl
    console.click(console.window.take_over)
    console.until(lambda now: scene.steering.active)
    view, start_m = scene.solid if opengl else scene.side, vector(console.now(), "slave_*_m")
    qtbot.mousePress(view, LEFT, pos=QPoint(100, 100))
    qtbot.mouseMove(view, QPoint(130, 60))
    qtbot.mouseRelease(view, LEFT, pos=QPoint(130, 60))
    expected_m = start_m + np.array([30, 40, 0]) @ view.axes() * view.metres_per_pixel()
    assert expected_m[2] > start_m[2] + 0.01
    console.until(lambda now: np.linalg.norm(vector(now, "slave_*_m") - expected_m) < 0.003)


@pytest.mark.real_time
def test_the_stop_key_works_from_a_file_dialog_which_trips_nothing_itself(open_console, qtbot):
    console = open_console()
    console.until(lambda now: now["state"] == State.ARMED)
    states = []

    def linger_then_stop(dialog):
        console.let_pass(1)
        states.append(console.now()["state"])
        qtbot.keyClick(dialog, Qt.Key.Key_Escape)

    console.in_file_dialog(linger_then_stop)
    console.window.scenarios.open_file()
    assert states == [State.ARMED]
    console.until(lambda now: now["state"] == State.STOPPED)
    console.click(console.window.safety.next)
    console.until(lambda now: now["state"] == State.ARMED)
    qtbot.keyClick(console.window.safety.next, Qt.Key.Key_Space)
    console.until(lambda now: now["state"] == State.STOPPED)


def test_settings_apply_live_bad_ones_are_named_and_the_scenario_saves(open_console, tmp_path):
    console = open_console()
    window, run = console.window, console.window.run
    console.type("link.round_trip_ms", "100,5")
    console.until(lambda now: now["command_age_s"] < 0.06 < now["t_s"])
    console.type("link.both", "loss lots")
    assert "'loss random' needs a number" in window.notice.text()
    console.type("link.both", "loss 50%")
    console.until(lambda now: now["command_lost"] > 50)
    assert window.run is run
    assert window.notice.isHidden()
    console.will_choose(tmp_path / "mine")
    window.scenarios.save_file()
    assert load(tmp_path / "mine.toml") == scenario("link.round_trip_ms=100.5", "link.both=loss 50%")
    window.scenarios.open_source("seven-joints")
    console.qtbot.waitUntil(lambda: window.scene.stage.arm.joints == 7)


def test_record_then_see_metrics_and_export(open_console, qtbot, tmp_path):
    console = open_console()
    window = console.window
    console.click(window.recording.record)
    console.until(lambda now: window.session.recorder.duration_s > 0.5)
    console.click(window.recording.record)
    qtbot.waitUntil(lambda: window.recording.last is not None)
    console.click(window.recording.review)
    player = window.workspaces.currentWidget().player
    qtbot.waitUntil(lambda: "Delay, one-way" in player.details.metrics.toPlainText())
    console.will_choose(tmp_path / "out")
    player.save_menu.menu.actions()[-1].trigger()
    assert len((tmp_path / "out.csv").read_text().splitlines()) > 100


def test_pause_freezes_the_plots_while_the_loop_goes_on(open_console, qtbot):
    console = open_console()
    plots = console.window.plots
    console.until(lambda now: now["t_s"] > 0.5)
    console.click(plots.pause)
    qtbot.wait(100)  # For the axes to be laid out.
    frozen = plots.grab().toImage()
    console.let_pass(0.6)
    assert plots.grab().toImage() == frozen


def test_thinning_never_hides_a_spike():
    for at in (0, 4321, 9999):
        values = np.zeros(10_000)
        values[at], values[at - 7] = 5, -3
        thinned = MinMaxDecimator(np.arange(10_000) / 1000 + 0.37, 0.047).thin(values)
        assert (len(thinned) < 450, thinned.max(), thinned.min()) == (True, 5, -3)


def test_a_picked_point_is_previewed_sent_and_reached(open_console, qtbot):
    console = open_console("master.operator.routine=rest")
    window, top = console.window, console.window.scene.top
    window.settings.open_page("supervisor")
    console.click(window.settings.plan.pick)
    console.until(lambda now: window.scene.steering.picking)
    qtbot.mouseClick(top, LEFT, pos=QPoint(top.width() // 2 + 40, top.height() // 2))
    wanted_m = window.scene.stage.home_m + np.array([0, 40 * top.metres_per_pixel(), 0])
    console.until(lambda now: top.picture.preview and np.allclose(top.picture.preview.tool_m, wanted_m, atol=0.003))
    assert console.now()["slave_y_m"] == pytest.approx(window.scene.stage.home_m[1], abs=0.001)
    console.click(window.settings.plan.send_button)
    console.until(lambda now: "done, with 1 of 1" in window.settings.plan.status.text())
    assert vector(console.now(), "slave_*_m") == pytest.approx(wanted_m, abs=0.003)


def test_every_scheme_can_be_chosen_while_running(open_console):
    console = open_console("master.operator.routine=rest")
    chooser, run = console.window.findChild(QWidget, "control.scheme"), console.window.run
    for scheme in list(SCHEMES)[1:]:
        chooser.textActivated.emit(scheme)
        console.until(lambda now, scheme=scheme: run.scenario.control.scheme == scheme)
    console.until(lambda now: now["progress"] > 1)
    assert console.window.run is run
