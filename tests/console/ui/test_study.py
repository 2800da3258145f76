import re
import shutil
from itertools import product

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QPushButton, QWidget

from console.trials.recording import Recording
from console.ui.form import Form
from console.ui.item_table import ItemTable
from console.ui.study.dialogs import TextPrompt
from console.ui.study.participant_pages import QuestionnairePage
from console.workflows.study.questionnaires import Questionnaire
from console.workflows.study.schedule import QuestionnaireStep
from console.workflows.study.store import Study
from console.workflows.study.tables import tables
from tests.console.workflows.study.support import DELAY, protocol


def will_answer(text):
    def attempt():
        if isinstance(dialog := QApplication.activeModalWidget(), TextPrompt):
            dialog.line.setText(text)
            dialog.accept()
        else:
            QTimer.singleShot(20, attempt)

    QTimer.singleShot(20, attempt)


def words(window):
    parts = (part for part in window.findChildren(QWidget) if isinstance(part, QLabel | QAbstractButton))
    scene = window.scene.solid.picture
    legend = [text for _, text in scene.legend] if scene and window.shows_scene else []
    return " ".join([window.windowTitle(), *legend, *(part.text() for part in parts if part.isVisible())])


def labels(widget):
    return " ".join(part.text() for part in widget.findChildren(QLabel) if part.isVisible())


def test_a_participant_is_taken_blind_through_consent_a_redo_and_a_questionnaire(open_console, qtbot, tmp_path):
    factor = DELAY | {"levels": [137, 271], "between": True}
    design = protocol(factors=[factor], start_timeout_s=4, consent="<b>Yes?", questionnaires=[{"kind": "tlx"}])
    Study.create(tmp_path / "study", design).close()
    console = open_console("master.driver=pointer", "safety.max_stiffness_n_m=700")
    window, seen = console.window, []
    (workspace := window.workspaces.open("Study")).open(tmp_path / "study")
    study, page, operator = workspace.view.study, workspace.view.pages.open("Run"), window.operator()

    def press(text):
        seen.append(words(operator))
        (target,) = (
            b for b in operator.findChildren(QPushButton) if b.isVisible() and text in (b.text(), b.accessibleName())
        )
        qtbot.waitUntil(target.isEnabled)
        console.click(target)

    def scored(count):
        qtbot.waitUntil(lambda: sum(bool(each.result) for each in study.person("P01").attempts) == count)

    will_answer("P01")
    page.people.enrol(pilot=False)
    console.click(page.go)
    press("I agree")
    (taken := study.home("P01") / "P01-block01-trial01-attempt1.mcap").touch()
    press("Start")
    assert "To see why" in labels(page) and "already exists" not in labels(window)
    workspace.view.blind.click()
    assert "already exists" in labels(page)
    taken.unlink()
    with qtbot.waitSignal(window.trials.began):
        press("Start")
    assert not window.workspaces.tabs.isEnabled() and not workspace.view.pages.tabs.isEnabled()
    seen.append(words(operator))
    console.click(page.pause)
    scored(1)
    will_answer("sneezed")
    console.click(page.go)
    with qtbot.waitSignal(window.trials.began):
        press("Start")
    qtbot.wait(100)
    window.session.run_unwatched(0.6)
    qtbot.mousePress(view := operator.scene.solid, Qt.MouseButton.LeftButton)
    while window.trials.busy:
        qtbot.mouseMove(view, view.rect().center() + QPoint(len(seen) % 2, 0))
        seen.append(words(operator))
        qtbot.wait(10)
    qtbot.waitUntil(lambda: operator.words == ("Time is up", "The task was not started in time."))
    scored(2)
    first, second = study.person("P01").attempts
    assert (first.result.ran_to_end, second.result.ending, second.redo_reason) == (False, "never started", "sneezed")
    recording = study.home("P01") / second.recording
    assert Recording(recording).read(["t_s"])["t_s"][-1] <= 4
    row = tables(study)["trials"][0]
    assert row["view_frozen_s"] >= 0.6 and not {"stop", "changed"} & set(row["_faults"])
    assert "Time ran out" in operator.caption.text()
    assert isinstance(page.participant_session.step, QuestionnaireStep)
    assert not any(option.isChecked() for option in operator.findChildren(QPushButton, "option"))
    press("effort: 35")
    (given,) = Study(study.folder, write=False).person("P01").answers.values()
    assert {name: answer.value for name, answer in given.items()} == {"effort": 35}
    assert not [
        text for text in seen if " ms" in text or "137" in text or "271" in text or "round trip" in text.lower()
    ]

    nothing_in_the_console_names_the_condition(console, workspace.view, recording)

    console.click(page.pause)
    assert not workspace.view.pages.tabs.isEnabled()
    workspace.view.blind.click()
    editor = workspace.view.pages.open("Protocol")
    editor.edit("questionnaires", [editor.values["questionnaires"][0] | {"when": "level", "factor": "delay_ms"}])
    editor.edit("factors", [editor.values["factors"][0] | {"name": "lag"}])
    editor.edit("participants", 3)
    qtbot.waitUntil(editor.save.isEnabled)
    assert "multiple of 2" in editor.balance.toPlainText()
    will_answer("more power")
    console.click(editor.save)
    assert (study.manifest.revisions[-1].reason, study.protocol.participants) == ("more power", 3)
    assert study.protocol.questionnaires[0].factor == "lag"

    # With no session, as after a crash, they may still be looking. And a lost folder is told, but bars nobody.
    study.enrol("P02")
    study.close()
    shutil.rmtree(study.home("P02"))
    workspace.open(study.folder)
    page = workspace.view.pages.open("Run")
    assert page.people.table.items[1][:3:2] == ["P02", "data missing"]
    page.people.table.selectRow(0)
    assert {line.cells["Condition"] for line in page.trials.items} == {"hidden"}
    assert "Run again because: sneezed" in page.trials.items[0].verdict
    assert any("P02: their data is missing" in part.text() for part in window.findChildren(QLabel))
    a_session_that_the_device_could_not_finish_is_not_begun(console, workspace, tmp_path / "stiff")


