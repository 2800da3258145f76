import numpy as np
from PySide6.QtCore import QPoint, Qt

from console.protocol.signals import DONE, vector
from console.ui.history import History
from console.ui.picture import OVERLAYS, Stage
from console.ui.steering import Steering
from drivers.base import GRIP
from tests.support import Stepper, scenario


def test_pointing_is_done_by_dragging_and_pressing_g(open_console, qtbot):
    settings = ("task.name=pointing", "task.pointing.targets=3", "task.pointing.width_mm=30")
    console = open_console("master.driver=pointer", "link.round_trip_ms=50", *settings)
    view = console.window.scene.solid
    for step in range(4):
        now, middle = console.now(), view.rect().center()
        target_m = vector(now, "view_task_target_*_m")
        right, up, _ = view.axes() @ (target_m - vector(now, "master_*_m")) / view.metres_per_pixel()
        qtbot.mousePress(view, Qt.MouseButton.LeftButton, pos=middle)
        qtbot.mouseMove(view, middle + QPoint(round(right), -round(up)))
        qtbot.mouseRelease(view, Qt.MouseButton.LeftButton)
        console.until(lambda now, aim_m=target_m: np.linalg.norm(vector(now, "view_*_m") - aim_m) < 0.003)
        qtbot.keyClick(view, Qt.Key.Key_G)
        console.until(lambda now, step=step: now["view_task_step"] > step and not now["view_grip"])
    assert (console.now()["view_task_phase"], console.now()["view_task_errors"]) == (DONE, 0)
    assert view.picture.status.prompt == "Done"
    console.window.settings.restart_wanted.emit()
    console.until(lambda now: now["view_task_phase"] != DONE)


def test_a_click_outlasts_a_slow_frame_and_a_grasp_stays(monkeypatch):
    steering, now_s = Steering(), [0.0]
    monkeypatch.setattr("console.ui.steering.time.monotonic", lambda: now_s[0])
    for latching, sent in ((False, [True, False]), (True, [True, True])):
        steering.latching = latching
        steering.press_grip()
        for expected in sent:
            now_s[0] += 0.3
            assert bool(steering.buttons & GRIP) == expected


def test_a_picture_for_a_feeling_hand_does_not_show_how_stiff_the_pad_is():
    def picture(tissue_n_m, driver):
        overrides = (
            "master.operator.routine=press",
            "master.operator.force_n=4",
            f"task.palpation.tissue_n_m={tissue_n_m}",
        )
        stepper = Stepper(*overrides, name="palpation")
        history = History(stepper.rig.layout)
        history.extend(stepper.run(4))
        shown = scenario(*overrides, f"master.driver={driver}", name="palpation")
        return Stage(shown).picture(history, shown, set(OVERLAYS) - {"truth"}), history.last(0)["slave_z_m"][0]

    (soft, soft_m), (stiff, stiff_m) = picture(300, "serial"), picture(1500, "serial")
    assert stiff_m - soft_m > 0.003
    for pose in ("robot", "ghost"):
        assert abs(getattr(soft, pose).tool_m[2] - getattr(stiff, pose).tool_m[2]) < 2e-4
    assert not (soft.arrows or soft.gauge or soft.planes) and all(shape.role != "truth" for shape in soft.shapes)
    assert abs(picture(300, "pointer")[0].gauge.force_n - 4) < 0.3
