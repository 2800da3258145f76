"""Listing a training folder of 5,000 runs, against plain sqlite3."""

import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path

from console.workflows.training.course_library import CourseLibrary
from console.workflows.training.progress import level_progress, scenario_for
from console.workflows.training.store import DATABASE, TrainingStore
from tests.console.workflows.training.support import BY_HAND, figures
from tests.support import display, report, scenario

RUNS, TRAINEES = 5000, 40


def fill(folder, runs=RUNS, trainees=TRAINEES):
    """Made-up scores and no recordings, since listing reads none."""
    chance = random.Random(1)
    with closing(TrainingStore(folder)) as store:
        store._db.execute("PRAGMA synchronous = OFF")
        library = CourseLibrary(folder)
        levels = library.load(name := library.names()[0]).levels
        scenarios = {each: scenario_for(each, level_progress(each, []).next, BY_HAND, 1) for each in levels}
        for number in range(trainees):
            trainee, own = store.add_trainee(f"Trainee {number + 1}"), []
            for _ in range(runs // trainees):
                found = [level_progress(each, own) for each in levels]
                at = next((each for each in found if not each.over), found[-3])
                run = store.begin(trainee, name, at.level, at.next, scenarios[at.level])
                time_s = at.level.criterion.time_s * chance.gauss(0.7 + 0.9 * 0.85**at.attempts, 0.1)
                store.settle(run, figures(at.level.task.name, time_s=time_s, errors=chance.choice((0, 0, 0, 1, 3))))
                store._update("runs", run.id, path=f"recordings/{run.id}.mcap")
                own.append(store.run(run.id))


def _median_ms(work):
    times_ms = []
    for _ in range(5):
        began_s = time.perf_counter()
        work()
        times_ms.append(1000 * (time.perf_counter() - began_s))
    return statistics.median(times_ms)


def main():
    from PySide6.QtWidgets import QApplication

    from console.engine.session import Session
    from console.ui.app import make_window

    with tempfile.TemporaryDirectory() as home, display(own=True), Session() as session:
        fill(folder := Path(home, "Training"))
        window = make_window(session, scenario())
        window.recording.folder = Path(home)

        def plain():
            with closing(sqlite3.connect(folder / DATABASE)) as db:
                assert len(db.execute("SELECT * FROM runs").fetchall()) == RUNS

        def shown(action):
            action()
            QApplication.processEvents()
            window.repaint()

        def page(name):
            workspace.view.pages.open(name)
            return lambda: shown(workspace.view.state.reload)

        began_s = time.perf_counter()
        shown(lambda: window.workspaces.open("Training"))
        times_ms = {"open the tab for the first time, with its imports": 1000 * (time.perf_counter() - began_s)}
        workspace = window.workspaces.open("Training")
        times_ms["open the folder again"] = _median_ms(lambda: shown(lambda: workspace.open_folder(folder)))
        assert workspace.view.roster.list.count() == TRAINEES
        workspace.view.state.choose(1)
        for name in ("Class", "Runs", "Curves"):
            times_ms[f"read every run again, and show {name}"] = _median_ms(page(name))
        base_ms = _median_ms(plain)
        window.close()
    rows = [[name, ms, ms / base_ms] for name, ms in {"plain sqlite3, every row": base_ms, **times_ms}.items()]
    report(f"A training folder of {RUNS} runs by {TRAINEES} trainees", ["Step", "Time (ms)", "Over plain"], rows)
