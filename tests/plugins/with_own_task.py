"""Run by test_own_task.py, in a process that has the manual's task installed."""

import csv
import subprocess
import sys

from PySide6.QtWidgets import QComboBox, QPushButton, QWidget

from console.scene.shapes import Label, Tube
from console.settings.scenario import load, save
from console.workflows.training.course import Course
from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.store import TrainingStore
from tests.console.ui.conftest import collector, few_frames, open_console, qtbot  # noqa: F401
from tests.console.workflows.training.support import level

TASK = "gentle-taps"
LIMIT = "task.gentle_taps.limit_n"


def farhand(*arguments):
    subprocess.run([sys.executable, "-m", "console", *map(str, arguments)], check=True)


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_window_offers_it_and_draws_it(open_console, qtbot):  # noqa: F811
    console = open_console()
    window = console.window
    console.click(window.findChild(QPushButton, "page.task"))
    limit = window.findChild(QWidget, LIMIT)
    assert not limit.isVisible()
    qtbot.keyClicks(window.findChild(QComboBox, "task.name"), "gen")
    qtbot.waitUntil(lambda: window.scene.stage.task.title == "Gentle taps")
    assert limit.isVisible() and limit.value() == 6

    def picture():
        return window.scene.solid.picture

    qtbot.waitUntil(lambda: any(isinstance(shape, Label) and shape.text.endswith(" N") for shape in picture().shapes))
    assert picture().status.prompt.startswith("Tap dot") and picture().gauge is not None
    qtbot.waitUntil(lambda: picture().status.prompt == "Done")
    assert [shape.role for shape in picture().shapes if isinstance(shape, Tube)] == ["done"] * 3


def test_a_course_level_judges_its_score(open_console, qtbot, tmp_path):  # noqa: F811
    criterion = {"score": "hardest_tap_n", "score_limit": 1.0}
    store = TrainingStore(tmp_path / "Training")
    course = CourseLibrary(store.folder).add(Course(levels=[level(task={"name": TASK}, criterion=criterion)]))
    store.remember("course", course)
    store.add_trainee("Ann")
    console = open_console()
    view = console.window.workspaces.open("Training").view
    view.roster.list.setCurrentRow(0)
    with qtbot.waitSignal(view.controller.filed):
        console.click(view.next.start)
    (run,) = store.runs(course)
    store.close()
    assert (run.ending, run.scores["errors"], bool(run.passed)) == ("finished", 0, False)
    assert run.scores["hardest_tap_n"] > 1
    assert "Hardest tap (N)" in view.pages.currentWidget().debrief.text.toPlainText()


def test_a_sweep_varies_its_setting(tmp_path):
    fixed = ("--set", f"task.name={TASK}", "--set", "end_when_done=true")
    farhand("sweep", "default", *fixed, "--vary", f"{LIMIT}=1,10", "--workers", 1, "-o", tmp_path / "sweep")
    runs = table(tmp_path / "sweep/runs.csv")
    assert [(run["outcome"], float(run["errors"])) for run in runs] == [("finished", 3), ("finished", 0)]
    assert all(1 < float(run["hardest_tap_n"]) < 10 for run in runs)


def test_a_study_analyses_its_score(tmp_path):
    (tmp_path / "taps.toml").write_text(
        f'title = "Taps"\nparticipants = 2\npractice = 0\nrepetitions = 1\nsettings = {{ "task.name" = "{TASK}" }}\n'
        f'scenario = "default"\nfactors = [{{ name = "limit_n", key = "{LIMIT}", levels = [1, 10] }}]\n'
    )
    farhand("study", "dry-run", tmp_path / "taps.toml", "--workers", 1, "-o", tmp_path / "study")
    trials = table(tmp_path / "study/results/SYNTHETIC-trials.csv")
    assert sorted((float(trial["limit_n"]), float(trial["errors"])) for trial in trials) == [(1, 3)] * 2 + [(10, 0)] * 2
    assert "Hardest tap (N)" in (tmp_path / "study/results/SYNTHETIC-report.html").read_text("utf-8")


def test_other_tasks_files_do_not_mention_it(tmp_path):
    save(load("pointing"), tmp_path / "pointing.toml")
    assert "gentle" not in (tmp_path / "pointing.toml").read_text()
