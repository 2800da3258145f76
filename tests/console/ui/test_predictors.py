import numpy as np
from PySide6.QtWidgets import QWidget

from tests.predictors.support import reaching
from tests.support import write_motion


def test_evaluate_train_use_and_shadow(open_console, qtbot, tmp_path):
    console = open_console("link.both=loss 10%")
    console.unwatch()
    workspace = console.window.workspaces.open("Predictors")
    page = workspace.pages.open("Evaluate")
    console.click(page.start)
    assert "Add some motion files" in page.scores.status.text()

    t_s = np.arange(600) / 30
    workspace.files.add([write_motion(tmp_path / "<i>hand.csv", t_s, reaching(t_s))])
    qtbot.keyClicks(page.findChild(QWidget, "link"), "loss 10%\r")
    console.click(page.start)
    assert "Link: loss 10%" in page.scores.note.text() and "lost samples" in page.scores.text.toPlainText()
    assert page.scores.status.isHidden()
    page.form.edit({"horizons_ms": [-1]})
    console.click(page.start)
    assert "horizons_ms" in page.scores.status.text() and "Link: loss 10%" in page.scores.note.text()

    page = workspace.pages.open("Train")
    page.findChild(QWidget, "predictor").textActivated.emit("ses")
    console.click(page.start)
    console.click(page.use)
    (weights,) = tmp_path.glob("*_ses.safetensors")
    console.until(lambda now: console.window.run.scenario.prediction.weights == weights)
    assert console.window.run.header["predictors"]["command"]["shipped"] is False

    page = workspace.pages.open("Live")
    console.click(page.start)
    qtbot.waitUntil(lambda: f"ses={weights.stem}" in page.table.text())
    assert "Simulated operator" in page.note.text()


def test_personalising_takes_only_what_a_person_drove(open_console, qtbot):
    console = open_console()
    console.unwatch()
    bar = console.window.recording
    for driven in (False, True):
        if driven:
            console.click(console.window.take_over)
            console.until(lambda now: console.window.run.scenario.master.driver == "pointer")
        last = bar.last
        console.click(bar.record)
        console.let_pass(0.3)
        console.click(bar.record)
        qtbot.waitUntil(lambda last=last: bar.last != last)
    assert bar.by_hand == [bar.last]
    page = console.window.workspaces.open("Predictors").pages.open("Train")
    console.click(page.personalise)
    assert bar.last.name in page.scores.status.text() and "under 2 s of unbroken motion" in page.scores.status.text()