def nothing_in_the_console_names_the_condition(console, view, recording):
    """Between two steps of a session, on the participant's own screen."""
    window, qtbot = console.window, console.qtbot

    def leaks():
        texts = [part.text() for part in window.findChildren(QLabel) if part.isVisible()]
        for table in (table for table in window.findChildren(ItemTable) if table.isVisible()):
            model = table.model()
            cells = product(range(model.rowCount()), range(model.columnCount()))
            texts += [model.index(*cell).data() for cell in cells]
        return [text for text in texts if re.search(r"\b(137|271)( ms| of)", text)]

    view.pages.open("Run").review()
    assert (window.workspaces.name, leaks()) == ("Study", [])
    review = window.workspaces.open("Review")
    qtbot.waitUntil(lambda: len(review.library.entries) == 2)
    review.open_recording(recording)
    qtbot.waitUntil(lambda: "Show conditions" in review.library.waiting.text())
    assert (review.player.playhead.first, leaks()) == (None, [])
    review.library.reveal.click()
    assert leaks() and review.player.playhead.first.path == recording
    window.operator().activated.emit()  # They take the screen back, by whatever means.
    assert (window.workspaces.name, review.player.playhead.first) == ("Study", None)
    for name in ("Review", "Console", "Study"):
        window.workspaces.open(name)
        assert leaks() == []


def a_session_that_the_device_could_not_finish_is_not_begun(console, workspace, folder):
    """Not a test of its own, since opening a console costs more than this does."""
    Study.create(folder, protocol(scenario="stiffness", staircase={})).close()
    workspace.open(folder)
    page = workspace.view.pages.open("Run")
    will_answer("pilot1")
    page.people.enrol(pilot=True)
    console.click(page.go)
    assert page.participant_session is None
    assert any("can render 700 N/m" in part.text() for part in console.window.findChildren(QLabel))


def test_a_questionnaire_says_when_some_of_it_is_out_of_sight(qtbot):
    qtbot.addWidget(
        page := QuestionnairePage("", Questionnaire(kind="tlx").questions(""), {}, lambda *_: True, lambda: None)
    )
    page.resize(1000, 400)
    page.show()
    qtbot.waitUntil(lambda: "Scroll" in page.more.text())
    page.resize(1000, 750)
    qtbot.waitUntil(lambda: not page.more.text())


def test_the_heading_of_a_questionnaires_items_shows_only_with_them(qtbot):
    qtbot.addWidget(form := Form(Questionnaire))
    for kind in ("custom", "tlx"):
        form.show_values(Questionnaire().model_dump(mode="json") | {"kind": kind})
        assert form.findChild(QLabel, "heading").isVisibleTo(form) == (kind == "custom")
