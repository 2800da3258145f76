from PySide6.QtCore import Qt, QUrl

from console.settings.model import Scenario
from console.workflows.training.course import Course
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.store import TrainingStore
from tests.console.workflows.training.support import attempt, level


def test_a_run_is_bookmarked_debriefed_moved_and_reviewed(open_console, qtbot, tmp_path):
    short = level(
        task={"name": "pointing"},
        timeout_s=60,
        delay={"round_trip_ms": 100},
        aids={"ghost": "fading", "fade_passes": 4},
    )
    store = TrainingStore(tmp_path / "Training")
    store.remember("course", name := CourseLibrary(store.folder).add(Course(levels=[short])))
    ann, bo = store.add_trainee("Ann"), store.add_trainee("Bo")
    attempt(store, ann, short, name, console=Scenario())
    console = open_console()
    window, view = console.window, console.window.workspaces.open("Training").view
    assert not view.next.start.isEnabled()
    view.roster.list.setCurrentRow(0)
    with qtbot.waitSignal(window.trials.began):
        console.click(view.next.start)
    operator = window.operator()
    qtbot.waitUntil(operator.isActiveWindow)
    for key in (Qt.Key.Key_B, Qt.Key.Key_F, Qt.Key.Key_O):
        qtbot.keyClick(operator.scene.solid, key)
    console.until(lambda now: now["outage"] and view.trainer_view.scene.solid.picture.truth is not None)
    assert (operator.scene.solid.picture.truth, operator.scene.solid.picture.aid_opacity) == (None, 0.5)
    with qtbot.waitSignal(view.controller.filed):
        console.click(view.trainer_view.end)

    debrief = view.pages.currentWidget().debrief
    assert debrief.title.text() == "Ended early, not counted  ·  Wire"
    assert all(
        text in debrief.text.toPlainText() for text in ("Simulated", "Bookmark 1", "Ghost at 50%", "Link cut for 2 s")
    )
    run = store.runs(name)[-1]
    assert (run.trainee, [e.text for e in run.events if e.kind == "ghost"]) == (ann, ["Ghost at 75%", "Ghost at 50%"])
    assert "Last run" in operator.words[1]
    view.state.choose(bo)
    assert ("Last run" in operator.words[1], operator.caption.text()) == (False, "Bo (simulated)")
    view.state.choose(ann, simulated=True)
    debrief.text.anchorClicked.emit(QUrl("#2.2"))
    review = window.workspaces.currentWidget()
    qtbot.waitUntil(lambda: review.player.playhead.first is not None)
    assert review.player.playhead.first.path == store.recording(run)
    window.workspaces.open("Training")
    debrief.owners.aboutToShow.emit()
    debrief.owners.actions()[0].trigger()
    assert [run.trainee for run in store.runs(name)] == [ann, bo]

    *_, editor = (view.pages.open(page) for page in ("Levels", "Curves", "Class", "Edit course"))
    assert window.minimumSizeHint().width() <= 1366 / 1.25
    editor.edit("title", "Renamed")
    console.click(editor.save)
    assert len(view.state.classroom.history(bo, True).of_level(view.state.classroom.course.levels[0].id)) == 1
    editor.edit("delay.round_trip_ms", 200)
    assert "start level 1 afresh" in editor.says.text()
    editor.add_level()
    window.close()
    assert [len(CourseLibrary(store.folder).load(each).levels) for each in (name, f"{name}-unsaved")] == [1, 2]
    store.close()
